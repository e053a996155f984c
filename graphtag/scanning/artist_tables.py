"""Turn the tables of artists' genres into edges from the library's artists to styles.

A scan calls `check` on the tables that the owner names, then `remember`, and at its end `apply_all`. A
remembered table is parsed again only if it has changed, or the library's artists have.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from graphtag.cache import digest
from graphtag.errors import InputError
from graphtag.loaders import artist_genres
from graphtag.loaders.paths import as_listed
from graphtag.loaders.text import read_bytes
from graphtag.names import printable
from graphtag.results import ARTIST_GENRES, Problem, Source
from graphtag.songs.artists import artist_key
from graphtag.store import sources, styles
from graphtag.store.styles import Artist, Weights
from graphtag.workspace import Workspace

_BATCH = 500  # artists


class ArtistTable:
    """A table of artists' genres, which is parsed only when its rows are first needed."""

    def __init__(self, ws: Workspace, source: Source) -> None:
        if not Path(source.path).is_file():
            raise InputError(f"{printable(source.path)} is not there, or is not a file.")
        self.source = source
        self._progress, self._separators = ws.progress, list(ws.settings.separators)
        self._rows: Mapping[str, Weights] | None = None
        # Taken before parsing, so that a file that is saved in between is read again at the next scan.
        content = read_bytes(source.path, artist_genres.KIND, artist_genres.MAX_BYTES)
        self.digest = digest(content, self._separators)

    def rows(self) -> Mapping[str, Weights]:
        """Return the genres and their weights, by the `artist_key` of the artist's name."""
        if self._rows is None:
            self._progress(f"Reading {printable(Path(self.source.path).name)}", 0, 0)
            self._rows = artist_genres.read(self.source.path, self._separators, artist_key)
        return self._rows


def check(ws: Workspace, given: Sequence[Source]) -> list[ArtistTable]:
    """Read the tables that the owner named, so that a mistake in one costs no time and changes nothing."""
    tables = [ArtistTable(ws, replace(source, path=as_listed(source.path))) for source in given]
    for table in tables:
        table.rows()
    return tables


def remember(ws: Workspace, checked: Sequence[ArtistTable]) -> None:
    """Have every scan read these tables."""
    for table in checked:
        with ws.db.transaction() as tx:
            sources.remember(tx, table.source)


def apply_all(ws: Workspace, remembered: Sequence[Source], checked: Sequence[ArtistTable]) -> list[Problem]:
    """Apply the tables among the sources, and return those that cannot be read. These keep their edges."""
    named = {table.source.name: table for table in checked}
    tables = [source for source in remembered if source.kind == ARTIST_GENRES]
    artists = styles.artists(ws.db) if tables else []
    problems = []
    for source in tables:
        try:
            _apply(ws, named.get(source.name) or ArtistTable(ws, source), artists)
        except InputError as error:
            problems.append(
                Problem(source.path, f"{error} The styles that were read from it earlier are kept.")
            )
    return problems


def forget(ws: Workspace, table: Source) -> None:
    """Stop reading a table, and delete its edges. This cannot be undone."""
    _store(ws, table, {})
    with ws.db.transaction() as tx:
        sources.forget(tx, table.name)


def namesakes(artists: Sequence[Artist]) -> set[str]:
    """Return the keys of the artists that share their name with another, so that it identifies neither."""
    names = {artist.key: artist_key(artist.name) for artist in artists}
    bearers = Counter(names.values())
    return {key for key, name in names.items() if bearers[name] > 1}


def _apply(ws: Workspace, table: ArtistTable, artists: Sequence[Artist]) -> None:
    """Make a table's edges those of its rows. A row that could mean two of the artists goes to neither."""
    source, inputs = table.source, digest(table.digest, [(artist.key, artist.name) for artist in artists])
    # The count shows that an artist was deleted with its edges, and has come back since.
    if sources.is_applied(ws.db, source, digest(inputs, styles.edge_count(ws.db, source.name))):
        return
    rows, ambiguous = table.rows(), namesakes(artists)
    wanted = {a.key: rows.get(artist_key(a.name), {}) for a in artists if a.key not in ambiguous}
    _store(ws, source, wanted)
    with ws.db.transaction() as tx:
        sources.mark_applied(tx, source, digest(inputs, styles.edge_count(tx, source.name)))


def _store(ws: Workspace, source: Source, wanted: Mapping[str, Weights]) -> None:
    """Store the edges that differ, in batches. Until all are stored the table counts as not applied."""
    changed = styles.changes(ws.db, source.name, wanted)
    for batch in ws.batches("Storing the artists' styles", changed.items(), len(changed), _BATCH):
        with ws.db.transaction() as tx:
            sources.mark_applied(tx, source, None)
            styles.replace(tx, source.name, dict(batch))
