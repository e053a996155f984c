"""The zero-shot model: genres, moods and instruments from YAMNet's class scores, without any labels.

The manual calls it the pretrained model. A linear map turns the class scores into logits, which are averaged
with those of the song's nearest neighbours and of its artist's other songs. The genres' frequencies are then
adapted to the library by one step of expectation-maximisation. Further steps would turn a rock library into a
punk one, because YAMNet makes the same errors on similar songs.

After changing the labels below, run `python -m benchmarks.starter DATA --write`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from graphtag.engine.protocol import Bools, Floats, Ints


class ZeroShotLabel(NamedTuple):
    """A label that the model predicts, with the AudioSet classes that its weights start from."""

    name: str
    classes: tuple[str, ...]
    parent: str | None = None  # the label whose score includes this one's
    otherwise: str | None = None  # the label that it counts as if the library does not use it
    frequency: float = 1  # a rough prior for libraries in general, relative to the other genres


def _label(name: str, *classes: str, **more: str | float) -> ZeroShotLabel:
    return ZeroShotLabel(name, classes, **more)  # type: ignore[arg-type]


SPEECH = "Spoken Word"

# A song's scores for these sum to 1.
GENRES = (
    _label("Ambient", "Ambient music", otherwise="Electronic"),
    _label("Blues", "Blues"),
    _label("Children's", "Music for children", "Child singing", frequency=0.3),
    _label("Classical", "Classical music", "Orchestra", "Opera", frequency=2),
    _label("Country", "Country", "Bluegrass"),
    _label("Disco", "Disco"),
    _label(
        "Electronic",
        *("Electronic music", "Electronica", "Electronic dance music", "House music", "Techno"),
        *("Trance music", "Dubstep", "Drum and bass"),
        frequency=3,
    ),
    _label("Folk", "Folk music", "Acoustic guitar"),
    _label("Funk", "Funk", otherwise="Soul"),
    _label("Hip-Hop", "Hip hop music", "Rapping", frequency=2),
    _label("Holiday", "Christmas music", frequency=0.3),
    _label("Jazz", "Jazz", "Swing music", frequency=2),
    _label("Latin", "Music of Latin America", "Salsa music"),
    _label("Metal", "Heavy metal", otherwise="Rock", frequency=2),
    _label("New Age", "New-age music"),
    _label("Pop", "Pop music", frequency=3),
    _label("Punk", "Punk rock", otherwise="Rock"),
    _label("R&B", "Rhythm and blues"),
    _label("Reggae", "Reggae"),
    _label("Religious", "Christian music", "Gospel music", frequency=0.5),
    _label(
        "Rock", "Rock music", "Grunge", "Progressive rock", "Rock and roll", "Psychedelic rock", frequency=4
    ),
    _label("Ska", "Ska", otherwise="Reggae", frequency=0.3),
    _label("Soul", "Soul music", otherwise="R&B"),
    _label("Soundtrack", "Soundtrack music", "Theme music"),
    _label(SPEECH, "Speech", "Narration, monologue"),
    _label("Vocal", "Vocal music", "A capella", frequency=0.5),
    _label(
        "World",
        *("Music of Africa", "Music of Asia", "Middle Eastern music", "Carnatic music"),
        *("Music of Bollywood", "Flamenco", "Traditional music"),
    ),
)

# Subgenres, which have nothing to do with the styles of artists. Each takes a share of its parent's score.
STYLES = (
    _label("House", "House music", parent="Electronic"),
    _label("Techno", "Techno", parent="Electronic"),
    _label("Trance", "Trance music", parent="Electronic"),
    _label("Dubstep", "Dubstep", parent="Electronic"),
    _label("Drum & Bass", "Drum and bass", parent="Electronic"),
    _label("Opera", "Opera", parent="Classical"),
    _label("Bluegrass", "Bluegrass", parent="Country"),
    _label("Swing", "Swing music", parent="Jazz"),
    _label("Salsa", "Salsa music", parent="Latin"),
    _label("Gospel", "Gospel music", parent="Religious"),
    _label("Grunge", "Grunge", parent="Rock"),
    _label("Progressive Rock", "Progressive rock", parent="Rock"),
    _label("Psychedelic Rock", "Psychedelic rock", parent="Rock"),
    _label("Rock & Roll", "Rock and roll", parent="Rock"),
    _label("Flamenco", "Flamenco", parent="World"),
)

# The quadrants of valence and arousal. A song's scores for these sum to 1.
MOODS = (
    _label("happy", "Happy music", parent="energetic"),
    _label("angry", "Angry music", parent="energetic"),
    _label("sad", "Sad music", parent="calm"),
    _label("tender", "Tender music", parent="calm"),
)
AROUSALS = (_label("energetic"), _label("calm"))
SPEECH_TAG = _label("speech")

INSTRUMENTS = (
    _label("vocals", "Singing"),
    _label("instrumental", "Singing"),
    _label("rapping", "Rapping"),
    _label("choir", "Choir"),
    _label("acoustic guitar", "Acoustic guitar"),
    _label("electric guitar", "Electric guitar"),
    _label("guitar", "Guitar"),
    _label("banjo", "Banjo"),
    _label("sitar", "Sitar"),
    _label("harp", "Harp"),
    _label("piano", "Piano"),
    _label("organ", "Organ"),
    _label("harpsichord", "Harpsichord"),
    _label("synthesizer", "Synthesizer"),
    _label("drums", "Drum kit"),
    _label("drum machine", "Drum machine"),
    _label("orchestra", "Orchestra"),
    _label("strings", "Bowed string instrument"),
    _label("brass", "Brass instrument"),
    _label("saxophone", "Saxophone"),
    _label("flute", "Flute"),
    _label("harmonica", "Harmonica"),
    _label("accordion", "Accordion"),
)

LABELS = {"genres": (*GENRES, *STYLES), "tags": (*MOODS, *AROUSALS, SPEECH_TAG, *INSTRUMENTS)}


Calibration = Mapping[str, Floats]
"""For each of `HEADS`, a matrix of `CLASSES` by labels with the offsets as its last row. Under `measured`,
1 for each of `GENRES` that had enough labelled songs."""

HEADS = {"genres": GENRES, "styles": STYLES, "moods": MOODS, "instruments": INSTRUMENTS}
CLASSES = np.r_[0, 132, 3, 24:33, 133:277]  # YAMNet's numbers for speech, music, then voices and all kinds
UNMEASURED = 0.7  # the highest score of a label that could not be checked against people's labels
_SMOOTHING = {"genres": (0.8, 0.6), "tags": (0.3, 0.3)}  # the weights of a song's artist and neighbours
PRIOR_FREQUENCIES = np.array([genre.frequency for genre in GENRES]) / sum(genre.frequency for genre in GENRES)
_NEIGHBOURS, _SONGS_PER_NEIGHBOUR = 10, 20  # In a small library, few songs are alike.
_PRIOR_SONGS = 20  # The prior frequencies count as this many songs.
_TEMPERATURE = 0.7  # The map predicts a genre's share of a song's genres, which understates having it.
_CLEAR_MOODS = 0.88  # The moods were measured on clips that were picked for a clear one.
_SPEECH_SCORE = 0.4  # a YAMNet score that no music in the evaluation sets reaches
_SPEECH_PROBABILITY = 0.99
_STYLE_OF = np.array([[style.parent == genre.name for genre in GENRES] for style in STYLES], np.float32)
_AROUSAL_OF = np.array([[mood.parent == side.name for side in AROUSALS] for mood in MOODS], np.float32)
_ENDS = np.cumsum([1, *map(len, HEADS.values())])  # where each part of `song_logits` ends


@dataclass(frozen=True)
class ZeroShotModel:
    """The zero-shot model adapted to one library. It predicts for that library or a subgraph of it."""

    neighbours: int  # how many of a song's nearest count
    frequencies: Floats  # the share of each of `GENRES`
    measured: Bools  # which of `GENRES` could be checked against people's labels

    @classmethod
    def fit(
        cls, logits: Floats, nearest: Ints, artists: Ints, calibration: Calibration | None = None
    ) -> "ZeroShotModel":
        """Adapt to a library. `logits` come from `song_logits`, and `nearest` has the best first."""
        neighbours, music = min(_NEIGHBOURS, len(logits) // _SONGS_PER_NEIGHBOUR), logits[:, 0] == 0
        genres = smoothed(logits[:, _ENDS[0] : _ENDS[1]], music, nearest[:, :neighbours], artists, "genres")
        counts = (
            softmax(genres[music] + np.log(PRIOR_FREQUENCIES)).sum(axis=0) + _PRIOR_SONGS * PRIOR_FREQUENCIES
        )
        return cls(neighbours, counts / counts.sum(), (calibration or _shipped_calibration())["measured"] > 0)

    def probabilities(self, kind: str, logits: Floats, nearest: Ints, artists: Ints) -> Floats:
        """Return songs by `LABELS[kind]`, with NaN for a song that YAMNet has not analysed."""
        start, middle, end = _ENDS[:3] if kind == "genres" else _ENDS[2:]
        music = logits[:, 0] == 0
        mixed = smoothed(logits[:, start:end], music, nearest[:, : self.neighbours], artists, kind)
        heads = mixed[:, : middle - start], mixed[:, middle - start :], is_speech(logits)[:, None]
        values = self._genres(*heads) if kind == "genres" else self._tags(*heads)
        return np.where(np.isnan(logits[:, :1]), np.nan, values).astype(np.float32)

    def _genres(self, genre_logits: Floats, style_logits: Floats, speech: Bools) -> Floats:
        genres = softmax(genre_logits / _TEMPERATURE + np.log(self.frequencies))
        genres *= np.where(self.measured, 1, UNMEASURED)
        spoken = np.array([genre.name == SPEECH for genre in GENRES])
        genres = np.where(speech, _SPEECH_PROBABILITY * spoken + (1 - _SPEECH_PROBABILITY) * genres, genres)
        odds = np.exp(style_logits.clip(max=30))
        shares = odds / (1 + odds @ _STYLE_OF @ _STYLE_OF.T)
        return np.hstack([genres, genres @ _STYLE_OF.T * np.minimum(shares, UNMEASURED)])

    def _tags(self, mood_logits: Floats, instrument_logits: Floats, speech: Bools) -> Floats:
        moods = _CLEAR_MOODS * softmax(mood_logits) * ~speech
        instruments = UNMEASURED / (1 + np.exp(-instrument_logits)) * ~speech
        return np.hstack([moods, moods @ _AROUSAL_OF, _SPEECH_PROBABILITY * speech, instruments])


def song_logits(classes: Floats, calibration: Calibration | None = None) -> Floats:
    """Return for each song 1 if it is speech and else 0, then the logits of all `HEADS`.

    A song that YAMNet has not analysed has a row of NaN, here as in `classes`.
    """
    matrix = np.hstack([(calibration or _shipped_calibration())[head] for head in HEADS])
    speech, music = classes[:, CLASSES[0]], classes[:, CLASSES[1]]
    spoken = np.where(np.isnan(speech), np.nan, (speech > _SPEECH_SCORE) & (speech > music))
    return np.asarray(np.c_[spoken, log_classes(classes) @ matrix[:-1] + matrix[-1]], np.float32)


def log_classes(classes: Floats) -> Floats:
    """Return the input of the linear map: the logarithms of the `CLASSES` among YAMNet's 521 mean scores."""
    return np.asarray(np.log(classes[:, CLASSES] + 1e-7))


