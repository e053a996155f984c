"""Compute the features that the papers' methods read, with librosa.

Orio and Piva (2013, section 2.2) use an MFCC Gaussian and a Rhythm Pattern. Brecheisen et al. (2006) use
five sets of instances, each (instances, dimensions), which follow Tzanetakis and Cook (2002).

A spectrogram `S` has the shape (excerpts, frequencies, frames), so nothing crosses from one excerpt to the
next. Libraries keep these features for good: new values must stay on the scale of stored ones.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter

from graphtag.errors import AudioError, GraphtagError
from graphtag.loaders.audio.decode import EXCERPT_CENTRES, SAMPLE_RATE, Samples, Span, excerpts
from graphtag.loaders.features.spectra import SHORT_FFT, SHORT_HOP, SHORT_RATE, hann, normalised, pooling

try:
    import librosa
except ImportError as error:
    raise GraphtagError(
        "The papers' features need librosa, which is not installed. It does not come with graphtag on "
        "Intel Macs or Windows on ARM; try `pip install librosa`. The default method works without it."
    ) from error

# Zwicker's first 23 critical bands. Sound ends at 8 kHz, so the last holds only what masking spreads to it.
BARK_EDGES = (
    *(0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480),
    *(1720, 2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000),
)
_MODULATION_FFT = 1024
MODULATION_HZ = np.arange(1, 121) * SHORT_RATE / _MODULATION_FFT
_LISTENING_LEVEL_DB = 75
_MEL_FLOOR = 5e-10  # It hides the holes that lossy codecs leave.
_VARIANCE_FLOOR = 1e-3  # In dB squared. It lets even a drone's covariance invert.
_MIN_FRAMES = 582  # 7 s
_PRINTED_START, _PRINTED_SECONDS = 30, 6
_OCTAVE_EDGES = np.array([0, 2, 5, 10, 19, 28, 37])  # In mel bands, from 200 Hz to 6.4 kHz.
_BEAT_LAGS = np.arange(round(SHORT_RATE * 60 / 200), round(SHORT_RATE * 60 / 40))  # 200 to 40 bpm
_PITCH_LAGS = np.arange(SAMPLE_RATE // 1000, SAMPLE_RATE // 60)  # 1000 to 60 Hz
_PITCH_FFT = 768
_PITCH_FRAMES = 12  # for each instance


def analyse(path: str, span: Span | None = None) -> dict[str, np.ndarray]:
    """Compute the eight features of a file or its `span`. Raises AudioError if there is no usable sound."""
    samples = normalised(excerpts(path, span=span).samples)
    S = spectrogram(samples)
    rolloff_khz = librosa.feature.spectral_rolloff(S=S, sr=SAMPLE_RATE, roll_percent=0.85) / 1000
    return _orio_features(S) | {
        "mfcc_instances": texture_instances(mfcc(S)),
        "flux_instances": texture_instances(flux(S)),
        "rolloff_instances": texture_instances(rolloff_khz),
        "beat_instances": beat_instances(S),
        "pitch_instances": pitch_instances(samples),
    }


def analyse_as_printed(path: str, span: Span | None, duration: float) -> dict[str, np.ndarray]:
    """Compute Orio and Piva's features of the 6 s after a song's first 30, or of a shorter song's last 6."""
    song_start = span[0] if span and span[0] else 0
    start = song_start + min(_PRINTED_START, max(duration - _PRINTED_SECONDS, 0))
    try:
        decoded = excerpts(path, span=(start, start + _PRINTED_SECONDS))
    except AudioError:  # Those seconds are silent.
        decoded = excerpts(path, span=span)
    return first_six_seconds(decoded.samples)


def first_six_seconds(samples: Samples) -> dict[str, np.ndarray]:
    """Compute Orio and Piva's features of the start of the first excerpt."""
    S = spectrogram(normalised(samples))
    return _orio_features(S[:1, :, : round(_PRINTED_SECONDS * SHORT_RATE)])


def spectrogram(samples: Samples) -> np.ndarray:
    """Return the magnitudes of half-overlapping 24 ms windows. A very short clip's frames are looped."""
    stft = librosa.stft(samples, n_fft=SHORT_FFT, hop_length=SHORT_HOP, window=hann(SHORT_FFT), center=False)
    size = max(stft.shape[-1], _MIN_FRAMES)
    return np.abs(np.asarray(librosa.util.fix_length(stft, size=size, mode="wrap")))


def mfcc(S: np.ndarray) -> np.ndarray:
    """Return 13 MFCC for each frame."""
    decibels = librosa.power_to_db(_mel_power(S) + _MEL_FLOOR, top_db=None)
    return np.asarray(librosa.feature.mfcc(S=decibels, n_mfcc=13))


