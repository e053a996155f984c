"""The spectrograms that all features share, and the filter banks that gather them into bands."""

from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from graphtag.loaders.audio.decode import SAMPLE_RATE, Samples

# Products with a matrix that is zero away from its diagonal, as a bank of filters is.

_COLUMNS = 16  # Narrower blocks hold fewer zeros, but read their input more often.


class Banded:
    """A matrix (inputs, outputs) as dense blocks of columns. Calling it is `frames @ matrix`."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._outputs = matrix.shape[1]
        self._blocks = []
        for start in range(0, self._outputs, _COLUMNS):
            columns = slice(start, start + _COLUMNS)
            used = np.flatnonzero(matrix[:, columns].any(axis=1))
            rows = slice(used[0], used[-1] + 1)
            self._blocks.append((rows, columns, np.ascontiguousarray(matrix[rows, columns], np.float32)))

    def __call__(self, frames: NDArray[np.float32]) -> NDArray[np.float32]:
        result = np.empty((*frames.shape[:-1], self._outputs), np.float32)
        for rows, columns, weights in self._blocks:
            np.matmul(frames[..., rows], weights, out=result[..., columns])
        return result


# Matrices that gather frequencies into bands.
#
# `mel.npy` holds `librosa.filters.mel(sr=16000, n_fft=384, n_mels=40).T`. It ships as a file, because
# importing librosa would cost every scan's workers seconds and needs numba, which not all platforms have.

_MEL_FILE = Path(__file__).with_name("mel.npy")


@cache
def mel_bank() -> Samples:
    """Slaney's 40 mel filters for the short windows, shape (frequencies, bands)."""
    bank: Samples = np.load(_MEL_FILE)
    return bank


def pooling(positions: np.ndarray, edges: np.ndarray) -> Samples:
    """The matrix (positions, bins) that averages what lies between neighbouring edges."""
    inside = (positions[:, None] >= edges[:-1]) & (positions[:, None] < edges[1:])
    matrix: Samples = (inside / np.maximum(inside.sum(axis=0), 1)).astype(np.float32)
    return matrix


# The spectrograms that the default method's features share.
#
# Arrays are float32 of shape (excerpts, frames, bins). No window or lag crosses from one excerpt to the
# next, so the joins leave no trace. Loudness is normalised: the bins of a mean frame sum to about 1.

SHORT_FFT, SHORT_HOP = 384, 192
LONG_FFT, LONG_HOP = 1536, 384
SHORT_RATE = SAMPLE_RATE / SHORT_HOP
LONG_RATE = SAMPLE_RATE / LONG_HOP
LONG_HZ = np.fft.rfftfreq(LONG_FFT, 1 / SAMPLE_RATE)[:686]  # Just past 7 kHz.
AMPLITUDE_FLOOR = 1e-4  # 80 dB under the song's level; it hides the holes that lossy codecs leave.
_LOOPED_SECONDS = 7  # The longest lags need this much.
OCTAVES, BINS_PER_OCTAVE = 6, 36
PITCH_HZ = 110 * 2 ** (np.arange(OCTAVES * BINS_PER_OCTAVE) / BINS_PER_OCTAVE)