def is_speech(logits: Floats) -> Bools:
    """Return which songs hold much speech, and more speech than music."""
    return np.asarray(logits[:, 0] == 1)


def smoothed(values: Floats, music: Bools, nearest: Ints, artists: Ints, kind: str) -> Floats:
    """Return each song's values shrunk towards those of its `nearest` songs and its artist's other songs.

    Only songs that are `music` count. Both `nearest` and `artists` have -1 for none.
    """
    by_artist, by_neighbours = _SMOOTHING[kind]
    own = np.nan_to_num(values)
    # The last column counts songs, and the last row is for the neighbour -1.
    counted = np.vstack([np.c_[own * music[:, None], music], np.zeros(own.shape[1] + 1)], dtype=np.float32)
    near = sum((counted[column] for column in nearest.T), np.zeros_like(counted[1:]))
    count = near[:, -1:]
    mixed = own + by_neighbours * np.sqrt(count / _NEIGHBOURS) * (near[:, :-1] / count.clip(1) - own)
    totals = np.column_stack([np.bincount(artists + 1, column) for column in counted[:-1].T])
    others = (totals[artists + 1] - counted[:-1]) * (artists >= 0)[:, None]
    count = others[:, -1:]
    return np.asarray(mixed + by_artist * count / (count + 2) * (others[:, :-1] / count.clip(1) - mixed))


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def _shipped_calibration() -> Calibration:
    with files(__package__).joinpath("zero_shot_calibration.npz").open("rb") as file:
        return dict(np.load(file))
