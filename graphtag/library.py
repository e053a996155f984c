"""The Python interface: one class, with a method for each command.

Each method imports its implementation when it is called, so that a quick command never loads scikit-learn.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

from graphtag import results, trust
from graphtag.names import Kind
from graphtag.players import PathStyle, TagField
from graphtag.progress import Progress, quiet
from graphtag.results import Filter, Song, SongRef, Songs, Source, StrPath
from graphtag.settings import Settings, library_folder
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    import networkx as nx

    from graphtag.evaluation.report import Estimate, Report
    from graphtag.server.home import Address
    from graphtag.server.managed import ManagedServer
    from graphtag.store.inputs import Action

Names = str | Sequence[str]
_T = TypeVar("_T")


class Library:
    """A music library: its songs, their labels and graphtag's guesses, stored in Neo4j.

    It connects when first used, to `NEO4J_URI` if that is set and otherwise to a Neo4j of its own, which it
    starts. Threads may share it. Errors are `GraphtagError`s, and notices go to the `graphtag` logger.

    Where a method takes a `song`, give a `Song`, an id, a file's path, or words from the artist and title.
    Where it takes `songs`, a list of those or a `Selection` will also do. A `kind` is "tags" or "genres".
    The examples below run one after another on the example music.

    Args:
        folder: Where the library is kept. By default `GRAPHTAG_LIBRARY`, or else one in your data directory.
        progress: Called during long tasks with the step's name, the amount done and the total.

    Example:
        >>> from graphtag import Filter, Library, Selection
        >>> library = Library()
    """

    def __init__(self, folder: StrPath | None = None, *, progress: Progress = quiet) -> None:
        self._ws = Workspace(library_folder(folder), progress, _prepare)
        if (self.folder / "permits").is_file():
            from graphtag.migration.permits import convert_permits

            convert_permits(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def folder(self) -> Path:
        """The folder that holds the settings and graphtag's own database."""
        return self._ws.folder

    @property
    def settings(self) -> Settings:
        """The settings in the folder's `graphtag.toml`, with the defaults for the rest."""
        return self._ws.settings

    @property
    def server(self) -> "ManagedServer":
        """The library's own Neo4j, to stop or inspect."""
        return self._ws.server

    def open(self) -> None:
        """Connect now, and create the library if it is new."""
        self._ws.create()

    def close(self) -> None:
        """Disconnect. The library's own Neo4j then stops once it has been idle for a while."""
        self._ws.close()

    # The whole job

    def fill(
        self,
        *folders: StrPath,
        apply: bool = False,
        min_score: float | None = None,
        moods: bool = False,
        lookup: bool | None = None,
        artist_genres: StrPath | Sequence[StrPath] = (),
        dialogue: results.Dialogue | None = None,
    ) -> results.Filled:
        """Scan music, guess the missing genres, and sum up what would go into the files or has gone there.

        A genre field that is empty or junk gets the genre that you gave the song, or else a confident guess.
        A field that has a genre only gets your commonest spelling of it.

        Args:
            folders: The folders whose files may change. With none, all that the library knows.
            apply: Change the files. `undo` takes the whole run back.
            min_score: Write the guesses that reach this score, in place of the confident ones.
            moods: Also give two or three moods to the files that have none.
            lookup, artist_genres: As for `ingest`.
            dialogue: In place of `apply`, it asks a person about the look-up, the write and the rest.

        Example:
            >>> filled = library.fill("examples/audio")
            >>> filled.empty, filled.run
            (48, None)
        """
        from graphtag.filling import fill, fill_options

        options = fill_options(min_score, moods=moods)
        scan = self.ingest(*folders, lookup=lookup, artist_genres=artist_genres)
        return fill(self._ws, scan, folders, options, apply=apply, dialogue=dialogue)

    # Scanning

    def ingest(
        self,
        *paths: StrPath,
        labels: StrPath | None = None,
        sources: Sequence[Source] = (),
        artist_genres: StrPath | Sequence[StrPath] = (),
        lookup: bool | None = None,
        taxonomy: StrPath | None = None,
        fields: Sequence[str] | None = None,
        encoder: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> results.Ingested:
        """Scan music: analyse new files, read their labels, and link similar songs.

        Only what has changed is done again. All but the last two arguments are remembered for later scans.

        Args:
            paths: Folders or files. With none, those that the library knows are scanned.
            labels: A CSV table with a `path` column, and `tags` or `genres`.
            sources: Other sources of labels, such as `Source("rekordbox", "collection.xml")`.
            artist_genres: A CSV table with the columns `artist`, `genre` and optionally `weight`. It is
                evidence for guesses, and gives no labels.
            lookup: True looks the artists up on MusicBrainz, which sends the names and ids of artists and
                albums. False switches that off and keeps the answers. It is off until you ask.
            taxonomy: A YAML file or table that replaces the genre tree.
            fields: Which of the files' fields "genre", "mood" and "comment" count as labels.
            encoder: "yamnet", the name of a Hugging Face model, or "none".
            jobs: The number of worker processes. By default, one for each core.
            scheduler: The address of a Dask cluster to analyse on.

        Example:
            >>> library.ingest("examples/audio", labels="examples/labels.csv").songs
            48
        """
        from graphtag.scanning.ingest import ingest

        table = [] if labels is None else [Source("table", os.fspath(labels))]
        artist_tables = [artist_genres] if isinstance(artist_genres, str | os.PathLike) else artist_genres
        table += [Source(results.ARTIST_GENRES, os.fspath(path)) for path in artist_tables]
        return ingest(
            self._ws,
            paths,
            [*sources, *table],
            tree_file=taxonomy,
            fields=fields,
            encoder=encoder,
            lookup=lookup,
            jobs=jobs,
            scheduler=scheduler,
        )

    def status(self) -> results.Status:
        """Count the songs, labels, guesses and failed files, and suggest what to run next.

        Example:
            >>> library.status().genres.labelled
            36
        """
        from graphtag.search.overview import status

        return status(self._ws)

    def prune(
        self, songs: Songs | None = None, *, offline: bool = False, apply: bool = False
    ) -> list[results.Pruned]:
        """List the songs whose files are gone, and optionally remove them with their labels.

        Args:
            songs: The songs to consider. By default, all.
            offline: Also count songs that are excluded, half copied, or on a drive that is not mounted.
            apply: Remove them.

        Example:
            >>> library.prune()
            []
        """
        from graphtag.scanning.pruning import prune

        return prune(self._ws, songs, offline=offline, apply=apply)

    def sources(self) -> list[Source]:
        """List the music folders and the sources that every scan reads.

        MusicBrainz is among them while the look-up is on, or its answers are kept.

        Example:
            >>> [source.kind for source in library.sources()]
            ['music', 'table']
        """
        from graphtag.scanning import lookup
        from graphtag.store.sources import remembered

        return [*remembered(self._ws.db), *lookup.as_sources(self._ws)]

    def forget(self, path: StrPath) -> list[Source]:
        """Stop reading a source or scanning a folder, and return what was forgotten.

        `path` may be a file name that only one source has. The labels of a forgotten source are withdrawn.
        The songs of a forgotten folder stay.

        "musicbrainz" switches the look-up off. Its styles are deleted, as are those of a table of artists'
        genres, and `revert` does not bring them back.

        Example:
            >>> forgotten = library.forget("examples/labels.csv")
            >>> undone = library.revert()
        """
        from graphtag.scanning.forgetting import forget

        return forget(self._ws, path)

    def lookup_status(self) -> results.LookupStatus:
        """Say whether the look-up on MusicBrainz is on, what it sends, and how many artists await it.

        Example:
            >>> library.lookup_status().on
            False
        """
        from graphtag.scanning import lookup

        return lookup.status(self._ws)

    def look_up(self) -> int:
        """Switch the look-up on, ask MusicBrainz about the pending artists, and return how many it was asked.

        This is `ingest(lookup=True)` without the scan. It sends the names and ids of artists and albums. If
        the service fails, it logs a notice and leaves the rest pending.

        Example:
            >>> asked = library.look_up()  # doctest: +SKIP
        """
        from graphtag.scanning import lookup

        lookup.switch_on(self._ws)
        return lookup.look_up(self._ws, asked=True)

    def decline_lookup(self) -> None:
        """Switch the look-up off, also while it runs, or note that it is not wanted. Its answers stay.

        Example:
            >>> library.decline_lookup()
        """
        from graphtag.scanning import lookup

        lookup.switch_off(self._ws)

    def crates(self) -> list[results.Crate]:
        """List the playlists and crates in the label sources, and say which of them count as tags.

        Example:
            >>> tags = [crate.name for crate in library.crates() if crate.is_tag]
        """
        from graphtag.labels.crates import crates

        return crates(self._ws)

    def choose_crates(self, use: Names = (), *, drop: Names = ()) -> list[results.Crate]:
        """Choose which playlists and crates count as tags, and return `crates()`.

        Args:
            use: Names, or patterns such as "Moods/*", of those whose songs get their name as a tag.
            drop: Likewise, those whose tags are withdrawn.
        """
        from graphtag.labels.crates import choose

        return choose(self._ws, use=_listed(use), drop=_listed(drop))

    # Guessing

    def infer(
        self, song: SongRef, *, method: str = "best", top: int | None = None, dry_run: bool = False
    ) -> results.Guess:
        """Guess one song's tags and genres, without looking at its own labels.

        Args:
            song: The song.
            method: "best", or one of the papers' methods: "papers" or "printed".
            top: How many guesses of each kind to return. 0 gives all, unrounded. By default, the best few.
            dry_run: Do not store the guesses.

        Example:
            >>> [genre.name for genre in library.infer("metal madness").genres if genre.chosen][-1]
            'Metal'
        """
        from graphtag.inference.infer import infer_song

        return infer_song(self._ws, song, method=method, top=top, dry_run=dry_run)

    def infer_all(
        self,
        songs: Songs | None = None,
        *,
        kind: Kind | None = None,
        method: str = "best",
        top: int | None = None,
        dry_run: bool = False,
        by: Literal["song", "album"] = "song",
    ) -> list[results.Guess]:
        """Guess labels for the songs that lack them, and further tags and subgenres for the others.

        Args:
            songs: The songs to consider. By default, all.
            kind: Guess only this kind of label.
            method, top, dry_run: As for `infer`.
            by: With "album", the songs of an album get one guess together.

        Example:
            >>> guesses = library.infer_all(kind="genres")
        """
        from graphtag.inference.infer import infer_all

        return infer_all(self._ws, songs, kind=kind, method=method, top=top, dry_run=dry_run, by=by)

    def expected_right(self, guesses: Sequence[results.Guess]) -> dict[Kind, "Estimate"]:
        """Estimate the share of the confident `guesses` that is right, with a 95% range, for each kind.

        Only songs that have no label of the kind count.

        Example:
            >>> estimates = library.expected_right(guesses)
        """
        from graphtag.inference.predict import precision_by_kind

        return precision_by_kind(self._ws, guesses)

    def explain(
        self, song: SongRef, label: str | None = None, *, kind: Kind | None = None, method: str = "best"
    ) -> list[results.Explanation]:
        """Return the evidence for a guess: its reasons, and the labelled songs that support it.

        Args:
            song: The song.
            label: The tag or genre to explain. By default, the song's best of each kind.
            kind: Needed only if `label` names both a tag and a genre.
            method: As for `infer`.

        Example:
            >>> (why,) = library.explain("nebula", "Ambient")
            >>> why.witnesses[0].song.artist
            'Maxstack'
        """
        from graphtag.inference.explain import explain

        return explain(self._ws, song, label, kind=kind, method=method)

    def evaluate(
        self, *, kind: Kind | None = None, method: str = "best", folds: results.Folds | None = None
    ) -> dict[str, "Report"]:
        """Cross-validate a method on this library's labels, and return a report for each kind.

        Args:
            kind: Evaluate only this kind of label.
            method: As for `infer`.
            folds: How to split the songs. By default, into five folds that keep each artist together.

        Example:
            >>> accuracy = library.evaluate(kind="genres")["genres"].measures["accuracy"]
        """
        from graphtag.inference.evaluating import evaluate

        return evaluate(self._ws, kind, method, folds or results.Folds())

    def features(self, songs: Songs | None = None, *, names: Sequence[str] | None = None) -> results.Arrays:
        """Return ids, features and labels as arrays, for methods of your own.

        Args:
            songs: The songs to include. By default, all.
            names: The features to put in `X`. By default, the points of the sound space. Those of the papers,
                such as "mfcc_mean", are first computed and stored for the songs that lack them.

        Example:
            >>> library.features(names=["timbre_cepstrum"]).X.shape
            (48,)
        """
        from graphtag.inference.dataset import library_arrays

        return library_arrays(self._ws, songs, names)

    # Reviewing

    def rank(self, kind: Kind, name: str, limit: int | None = 50) -> list[results.Candidate]:
        """Rank the songs that might also belong under a label, best first.

        Songs that have the label, or for which it was rejected, are left out. A `limit` of None lists all.

        Example:
            >>> len(library.rank("tags", "calm", limit=3))
            3
        """
        from graphtag.inference.review import rank

        return rank(self._ws, kind, name, limit)

    def suspects(
        self, kind: Kind | None = None, *, limit: int | None = None, by: Literal["song", "album"] = "song"
    ) -> list[results.Suspect]:
        """List the labels that the sound and the related songs contradict, the most doubtful first.

        Args:
            kind: Check only this kind of label.
            limit: The most to return.
            by: With "album", list albums on which most songs with the label are in doubt.

        Example:
            >>> doubtful = [(one.song.name, one.name) for one in library.suspects("genres")]
        """
        from graphtag.inference.review import suspect_labels

        return suspect_labels(self._ws, kind, limit, by=by)

    def next_songs(self, kind: Kind = "genres", *, count: int = 10, skip: Sequence[str] = ()) -> list[Song]:
        """Choose the `count` unlabelled songs whose labels would teach the most, but for the ids in `skip`.

        Example:
            >>> len(library.next_songs(count=2))
            2
        """
        from graphtag.inference.review import next_songs

        return next_songs(self._ws, kind, count, skip)

    def undecided(
        self, kind: Kind = "genres", *, count: int = 10, skip: Sequence[str] = ()
    ) -> list[results.Undecided]:
        """Choose the artists and albums whose labels would put the most songs right. As `next_songs`.

        Example:
            >>> artists = [one.name for one in library.undecided()]
        """
        from graphtag.inference.review import undecided

        return undecided(self._ws, kind, count, skip)

    def groups(self, count: int = 20) -> list[list[str]]:
        """Cluster the songs by sound into up to `count` groups of ids, each with its most typical first.

        Example:
            >>> groups = library.groups(4)
        """
        from graphtag.search.similarity import groups

        return groups(self._ws, count)

    def group_names(self, groups: Sequence[Sequence[str]], kind: Kind = "genres") -> list[str | None]:
        """Propose a label for each of the `groups`, from its first songs.

        Example:
            >>> names = library.group_names(groups)
        """
        from graphtag.inference.review import group_names

        return group_names(self._ws, groups, kind)

    def map(self) -> results.SoundMap:
        """Lay the songs out in the unit square, so that those that sound alike lie together.

        Example:
            >>> len(library.map().x)
            48
        """
        from graphtag.search.similarity import sound_map

        return sound_map(self._ws)

    # Labelling songs

    def add(
        self, songs: Songs, *, tags: Names = (), genres: Names = (), replace: bool = False
    ) -> results.Decision:
        """Give songs `tags` and `genres` of your own, which no scan takes away. This lifts a rejection.

        With `replace`, the songs lose their other genres if you name a genre, and likewise their tags.

        Example:
            >>> decision = library.add(Selection(artist="Sectoid"), genres="Metal", tags=["loud", "guitar"])
        """
        return self._decide("add", songs, tags, genres, replace=replace)

    def accept(
        self, songs: Songs, *, tags: Names = (), genres: Names = (), min_score: float | None = None
    ) -> results.Decision:
        """Make guesses your own labels: the confident ones, or all that reach `min_score`.

        `tags` and `genres` limit that to some labels. What you name outright needs no score: one song's
        chosen guesses, or the labels that you give for a list of songs.

        Example:
            >>> decision = library.accept("nebula", genres="Ambient")
        """
        return self._decide("accept", songs, tags, genres, min_score)

    def reject(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> results.Decision:
        """Deny songs labels, whatever their files say: those named, or else each song's chosen guesses.

        Example:
            >>> decision = library.reject("nebula", tags="busy")
        """
        return self._decide("reject", songs, tags, genres)

    def remove(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> results.Decision:
        """Take `tags` and `genres`, or rejections of them, off songs.

        Example:
            >>> [(edge.name, edge.rejected) for edge in library.remove("nebula", tags="busy").removed]
            [('busy', True)]
        """
        return self._decide("remove", songs, tags, genres)

    def confirm(self, songs: Songs, kind: Kind, name: str) -> results.Decision:
        """Say that the label `name` is right for these songs, so that `suspects` no longer lists it.

        Example:
            >>> decision = library.confirm("feelings", "tags", "calm")
        """
        from graphtag import selection
        from graphtag.labels.decisions import confirm

        return confirm(self._ws, selection.select(self._ws, songs), kind, name)

    def _decide(
        self,
        action: "Action",
        songs: Songs,
        tags: Names,
        genres: Names,
        min_score: float | None = None,
        *,
        replace: bool = False,
    ) -> results.Decision:
        from graphtag import selection
        from graphtag.labels.decisions import decide, decide_guesses

        ids = selection.select(self._ws, songs)
        names: dict[Kind, Sequence[str]] = {"tags": _listed(tags), "genres": _listed(genres)}
        is_outright = selection.are_named(songs) and bool(tags or genres or len(ids) == 1)
        goes_by_score = action == "accept" and (min_score is not None or not is_outright)
        if not goes_by_score and (tags or genres or action in ("add", "remove")):
            return decide(self._ws, action, ids, names, replace=replace)

        from graphtag.inference.version import model_version

        least = min_score if goes_by_score else 0
        return decide_guesses(self._ws, action, ids, names, model_version(self._ws), least)

    # Label names and the genre tree

    def labels(self, kind: Kind | None = None) -> list[results.Label]:
        """List the tags and genres, or those of one `kind`, with their numbers of songs.

        Example:
            >>> {label.name: label.known for label in library.labels("tags")}["fantasy"]
            12
        """
        from graphtag.search.overview import label_list

        return label_list(self._ws, kind)

    def members(self, kind: Kind) -> list[results.Members]:
        """List each label of a `kind` with the ids of its songs, known and guessed.

        Example:
            >>> songs = {label.name: label.known for label in library.members("genres")}
        """
        from graphtag.search.overview import members

        return members(self._ws, kind)

    def rename(self, kind: Kind, old: str, new: str) -> None:
        """Give the label `old` the name `new`, which no other has. Later scans read the old name as the new.

        Example:
            >>> library.rename("tags", "sci-fi", "space")
        """
        from graphtag.labels.naming import rename

        rename(self._ws, kind, old, new)

    def merge(self, kind: Kind, names: Names, into: str) -> None:
        """Merge the labels `names` into one, which may be new. Later scans read the old names as that one.

        Example:
            >>> library.merge("genres", ["Synth score"], into="Ambient")
        """
        from graphtag.labels.naming import merge

        merge(self._ws, kind, _listed(names), into)

    def unmerge(self, kind: Kind, name: str) -> int:
        """Make a merged `name` a label of its own again, and return the number of songs that get it back.

        Example:
            >>> library.unmerge("genres", "Synth score")
            9
        """
        from graphtag.labels.naming import unmerge

        return unmerge(self._ws, kind, name)

    def keep(self, kind: Kind, name: str) -> int:
        """Take `name` as one label, though scans would split, skip or respell it. Return its number of songs.

        Example:
            >>> library.keep("genres", "Pop/Rock")
            0
        """
        from graphtag.labels.naming import keep

        return keep(self._ws, kind, name)

    def set_taxonomy(self, file: StrPath) -> None:
        """Replace the genre tree with the one in a YAML file or a table. No song loses a genre.

        Example:
            >>> library.set_taxonomy("examples/genres.yaml")
        """
        from graphtag.labels.naming import load_tree

        load_tree(self._ws, file)

    def taxonomy(self) -> dict[str, tuple[str, ...]]:
        """Return the genre tree: each genre with its parents.

        Example:
            >>> library.taxonomy()["Metal"]
            ('Rock',)
        """
        from graphtag.store.labels import tree

        return tree(self._ws.db)

    def move_genre(self, genre: str, under: Names = ()) -> None:
        """Put a genre `under` others, which may be new, or with none at the top of the tree.

        Example:
            >>> library.move_genre("Synth score", under=["Electronic", "Soundtrack"])
        """
        from graphtag.labels.naming import move

        move(self._ws, genre, _listed(under))

    def proposals(self, *, refused: bool = False) -> list[results.Proposal]:
        """Propose merges, parents and junk among the genres, with reasons. Nothing is changed.

        Args:
            refused: List the proposals that you have refused.

        Example:
            >>> decision = library.add("deprecation", genres="Ambiennt")
            >>> [(one.action, one.name, one.to) for one in library.proposals()]
            [('merge', 'Ambiennt', 'Ambient')]
        """
        from graphtag.labels.tidy import proposals

        return proposals(self._ws, refused=refused)

    def tidy(self, proposals: str | Sequence[results.Proposal | str] | None = None) -> results.Tidied:
        """Apply `proposals` or their ids as one change. By default, all that were not refused.

        Example:
            >>> undone = library.revert(library.tidy())
        """
        from graphtag.labels.tidy import apply

        return apply(self._ws, None if proposals is None else _listed(proposals))

    def refuse(self, proposals: str | Sequence[results.Proposal | str]) -> list[results.Proposal]:
        """Refuse `proposals` or their ids, so that they are not made again.

        Example:
            >>> refused = library.refuse(library.proposals())
        """
        from graphtag.labels.tidy import refuse

        return refuse(self._ws, _listed(proposals))

    # Finding songs

    def song(self, song: SongRef) -> Song:
        """Return the one song that an id, the start of an id, a path or some words name.

        Example:
            >>> library.song("nebula").name
            'Maxstack - Nebula'
        """
        from graphtag import selection

        return selection.song(self._ws, song)

    def album(self, song: SongRef) -> list[Song]:
        """Return the songs of a song's album in playing order, or the song alone if it is on none.

        Example:
            >>> titles = [song.title for song in library.album("nebula")]
        """
        from graphtag.search.overview import album

        return album(self._ws, self.song(song))

    def details(self, songs: Songs) -> list[results.Details]:
        """Return songs with their labels, rejections and stored guesses.

        Example:
            >>> [(label.name, label.source) for label in library.details("nebula")[0].labels]
            [('Ambient', 'accepted')]
        """
        from graphtag import selection
        from graphtag.search.overview import details

        return details(self._ws, selection.select(self._ws, songs))

    def find(
        self, where: Filter | None = None, *, limit: int | None = None, minutes: float | None = None
    ) -> list[results.Found]:
        """Find the songs that pass a filter, best first. Unlike `ask`, this finds speech too.

        Args:
            where: The conditions. By default, none.
            limit: The most songs to return.
            minutes: Stop at the song that brings the total playing time nearest to this.

        Example:
            >>> len(library.find(Filter(tags=["calm"], not_genres=["Classical"]), limit=5))
            5
        """
        from graphtag.search.finding import SongReader, find

        question = results.Question(where=where or Filter(), count=limit, minutes=minutes)
        return find(SongReader(self._ws), question, speech=True)

    def similar(
        self,
        *songs: SongRef,
        by: results.Aspect = "overall",
        count: int = 10,
        per_artist: int | None = 2,
        where: Filter | None = None,
    ) -> list[results.Match]:
        """Find the songs that sound most like some others, leaving out copies of the same recording.

        Args:
            songs: The songs to start from.
            by: Compare "overall", or only by "timbre" or "rhythm".
            count: How many to return.
            per_artist: The most songs of one artist. None or 0 is no limit.
            where: Conditions that they must meet.

        Example:
            >>> alike = [match.song for match in library.similar("nebula", by="timbre", count=5)]
        """
        from graphtag.search.finding import SongReader
        from graphtag.search.similarity import most_similar

        question = results.SimilarQuestion(
            seeds=songs, by=by, count=count, per_artist=per_artist, where=where or Filter()
        )
        return most_similar(SongReader(self._ws), question)

    def path(
        self,
        start: SongRef,
        end: SongRef | None = None,
        *,
        length: int = 10,
        where: Filter | None = None,
        mix: bool = False,
        trend: Literal["rising", "falling"] | None = None,
    ) -> list[results.Match]:
        """Find a sequence of songs that leads smoothly from one to another.

        Args:
            start, end: The first song, and optionally the last.
            length: The number of songs, both ends included.
            where: Conditions that they must meet.
            mix: Give each song a key next to the last one's, and nearly its tempo.
            trend: Let the energy rise or fall.

        Example:
            >>> library.path("nebula", "chaos god", length=6)[-1].song.title
            'Chaos God'
        """
        from graphtag.search.finding import SongReader
        from graphtag.search.similarity import path

        question = results.PathQuestion(
            start=start, end=end, count=length, where=where or Filter(), mix=mix, trend=trend
        )
        return path(SongReader(self._ws), question)

    def ask(self, question: results.Question) -> Sequence[results.Found | results.Match]:
        """Return the songs that answer a `Question` or one of its subclasses, as a playlist would list them.

        Example:
            >>> from graphtag.results import RadioQuestion
            >>> len(library.ask(RadioQuestion(count=8)))
            8
        """
        from graphtag.search.questions import ask

        return ask(self._ws, question)

    def query(self, cypher: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """Run Cypher, which may also write, and return a dict for each row. A node becomes its properties.

        Example:
            >>> library.query("MATCH (s:Song {artist: $name}) RETURN count(s) AS songs", name="Sectoid")
            [{'songs': 4}]
        """
        from graphtag.search.querying import query

        return list(query(self._ws, cypher, parameters))

    # Playlists

    def write_playlist(
        self,
        file: StrPath,
        songs: Sequence[SongRef],
        *,
        paths: PathStyle | None = None,
        root: str | None = None,
        relative: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write a playlist, and return its number of songs. If none can be played, no file is written.

        Args:
            file: Ends in .m3u8 or .m3u, or in .xml for Rekordbox.
            songs: The songs, in order.
            paths: "absolute", or relative to the "playlist" or the "music" folder. By default, the player's.
            root: Where the player sees the music folder, if that differs.
            relative: Short for `paths="playlist"`.
            overwrite: Also replace a file that graphtag did not make.

        Example:
            >>> library.write_playlist("alike.m3u8", alike)
            5
        """
        from graphtag.export.kept_playlists import write_once

        style = "playlist" if relative else paths
        return write_once(self._ws, Path(file), self._songs(songs), style, root, overwrite=overwrite)

    def format_playlist(
        self, songs: Sequence[SongRef], *, paths: PathStyle | None = None, root: str | None = None
    ) -> bytes:
        """Return what `write_playlist` would put in an M3U file in the current folder.

        Example:
            >>> library.format_playlist(alike).startswith(b"#EXTM3U")
            True
        """
        from graphtag.export.playlist_files import as_m3u

        return as_m3u(self._ws, self._songs(songs), paths, root)

    def _songs(self, songs: Sequence[SongRef]) -> list[Song]:
        return [song if isinstance(song, Song) else self.song(song) for song in _listed(songs)]

    def keep_playlist(
        self,
        path: StrPath,
        question: results.Question | None = None,
        *,
        each: Kind | None = None,
        paths: PathStyle | None = None,
        root: str | None = None,
        overwrite: bool = False,
    ) -> results.KeptPlaylist:
        """Write the answer to a question as a playlist, now and again at every `update`.

        Args:
            path: The playlist's file. With `each`, a folder or one Rekordbox XML.
            question: As for `ask`. By default, all songs.
            each: Make a playlist for every label of this kind.
            paths, root, overwrite: As for `write_playlist`.

        Example:
            >>> "Metal.m3u8" in library.keep_playlist("genres", each="genres").files
            True
        """
        from graphtag.export.kept_playlists import keep

        wanted = results.KeptPlaylist(os.fspath(path), question or results.Question(), each, paths, root)
        return keep(self._ws, wanted, overwrite=overwrite)

    def playlists(self) -> list[results.KeptPlaylist]:
        """List the playlists that `update` keeps current.

        Example:
            >>> [playlist.each for playlist in library.playlists()]
            ['genres']
        """
        from graphtag.store.playlists import kept

        return kept(self._ws.db)

    def drop_playlist(self, path: StrPath) -> list[results.KeptPlaylist]:
        """Stop keeping a playlist, or a folder of them, current. The files stay.

        Example:
            >>> dropped = library.drop_playlist("genres")
        """
        from graphtag.export.kept_playlists import drop

        return drop(self._ws, path)

    def update(self) -> results.Updated:
        """Scan, guess, refresh the kept playlists and, with the setting `update_writes`, write to the files.

        Example:
            >>> library.update().scan.added
            0
        """
        from graphtag.updating import update

        return update(self._ws)

    def watch(self, stop: threading.Event | None = None) -> Iterator[results.Updated]:
        """Update now and whenever the music changes, and yield each result, until `stop` is set.

        Between updates the library is closed, so that its Neo4j can stop.
        """
        from graphtag.updating import watch

        return watch(self._ws, stop or threading.Event())

    # Writing to audio files

    def write(
        self,
        songs: Songs | None = None,
        *,
        apply: bool = False,
        kind: Kind | Literal["numbers"] | None = None,
        own: bool = False,
        tags_to: TagField | None = None,
        replace: bool = False,
        min_score: float | None = None,
        by_album: bool = True,
        numbers: bool = False,
        camelot: bool = False,
    ) -> list[results.FileEdit]:
        """List the edits that put the confident guesses into the audio files, and optionally make them.

        Args:
            songs: The songs to consider. By default, all.
            apply: Change the files. `undo` takes that back.
            kind: Write only tags, only genres, or only "numbers".
            own: Also write your own labels, and remove those that you rejected or merged.
            tags_to: The field for tags: "mood", "comment" or "grouping". By default, the player's.
            replace: Replace what a field holds. Otherwise guesses are added to it.
            min_score: Write the guesses that reach this score, in place of the confident ones.
            by_album: Give an album's songs one genre, if your labelled albums have one.
            numbers: Also fill empty BPM and key fields.
            camelot: Write keys in Camelot notation.

        Example:
            >>> edits = library.write("nebula", own=True, kind="genres", apply=True)
            >>> edits[0].edits[0].after
            ('Ambient',)
        """
        from graphtag.writing.planning import WriteOptions
        from graphtag.writing.runs import write

        options = WriteOptions(
            kind=kind,
            own=own,
            tags_to=tags_to,
            replace=replace,
            min_score=min_score,
            by_album=by_album,
            numbers=numbers,
            camelot=camelot,
        )
        return write(self._ws, songs, options, apply=apply)

    def filling(
        self,
        songs: Songs | None = None,
        *,
        min_scores: Sequence[float | None] = (None, 0.9, 0.7, 0.5, 0),
        kind: Kind | None = None,
        by_album: bool = True,
    ) -> list[results.Filling]:
        """Estimate how many unlabelled songs `write` would fill, and what share rightly. No file is read.

        Args:
            min_scores: The thresholds to try. None stands for the confident guesses.
            songs, kind, by_album: As for `write`.

        Example:
            >>> filled = {one.min_score: one.filled for one in library.filling(kind="genres")}
        """
        from graphtag.writing.outlook import estimate_filling
        from graphtag.writing.planning import WriteOptions

        options = [WriteOptions(kind=kind, min_score=score, by_album=by_album) for score in min_scores]
        return list(estimate_filling(self._ws, songs, options))

    def runs(self) -> list[results.Run]:
        """List the runs of `write` that changed files, oldest first.

        Example:
            >>> [(run.run, run.files) for run in library.runs()]
            [(1, 1)]
        """
        from graphtag.store.journal import runs

        return runs(self._ws.db)

    def undo(self, run: int | str | None = None) -> list[results.FileEdit]:
        """Take back a run of `fill` or `write`. A field that has changed since is left alone.

        Args:
            run: Its number, or its id in the history, such as "w3". By default, the last that is not undone.

        Example:
            >>> library.undo()[0].edits[0].after
            ()
        """
        from graphtag.writing.runs import undo

        return undo(self._ws, run)

    # History

    def history(self) -> list[results.Change]:
        """List every change to labels and every run of `write`, oldest first.

        Example:
            >>> library.history()[-1].summary
            'Write to files'
        """
        from graphtag.history import changes

        return changes(self._ws)

    @overload
    def revert(self, change: results.Change | int | str | None = None) -> results.Change: ...

    @overload
    def revert(self, change: results.Decision | results.Tidied) -> results.Change | None: ...

    def revert(
        self, change: results.Change | results.Decision | results.Tidied | int | str | None = None
    ) -> results.Change | None:
        """Undo a change and return it. If a later change is in the way, the error names that one.

        Args:
            change: An entry of `history`, its id, or what a method such as `add` returned. By default, the
                last that is not undone. For a result that changed nothing, None is returned.

        Example:
            >>> library.revert(library.add("nebula", tags="mistake")).summary
            'Add mistake for Maxstack - Nebula'
        """
        from graphtag.history import revert

        if isinstance(change, results.Decision | results.Tidied):
            return None if change.change is None else revert(self._ws, change.change)
        return revert(self._ws, change)

    # Exports, backups and the database

    def export(
        self,
        file: StrPath,
        format: Literal["csv", "jsonl", "graphml", "backup"] | None = None,
        *,
        songs: Songs | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the labels and guesses, the graph, or a whole backup to a file.

        Args:
            file: Its ending tells the format: .csv, .jsonl, .graphml, or .graphtag for a backup.
            format: Needed only with another ending.
            songs: Export only these. A backup always has all.
            overwrite: Replace the file if it exists.

        Example:
            >>> library.export("backup.graphtag")
        """
        from graphtag.export.exporting import export

        export(self._ws, file, format, songs, overwrite=overwrite)

    def to_networkx(self, songs: Songs | None = None) -> "nx.MultiDiGraph[str]":
        """Return the graph of all or some `songs`, with their artists, styles, albums and labels.

        Example:
            >>> graph = library.to_networkx(Selection(artist="Sectoid"))
        """
        from graphtag.export.graph import to_networkx

        return to_networkx(self._ws, songs)

    def restore(self, backup: StrPath, *, replace: bool = False) -> int:
        """Load a backup into this library, and return its number of songs.

        Args:
            backup: A file that `export` made.
            replace: Needed if the library already has songs.

        Example:
            >>> library.restore("backup.graphtag", replace=True)
            48
        """
        from graphtag.export.backups import restore

        return restore(self._ws, backup, replace=replace)

    def trust(self) -> None:
        """Allow a copied library to use the folders and settings stored in it."""
        if not trust.is_trusted(self.folder):
            trust.grant(self.folder)

    def start_server(self) -> "Address":
        """Start the library's own Neo4j, and keep it running until `server.stop()`."""
        return self.server.ensure(pin=True, progress=self._ws.progress)

    def reset_database(self) -> Path | None:
        """Set the library's own database aside if it is damaged, and return where it is kept."""
        from graphtag.export.backups import reset

        return reset(self._ws)


def _prepare(ws: Workspace) -> None:
    """Migrate an older library, restore decisions that the database has lost, and notice hand edits."""
    from graphtag.labels import spare_copy
    from graphtag.labels.recording import store_hand_edits
    from graphtag.migration import bring_up_to_date

    bring_up_to_date(ws)
    spare_copy.save(ws)
    store_hand_edits(ws)


def _listed(items: str | Sequence[_T]) -> Sequence[str | _T]:
    """Take a single string as a list of one."""
    return [items] if isinstance(items, str) else items
