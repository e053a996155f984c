"""What a scan did, and what the library then holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphtag.results.guesses import StoredGuess
from graphtag.results.labels import Said
from graphtag.results.songs import Song
from graphtag.results.sources import Source
from graphtag.results.tidying import Reading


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
    labels: list[Said]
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
