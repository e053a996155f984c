"""The dataclasses that `Library` takes and returns.

You build a `Selection`, `Filter`, `Source`, `Folds` or `Question`, and get the others back. `as_json` turns
any of them into what `--json` prints. In the examples, `library` holds the example music with its labels.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal, Protocol

from graphtag.errors import InputError, LimitError, one_of
from graphtag.names import KINDS, Kind, printable
from graphtag.players import PathStyle

if TYPE_CHECKING:
    from numpy.typing import NDArray

StrPath = str | PathLike[str]
Action = Literal["merge", "parent", "junk"]
Cause = Literal["guess", "owner", "respelling"]
Aspect = Literal["overall", "timbre", "rhythm"]
MAX_PATH, MAX_SIMILAR = 200, 2000  # the most songs on a path, and in a list of similar songs or a radio


# Songs


@dataclass(frozen=True, slots=True)
class Song:
    """A recording in the library. Copies of the same audio are one song.

    Attributes:
        id: Twelve hex digits that depend on the audio alone, so they outlast moving and retagging.
        path: Its file. This can be opened even if the name is not valid Unicode.
        paths: Every copy that is there, as printable text.
        duration: In seconds.
        missing: None of its files was there at the last scan.
        key: The musical key, such as "A", "F#m" or "Bb".
        energy: From 1 to 10.
        estimated: Which of "bpm", "key" and "energy" are graphtag's estimates.
        span: For a track of an album in one file, its start and end in seconds.
    """

    id: str
    path: str
    paths: tuple[str, ...]
    title: str
    artist: str | None
    album: str | None
    duration: float
    bpm: float | None
    missing: bool
    year: int | None = None
    key: str | None = None
    energy: int | None = None
    estimated: tuple[str, ...] = ()
    span: tuple[float, float] | None = None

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
    """The songs that meet every condition given. With none, the whole library.

    Attributes:
        songs: One of these songs.
        folder: Under this folder.
        playlist: In this M3U playlist.
        album: On an album with this title, in any spelling.
        artist: By this artist, in any spelling, also as a guest.
        tag: With this tag. Guesses do not count.
        genre: With this genre or one of its subgenres. Guesses do not count.
        new: Added by the last scan that added any.

    Example:
        >>> len(library.details(Selection(artist="sectoid")))
        4
    """

    songs: Sequence[SongRef] | None = None
    folder: StrPath | None = None
    playlist: StrPath | None = None
    album: str | None = None
    artist: str | None = None
    tag: str | None = None
    genre: str | None = None
    new: bool = False


Songs = Selection | SongRef | Sequence[SongRef]
"""One song, a list of them, or a `Selection`."""


# Labels


@dataclass(frozen=True, slots=True)
class Annotation:
    """A source's statement that a song has a label, or the owner's that it has not.

    Attributes:
        song: The song's id.
        source: Who gave it, such as "owner", "accepted" or a `Source.name`.
    """

    song: str
    kind: Kind
    name: str
    source: str = "owner"
    rejected: bool = False


@dataclass(frozen=True)
class Decision:
    """What one call such as `Library.add` changed. `Library.revert` undoes it.

    Attributes:
        change: Its id in the history, or None if it changed nothing.
    """

    added: list[Annotation]
    removed: list[Annotation]
    change: int | None = None


@dataclass(frozen=True)
class Label:
    """A tag or genre, with its numbers of songs.

    Attributes:
        known: The songs that people gave it or one of its subgenres.
        guessed: The songs for which it is a current chosen guess.
        rejected: The songs for which it was rejected.
        parents: The genres directly above it.
        merged: Old names that are read as this one.
    """

    kind: Kind
    name: str
    known: int
    guessed: int
    rejected: int
    parents: tuple[str, ...]
    merged: tuple[str, ...]


@dataclass(frozen=True)
class Members:
    """A label with the ids of its songs: those that people gave it, and those for which it is chosen."""

    name: str
    known: list[str]
    guessed: list[str]


# Guesses and their evidence


@dataclass(frozen=True, kw_only=True)
class Folds:
    """How `Library.evaluate` splits the labelled songs for cross-validation.

    By default, into `count` folds that keep each artist together. Give at most one of `column`, `test` and
    `leave_one_out` to split them otherwise.

    Attributes:
        count: The number of folds.
        seed: Another seed gives other folds.
        column: A column of the labels table that names each song's fold.
        table: The table that has `column`, if it is not one of the library's.
        test: A fixed test set. The other songs are learned from.
        leave_one_out: Test each song alone.

    Example:
        >>> library.evaluate(kind="genres", folds=Folds(test=Selection(tag="calm")))["genres"].songs
        12
    """

    count: int = 5
    seed: int = 0
    column: str | None = None
    table: StrPath | None = None
    test: Songs | None = None
    leave_one_out: bool = False


@dataclass(frozen=True, slots=True)
class Scored:
    """A guessed label.

    Attributes:
        score: From 0 to 1. For the default method, the probability that the label is right.
        confident: It is safe to act on. For the default method, its score reaches the setting `min_score`.
        chosen: It is what graphtag would pick if it had to.
        method: The method that guessed it, or "starter" if none of the owner's songs has the label.
    """

    name: str
    score: float
    confident: bool
    chosen: bool
    method: str = "best"


@dataclass(frozen=True, slots=True)
class Guess:
    """The guesses for a song or an album.

    Attributes:
        song: The song, or the album's first.
        tags, genres: The guesses, best first.
        method: The method, or "starter" if that made all of them.
        unsure: The kinds for which the song is unlike any labelled one.
        uncalibrated: The kinds with too few labels for their scores to be calibrated as probabilities.
        songs: For an album, the ids of its songs.
        further: The kinds of which the song has labels already, so that the guesses are additions.
    """

    song: Song
    tags: list[Scored]
    genres: list[Scored]
    method: str
    unsure: list[Kind]
    uncalibrated: list[Kind]
    songs: list[str] | None = None
    further: list[Kind] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class StoredGuess:
    """A `Scored` as the graph has it for a song's id. It is `stale` if any of its inputs has changed."""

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
    """A song that may belong under a label. The other fields are as in `Scored`."""

    song: Song
    score: float
    confident: bool
    chosen: bool


