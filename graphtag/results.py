"""The plain objects that `Library` takes and returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal

from graphtag.errors import InputError, LimitError, one_of
from graphtag.names import KINDS, Kind, printable
from graphtag.players import PathStyle

if TYPE_CHECKING:
    from numpy.typing import NDArray


# The plain objects that `Library` takes and returns, in a module a subject.


# Songs, and the ways to name them.

StrPath = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Song:
    """One recording. `path` can be opened whatever its bytes; `paths` lists every copy as text."""

    id: str
    path: str
    paths: tuple[str, ...]
    title: str
    artist: str | None
    album: str | None
    duration: float
    bpm: float | None
    missing: bool  # none of its files was there at the last scan
    year: int | None = None
    key: str | None = None  # as in A, F#m, Bb
    energy: int | None = None  # from 1 to 10
    estimated: tuple[str, ...] = ()  # which of bpm, key and energy are graphtag's estimates
    span: tuple[float, float] | None = None  # start and end in seconds, for a track of an album in one file

    @property
    def name(self) -> str:
        """Artist and title, with the album or the folder standing in for an unknown artist."""
        return f"{self.artist or self.album or self.folder} - {self.title}"

    @property
    def folder(self) -> str:
        """The name of the folder that holds it."""
        return printable(PurePath(self.path).parent.name)


SongRef = Song | StrPath
"""A song, its id, a unique start of its id, its file's path, or words from its artist and title."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The songs that meet every condition given. With none, the whole library."""

    songs: Sequence[SongRef] | None = None
    folder: StrPath | None = None
    playlist: StrPath | None = None
    album: str | None = None
    artist: str | None = None
    tag: str | None = None
    genre: str | None = None  # with its subgenres
    new: bool = False  # added by the last ingest that added any


Songs = Selection | SongRef | Sequence[SongRef]


# What people said of songs.


@dataclass(frozen=True, slots=True)
class Annotation:
    """One source's word that a song has a label, or the owner's that it has not."""

    song: str
    kind: Kind
    name: str
    source: str = "owner"
    rejected: bool = False


@dataclass(frozen=True)
class Decision:
    """The edges that one act of labelling added and removed. `Library.revert` takes it back."""

    added: list[Annotation]
    removed: list[Annotation]
    change: int | None = None  # its id in the history, unless it changed nothing


@dataclass(frozen=True)
class Label:
    """A tag or genre with its numbers of songs. A genre's include those of its subgenres."""

    kind: Kind
    name: str
    known: int
    guessed: int
    rejected: int
    parents: tuple[str, ...]
    merged: tuple[str, ...]  # old names that are read as this one


@dataclass(frozen=True)
class Members:
    """The ids of the songs that people gave a label, and of those for which it is a current answer."""

    name: str
    known: list[str]
    guessed: list[str]


# What graphtag guessed, and why.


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


# The places that a library reads.


@dataclass(frozen=True)
class Source:
    """A place that the library remembers and reads again at each scan: music, or labels.

    `kind` is music, table, or the name of an option of `graphtag ingest`: playlists, rekordbox and so on.
    """

    kind: str
    path: str
    path_column: str | None = None  # these two are for tables
    tag_columns: bool = False
    # The playlists that are tags; None stands for all. In a source given to `ingest`, None keeps the choice
    # that was made before, and a new collection starts with no playlist as a tag.
    crates: Sequence[str] | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """What the `source` of its label edges says."""
        return f"{self.kind}:{printable(self.path)}"


@dataclass(frozen=True)
class Crate:
    """A playlist or crate in a label source."""

    name: str
    folder: str  # as in `Sets/2024`; empty at the top
    source: str  # its `Source.name`
    tracks: int
    songs: int  # those of its tracks that are in the library
    is_tag: bool


# How genre fields were read, and what is left to the owner's judgement.

Action = Literal["merge", "parent", "junk"]


@dataclass(frozen=True)
class Reading:
    """A value of a genre or mood field that a scan did not simply take as it stands, or had doubts about."""

    kind: Kind
    value: str
    outcome: Literal["split", "respelled", "passed over", "left whole"]
    labels: tuple[str, ...]
    songs: int
    reason: str | None = None


@dataclass(frozen=True)
class Proposal:
    """A change to the genres that `Library.tidy` can make. Its `id` stays the same for as long as it stands.

    `merge` makes `name` a spelling of `to`. `parent` puts `name` under `to`. `junk` makes `name` no label.
    """

    id: str
    action: Action
    name: str
    to: str | None
    songs: int
    reason: str


@dataclass(frozen=True)
class Tidied:
    """The proposals that were applied. `change` is their entry in the history, for `Library.revert`."""

    applied: list[Proposal]
    change: int | None


# What a scan did, and what the library then holds.


@dataclass(frozen=True)
class Problem:
    """A file, folder or row that could not be used."""

    path: str
    reason: str


@dataclass(frozen=True)
class Labelled:
    """For one kind of label: how many the library has, and on how many songs."""

    labels: int = 0
    songs: int = 0


