"""The Python interface. Each method hands over to a task, which is imported only when it is needed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from graphtag import settings
from graphtag.kinds import KINDS, Kind
from graphtag.progress import Progress, quiet
from graphtag.results import (
    Decision,
    Details,
    Explanation,
    FileEdit,
    Filter,
    Folds,
    Found,
    Guess,
    Ingested,
    Label,
    Match,
    Members,
    Pruned,
    Run,
    Song,
    SongRef,
    Songs,
    SoundMap,
    Source,
    Status,
    StrPath,
    Suspect,
)
from graphtag.tasks.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

    from graphtag.evaluation.report import Report
    from graphtag.server.address import Address
    from graphtag.server.managed import ManagedServer

Names = str | Sequence[str]
_T = TypeVar("_T")


class Library:
    """A music library: `folder`, else `GRAPHTAG_LIBRARY`, else one in the user's data directory.

    It connects when first used, to `NEO4J_URI` if that is set and else to its own Neo4j, which it starts.
    Threads may share it. Errors are `GraphtagError`s, and notices go to the `graphtag` logger.
    """

    def __init__(self, folder: StrPath | None = None, *, progress: Progress = quiet) -> None:
        self._ws = Workspace(settings.library_folder(folder), progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. graphtag's own server then stops once it has been idle for a while."""
        self._ws.close()

    @property
    def folder(self) -> Path:
        """Where the settings, the cache and graphtag's own database are."""
        return self._ws.folder

    @property
    def server(self) -> "ManagedServer":
        """The library's own Neo4j, to stop or look at."""
        return self._ws.server

    def open(self) -> None:
        """Connect now, and make the library if it is new."""
        self._ws.create()

    def start_server(self) -> "Address":
        """Start the library's own Neo4j, and keep it running until `server.stop()`."""
        return self.server.ensure(pin=True, progress=self._ws.progress)

    # Songs

    def ingest(
        self,
        *paths: StrPath,
        labels: StrPath | None = None,
        sources: Sequence[Source] = (),
        taxonomy: StrPath | None = None,
        fields: Sequence[str] | None = None,
        encoder: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Ingested:
        """Scan folders and files, or without any those already known, doing only what changed.

        The `labels` table and other `sources` are remembered and read at every scan. So are `fields`
        (which of "genre", "mood" and "comment" count as labels) and the `encoder` ("none" drops it).
        `taxonomy` replaces the genre tree. `scheduler` is the address of a Dask cluster to analyse on.
        """
        from graphtag.tasks.ingest import ingest

        given = [*sources, *([] if labels is None else [Source("table", os.fspath(labels))])]
        return ingest(
            self._ws,
            paths,
            given,
            tree_file=taxonomy,
            fields=fields,
            encoder=encoder,
            jobs=jobs,
            scheduler=scheduler,
        )

    def status(self) -> Status:
        """Counts, coverage, failures and what to do next."""
        from graphtag.tasks.overview import status

        return status(self._ws)

    def song(self, song: SongRef) -> Song:
        """The one song that an id, the start of an id, a path or some words name."""
        from graphtag.tasks import selection

        return selection.song(self._ws, song)

    def album(self, song: SongRef) -> list[Song]:
        """The songs of a song's album: its name, with its album artist, else artist, else folder."""
        from graphtag.tasks.overview import album

        return album(self._ws, self.song(song))

    def details(self, songs: Songs) -> list[Details]:
        """Songs with all that was said and guessed of them."""
        from graphtag.tasks import overview, selection

        return overview.details(self._ws, selection.select(self._ws, songs))

    def prune(
        self, songs: Songs | None = None, *, offline: bool = False, apply: bool = False
    ) -> list[Pruned]:
        """The songs whose files are gone; with `apply` they are removed, labels and all.

        Songs in a folder that is away altogether, as on an unmounted drive, count only with `offline`.
        """
        from graphtag.tasks.pruning import prune

        return prune(self._ws, songs, offline=offline, apply=apply)

    # Guesses

    def infer(
        self, song: SongRef, *, method: str = "best", top: int | None = None, dry_run: bool = False
    ) -> Guess:
        """Guess one song's tags and genres without looking at its own, and store them unless `dry_run`.

        It gives the `top` best, with 0 all of them unrounded, and by default the best few.
        """
        from graphtag.tasks.infer import infer_song

        return infer_song(self._ws, song, method, top, dry_run)

    def infer_all(
        self,
        songs: Songs | None = None,
        *,
        kind: Kind | None = None,
        method: str = "best",
        top: int | None = None,
        dry_run: bool = False,
        by: Literal["song", "album"] = "song",
    ) -> list[Guess]:
        """Guess tags for the songs that have none, and genres likewise. The rest is as for `infer`."""
        from graphtag.tasks.infer import infer_all

        return infer_all(self._ws, songs, kind, method, top, dry_run, by)

    def explain(
        self, song: SongRef, label: str | None = None, *, kind: Kind | None = None, method: str = "best"
    ) -> list[Explanation]:
        """The evidence for a label, or without one for the song's best tag and best genre."""
        from graphtag.tasks.explain import explain

        return explain(self._ws, song, label, kind, method)

    def evaluate(
        self, *, kind: Kind | None = None, method: str = "best", folds: Folds | None = None
    ) -> dict[str, "Report"]:
        """How often the method is right on this library, under "tags" and "genres". Changes nothing."""
        from graphtag.tasks.evaluating import evaluate

        return evaluate(self._ws, kind, method, folds or Folds())

    # Labels

    def labels(self, kind: Kind | None = None) -> list[Label]:
        """Every tag and genre with its counts."""
        from graphtag.tasks.overview import label_list

        return label_list(self._ws, kind)

    def members(self, kind: Kind) -> list[Members]:
        """Every label of a kind with its songs."""
        from graphtag.tasks.overview import members

        return members(self._ws, kind)

    def add(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Give songs labels, which no scan takes away. It lifts a rejection."""
        return self._decide("add", songs, tags, genres)

    def accept(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Make guesses the owner's labels: those named, or else graphtag's current answers."""
        return self._decide("accept", songs, tags, genres)

    def reject(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Say that songs do not have labels, whatever their files say: those named, or else the answers."""
        return self._decide("reject", songs, tags, genres)

    def remove(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Take labels, or rejections of them, off songs."""
        return self._decide("remove", songs, tags, genres)

    def revert(self, decision: Decision) -> None:
        """Take back what `add`, `accept`, `reject` or `remove` did."""
        from graphtag.tasks.deciding import revert

        revert(self._ws, decision)

    def rename(self, kind: Kind, old: str, new: str) -> None:
        """Give a label a name that no other has. Later scans read the old name as the new."""
        from graphtag.tasks.renaming import rename

        rename(self._ws, kind, old, new)

    def merge(self, kind: Kind, names: Names, into: str) -> None:
        """Make several labels one, which may be new. Later scans read the old names as the new."""
        from graphtag.tasks.renaming import merge

        merge(self._ws, kind, _listed(names), into)

    def unmerge(self, kind: Kind, name: str) -> int:
        """Make a merged name a label of its own again, and return the number of songs that it got back."""
        from graphtag.tasks.renaming import unmerge

        return unmerge(self._ws, kind, name)

    def suspects(self, kind: Kind | None = None, *, limit: int | None = None) -> list[Suspect]:
        """The labels that the audio contradicts, the most suspect first."""
        from graphtag.tasks.review import suspect_labels

        return suspect_labels(self._ws, kind, limit)

    def next_songs(self, kind: Kind = "genres", *, count: int = 10, skip: Sequence[str] = ()) -> list[Song]:
        """The unlabelled songs whose labels would teach the most, but for the ids in `skip`."""
        from graphtag.tasks.review import next_songs

        return next_songs(self._ws, kind, count, skip)

    def sources(self) -> list[Source]:
        """The folders and label sources that every scan reads."""
        from graphtag.store.sources import remembered

        return remembered(self._ws.db)

    def forget(self, path: StrPath) -> list[Source]:
        """Stop reading labels from a path, which withdraws them, or else stop scanning it. Songs stay."""
        from graphtag.tasks.label_sources import forget

        return forget(self._ws, path)

    def taxonomy(self) -> dict[str, tuple[str, ...]]:
        """Every genre with its parents."""
        from graphtag.store import tree

        return tree.read(self._ws.db)

    def set_taxonomy(self, file: StrPath) -> None:
        """Replace the genre tree with that in a YAML file or a table. No song loses a genre."""
        from graphtag.tasks.taxonomy import load

        load(self._ws, file)

    def move_genre(self, genre: str, under: Names = ()) -> None:
        """Put a genre under other genres, or at the top. New names are added to the tree."""
        from graphtag.tasks.taxonomy import move

        move(self._ws, genre, _listed(under))

    # Finding

    def find(self, where: Filter | None = None, *, limit: int | None = None) -> list[Found]:
        """The songs that pass a filter, best first."""
        from graphtag.tasks.finding import find

        return find(self._ws, where or Filter(), limit)

    def similar(
        self,
        *songs: SongRef,
        by: Literal["overall", "timbre", "rhythm"] = "overall",
        count: int = 10,
        per_artist: int | None = 2,
        where: Filter | None = None,
    ) -> list[Match]:
        """The songs that sound most like these, without copies and with a cap for each artist."""
        from graphtag.tasks import finding, listening

        return listening.most_similar(
            self._ws, songs, by, count, per_artist, finding.matching(self._ws, where)
        )

    def path(
        self, start: SongRef, end: SongRef, *, length: int = 10, where: Filter | None = None
    ) -> list[Match]:
        """`length` songs that lead smoothly from one to the other, both included."""
        from graphtag.tasks import finding, listening

        return listening.path(self._ws, start, end, length, finding.matching(self._ws, where))

    def write_playlist(
        self, file: StrPath, songs: Sequence[SongRef], *, relative: bool = False, overwrite: bool = False
    ) -> int:
        """Write an M3U8 playlist of those songs whose files are there, if any, and return their number.

        A playlist that graphtag did not make is only replaced with `overwrite`.
        """
        from graphtag.tasks.playlists import save

        listed = [song if isinstance(song, Song) else self.song(song) for song in _listed(songs)]
        return save(self._ws, Path(file), listed, relative=relative, overwrite=overwrite)

    def groups(self, count: int = 20) -> list[list[str]]:
        """The songs' ids in groups that sound alike, each with its most typical first."""
        from graphtag.tasks.listening import groups

        return groups(self._ws, count)

    def map(self) -> SoundMap:
        """The library laid out in two dimensions."""
        from graphtag.tasks.listening import sound_map

        return sound_map(self._ws)

    def query(self, cypher: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """Run Cypher, which may also write. A row is a dict by column, and a node its properties."""
        from graphtag.tasks.querying import query

        return list(query(self._ws, cypher, parameters))

    # The audio files

    def write(
        self,
        songs: Songs | None = None,
        *,
        apply: bool = False,
        kind: Kind | None = None,
        own: bool = False,
        tags_to: Literal["mood", "comment"] = "mood",
        replace: bool = False,
    ) -> list[FileEdit]:
        """What it takes to put confident guesses, and with `own` the owner's labels, in the files.

        Only with `apply` are files changed. Values are added to a field unless `replace`.
        """
        from graphtag.tasks.writing import Wishes, write

        return write(self._ws, songs, Wishes([kind] if kind else KINDS, own, tags_to, replace), apply=apply)

    def undo(self, run: int | None = None) -> list[FileEdit]:
        """Take back a run of `write`, by default the last. A field that has changed since is left."""
        from graphtag.tasks.writing import undo

        return undo(self._ws, run)

    def runs(self) -> list[Run]:
        """The runs of `write`, oldest first."""
        from graphtag.store.journal import runs

        return runs(self._ws.db)

    # Out and in

    def export(
        self,
        file: StrPath,
        format: Literal["csv", "jsonl", "graphml", "backup"] | None = None,
        *,
        songs: Songs | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write labels and guesses, the graph, or a whole backup. The file's ending tells the format."""
        from graphtag.tasks.exporting import export

        export(self._ws, file, format, songs, overwrite=overwrite)

    def restore(self, backup: StrPath, *, replace: bool = False) -> int:
        """Make this library the one in a backup, and return its number of songs.

        A library that has songs is only overwritten with `replace`.
        """
        from graphtag.tasks.restoring import restore

        return restore(self._ws, backup, replace=replace)

    def to_networkx(self, songs: Songs | None = None) -> "nx.MultiDiGraph[str]":
        """Songs, tags and genres with the edges between them."""
        from graphtag.tasks.exporting import to_networkx

        return to_networkx(self._ws, songs)

    def _decide(
        self, action: Literal["add", "accept", "reject", "remove"], songs: Songs, tags: Names, genres: Names
    ) -> Decision:
        from graphtag.tasks.deciding import decide

        return decide(self._ws, action, songs, {"tags": _listed(tags), "genres": _listed(genres)})


def _listed(names: str | Sequence[_T]) -> Sequence[str | _T]:
    return [names] if isinstance(names, str) else names
