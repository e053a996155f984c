"""Scores the starter's labels. It reads sound, neighbours and artists, and never a label of the owner's.

A song's log class scores are averaged with those of its nearest songs and of its artist's other songs.
A calibrated linear map turns them into logits. The genres' frequencies then follow the library by one step
of expectation-maximisation: further steps would turn a rock library into a punk one, because YAMNet errs
in the same way on songs that are alike.
"""

from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from graphtag.engine.best.ties import companions
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread
from graphtag.engine.starter.labels import AROUSALS, GENRES, INSTRUMENTS, LABELS, MOODS, SPEECH, STYLES

Calibration = Mapping[str, Floats]
"""For `genres`, `styles`, `moods` and `instruments` a matrix of logits by `CLASSES`, with the offsets as
its last row; and `measured`, 1 for each of `GENRES` that had enough labelled songs."""

CLASSES = np.r_[0, 132, 3, 24:33, 133:277]  # YAMNet's numbers for speech, music, then voices and all kinds
UNMEASURED = 0.7  # the highest score of an instrument
_SHARES = {"genres": (0.8, 0.5), "tags": (0.3, 0.3)}  # of an artist's songs, and of neighbours in the rest
_NEIGHBOURS, _SONGS_A_NEIGHBOUR = 10, 20  # In a small library, few songs are alike.
_OF_AN_ARTIST = 16
_SAMPLE = 2000
_USUAL_SONGS = 20  # as which the usual frequencies count
_SPEECH_SCORE = 0.4  # YAMNet's, which no music of the evaluation sets reaches
_SPEECH_ODDS = 0.99
USUAL = np.array([genre.frequency for genre in GENRES]) / sum(genre.frequency for genre in GENRES)
_STYLE_OF = np.array([[style.parent == genre.name for genre in GENRES] for style in STYLES], np.float32)
_AROUSAL_OF = np.array([[mood.parent == side.name for side in AROUSALS] for mood in MOODS], np.float32)


def log_classes(classes: Floats) -> Floats:
    """What the starter keeps of YAMNet's 521 mean scores. A song without them has a row of NaN."""
    return np.asarray(np.log(classes[:, CLASSES] + 1e-7), np.float16)


def is_speech(classes: Floats) -> Bools:
    """From `log_classes`: the songs that hold much speech, and more speech than music."""
    speech, music = classes[:, 0], classes[:, 1]
    return np.asarray((speech > np.log(_SPEECH_SCORE)) & (speech > music))


@cache
def shipped() -> Calibration:
    with files(__package__).joinpath("calibration.npz").open("rb") as file:
        return dict(np.load(file))


class StarterModel:
    """`classes` come from `log_classes`, `nearest` are each song's neighbours (best first, padded with -1)
    and `artists` a number a song, or -1."""

    def __init__(
        self, classes: Floats, nearest: Ints, artists: Ints, calibration: Calibration | None = None
    ) -> None:
        self._classes, self.artists = classes, np.asarray(artists)
        self._nearest = nearest[:, : min(_NEIGHBOURS, len(classes) // _SONGS_A_NEIGHBOUR)]
        self._calibration = calibration or shipped()

    def scores(self, kind: str, rows: Ints) -> Floats:
        """Rows by `LABELS[kind]`. All are 0 for a song that YAMNet has not heard."""
        own = np.asarray(self._classes[rows])
        values = self._genres(rows, is_speech(own)) if kind == "genres" else self._tags(rows, is_speech(own))
        return np.where(np.isnan(own[:, :1]), 0, values)

    def measured(self, kind: str) -> Bools:
        """The labels whose scores were checked against people's labels, and so may be confident."""
        if kind == "tags":
            return np.array([label not in INSTRUMENTS for label in LABELS[kind]])
        return np.pad(self._calibration["measured"] > 0, (0, len(STYLES)))

    @cached_property
    def frequencies(self) -> Floats:
        """The share of each of `GENRES` in the library."""
        rows = spread(len(self._classes), _SAMPLE)
        logits = self._logits("genres", self.smoothed("genres", rows[self._is_music(rows)]))
        counts = softmax(logits + np.log(USUAL)).sum(axis=0) + _USUAL_SONGS * USUAL
        return np.asarray(counts / counts.sum())

    def smoothed(self, kind: str, rows: Ints) -> Floats:
        """The songs' classes, drawn towards those of their artists and neighbours."""
        by_artist, by_neighbours = _SHARES[kind]
        mixed = np.nan_to_num(np.asarray(self._classes[rows], np.float32))
        mean, count = self._mean(self._nearest[rows])
        mixed += by_neighbours * np.sqrt(count / _NEIGHBOURS) * (mean - mixed)
        mean, count = self._mean(self._same_artist(rows))
        mixed += by_artist * count / (count + 2) * (mean - mixed)
        return np.asarray(mixed)

    def _genres(self, rows: Ints, speech: Bools) -> Floats:
        classes = self.smoothed("genres", rows)
        genres = softmax(self._logits("genres", classes) + np.log(self.frequencies))
        spoken = np.array([genre.name == SPEECH for genre in GENRES])
        genres[speech] = _SPEECH_ODDS * spoken + (1 - _SPEECH_ODDS) * genres[speech]
        odds = np.exp(self._logits("styles", classes).clip(max=30))
        shares = odds / (1 + odds @ _STYLE_OF @ _STYLE_OF.T)
        return np.hstack([genres, genres @ _STYLE_OF.T * np.minimum(shares, UNMEASURED)])

    def _tags(self, rows: Ints, speech: Bools) -> Floats:
        classes = self.smoothed("tags", rows)
        spoken = speech[:, None]
        moods = softmax(self._logits("moods", classes)) * ~spoken
        instruments = UNMEASURED / (1 + np.exp(-self._logits("instruments", classes))) * ~spoken
        return np.hstack([moods, moods @ _AROUSAL_OF, _SPEECH_ODDS * spoken, instruments])

    def _logits(self, name: str, classes: Floats) -> Floats:
        matrix = self._calibration[name]
        return np.asarray(classes @ matrix[:-1] + matrix[-1], np.float64)

    def _is_music(self, rows: Ints) -> Bools:
        first = np.asarray(self._classes[rows, :2])
        return np.asarray(~np.isnan(first[:, 0]) & ~is_speech(first))

    def _mean(self, others: Ints) -> tuple[Floats, Floats]:
        """For each row of `others`, the mean classes of those that are music, and their number."""
        total = np.zeros((len(others), len(CLASSES)), np.float32)
        count = np.zeros((len(others), 1), np.float32)
        for column in others.T:
            used = np.flatnonzero((column >= 0) & self._is_music(column))
            total[used] += self._classes[column[used]]
            count[used] += 1
        return total / np.maximum(count, 1), count

    def _same_artist(self, rows: Ints) -> Ints:
        """Some other songs of each one's artist, padded with -1."""
        others = companions(self.artists, np.arange(len(self.artists)), self.artists[rows], _OF_AN_ARTIST)
        return np.where(others == rows[:, None], -1, others)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