@dataclass
class Ingested:
    """What a scan did. The counts are of files, but for `songs`, the size of the library, and `withdrawn`."""

    songs: int = 0
    added: int = 0
    unchanged: int = 0
    moved: int = 0
    retagged: int = 0
    returned: int = 0  # were missing, and are in their place again
    duplicates: int = 0
    reanalysed: int = 0
    missing: int = 0
    newly_missing: int = 0  # those of them that the last scan still found
    withdrawn: int = 0  # labels that their file or source no longer gives
    videos: int = 0  # passed over
    failed: Sequence[Problem] = ()
    failed_before: int = 0  # so many at the end of `failed` have not changed since an earlier scan
    unmatched: Sequence[Problem] = ()  # rows of label sources that match no song
    skipped: Sequence[Problem] = ()  # folders and label sources that could not be read
    whole_albums: Sequence[str] = ()  # the files that were read as several songs, by their cue sheets
    readings: Sequence[Reading] = ()  # the values of genre fields that were not taken as they stand
    notices: Sequence[str] = ()
    tags: Labelled = Labelled()
    genres: Labelled = Labelled()
    can_guess: bool = False  # whether `infer` has anything to go on

    @property
    def usable(self) -> int:
        """The files that the scan found and could use."""
        known = self.unchanged + self.moved + self.retagged + self.returned + self.reanalysed
        return known + self.added + self.duplicates


@dataclass(frozen=True)
class Details:
    """A song with all that was said and guessed of it."""

    song: Song
    labels: list[Annotation]
    guesses: list[StoredGuess]


@dataclass(frozen=True)
class Coverage:
    """For one kind of label: how many there are, and how many songs have them in which way."""

    labels: int = 0
    labelled: int = 0
    guessed: int = 0
    confident: int = 0
    stale: int = 0


@dataclass(frozen=True, kw_only=True)
class Status:
    """The state of a library, and the commands worth running next."""

    folder: str
    database: str | None  # its address, once there is one
    format: int
    songs: int = 0
    missing: int = 0
    duplicated: int = 0
    outdated: int = 0
    tags: Coverage = Coverage()
    genres: Coverage = Coverage()
    failed: list[Problem] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    encoder: str | None = None
    advice: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Pruned:
    """A song whose files are gone, with the number of labels and rejections that go with it.

    If the library has the recording in another encoding, that `heir` takes them.
    """

    song: Song
    labels: int
    heir: Song | None


# Questions about songs, and their answers.

Aspect = Literal["overall", "timbre", "rhythm"]
MAX_PATH, MAX_SIMILAR = 200, 2000


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that songs must all meet. A genre includes its subgenres, and ranges their ends.

    A song answers to a label that it was given or that is graphtag's answer for it; with `min_score`,
    to any stored guess that reaches it.
    """

    tags: Sequence[str] = ()
    genres: Sequence[str] = ()
    any_tags: Sequence[str] = ()  # at least one of these
    any_genres: Sequence[str] = ()
    not_tags: Sequence[str] = ()
    not_genres: Sequence[str] = ()
    words: str = ""
    not_words: str = ""
    bpm: tuple[float, float] | None = None
    duration: tuple[float, float] | None = None  # seconds
    year: tuple[float, float] | None = None
    energy: tuple[float, float] | None = None  # from 1 to 10
    keys: Sequence[str] = ()  # one of these, in any usual notation
    min_score: float | None = None
    only: Literal["known", "guessed"] | None = None
    among: Songs | None = None
    speech: bool = False  # Let speech into playlists, and into lists by sound.

    def __post_init__(self) -> None:
        one_of("only", self.only, (None, "known", "guessed"))
        for name in ("bpm", "duration", "year", "energy"):
            ends = getattr(self, name)
            if ends is not None and (len(ends) != 2 or None in ends):
                raise InputError(f"{name} must be two numbers, not {ends!r}. An open end is 0 or math.inf.")


@dataclass(frozen=True, kw_only=True)
class Question:
    """Asks for the songs that pass a filter, best first. Its subclasses order them in other ways.

    The answer ends after `count` songs, or with the song that brings it nearest to `minutes`.
    """

    where: Filter = Filter()
    count: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise InputError(f"The number of songs must be 1 or more, not {self.count}.")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError(f"The number of minutes must be more than 0, not {self.minutes}.")

    def _limit(self, most: int, what: str) -> None:
        if (self.count or 0) > most:
            raise LimitError(f"The limit of {what} is {most:,} songs, not {self.count:,}.")


@dataclass(frozen=True, kw_only=True)
class SimilarQuestion(Question):
    """The songs that sound most like the `seeds` together, by default 10."""

    seeds: Songs
    by: Aspect = "overall"
    per_artist: int | None = 2  # 0 or None is no cap.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_SIMILAR, "`similar`")
        one_of("by", self.by, ("overall", "timbre", "rhythm"))
        if (self.per_artist or 0) < 0:
            raise InputError(f"The cap for one artist must be 0 (none) or more, not {self.per_artist}.")


@dataclass(frozen=True, kw_only=True)
class RadioQuestion(Question):
    """Songs that flow from one to the next and space out artists, by default 30. Each day has its own."""

    seeds: Songs | None = None  # what it stays near
    day: date | None = None  # By default, the day on which it is asked.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_SIMILAR, "a radio")


@dataclass(frozen=True, kw_only=True)
class PathQuestion(Question):
    """Songs that lead smoothly from `start`, to `end` if there is one. By default 10, ends included."""

    start: SongRef
    end: SongRef | None = None
    mix: bool = False  # Each song has a neighbouring key, and a tempo within `tempo_step` of the last.
    tempo_step: float = 4  # per cent
    trend: Literal["rising", "falling"] | None = None  # of energy

    def __post_init__(self) -> None:
        super().__post_init__()
        self._limit(MAX_PATH, "a path")
        one_of("trend", self.trend, (None, "rising", "falling"))
        if self.count == 1:
            raise InputError("A path has at least its two ends, so its length cannot be 1.")
        if not 0 < self.tempo_step <= 100:
            raise InputError(f"A tempo step is above 0 and at most 100 per cent, not {self.tempo_step}.")


@dataclass(frozen=True, kw_only=True)
class SuggestQuestion(Question):
    """What else belongs under a tag or genre, by default 20 songs. `kind` is needed if it names both."""

    label: str
    kind: Kind | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("kind", self.kind, (None, *KINDS))


@dataclass(frozen=True)
class Match:
    """A song with its similarity to the seeds, or to the song before it on a path or a radio."""

    song: Song
    similarity: float


@dataclass(frozen=True, slots=True)
class Matched:
    """Why a song answers to a label."""

    kind: Kind
    name: str
    score: float
    status: Literal["known", "guessed", "stale"]


@dataclass(frozen=True)
class Found:
    """A song that `find` selected. Its score is the product of its labels', each 1 if known."""

    song: Song
    score: float
    labels: list[Matched]


