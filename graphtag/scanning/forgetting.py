"""Forget a source of any kind: a folder, a source of labels, a table of artists' genres, or MusicBrainz."""

import os
from pathlib import Path

from graphtag.errors import NotFoundError
from graphtag.labels import label_sources
from graphtag.loaders.paths import real_path
from graphtag.names import printable
from graphtag.results import ARTIST_GENRES, MUSICBRAINZ, Source, StrPath
from graphtag.scanning import artist_tables, lookup
from graphtag.store import sources
from graphtag.workspace import Workspace


def forget(ws: Workspace, path: StrPath) -> list[Source]:
    """Forget what is read from a path, and return its sources. The text "musicbrainz" means the look-up."""
    if isinstance(path, str) and path.casefold() == MUSICBRAINZ:
        return lookup.forget(ws)
    with ws.lock("ingest"):
        at_path = _sources_at(ws, os.fspath(path))  # One file can give both labels and artists' genres.
        tables = [source for source in at_path if source.kind == ARTIST_GENRES]
        for table in tables:
            artist_tables.forget(ws, table)
        return tables if tables == at_path else [*tables, *label_sources.forget(ws, at_path[0].path)]


def _sources_at(ws: Workspace, text: str) -> list[Source]:
    """Return the sources at one path, given in full or by a file name that only it has."""
    remembered = sources.remembered(ws.db)
    by_path = [source for source in remembered if real_path(source.path) == real_path(text)]
    matches = by_path or [source for source in remembered if Path(source.path).name == text]
    if len({real_path(source.path) for source in matches}) != 1:
        cause = "is the name of several sources" if matches else "is not a source"
        raise NotFoundError(f"{printable(text)} {cause}. `graphtag label sources` lists their paths.")
    return matches
