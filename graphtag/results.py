"""The plain objects that `Library` takes and returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from pathlib import PurePath
from typing import Any, Literal

from graphtag.errors import InputError, one_of
from graphtag.kinds import Kind
from graphtag.names import printable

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
    whole_album: bool  # one file with a cue sheet, which is neither learned from nor written to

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


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that songs must all meet. A genre includes its subgenres, and ranges their ends.

    A song answers to a label that it was given or that is graphtag's answer for it; with `min_score`,
    to any stored guess that reaches it.
    """

    tags: Sequence[str] = ()
    genres: Sequence[str] = ()
    not_tags: Sequence[str] = ()
    not_genres: Sequence[str] = ()
    words: str = ""
    not_words: str = ""
    bpm: tuple[float, float] | None = None
    duration: tuple[float, float] | None = None  # seconds
    min_score: float | None = None
    only: Literal["known", "guessed"] | None = None
    among: Songs | None = None

    def __post_init__(self) -> None:
        one_of("only", self.only, (None, "known", "guessed"))
        for name, ends in (("bpm", self.bpm), ("duration", self.duration)):
            if ends is not None and (len(ends) != 2 or None in ends):
                raise InputError(f"{name} must be two numbers, not {ends!r}. An open end is 0 or math.inf.")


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
    """A guessed label. `chosen` marks graphtag's answers, and `confident` those safe to act on."""

    name: str
    score: float
    confident: bool
    chosen: bool


@dataclass(frozen=True, slots=True)
class Guess:
    """A song's guesses, best first. For an album, `song` is its first song and `songs` all their ids."""

    song: Song
    tags: list[Scored]
    genres: list[Scored]
    method: str
    unsure: list[Kind]  # the kinds for which it is unlike anything labelled
    uncalibrated: list[Kind]  # the kinds whose scores rank labels but are not odds
    songs: list[str] | None = None


@dataclass(frozen=True, slots=True)
class StoredGuess:
    """A guess in the graph. It is `stale` if labels have changed since it was made."""

    song: str
    kind: Kind
    name: str
    score: float
    confident: bool
    chosen: bool
    method: str
    stale: bool


@dataclass(frozen=True, slots=True)
class Said:
    """One source's word that a song has a label, or the owner's that it has not."""

    song: str
    kind: Kind
    name: str
    source: str = "owner"
    rejected: bool = False


@dataclass(frozen=True)
class Details:
    """A song with all that was said and guessed of it."""

    song: Song
    labels: list[Said]
    guesses: list[StoredGuess]


@dataclass(frozen=True)
class Decision:
    """The edges that one act of labelling added and removed. `Library.revert` takes it back."""

    added: list[Said]
    removed: list[Said]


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


@dataclass(frozen=True)
class Suspect:
    """A label that the audio contradicts: its score without the song, and a likelier label if any."""

    song: Song
    kind: Kind
    name: str
    score: float
    likelier: str | None


@dataclass(frozen=True)
class Match:
    """A song with its similarity to the seeds, or to the song before it on a path."""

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
class Explanation:
    """The evidence for one guess. `route` leads from the top of the genre tree to the genre."""

    song: Song
    kind: Kind
    label: Scored
    witnesses: list[Witness]
    paths: list[list[Song]]
    route: list[Scored]
    unsure: bool


@dataclass(frozen=True)
class Problem:
    """A file, folder or row that could not be used."""

    path: str
    reason: str


SourceKind = Literal["music", "table", "playlists", "rekordbox", "genre-folders", "tag-folders"]


@dataclass(frozen=True)
class Source:
    """A place that the library remembers and reads again at each scan: music, or labels."""

    kind: SourceKind
    path: str
    path_column: str | None = None  # these two are for tables
    tag_columns: bool = False

    @property
    def name(self) -> str:
        """What the `source` of its label edges says."""
        return f"{self.kind}:{printable(self.path)}"


@dataclass
class Ingested:
    """What a scan did. The counts are of files, but for `songs`, the size of the library, and `withdrawn`."""

    songs: int = 0
    added: int = 0
    unchanged: int = 0
    moved: int = 0
    retagged: int = 0
    duplicates: int = 0
    reanalysed: int = 0
    missing: int = 0
    withdrawn: int = 0  # labels that their file or source no longer gives
    failed: Sequence[Problem] = ()
    unmatched: Sequence[Problem] = ()  # rows of label sources that match no song
    skipped: Sequence[Problem] = ()  # folders and label sources that could not be read
    whole_albums: Sequence[str] = ()

    @property
    def usable(self) -> int:
        """The files that the scan found and could use."""
        return self.added + self.unchanged + self.moved + self.retagged + self.duplicates + self.reanalysed


@dataclass(frozen=True)
class Coverage:
    """For one kind of label: how many there are, and how many songs have them in which way."""

    labels: int
    labelled: int
    guessed: int
    confident: int
    stale: int


@dataclass(frozen=True)
class Status:
    """The state of a library, and the commands worth running next."""

    folder: str
    database: str | None  # its address, once there is one
    format: int
    songs: int
    missing: int
    duplicated: int
    whole_albums: int
    outdated: int
    tags: Coverage
    genres: Coverage
    failed: list[Problem]
    sources: list[Source]
    encoder: str | None
    advice: list[str]


@dataclass(frozen=True)
class Pruned:
    """A song whose files are gone, with the number of labels and rejections that go with it.

    If the library has the recording in another encoding, that `heir` takes them.
    """

    song: Song
    labels: int
    heir: Song | None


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