# Changes to audio files.


@dataclass(frozen=True)
class FieldEdit:
    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class FileEdit:
    """What `write` or `undo` does to one file. With a `problem`, some or all of it was not done."""

    id: str
    path: str
    edits: list[FieldEdit]
    problem: str | None = None
    run: int | None = None


@dataclass(frozen=True)
class Run:
    """One `write`: its number, its time, its files, and how many of them are not yet undone."""

    run: int
    time: str
    files: int
    standing: int


@dataclass(frozen=True)
class Filling:
    """What `write` does for the songs with no label of a kind, at one `min_score` (None: confident)."""

    kind: Kind
    min_score: float | None
    unlabelled: int
    filled: int
    by_starter: int  # of the filled, those that get only the starter's guesses
    right: float | None  # the share of the guesses that should be right, if there are any
    low: float | None = None  # the ends of its 95% range
    high: float | None = None


# Playlists that follow the library, and what an update did.


@dataclass(frozen=True)
class KeptPlaylist:
    """A question whose answer `update` keeps in a file.

    With `each`, it is asked once for every label of that kind. `path` is then a folder with a playlist a
    label, whose names are in `files`, or one Rekordbox XML.
    """

    path: str
    question: Question
    each: Kind | None = None
    paths: PathStyle | None = None  # None follows the player.
    root: str | None = None
    songs: int = 0  # as last written
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Refreshed:
    """A playlist file that has changed, and how many songs it now lists. With None, it was removed."""

    path: str
    songs: int | None


@dataclass(frozen=True)
class Updated:
    """What one update did."""

    scan: Ingested
    gone: int  # files that have gone missing since the last scan
    guessed: int  # songs whose guesses were made or renewed
    written: Sequence[FileEdit]
    playlists: Sequence[Refreshed]
    away: Sequence[str]  # music folders that are not there, whose songs were left as they are
    problems: Sequence[Problem]  # kept playlists that could not be refreshed
    waiting: Sequence[str] = ()  # files that changed too lately to be written; a later update does it

    @property
    def changed(self) -> bool:
        scan = self.scan
        files = scan.usable - scan.unchanged + scan.withdrawn + self.gone
        return bool(files or self.guessed or self.playlists or any(not e.problem for e in self.written))


# The entries of a library's history.


@dataclass(frozen=True)
class Change:
    """A change to what people said, or a run of `write`. Run 3 has the id "w3"."""

    id: int | str
    time: str
    summary: str
    songs: int
    undone: bool


# Results as JSON holds them.


def as_json(result: Any) -> Any:
    """A result as dicts and lists. A result about a `song` has that song's keys beside its own."""
    if isinstance(result, list | tuple):
        return [as_json(item) for item in result]
    if isinstance(result, Mapping):
        return {key: as_json(value) for key, value in result.items()}
    if isinstance(result, float) and not math.isfinite(result):
        return None
    if not is_dataclass(result):
        return result
    values = {field.name: as_json(getattr(result, field.name)) for field in fields(result)}
    return {**values.pop("song"), **values} if isinstance(values.get("song"), dict) else values