@dataclass(frozen=True)
class Suspect:
    """A label that looks wrong.

    Attributes:
        song: The song, or one of the album's.
        score: What the label scores when the song's own labels are hidden.
        likelier: A label that fits better, if there is one.
        songs: For an album, the ids of its songs that have the label.
    """

    song: Song
    kind: Kind
    name: str
    score: float
    likelier: str | None
    songs: list[str] | None = None


@dataclass(frozen=True)
class Undecided:
    """An artist, album or song that is worth labelling next.

    Attributes:
        by: Which of the three it is.
        song: One of its songs.
        songs: The ids of its unlabelled songs.
        guesses: For those songs together.
        gain: About how many songs a label should put right, counting those that sound alike.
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
    """A labelled song that supports a guess, and its share of the support."""

    song: Song
    share: float


@dataclass(frozen=True)
class Reason:
    """One kind of evidence for or against a guess.

    Attributes:
        source: A vote of related songs: "artist", "album", "guests", "folder" or "walk". Or else "sound",
            "artist_sound", "other_labels", "year", "styles", "prior", "starter" or "novelty".
        text: The evidence in plain words.
        weight: The log odds that it adds to the score.
        having, among: For a vote, how many songs have the label, among how many labelled ones.
        title: A name for the source, to show to people.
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

    Attributes:
        witnesses: The labelled songs that support it most.
        paths: Walks through the graph, from the song to songs that have the label.
        route: For a genre, the genres from the top of the tree down to it.
        unsure: The song is unlike any labelled one.
        steps: For each song of each path, the edge that leads to it: "timbre", "rhythm", "artist", "album"
            or, through a style that two artists share, as in "style: new wave".
        styles: What the song's artist is best known for, the most telling first.
    """

    song: Song
    kind: Kind
    label: Scored
    witnesses: list[Witness]
    paths: list[list[Song]]
    route: list[Scored]
    unsure: bool
    reasons: list[Reason]
    steps: list[list[str]]
    styles: list[str]


@dataclass(frozen=True)
class LabelMatrix:
    """One kind of label, as the estimators take it.

    Attributes:
        names: The label of each column.
        Y: Songs by labels: 1 where given, -1 where rejected, and otherwise 0.
        parents: For genres, the columns directly above each column.
    """

    names: list[str]
    Y: "NDArray[Any]"
    parents: list[list[int]] | None


@dataclass(frozen=True)
class Arrays:
    """Songs as the estimators take them.

    Attributes:
        ids: The song of each row.
        X: A structured array, with a field for each feature.
        groups: For cross-validation: songs by one artist, or of one recording, share a number.
    """

    ids: list[str]
    X: "NDArray[Any]"
    tags: LabelMatrix
    genres: LabelMatrix
    groups: "NDArray[Any]"


# Sources


ARTIST_GENRES, MUSICBRAINZ = "artist-genres", "musicbrainz"  # the kinds of source that give artists' styles


@dataclass(frozen=True)
class Source:
    """A music folder, or a source of labels or of artists' styles, which the library reads at each scan.

    Attributes:
        kind: "music", "table", "musicbrainz", or an option of `graphtag ingest`, such as "rekordbox".
        path: Its file or folder, or "musicbrainz".
        path_column: For a table, the column with the files' paths, if it has an unusual name.
        tag_columns: For a table, whether each column of 0 and 1 is a tag.
        crates: The playlists that are tags, or None for all. In a source given to `Library.ingest`, None
            keeps the earlier choice, and a new collection starts with no playlist as a tag.

    Example:
        >>> library.ingest(sources=[Source("table", "examples/labels.csv")]).genres.songs
        36
    """

    kind: str
    path: str
    path_column: str | None = None
    tag_columns: bool = False
    crates: Sequence[str] | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """The `Annotation.source` of the labels that it gives, or the `source` of its edges to styles."""
        return self.kind if self.kind == MUSICBRAINZ else f"{self.kind}:{printable(self.path)}"


@dataclass(frozen=True)
class LookupStatus:
    """The state of the look-up on MusicBrainz. If it is neither on nor declined, nobody has chosen yet.

    Attributes:
        on: Whether scans look new artists up.
        declined: Whether the owner has switched it off, or turned an offer down.
        pending: The artists that a look-up would now ask for.
        notice: A sentence that says what is sent, to show before asking for consent.
    """

    on: bool
    declined: bool
    pending: int
    notice: str


@dataclass(frozen=True)
class Crate:
    """A playlist or crate in a label source.

    Attributes:
        folder: Such as "Sets/2024", or empty at the top.
        source: Its `Source.name`.
        tracks, songs: How many tracks it lists, and how many of them are in the library.
    """

    name: str
    folder: str
    source: str
    tracks: int
    songs: int
    is_tag: bool


# Tidying genres


@dataclass(frozen=True)
class Reading:
    """A value of a genre or mood field that a scan split, respelled, skipped or had doubts about."""

    kind: Kind
    value: str
    outcome: Literal["split", "respelled", "passed over", "left whole"]
    labels: tuple[str, ...]
    songs: int
    reason: str | None = None


@dataclass(frozen=True)
class Proposal:
    """A change to the genres that `Library.tidy` can make.

    Attributes:
        id: This stays the same for as long as the change is proposed.
        action: "merge" makes `name` a spelling of `to`, "parent" puts it under `to`, and "junk" drops it.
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


