"""The library's songs as rows of arrays, in the order of their ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.starter.model import is_speech
from graphtag.errors import EMPTY, NotEnoughDataError
from graphtag.inference import space
from graphtag.loaders.features import layout
from graphtag.results import Song
from graphtag.store import features, library, songs
from graphtag.workspace import Workspace

OUTDATED = (
    "must be analysed again, for this version or encoder. Run `graphtag ingest` with its audio at hand."
)


@dataclass(frozen=True)
class Catalogue:
    """Every song with usable features, and its points in the sound space."""

    key: str  # changes with the songs or the space
    space: str
    ids: Ids
    points: Mapping[str, Floats]

    @property
    def speech(self) -> Bools:
        """Which songs are speech rather than music. Without YAMNet none is."""
        logits = self.points.get(space.STARTER)
        return np.zeros(len(self.ids), bool) if logits is None else is_speech(logits)

    def rows(self, ids: Sequence[str] | Ids) -> Ints:
        """The rows of those songs that are in the catalogue."""
        rows = rows_of(id_array(ids), self.ids)
        return rows[rows >= 0]

    def rows_or_none(self, ids: Sequence[str]) -> list[int | None]:
        return [None if row < 0 else row for row in rows_of(id_array(ids), self.ids).tolist()]

    def row(self, song: Song) -> int:
        rows = self.rows([song.id])
        if not len(rows):
            raise NotEnoughDataError(f"{song.name} {OUTDATED}")
        return int(rows[0])

    def names(self, rows: Ints | Sequence[int]) -> list[str]:
        """The ids of these rows."""
        return list(self.ids[np.asarray(rows, np.int64)].astype(str).tolist())


def load_catalogue(ws: Workspace) -> Catalogue:
    found: Catalogue | None = ws.cache.get("catalogue", _key(library.state(ws.db)))
    if found is None:
        with ws.lock("catalogue"):
            state = library.state(ws.db)
            found = ws.cache.fetch("catalogue", _key(state), lambda: _build(ws, state))
    return found


def songs_at(ws: Workspace, catalogue: Catalogue, rows: Ints | Sequence[int]) -> list[Song]:
    ids = catalogue.names(rows)
    found = songs.by_id(ws.db, ids)
    return [found[id] for id in ids]


def _key(state: Mapping[str, Any]) -> str:
    settings = [state.get(name) for name in ("encoder", "wanted_encoder", "revision")]
    return digest(library.songs_version(state), *settings, layout.VERSION)


def _build(ws: Workspace, state: Mapping[str, Any]) -> Catalogue:
    """Make the catalogue, reading only the features of songs that the last one in the same space lacks."""
    names, version = features.usable(ws.db, state.get("encoder"))
    if not names:
        raise NotEnoughDataError(f"Every song {OUTDATED}" if state["songs"] else EMPTY)
    recipe = space.Recipe(
        version, state.get("encoder"), features.uses_yamnet(ws.db, state), state.get("revision")
    )
    fitted, ids = space.space_for(ws, names, recipe), id_array(names)
    last: Catalogue | None = ws.cache.latest("catalogue")
    if last is None or last.space != fitted.token:
        points = fitted.points(ws, names)
    else:
        was = rows_of(ids, last.ids)
        points = {name: values[was] for name, values in last.points.items()}
        for name, values in fitted.points(ws, ids[was < 0].astype(str).tolist()).items():
            points[name][was < 0] = values
    return Catalogue(digest(fitted.token, ids.tobytes()), fitted.token, ids, points)
