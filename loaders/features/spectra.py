"""The spectrograms that all features share.

Arrays are float32 of shape (excerpts, frames, bins). No window or lag crosses from one excerpt to the
next, so the joins leave no trace. Loudness is normalised: the bins of a mean frame sum to about 1.
"""

from functools import cache, cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from graphtag.loaders.decode import EXCERPT_SECONDS, SAMPLE_RATE, Samples
from graphtag.loaders.features.banks import mel_bank

SHORT_FFT, SHORT_HOP = 512, 256
LONG_FFT, LONG_HOP = 2048, 512
SHORT_RATE = SAMPLE_RATE / SHORT_HOP
LONG_RATE = SAMPLE_RATE / LONG_HOP
SHORT_HZ = np.fft.rfftfreq(SHORT_FFT, 1 / SAMPLE_RATE)
TOP_HZ = 8000  # Above this, the codec shapes the spectrum more than the music does.
LONG_HZ = np.fft.rfftfreq(LONG_FFT, 1 / SAMPLE_RATE)[:768]
FLOOR = 1e-8  # 80 dB under the song's level; it hides the holes that lossy codecs leave.


class Spectra:
    """Views of the excerpts (excerpts, time), each computed once. A short clip's frames are looped."""

    def __init__(self, samples: Samples) -> None:
        centred = samples - samples.mean(axis=1, keepdims=True)
        centred /= max(np.sqrt(np.vdot(centred, centred) / centred.size), 1e-9)
        self.samples: Samples = centred

    @cached_property
    def short(self) -> Samples:
        """Magnitudes of half-overlapping 23 ms windows."""
        return magnitudes(self.samples, SHORT_FFT, SHORT_HOP, len(SHORT_HZ))

    @cached_property
    def short_power(self) -> Samples:
        return np.square(self.short)

    @cached_property
    def mel(self) -> Samples:
        """Power in 40 mel bands of the short windows."""
        return self.short_power @ mel_bank(SHORT_FFT, 40, 0, TOP_HZ)

    @cached_property
    def mel_db(self) -> Samples:
        return 10 * np.log10(self.mel + np.float32(FLOOR / 20))

    @cached_property
    def mfcc(self) -> Samples:
        """The first 20 cepstral coefficients of `mel_db`."""
        return self.mel_db @ cosines(40, 20)

    @cached_property
    def long(self) -> Samples:
        """Magnitudes of 93 ms windows at `LONG_HZ`."""
        return magnitudes(self.samples, LONG_FFT, LONG_HOP, len(LONG_HZ))

    @cached_property
    def long_log(self) -> Samples:
        return np.log(self.long + np.float32(FLOOR**0.5))


def magnitudes(samples: Samples, n_fft: int, hop: int, bins: int) -> Samples:
    """The lowest `bins` of the Hann-windowed STFT, with as many frames as a whole excerpt has."""
    frames = sliding_window_view(samples, n_fft, axis=1)[:, ::hop]
    result = np.empty((*frames.shape[:2], bins), np.float32)
    step = 65536 // n_fft  # A block of this size stays in the processor's cache.
    for excerpt, out in zip(frames, result, strict=True):
        for start in range(0, len(excerpt), step):
            spectrum = fft.rfft(excerpt[start : start + step] * hann(n_fft))
            np.abs(spectrum[:, :bins], out=out[start : start + step])
    wanted = (EXCERPT_SECONDS * SAMPLE_RATE - n_fft) // hop + 1
    return result if result.shape[1] == wanted else result.take(np.arange(wanted), axis=1, mode="wrap")


@cache
def hann(length: int) -> Samples:
    """A periodic Hann window, scaled so that the one-sided power spectrum sums to the mean square."""
    return (np.hanning(length + 1)[:-1] * np.sqrt(16 / 3) / length).astype(np.float32)


@cache
def cosines(length: int, count: int) -> Samples:
    """The first `count` orthonormal DCT-II vectors, shape (length, count)."""
    return np.ascontiguousarray(fft.dct(np.eye(length), norm="ortho")[:, :count], np.float32)


def flat(frames: Samples) -> Samples:
    """All excerpts' frames as rows."""
    return frames.reshape(-1, frames.shape[-1])


def windows(frames: Samples, length: int, count: int) -> Samples:
    """`count` evenly spread stretches of each excerpt, shape (stretches, length, bins)."""
    starts = np.linspace(0, frames.shape[1] - length, count).astype(int)
    return np.concatenate([frames[:, start : start + length] for start in starts])


def autocorrelation(signals: Samples, lags: int) -> Samples:
    """The unbiased autocovariance along the last axis at lags 0 to `lags` - 1."""
    length = signals.shape[-1]
    size = fft.next_fast_len(length + lags, real=True)
    spectrum = fft.rfft(signals - signals.mean(axis=-1, keepdims=True), size)
    sums: Samples = fft.irfft(np.square(np.abs(spectrum)), size)[..., :lags]
    return sums / np.arange(length, length - lags, -1, dtype=np.float32)
