"""All pairs' distances by bliss and by Musly, each with its own default measure.

Install them with `pip install bliss-audio pymusly`.
"""

import numpy as np


def bliss(paths):
    import bliss_audio

    vectors = np.array([bliss_audio.Song(path).analysis for path in paths])
    return np.linalg.norm(vectors[:, None] - vectors, axis=2)


def musly(paths):
    import pymusly

    jukebox = pymusly.MuslyJukebox()
    tracks = [jukebox.track_from_audiofile(path, 30) for path in paths]
    jukebox.set_style(tracks)
    numbered = list(zip(jukebox.add_tracks(tracks), tracks, strict=True))
    return np.array([jukebox.compute_similarity(seed, numbered) for seed in numbered])


PEERS = {"bliss-audio": bliss, "pymusly": musly}
