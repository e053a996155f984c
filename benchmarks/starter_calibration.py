"""Fits the starter's calibration to the evaluation sets.

Each label starts from its own AudioSet classes, standardised over the set `moods`. For genres and moods, a
multinomial regression with a strong penalty then corrects that by the other classes: a saxophone speaks for
jazz. Styles and instruments have no labelled songs, and keep fixed slopes.
"""

import io
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import minimize

from benchmarks import data
from graphtag.engine.neighbours import relink
from graphtag.engine.space import Space
from graphtag.engine.zero_shot import (
    CLASSES,
    GENRES,
    INSTRUMENTS,
    MOODS,
    PRIOR_FREQUENCIES,
    STYLES,
    ZeroShotModel,
    log_classes,
    smoothed,
    softmax,
    song_logits,
)
from graphtag.loaders.features import layout
from graphtag.progress import quiet
from graphtag.scanning.encoders import load_yamnet

NAMES = [genre.name for genre in GENRES]
# The starter's genres that count as right for a label of the sets, the closest first. Model-made.
MEANINGS = {
    "Pop/Rock": "Rock, Pop, Metal, Punk",
    "Electronic": "Electronic, Ambient",
    "R&B": "R&B, Soul, Funk, Disco",
    "International": "World",
    "Rap": "Hip-Hop",
    "New Age": "New Age, Ambient",
    "Reggae": "Reggae, Ska",
    "Stage & Screen": "Soundtrack",
    "Comedy/Spoken": "Spoken Word",
}
# The same for the collection's free spellings, by the first word that they contain.
WORDS = {
    "metal": "Metal",
    "punk": "Punk",
    "hardcore": "Punk",
    "folk": "Rock, Folk",
    "synthpop": "Pop, Electronic",
    "pop": "Pop, Rock",
    "oldies": "Rock, Pop",
    "hard": "Rock, Metal, Punk",
    "rock": "Rock",
}
SETS = "moods", "genres", "collection"
_PENALTIES = {"genres": 12, "moods": 60}
_OFFSET_PENALTY = 3
# How far each set's own frequencies are taken out. `genres` was picked by genre; the collection is real.
_OWN_FREQUENCIES = {"moods": 0.4, "genres": 0.6, "collection": 0.1}
_SPLIT_SLOPE = 2.5
_MEASURED = 10  # artists
_STYLE_SLOPE, _STYLE_OFFSET = 2.5, -1.5
_INSTRUMENT_SLOPE, _CLEARLY_HEARD = 0.9, -3.5  # the log of a mean score
_VOICE = (1.5, -5.7), (-1.5, -7.3)  # slope and threshold of `vocals` and `instrumental`


@dataclass(frozen=True)
class Library:
    """A set as the starter meets it. `labels` has, for each song, the `meaning` of each of its genres."""

    rows: list[dict[str, str]]
    features: dict[str, np.ndarray]
    artists: np.ndarray
    folds: np.ndarray
    labels: list[list[np.ndarray]]
    nearest: np.ndarray

    def probabilities(self, kind, calibration):
        songs = song_logits(self.features[layout.CLASSES], calibration), self.nearest, self.artists
        return ZeroShotModel.fit(*songs, calibration).probabilities(kind, *songs)

    def smoothed(self, kind):
        return smoothed(
            log_classes(self.features[layout.CLASSES]),
            np.ones(len(self.rows), bool),
            self.nearest,
            self.artists,
            kind,
        )


def meaning(label, *, free=False):
    names = (
        next((v for k, v in WORDS.items() if k in label.lower()), "") if free else MEANINGS.get(label, label)
    )
    return [name for name in names.split(", ") if name in NAMES]


def library(rows, features, *, free=False):
    artists = np.unique([row["artist"].lower() for row in rows], return_inverse=True)[1]
    artists = np.where([bool(row["artist"]) for row in rows], artists, -1)
    folds = np.array([int(row.get("fold") or zlib.crc32(row["artist"].lower().encode()) % 5) for row in rows])
    meant = [[meaning(label.strip(), free=free) for label in row["genres"].split(";")] for row in rows]
    labels = [[names for names in song if names] for song in meant]
    timbre = Space().fit(features).transform(features)["timbre"]
    return Library(rows, features, artists, folds, labels, relink(timbre, np.arange(len(rows)), 10).rows)


@cache
def libraries(folder):
    loaded = {name: data.load(folder, name) for name in SETS}
    return {name: library(it.rows, it.features, free=name == "collection") for name, it in loaded.items()}