def mfcc_gaussian(S: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean (39) and covariance (39, 39) of the MFCC with their first and second derivatives."""
    coefficients = mfcc(S)
    first = librosa.feature.delta(coefficients, width=5)
    second = librosa.feature.delta(first, width=5)
    by_excerpt = np.concatenate([coefficients, first, second], axis=1)
    frames = np.concatenate(by_excerpt[..., 4:-4], axis=1)  # The derivatives are extrapolated at the ends.
    covariance = np.cov(frames)
    return frames.mean(axis=1), covariance + np.diag(_VARIANCE_FLOOR + 1e-3 * covariance.diagonal())


def rhythm_pattern(S: np.ndarray) -> np.ndarray:
    """Measure how strongly loudness fluctuates, shape (23 Bark bands, 120 `MODULATION_HZ` up to 10 Hz).

    Summing the bands gives the Rhythm Histogram.
    """
    loudness = sone(librosa.power_to_db(_bark_filters() @ S**2, amin=1, top_db=None))
    loudness -= loudness.mean(axis=-1, keepdims=True)
    spectrum = fft.rfft(loudness, _MODULATION_FFT)[..., 1 : len(MODULATION_HZ) + 1]
    modulation = np.abs(spectrum).mean(axis=0) / loudness.shape[-1]
    fluctuation_strength = 2 / (MODULATION_HZ / 4 + 4 / MODULATION_HZ)
    return _smoothed(modulation * fluctuation_strength)


def sone(phon: np.ndarray) -> np.ndarray:
    """Convert loudness level to loudness: 40 phon is 1 sone, and every 10 more double it."""
    return np.asarray(np.where(phon >= 40, np.exp2((phon - 40) / 10), (phon / 40) ** 2.642))


def flux(S: np.ndarray) -> np.ndarray:
    """Return the squared change from each normalised spectrum to the next."""
    change = np.diff(librosa.util.normalize(S, norm=2, axis=-2))
    return np.asarray(np.square(change).sum(axis=-2, keepdims=True))


def texture_instances(frames: np.ndarray) -> np.ndarray:
    """Return a feature's mean and standard deviation in ten windows of a second for each excerpt."""
    seconds = np.concatenate(_windows(frames, int(SHORT_RATE), count=10))
    return _repeated(np.hstack([seconds.mean(axis=-1), seconds.std(axis=-1)]), per_excerpt=10)


def beat_instances(S: np.ndarray) -> np.ndarray:
    """Describe the beat histograms of three windows of 5 s for each excerpt.

    The features are the two top peaks' shares, their ratio and their bpm / 100, the histogram's sum, and
    its sums in eight ranges of tempo.
    """
    histograms, bpm = beat_histograms(S), 60 * SHORT_RATE / _BEAT_LAGS
    top = np.argsort(-histograms, axis=1, kind="stable")[:, :2]
    heights = np.take_along_axis(histograms, top, axis=1)
    total = histograms.sum(axis=1, keepdims=True)
    ratio = heights[:, 1:] / (heights[:, :1] + 1e-6)
    by_range = histograms @ np.sign(pooling(bpm, np.geomspace(40, 201, 9)))
    columns = [heights / (total + 1e-6), ratio, bpm[top] / 100, total, by_range]
    return _repeated(np.hstack(columns), per_excerpt=3)


def beat_histograms(S: np.ndarray) -> np.ndarray:
    """Return, for each window, the peaks in the autocorrelation of the octaves' summed envelopes."""
    octaves = pooling(np.arange(40), _OCTAVE_EDGES).T @ _mel_power(S)
    length = round(5 * SHORT_RATE)
    envelopes = np.concatenate(_windows(np.sqrt(octaves).sum(axis=1), length, count=3))
    envelopes -= envelopes.mean(axis=-1, keepdims=True)
    sums = librosa.autocorrelate(envelopes, max_size=_BEAT_LAGS[-1] + 2)
    unbiased = sums / (length - np.arange(sums.shape[-1]))
    return _peaks(unbiased / (unbiased[:, :1] + 1e-9))[:, _BEAT_LAGS]


def pitch_instances(samples: Samples) -> np.ndarray:
    """Describe the pitch histogram of each third of an excerpt.

    The features are the top pitch class's share, the top pitch in octaves, the top class, its interval to
    the second in fifths, the histogram's sum, and the other classes' shares round the circle of fifths.
    """
    unfolded = pitch_histograms(samples)
    fifths = np.arange(12) * 7 % 12
    folded = unfolded.reshape(len(unfolded), -1, 12).sum(axis=1)[:, fifths]
    total = folded.sum(axis=1)
    first, second = np.argsort(-folded, axis=1, kind="stable")[:, :2].T
    from_first = (first[:, None] + np.arange(12)) % 12
    shares = np.take_along_axis(folded, from_first, axis=1) / (total[:, None] + 1e-6)
    interval = np.minimum((first - second) % 12, (second - first) % 12)
    columns = [shares[:, 0], unfolded.argmax(axis=1) / 12, first / 12, interval / 6, total, shares[:, 1:]]
    return _repeated(np.column_stack(columns), per_excerpt=3)


def pitch_histograms(samples: Samples) -> np.ndarray:
    """Return the strength of each MIDI note below 96 among the frames' three strongest pitches, by third.

    The pitches come from the multipitch model of Tolonen and Karjalainen (2000), which librosa lacks.
    """
    frames = _windows(samples, _PITCH_FFT, count=3 * _PITCH_FRAMES).swapaxes(0, 1).reshape(-1, _PITCH_FFT)
    strength = _peaks(_enhanced(_summary_autocorrelation(frames)))[:, _PITCH_LAGS]
    strength *= strength >= np.sort(strength, axis=1)[:, [-3]]
    by_third = strength.reshape(-1, _PITCH_FRAMES, len(_PITCH_LAGS)).mean(axis=1)
    notes = np.rint(librosa.hz_to_midi(SAMPLE_RATE / _PITCH_LAGS))
    return np.asarray(by_third @ (notes[:, None] == np.arange(96)))


def _orio_features(S: np.ndarray) -> dict[str, np.ndarray]:
    mean, covariance = mfcc_gaussian(S)
    return {"mfcc_mean": mean, "mfcc_cov": covariance, "rhythm_pattern": rhythm_pattern(S)}


def _mel_power(S: np.ndarray) -> np.ndarray:
    return np.asarray(librosa.feature.melspectrogram(S=S**2, sr=SAMPLE_RATE, n_mels=40))


def _bark_filters() -> Samples:
    """Return the matrix from power to Bark bands, with Terhardt's outer ear and Schroeder's masking."""
    hertz, bands = librosa.fft_frequencies(sr=SAMPLE_RATE, n_fft=SHORT_FFT), np.arange(len(BARK_EDGES) - 1)
    khz = np.maximum(hertz, 20) / 1000
    ear_db = -3.64 * khz**-0.8 + 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) - 1e-3 * khz**4
    in_band = bands[:, None] == np.digitize(hertz, BARK_EDGES) - 1
    gap = bands[:, None] - bands + 0.474
    masking_db = 15.81 + 7.5 * gap - 17.5 * np.sqrt(1 + gap**2)
    filters = librosa.db_to_power(masking_db) @ (in_band * librosa.db_to_power(ear_db + _LISTENING_LEVEL_DB))
    return np.asarray(filters, np.float32)