# Scans and status


@dataclass(frozen=True)
class Problem:
    """A file, folder or row that could not be used."""

    path: str
    reason: str


@dataclass(frozen=True)
class Labelled:
    """The number of labels of one kind, and of songs that have any."""

    labels: int = 0
    songs: int = 0


@dataclass
class Ingested:
    """What a scan did. The counts are of files, but for `songs`, `withdrawn` and those of artists.

    Attributes:
        songs: The size of the library.
        returned: Files that were missing, and are in their place again.
        newly_missing: Those of the `missing` that the last scan still found.
        withdrawn: Labels that their file or source no longer gives.
        videos: Files that were skipped as videos.
        failed_before: So many at the end of `failed` have not changed since an earlier scan.
        unmatched: Rows of label sources that match no song.
        skipped: Folders and label sources that could not be read.
        whole_albums: Files that were read as several songs, by their cue sheets.
        can_guess: Whether `infer` has anything to go on.
        artists, artists_known: The library's artists, and those of them that a source gives a style.
        looked_up: The artists that this scan asked MusicBrainz about.
    """

    songs: int = 0
    added: int = 0
    unchanged: int = 0
    moved: int = 0
    retagged: int = 0
    returned: int = 0
    duplicates: int = 0
    reanalysed: int = 0
    missing: int = 0
    newly_missing: int = 0
    withdrawn: int = 0
    videos: int = 0
    failed: Sequence[Problem] = ()
    failed_before: int = 0
    unmatched: Sequence[Problem] = ()
    skipped: Sequence[Problem] = ()
    whole_albums: Sequence[str] = ()
    readings: Sequence[Reading] = ()
    notices: Sequence[str] = ()
    tags: Labelled = Labelled()
    genres: Labelled = Labelled()
    can_guess: bool = False
    artists: int = 0
    artists_known: int = 0
    looked_up: int = 0

    @property
    def usable(self) -> int:
        """The number of files that the scan found and could use."""
        known = self.unchanged + self.moved + self.retagged + self.returned + self.reanalysed
        return known + self.added + self.duplicates