def calibrate(sets, without=None):
    """The calibration from all songs, or from those outside the fold `without`."""
    reference = log_classes(sets["moods"].features[layout.CLASSES]).astype(float)
    mean, deviation = reference.mean(axis=0), reference.std(axis=0)
    standard = (reference - mean) / deviation

    def directions(labels):
        own = _own_classes(labels)
        return own / (standard @ own).std(axis=0)

    examples = [_genre_examples(songs, without, _OWN_FREQUENCIES[name]) for name, songs in sets.items()]
    songs, masks, weights, offsets = map(np.concatenate, zip(*examples, strict=True))
    songs = (songs - mean) / deviation
    # YAMNet's own classes split a label such as Pop/Rock. Left to the regression, Rock would swallow Pop.
    targets = softmax(
        _SPLIT_SLOPE * songs @ directions(GENRES) + np.where(masks, np.log(PRIOR_FREQUENCIES), -np.inf)
    )
    genres = _regression(songs, targets, weights, offsets, directions(GENRES), "genres")
    kept = sets["moods"].folds != without
    quadrants = data.label_matrix(sets["moods"].rows, "quadrant")[1][kept]
    songs = (sets["moods"].smoothed("tags")[kept] - mean) / deviation
    moods = _regression(songs, quadrants, np.ones(len(songs)), 0, directions(MOODS), "moods")
    parents = [GENRES[NAMES.index(style.parent)] for style in STYLES]
    styles = _STYLE_SLOPE * (directions(STYLES) - directions(parents)), _STYLE_OFFSET
    own = _own_classes(INSTRUMENTS)
    threshold = ((mean + deviation) @ own + _CLEARLY_HEARD) / 2  # between unusually and clearly heard
    slopes = np.full(len(INSTRUMENTS), _INSTRUMENT_SLOPE)
    slopes[: len(_VOICE)], threshold[: len(_VOICE)] = np.transpose(_VOICE)
    pairs = (zip(it.rows, it.labels, strict=True) for it in sets.values())
    credited = {(names[0], row["artist"]) for pair in pairs for row, song in pair for names in song}
    firsts = [name for name, _ in credited]
    calibration = {
        name: np.vstack([matrix / deviation[:, None], offset - mean / deviation @ matrix])
        for name, (matrix, offset) in {"genres": genres, "moods": moods, "styles": styles}.items()
    } | {
        "instruments": slopes * np.vstack([own, -threshold]),
        "measured": np.array([firsts.count(name) >= _MEASURED for name in NAMES]),
    }
    return {name: array.astype(np.float32) for name, array in calibration.items()}


@cache
def _class_names():
    with zipfile.ZipFile(io.BytesIO(load_yamnet(quiet))) as model:
        return np.array(model.read("yamnet_label_list.txt").decode().splitlines())[CLASSES].tolist()


def _own_classes(labels):
    names = _class_names()
    own = np.zeros((len(names), len(labels)))
    for column, label in enumerate(labels):
        own[[names.index(name) for name in label.classes], column] = 1
    return own


def _genre_examples(songs, without, own):
    """A row for each label of each song. A song counts once, and an artist by the root of their songs."""
    pairs = [
        (row, names) for row, song in enumerate(songs.labels) for names in song if songs.folds[row] != without
    ]
    rows, masks = np.array([row for row, _ in pairs]), np.array([np.isin(NAMES, names) for _, names in pairs])
    weights = 1 / np.bincount(rows)[rows]
    shares = masks * PRIOR_FREQUENCIES / (masks @ PRIOR_FREQUENCIES)[:, None]
    frequencies = 0.97 * weights @ shares / weights.sum() + 0.03 * PRIOR_FREQUENCIES
    offsets = own * np.log(frequencies) + (1 - own) * np.log(PRIOR_FREQUENCIES)
    weights /= np.sqrt(np.bincount(songs.artists + 1)[songs.artists[rows] + 1])
    return songs.smoothed("genres")[rows], masks, weights, np.tile(offsets, (len(rows), 1))


def _regression(songs, targets, weights, offsets, directions, kind):
    """The weights and offsets of a multinomial regression whose weights are drawn towards `directions`."""
    count, start, penalty = directions.shape[1], songs @ directions, _PENALTIES[kind]

    def parts(values):
        return values[0], values[1 : count + 1], values[count + 1 :].reshape(-1, count)

    def loss(values):
        slope, offset, correction = parts(values)
        scores = softmax(slope * start + offset + songs @ correction + offsets)
        error = (scores - targets) * weights[:, None]
        size = (penalty * np.square(correction).sum() + _OFFSET_PENALTY * offset @ offset) / 2
        by_offset = error.sum(axis=0) + _OFFSET_PENALTY * offset
        gradient = np.r_[(error * start).sum(), by_offset, (songs.T @ error + penalty * correction).ravel()]
        return size - weights @ (targets * np.log(scores + 1e-30)).sum(axis=1), gradient

    first = np.r_[1, np.zeros(count + directions.size)]
    fitted = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    slope, offset, correction = parts(fitted.x)
    return slope * directions + correction, offset
