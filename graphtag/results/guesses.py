"""What graphtag guessed, and why."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from graphtag.kinds import Kind
from graphtag.results.songs import Song, Songs, StrPath

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Folds:
    """How an evaluation splits the labelled songs: by default into `count` folds that keep artists whole.

    Or by a `column` of the library's labels tables or of `table`, by a fixed `test` set, or one by one.
    """

    count: int = 5
    seed: int = 0
    column: str | None = None
    table: StrPath | None = None
    test: Songs | None = None
    leave_one_out: bool = False


@dataclass(frozen=True, slots=True)
class Scored:
    """A guessed label. `chosen` marks the best guess, and `confident` a score of at least `min_score`."""

    name: str
    score: float
    confident: bool
    chosen: bool
    method: str = "best"  # "starter" if none of the owner's songs has the label


@dataclass(frozen=True, slots=True)
class Guess:
    """A song's guesses, best first. For an album, `song` is its first song and `songs` all their ids."""

    song: Song
    tags: list[Scored]
    genres: list[Scored]
    method: str
    unsure: list[Kind]  # the kinds for which it is unlike anything labelled
    uncalibrated: list[Kind]  # the kinds whose scores could not be checked as probabilities
    songs: list[str] | None = None
    further: list[Kind] = field(default_factory=list)  # the kinds of which it has labels, and may lack these


@dataclass(frozen=True, slots=True)
class StoredGuess:
    """A guess in the graph. It is `stale` if anything that it depends on has changed."""

    song: str
    kind: Kind
    name: str
    score: float
    confident: bool
    chosen: bool
    method: str
    stale: bool


@dataclass(frozen=True, slots=True)
class Candidate:
    """A song that may belong under a label."""

    song: Song
    score: float
    confident: bool
    chosen: bool


@dataclass(frozen=True)
class Suspect:
    """A label that looks wrong: its score without the song, and a likelier label if any.

    For an album, `song` is one of its songs and `songs` the ids of all that have the label.
    """

    song: Song
    kind: Kind
    name: str
    score: float
    likelier: str | None
    songs: list[str] | None = None


@dataclass(frozen=True)
class Undecided:
    """An artist, album or song to decide. `songs` has the ids of its unlabelled songs, and `song` is one.

    `gain` is about how many songs the decision should put right, with those that sound alike.
    """

    by: Literal["artist", "album", "song"]
    name: str
    song: Song
    songs: list[str]
    guesses: list[Scored]
    gain: float


@dataclass(frozen=True)
class SoundMap:
    """Every song's place in the unit square, where like-sounding songs lie together."""

    ids: list[str]
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class Witness:
    """A song with the label, and its share of the support for a guess."""

    song: Song
    share: float


@dataclass(frozen=True)
class Reason:
    """One kind of evidence in plain words, and the log-odds that it adds to a score.

    `source` is artist, album, guests, folder or walk, where `having` of `among` labelled songs have the
    label; or sound, artist_sound, other_labels, year, prior, starter or novelty. `title` names it for people.
    """

    source: str
    text: str
    weight: float
    having: int | None = None
    among: int | None = None
    title: str = ""


@dataclass(frozen=True)
class Explanation:
    """The evidence for one guess.

    `paths` lead from the song to songs with the label, and `route` from the top of the tree to the genre.
    """

    song: Song
    kind: Kind
    label: Scored
    witnesses: list[Witness]
    paths: list[list[Song]]
    route: list[Scored]
    unsure: bool
    reasons: list[Reason]
    steps: list[
        list[str]
    ]  # for each song of each path, the edge that leads to it: timbre, rhythm, artist or album


@dataclass(frozen=True)
class LabelMatrix:
    """`Y` is songs by `names`: 1 given, -1 rejected. For genres, `parents` has the columns above each."""

    names: list[str]
    Y: "NDArray[Any]"
    parents: list[list[int]] | None


@dataclass(frozen=True)
class Arrays:
    """Songs as the estimators take them, a row for each of `ids`.

    `X` is a structured array with a field a feature. `groups` keeps artists and recordings together.
    """

    ids: list[str]
    X: "NDArray[Any]"
    tags: LabelMatrix
    genres: LabelMatrix
    groups: "NDArray[Any]"