@dataclass(frozen=True)
class Details:
    """A song with its labels, rejections and stored guesses."""

    song: Song
    labels: list[Annotation]
    guesses: list[StoredGuess]


@dataclass(frozen=True)
class Coverage:
    """How far the library is labelled, for one kind of label.

    Attributes:
        labels: The number of labels in use.
        labelled: The songs that have one.
        guessed, confident, stale: The other songs that have current, confident or only stale guesses.
    """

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
    artists: int = 0
    artists_known: int = 0  # those that have a style
    lookup: bool = False  # whether scans look new artists up


@dataclass(frozen=True)
class Pruned:
    """A song whose files are gone.

    Attributes:
        labels: The number of labels and rejections that go with it.
        heir: The same recording in another encoding, which takes them over, if the library has one.
    """

    song: Song
    labels: int
    heir: Song | None


# Questions and their answers


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that songs must all meet.

    A song matches a label that it was given, or that is a stored chosen guess with a score of 0.5 or more.
    A genre includes its subgenres. A range is a pair that includes its ends; for an open end, give 0 or
    `math.inf`.

    Attributes:
        tags, genres: It matches all of these.
        any_tags, any_genres: It matches at least one of these.
        not_tags, not_genres: It matches none of these.
        words, not_words: Words to look for in its artist, title and album, and words that rule it out.
        bpm, duration, year, energy: Ranges. Durations are in seconds, and energies from 1 to 10.
        keys: It is in one of these musical keys, in any usual notation.
        min_score: Count the stored guesses that reach this score, in place of the chosen ones.
        only: Count only "known" labels, or only "guessed" ones.
        among: It is one of these songs.
        speech: Let podcasts and the like into playlists, and into lists by sound.

    Example:
        >>> len(library.find(Filter(any_genres=["Metal", "Ambient"], only="known", not_tags=["calm"])))
        10
    """

    tags: Sequence[str] = ()
    genres: Sequence[str] = ()
    any_tags: Sequence[str] = ()
    any_genres: Sequence[str] = ()
    not_tags: Sequence[str] = ()
    not_genres: Sequence[str] = ()
    words: str = ""
    not_words: str = ""
    bpm: tuple[float, float] | None = None
    duration: tuple[float, float] | None = None
    year: tuple[float, float] | None = None
    energy: tuple[float, float] | None = None
    keys: Sequence[str] = ()
    min_score: float | None = None
    only: Literal["known", "guessed"] | None = None
    among: Songs | None = None
    speech: bool = False

    def __post_init__(self) -> None:
        one_of("only", self.only, (None, "known", "guessed"))
        for name in ("bpm", "duration", "year", "energy"):
            ends = getattr(self, name)
            if ends is not None and (len(ends) != 2 or None in ends):
                raise InputError(f"{name} must be two numbers, not {ends!r}. An open end is 0 or math.inf.")


@dataclass(frozen=True, kw_only=True)
class Question:
    """A request for the songs that pass a filter, best first. Its subclasses choose them in other ways.

    Give it to `Library.ask` or `Library.keep_playlist`.

    Attributes:
        where: The conditions that the songs must meet.
        count: The most songs to list.
        minutes: Stop at the song that brings the total playing time nearest to this.

    Example:
        >>> len(library.ask(Question(where=Filter(tags=["calm"]), count=5)))
        5
    """

    where: Filter = Filter()
    count: int | None = None
    minutes: float | None = None

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise InputError(f"The number of songs must be 1 or more, not {self.count}.")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError(f"The number of minutes must be more than 0, not {self.minutes}.")

    def _check_limit(self, most: int, what: str) -> None:
        if (self.count or 0) > most:
            raise LimitError(f"The limit of {what} is {most:,} songs, not {self.count:,}.")


@dataclass(frozen=True, kw_only=True)
class SimilarQuestion(Question):
    """A request for the songs that sound most like some others. By default, 10.

    Attributes:
        seeds: The songs to start from, which count together.
        by: Compare "overall", or only by "timbre" or "rhythm".
        per_artist: The most songs of one artist. None or 0 is no limit.

    Example:
        >>> len(library.ask(SimilarQuestion(seeds=Selection(artist="Sectoid"), by="rhythm")))
        10
    """

    seeds: Songs
    by: Aspect = "overall"
    per_artist: int | None = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_limit(MAX_SIMILAR, "`similar`")
        one_of("by", self.by, ("overall", "timbre", "rhythm"))
        if (self.per_artist or 0) < 0:
            raise InputError(f"The limit per artist must be 0 (no limit) or more, not {self.per_artist}.")


@dataclass(frozen=True, kw_only=True)
class RadioQuestion(Question):
    """A request for songs that flow from one to the next and space out artists. By default, 30.

    Attributes:
        seeds: Songs to stay near.
        day: Each day has its own order. By default, the day on which it is asked.

    Example:
        >>> len(library.ask(RadioQuestion(seeds="nebula", count=8)))
        8
    """

    seeds: Songs | None = None
    day: date | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_limit(MAX_SIMILAR, "a radio")


@dataclass(frozen=True, kw_only=True)
class PathQuestion(Question):
    """A request for songs that lead smoothly from one to another. By default 10, both ends included.

    Attributes:
        start, end: The first song, and optionally the last.
        mix: Give each song a key next to the last one's, and a tempo within `tempo_step` of it.
        tempo_step: In per cent.
        trend: Let the energy rise or fall.

    Example:
        >>> library.ask(PathQuestion(start="nebula", end="chaos god", count=6))[-1].song.title
        'Chaos God'
    """

    start: SongRef
    end: SongRef | None = None
    mix: bool = False
    tempo_step: float = 4
    trend: Literal["rising", "falling"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_limit(MAX_PATH, "a path")
        one_of("trend", self.trend, (None, "rising", "falling"))
        if self.count == 1:
            raise InputError("A path has at least its two ends, so its length must be 2 or more.")
        if not 0 < self.tempo_step <= 100:
            raise InputError(
                f"The tempo step must be above 0 and at most 100 per cent, not {self.tempo_step}."
            )


@dataclass(frozen=True, kw_only=True)
class SuggestQuestion(Question):
    """A request for the songs that may also belong under a tag or genre. By default, 20.

    Attributes:
        label: The tag or genre, or the path of a crate that is a tag.
        kind: Needed only if `label` names both a tag and a genre.

    Example:
        >>> [found.labels[0].status for found in library.ask(SuggestQuestion(label="calm", count=2))]
        ['guessed', 'guessed']
    """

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
    """A label of a filter that a song matches. The score of a known label is 1."""

    kind: Kind
    name: str
    score: float
    status: Literal["known", "guessed", "stale"]


@dataclass(frozen=True)
class Found:
    """A song that passed a filter. Its score is the product of the scores of the `labels` that it matched."""

    song: Song
    score: float
    labels: list[Matched]


# Writing to audio files


@dataclass(frozen=True)
class FieldEdit:
    """The values of one of a file's fields, before and after an edit.

    Attributes:
        cause: What a write puts there: a "guess", what the "owner" has said, or only a "respelling".
    """

    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    cause: Cause | None = dataclasses.field(default=None, compare=False)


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
    """One run of `write` or `fill`.

    Attributes:
        run: Its number, for `Library.undo`.
        files, standing: How many files it changed, and how many of them are not undone.
        summary: What the history calls it.
    """

    run: int
    time: str
    files: int
    standing: int
    summary: str = "Write to files"


@dataclass(frozen=True)
class Filling:
    """What `write` would do for the songs that have no label of a kind.

    Attributes:
        min_score: The threshold, or None for the confident guesses.
        unlabelled, filled: How many such songs there are, and how many would get a label.
        by_starter: Those of the filled that would get only labels that the owner has not used yet.
        right: The share of the guesses that should be right, if there are any.
        low, high: The ends of its 95% range.
    """

    kind: Kind
    min_score: float | None
    unlabelled: int
    filled: int
    by_starter: int
    right: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class FilledGenre:
    """A genre that `fill` gives, with its number of songs by each artist, the largest first."""

    name: str
    songs: int
    artists: dict[str, int]


@dataclass(frozen=True)
class Respelling:
    """A genre field that `fill` spells in another way, in so many files."""

    old: str
    new: str
    files: int


@dataclass(frozen=True)
class Unfilled:
    """The ids of an artist's songs that get no genre. Those that name no artist come under ""."""

    artist: str
    songs: list[str]


