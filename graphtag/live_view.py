"""What a view that stays open needs beside `Library`, since the library may change while it is shown."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from graphtag import filling, history
from graphtag.engine.links import id_array, rows_of
from graphtag.errors import NotEnoughDataError
from graphtag.inference.infer import guess_unlabelled
from graphtag.inference.version import model_version
from graphtag.labels.decisions import Step, decide_as_seen, labels_meant
from graphtag.labels.recorder import Recorder
from graphtag.labels.recording import recording
from graphtag.library import Library
from graphtag.names import Kind
from graphtag.results import Annotation, Details, Filled, Filter, Ingested, Song
from graphtag.search import finding
from graphtag.search.overview import details
from graphtag.songs import credits
from graphtag.store import guesses, songs
from graphtag.store.connection import cypher
from graphtag.writing.planning import PlannedEdit, WriteOptions, genre_reader

if TYPE_CHECKING:
    from graphtag.inference.review import JointGuess

Guesses = Literal["fill", "all"]  # the missing genres, as `fill` guesses them, or all that `infer --all` does


class LiveView:
    """The page's view of a library. It is not part of the documented interface."""

    def __init__(self, library: Library) -> None:
        self._library, self._ws = library, library._ws

    def state(self) -> tuple[str, str, int]:
        """Return the version, which changes with any write to the graph, and the library's id and size."""
        (row,), bookmark = self._ws.db.run_with_bookmark(cypher("library.state"))
        return bookmark, (row["state"] or {}).get("id", ""), row["songs"]

    # Songs

    def songs_by_id(self, ids: Sequence[str]) -> dict[str, Song]:
        """Return those of the songs that are still in the library."""
        return songs.by_id(self._ws.db, ids)

    def details_by_id(self, ids: Sequence[str]) -> list[Details]:
        """Return `Library.details` for those of the songs that are still in the library."""
        return details(self._ws, ids) if ids else []

    def find(self, where: Filter) -> list[str]:
        """Return the ids of the songs that pass a filter, in the order of their paths."""
        ids = finding.matching(finding.SongReader(self._ws), replace(where, speech=True))
        return finding.in_path_order(self._ws, ids)

    def first_artists(self, ids: Sequence[str]) -> dict[str, str]:
        """Return the name of each song's first artist, for those that have one."""
        return filling.first_artists(self._ws, ids)

    def artists_and_albums(self, ids: Sequence[str]) -> list[tuple[int, int]]:
        """Return numbers for each song's first artist, and for its album or else its folder."""
        table = credits.table(self._ws)
        rows = table[rows_of(id_array(list(ids)), table["id"])]
        albums = rows["album"] + rows["folder"] * (rows["album"] == 0)
        return list(zip(rows["performers"][:, 0].tolist(), albums.tolist(), strict=True))

    # Deciding

    def labels_meant(self, kind: Kind, typed: Sequence[str]) -> list[str]:
        """Return the labels that these names would be stored as."""
        return labels_meant(self._ws, kind, typed)

    def one_change(self, summary: str) -> AbstractContextManager[Recorder]:
        """Record what a block does to labels as one entry of the history, whose `id` is then known."""
        return recording(self._ws, summary)

    def decide_as_seen(
        self, kind: Kind, steps: Sequence[Step], versions: Mapping[str, str], *, overrule: bool = False
    ) -> dict[str, set[Annotation]]:
        """Store all the steps or none, if the songs still have the `versions` in which they were shown."""
        return decide_as_seen(self._ws, kind, steps, versions, overrule=overrule)

    def contents(self, id: int | str) -> history.Contents:
        """Return what an entry of the history changed."""
        return history.contents(self._ws, id)

    # Guessing

    def guess(self, which: Guesses) -> None:
        """Renew the stored guesses if there is anything to learn from, and note that this has been done."""
        version = model_version(self._ws)
        if which == "fill":
            guess_unlabelled(self._ws, "genres", None)
        else:
            with suppress(NotEnoughDataError):
                self._library.infer_all()
        for done in {"fill", which}:
            self._ws.cache.put(f"guessed_{done}", version, True)

    def has_guessed(self, which: Guesses) -> bool:
        """Tell whether `guess` has seen today's songs and labels. Some songs never get a guess."""
        return bool(self._ws.cache.get(f"guessed_{which}", model_version(self._ws)))

    def guess_together(self, ids: Sequence[str], kind: Kind) -> "JointGuess":
        """Make one guess for the unlabelled ones of some songs, such as an artist's. It is not stored."""
        from graphtag.inference.review import guess_together

        return guess_together(self._ws, ids, kind)

    # Writing

    def plan(self, options: WriteOptions) -> list[PlannedEdit]:
        """Plan a write as `fill` does. While nothing has changed, it is the same list again."""
        return filling.plan(self._ws, filling.Scope(), options)

    def genre_reader(self) -> Callable[[tuple[str, ...]], list[str]]:
        """Return a function from a genre field's values to the names in them: two for `Rock; Grunge`."""
        return genre_reader(self._ws)

    def genre_scores(self, ids: Sequence[str]) -> dict[tuple[str, str], float]:
        """Return the scores of the songs' guessed genres, by song and genre."""
        stored = guesses.of_songs(self._ws.db, "genres", ids, model_version(self._ws))
        return {(guess.song, guess.name): guess.score for guess in stored}

    def summary(self, planned: Sequence[PlannedEdit], options: WriteOptions) -> Filled:
        """Sum up a plan as `fill` does. Songs whose files are missing do not count."""
        present = Ingested(songs=int((~credits.table(self._ws)["missing"]).sum()))
        return filling.summary(self._ws, filling.Scope(), options, planned, present)

    def carry_out(self, planned: Sequence[PlannedEdit], options: WriteOptions) -> list[PlannedEdit]:
        """Write the files, and return the plan's entries with what became of each."""
        return filling.carry_out(self._ws, planned, options)