class Spectra:
    """Views of the excerpts (excerpts, time), each computed once. A short clip's frames are looped."""

    def __init__(self, samples: Samples) -> None:
        self.samples = normalised(samples)

    @cached_property
    def mel(self) -> Samples:
        """Power in 40 mel bands of half-overlapping 24 ms windows."""
        return _mel_bands()(np.square(magnitudes(self.samples, SHORT_FFT, SHORT_HOP, SHORT_FFT // 2 + 1)))

    @cached_property
    def mel_db(self) -> Samples:
        decibels: Samples = 10 * np.log10(self.mel + AMPLITUDE_FLOOR**2 / 20)
        return decibels

    @cached_property
    def mfcc(self) -> Samples:
        """The first 13 cepstral coefficients of `mel_db`."""
        return self.mel_db @ cosines(40, 13)

    @cached_property
    def long(self) -> Samples:
        """Magnitudes of 96 ms windows at `LONG_HZ`."""
        return magnitudes(self.samples, LONG_FFT, LONG_HOP, len(LONG_HZ))

    @cached_property
    def pitch(self) -> Samples:
        """`long` at `PITCH_HZ`, a third of a semitone apart."""
        return _pitch_bands()(self.long)

    @cached_property
    def pitch_log(self) -> Samples:
        log: Samples = np.log(self.pitch + AMPLITUDE_FLOOR)
        return log

    @cached_property
    def pitch_fine(self) -> Samples:
        """The partials without the spectral envelope: `pitch_log` less its mean over four semitones."""
        return self.pitch_log - local_mean(self.pitch_log, 13)


def normalised(samples: Samples) -> Samples:
    """Return the excerpts without their DC offsets, scaled together to an RMS of 1."""
    result: Samples = samples - samples.mean(axis=1, keepdims=True)
    result /= max(np.sqrt(np.vdot(result, result) / result.size), 1e-9)
    return result


def magnitudes(samples: Samples, n_fft: int, hop: int, bins: int) -> Samples:
    """The lowest `bins` of the Hann-windowed STFT, looped if the clip is very short."""
    frames = sliding_window_view(samples, n_fft, axis=1)[:, ::hop]
    result = np.empty((*frames.shape[:2], bins), np.float32)
    step = 8 * (16384 // n_fft)  # Whole vectors of frames, in a block that stays in the processor's cache.
    for excerpt, out in zip(frames, result, strict=True):
        for start in range(0, len(excerpt), step):
            spectrum = fft.rfft(excerpt[start : start + step] * hann(n_fft))
            np.abs(spectrum[:, :bins], out=out[start : start + step])
    wanted = (_LOOPED_SECONDS * SAMPLE_RATE - n_fft) // hop + 1
    return result if result.shape[1] >= wanted else result.take(np.arange(wanted), axis=1, mode="wrap")


@cache
def hann(length: int) -> Samples:
    """A periodic Hann window, scaled so that the one-sided power spectrum sums to the mean square."""
    return vector(np.hanning(length + 1)[:-1] * np.sqrt(16 / 3) / length)


@cache
def cosines(length: int, count: int) -> Samples:
    """The first `count` orthonormal DCT-II vectors, shape (length, count)."""
    return np.ascontiguousarray(fft.dct(np.eye(length), norm="ortho")[:, :count], np.float32)


def flat(frames: Samples) -> Samples:
    """All excerpts' frames as rows."""
    return frames.reshape(-1, frames.shape[-1])


def windows(frames: Samples, length: int, count: int) -> Samples:
    """`count` evenly spread stretches of each excerpt, shape (stretches, length, bins)."""
    starts = [(frames.shape[1] - length) * number // (count - 1) for number in range(count)]
    return np.concatenate([frames[:, start : start + length] for start in starts])


def average(frames: Samples) -> Samples:
    """The mean over frames, which are the last axis but one. NumPy's own is slow where rows are short."""
    mean: Samples = _shares(frames.shape[-2]) @ frames
    return mean


def centred(frames: Samples) -> Samples:
    return frames - average(frames)[..., None, :]


def spread(frames: Samples) -> Samples:
    """The standard deviation over frames."""
    return np.sqrt(average(np.square(centred(frames))))


def covariance(frames: Samples) -> Samples:
    """Of each pair of bins over all frames."""
    deviations = centred(flat(frames))
    return deviations.T @ deviations / (len(deviations) - 1)


def positive(values: Samples) -> Samples:
    """With zero for what is negative. NumPy vectorises this, and not `maximum` with a number."""
    return values.clip(0, np.inf)


def rises(frames: Samples, lag: int) -> Samples:
    """How much each bin has grown in `lag` frames."""
    return positive(frames[:, lag:] - frames[:, :-lag])


def band_means(frames: Samples, width: int) -> Samples:
    """The mean of each `width` neighbouring bins."""
    means: Samples = frames.reshape(-1, width) @ _shares(width)
    return means.reshape(*frames.shape[:-1], -1)


def autocorrelation(signals: Samples, lags: int) -> Samples:
    """The unbiased autocovariance along the last axis at lags 0 to `lags` - 1."""
    length = signals.shape[-1]
    size = fft.next_fast_len(length + lags, real=True)
    spectrum = fft.rfft(signals - signals.mean(axis=-1, keepdims=True), size)
    sums: Samples = fft.irfft(np.square(np.abs(spectrum)), size)[..., :lags]
    sums /= np.arange(length, length - lags, -1, dtype=np.float32)
    return sums


def at_lags(curves: Samples, lags: np.ndarray) -> Samples:
    """The curves at fractional places of their last axis: interpolated, and 0 past the end."""
    inside = lags < curves.shape[-1] - 1
    whole = lags.astype(int) * inside
    part = (lags - whole).astype(np.float32)
    values: Samples = (curves.take(whole, -1) * (1 - part) + curves.take(whole + 1, -1) * part) * inside
    return values


def local_mean(frames: Samples, width: int) -> Samples:
    """The mean of the `width` bins around each bin."""
    return _boxes(frames.shape[-1], width)(frames)


def modulation(frames: Samples, rate: float, edges_hz: tuple[float, ...]) -> Samples:
    """The power of each bin's course over time between the edges, shape (rates, bins)."""
    size = 1 << frames.shape[1].bit_length()
    spectrum = fft.rfft(centred(frames), size, axis=1)
    power: Samples = np.square(np.abs(spectrum)).mean(axis=0) / frames.shape[1]
    return _rate_bands(size, rate, edges_hz) @ power


def quantiles(frames: Samples, shares: tuple[float, ...]) -> Samples:
    """Each bin's quantiles over all frames, shape (bins, shares)."""
    ranked = np.sort(np.ascontiguousarray(flat(frames).T))
    return ranked[:, [int(share * (ranked.shape[1] - 1)) for share in shares]]


def pairwise_correlations(frames: Samples) -> Samples:
    """The correlation over time of each pair of bins; 0 for a bin that never changes."""
    together = covariance(frames)
    sizes = np.sqrt(together.diagonal()) + 1e-4
    bins = np.arange(len(sizes))
    return vector((together / (sizes[:, None] * sizes))[bins[:, None] < bins])


def vector(*parts: np.ndarray) -> Samples:
    """The parts, flattened, end to end."""
    return np.concatenate(parts, axis=None, dtype=np.float32)


@lru_cache(64)
def _shares(count: int) -> Samples:
    return np.full(count, 1 / count, np.float32)


@cache
def _rate_bands(size: int, rate: float, edges_hz: tuple[float, ...]) -> Samples:
    return pooling(np.fft.rfftfreq(size, 1 / rate), np.array(edges_hz)).T


@cache
def _mel_bands() -> Banded:
    return Banded(mel_bank())


@cache
def _pitch_bands() -> Banded:
    width = np.maximum(PITCH_HZ * (2 ** (1 / BINS_PER_OCTAVE) - 1), LONG_HZ[1])
    weights = np.maximum(1 - np.abs(LONG_HZ[:, None] - PITCH_HZ) / width, 0)
    return Banded(weights / weights.sum(axis=0))


@cache
def _boxes(bins: int, width: int) -> Banded:
    near = np.abs(np.arange(bins)[:, None] - np.arange(bins)) <= width // 2
    return Banded(near / near.sum(axis=0))