def _smoothed(image: np.ndarray) -> np.ndarray:
    """Blur with a Gaussian of one cell, whose weights also sum to 1 at the edges."""
    blurred = gaussian_filter(image, 1, radius=3, mode="constant")
    return np.asarray(blurred / gaussian_filter(np.ones_like(image), 1, radius=3, mode="constant"))


def _summary_autocorrelation(frames: np.ndarray) -> np.ndarray:
    """Sum the generalised autocorrelations of the sound below 1 kHz and of the envelope above."""
    hertz = librosa.fft_frequencies(sr=SAMPLE_RATE, n_fft=_PITCH_FFT)
    low_pass = 1 / np.sqrt(1 + (hertz / 1000) ** 4)
    high_pass = np.sqrt(1 - low_pass**2)
    band_pass = low_pass * hertz**2 / np.sqrt(hertz**4 + 70**4)
    spectrum = fft.rfft(frames * hann(_PITCH_FFT))
    envelope = fft.rfft(np.maximum(fft.irfft(spectrum * high_pass), 0))
    compressed = sum((np.abs(channel) * band_pass) ** (2 / 3) for channel in (spectrum, envelope))
    summary = fft.irfft(compressed)[:, : _PITCH_LAGS[-1] + 2]
    return np.asarray(summary / (summary[:, :1] + 1e-9))


def _enhanced(summary: np.ndarray) -> np.ndarray:
    """Subtract the summary's echoes at two and three times each period."""
    lags = np.arange(summary.shape[1])
    peaks = np.where(lags < _PITCH_LAGS[0] // 2, 0, np.maximum(summary, 0))
    result = peaks
    for factor in (2, 3):
        below, above = lags // factor, (lags + factor - 1) // factor
        result = np.maximum(result - np.maximum(peaks[:, below], peaks[:, above]), 0)
    return result


def _peaks(rows: np.ndarray) -> np.ndarray:
    """Keep the positive local maxima of each row, with zeros between."""
    return np.where(librosa.util.localmax(rows, axis=-1) & (rows > 0), rows, 0)


def _windows(signal: np.ndarray, length: int, count: int) -> np.ndarray:
    """Cut `count` evenly spread windows from the last axis, shape (count, ..., length)."""
    starts = (signal.shape[-1] - length) * np.arange(count) // (count - 1)
    return np.stack([signal[..., start : start + length] for start in starts])


def _repeated(instances: np.ndarray, per_excerpt: int) -> np.ndarray:
    """Repeat the instances of a short clip's one excerpt, so that every song has as many."""
    size = len(EXCERPT_CENTRES) * per_excerpt
    return np.asarray(librosa.util.fix_length(instances, size=size, axis=0, mode="wrap"))