@dataclass(frozen=True)
class Filled:
    """What `fill` did, or would do. Each list has its largest entry first.

    Attributes:
        scan: What the scan found.
        songs: The number of songs in the folders.
        empty: How many of them have an empty or junk genre field.
        guessed, labelled: How many of those get a guess, and how many a genre that you have given them.
        corrected: By artist, how many songs' files hold an earlier guess that you have since overruled.
        differing: The songs whose files have a genre, but lack one that you gave or hold one that you
            rejected or removed. `write(own=True)` changes those.
        right: The share of the guesses that should be right, if there are any.
        low, high: The ends of its 95% range.
        moods: How many songs get each mood.
        left: The songs that get no genre, since no guess is good enough.
        edits: The changes file by file, and the files that cannot be written.
        run: The number for `Library.undo`, once files have been changed.
    """

    scan: Ingested
    songs: int = 0
    empty: int = 0
    guessed: int = 0
    labelled: int = 0
    corrected: dict[str, int] = field(default_factory=dict)
    differing: int = 0
    right: float | None = None
    low: float | None = None
    high: float | None = None
    genres: list[FilledGenre] = field(default_factory=list)
    spellings: list[Respelling] = field(default_factory=list)
    moods: dict[str, int] = field(default_factory=dict)
    left: list[Unfilled] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)
    run: int | None = None


