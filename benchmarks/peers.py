"""Each tool's fastest route from a file to its features: `python -m benchmarks.peers TOOL FILE...`.

Peers are installed by name: pip install pymusly bliss-audio essentia
musicnn needs an environment of its own, on Python 3.11:
pip install 'tensorflow-cpu==2.15.*' librosa && pip install --no-deps musicnn
"""

import sys
from functools import cache
from pathlib import Path

MIDDLE_SECONDS = 105  # Where the middle 30 s of four minutes start.


@cache
def _listener():
    from graphtag.loaders.features.analyser import Analyser
    from graphtag.progress import quiet
    from graphtag.scanning.encoders import load_yamnet

    return Analyser(load_yamnet(quiet))


def graphtag(path: str) -> object:
    return _listener()(path)


@cache
def _jukebox():
    from pymusly import MuslyJukebox

    return MuslyJukebox()


def pymusly(path: str) -> object:
    """As it comes: it runs the ffprobe and ffmpeg programs for each file."""
    return _jukebox().track_from_audiofile(path, length=30, start=-48)


def pymusly_fed(path: str) -> object:
    """Fed by graphtag's decoder, which leaves only Musly's own arithmetic to compare."""
    from graphtag.loaders.audio.decode import Reader, opened

    with opened(path) as source:
        sound = Reader(*source, 22050).read(MIDDLE_SECONDS, 30)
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


@cache
def _musicnn():
    """The network, built once. The package's own functions build it again for each file."""
    import tensorflow as tf
    from musicnn import models

    tf.compat.v1.disable_eager_execution()
    with tf.name_scope("model"):
        patches = tf.compat.v1.placeholder(tf.float32, [None, 187, 96])
        outputs = models.define_model(patches, False, "MSD_musicnn", 50)
    one = {"intra_op_parallelism_threads": 1, "inter_op_parallelism_threads": 1}
    session = tf.compat.v1.Session(config=tf.compat.v1.ConfigProto(**one))
    tf.compat.v1.train.Saver().restore(session, f"{Path(models.__file__).parent}/MSD_musicnn/")
    return session.make_callable([outputs[0], outputs[-1]], [patches])


def musicnn(path: str) -> object:
    """Tags and the embedding of ten patches of 3 s."""
    import numpy as np
    from librosa import feature, load

    sound, rate = load(path, sr=16000, offset=MIDDLE_SECONDS, duration=30)
    mel = feature.melspectrogram(y=sound, sr=rate, n_fft=512, hop_length=256, n_mels=96).T
    return _musicnn()(np.log10(10000 * mel[: 10 * 187] + 1).reshape(10, 187, 96))


TOOLS = {
    tool.__name__: tool for tool in (graphtag, pymusly, pymusly_fed, bliss_audio, librosa, essentia, musicnn)
}

if __name__ == "__main__":
    for file in sys.argv[2:]:
        TOOLS[sys.argv[1]](file)
