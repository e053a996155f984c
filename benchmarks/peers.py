"""Each tool's fastest route from a file to its features: `python -m benchmarks.peers TOOL FILE...`.

Peers are installed by name: pip install pymusly bliss-audio essentia
"""

import sys
from functools import cache

MIDDLE_SECONDS = 105  # Where the middle 30 s of four minutes start.


def graphtag(path: str) -> object:
    from graphtag.loaders.features.analysis import analyse

    return analyse(path)


@cache
def _jukebox():
    from pymusly import MuslyJukebox

    return MuslyJukebox()


def pymusly(path: str) -> object:
    """As it comes: it runs the ffprobe and ffmpeg programs for each file."""
    return _jukebox().track_from_audiofile(path, length=30, start=-48)


def pymusly_fed(path: str) -> object:
    """Fed by graphtag's decoder, which leaves only Musly's own arithmetic to compare."""
    from graphtag.loaders.audio.decode import SAMPLE_RATE, Reader, opened

    with opened(path) as source:
        sound = Reader(*source, SAMPLE_RATE).read(MIDDLE_SECONDS, 30)
    return _jukebox().track_from_audiodata(sound.tolist())


def bliss_audio(path: str) -> object:
    from bliss_audio import Song

    return Song(path).analysis


def librosa(path: str) -> object:
    """The usual statistics of timbre, pitch and tempo, from one shared spectrogram."""
    import numpy as np
    from librosa import feature, load, onset, power_to_db, stft

    sound, rate = load(path, offset=MIDDLE_SECONDS, duration=30)
    magnitudes = np.abs(stft(sound))
    mel_db = power_to_db(feature.melspectrogram(S=magnitudes**2, sr=rate))
    frames = np.vstack(
        [
            feature.mfcc(S=mel_db),
            feature.chroma_stft(S=magnitudes**2, sr=rate, tuning=0),
            feature.spectral_contrast(S=magnitudes, sr=rate),
            feature.spectral_centroid(S=magnitudes, sr=rate),
            feature.spectral_rolloff(S=magnitudes, sr=rate),
            feature.spectral_flatness(S=magnitudes),
            feature.zero_crossing_rate(sound),
        ]
    )
    tempo = feature.tempo(onset_envelope=onset.onset_strength(S=mel_db, sr=rate), sr=rate)
    return np.hstack([frames.mean(axis=1), frames.std(axis=1), tempo])


def essentia(path: str) -> object:
    from essentia.standard import MusicExtractor

    return MusicExtractor(startTime=MIDDLE_SECONDS, endTime=MIDDLE_SECONDS + 30)(path)


TOOLS = {tool.__name__: tool for tool in (graphtag, pymusly, pymusly_fed, bliss_audio, librosa, essentia)}

if __name__ == "__main__":
    for file in sys.argv[2:]:
        TOOLS[sys.argv[1]](file)