class Dialogue(Protocol):
    """The questions that `Library.fill` can put to a person."""

    def offer_lookup(self, status: "LookupStatus") -> bool:
        """Return whether to look the artists up. The answer is remembered."""

    def confirm(self, preview: Filled) -> bool:
        """Return whether to make these changes."""

    def settle(self, artists: Iterable[Undecided], total: int) -> Iterable[tuple[Undecided, str]]:
        """Return a genre for any of the `total` artists that are left. The largest come first."""


# Kept playlists and updates


@dataclass(frozen=True)
class KeptPlaylist:
    """A playlist that `update` keeps current.

    Attributes:
        path: Its file. With `each`, a folder of playlists or one Rekordbox XML.
        each: Ask the question once for every label of this kind.
        paths, root: As for `Library.write_playlist`.
        songs: How many it listed when it was last written.
        files: With `each`, the names of the playlists in the folder.
    """

    path: str
    question: Question
    each: Kind | None = None
    paths: PathStyle | None = None
    root: str | None = None
    songs: int = 0
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Refreshed:
    """A playlist file that has changed, and how many songs it now lists. With None, it was removed."""

    path: str
    songs: int | None


@dataclass(frozen=True)
class Updated:
    """What one update did.

    Attributes:
        gone: The number of files that have gone missing since the last scan.
        guessed: The number of songs whose guesses were made or renewed.
        away: Music folders that are not there, whose songs were left as they are.
        problems: Kept playlists that could not be refreshed.
        waiting: Files that changed too recently to be written. A later update writes them.
    """

    scan: Ingested
    gone: int
    guessed: int
    written: Sequence[FileEdit]
    playlists: Sequence[Refreshed]
    away: Sequence[str]
    problems: Sequence[Problem]
    waiting: Sequence[str] = ()

    @property
    def changed(self) -> bool:
        """Whether the update changed the library, a playlist or a file."""
        scan = self.scan
        files = scan.usable - scan.unchanged + scan.withdrawn + self.gone
        return bool(files or self.guessed or self.playlists or any(not e.problem for e in self.written))


# History


@dataclass(frozen=True)
class Change:
    """An entry of the history: a change to the labels, or a run of `write`. Run 3 has the id "w3".

    Attributes:
        songs: How many songs it changed or, for a run, files.
        standing: For a run, how many of its files are not undone. From `revert`, how many it has restored.
    """

    id: int | str
    time: str
    summary: str
    songs: int
    undone: bool
    standing: int = 0


# JSON


def as_json(result: Any) -> Any:
    """Turn a result into dicts and lists. A result about a `song` has that song's keys beside its own."""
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
