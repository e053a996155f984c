"""The library's songs as rows of arrays, in the order of their ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Floats, Ints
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
    found: Catalogue | None = ws.cache.get("catalogue", _key(ws))
    if found is not None:
        return found
    with ws.lock("catalogue"):
        return ws.cache.fetch("catalogue", _key(ws), lambda: _build(ws))


def songs_at(ws: Workspace, catalogue: Catalogue, rows: Ints | Sequence[int]) -> list[Song]:
    ids = catalogue.names(rows)
    found = songs.by_id(ws.db, ids)
    return [found[id] for id in ids]


class Representations(Mapping[str, Floats]):
    """The `X` that estimators take: the points, and raw features that are read only if asked for."""

    def __init__(self, ws: Workspace, catalogue: Catalogue, recordings: Ints) -> None:
        self._ws = ws
        self._catalogue = catalogue
        self._points = {**catalogue.points, "recording": recordings.astype(np.float64)}
        self._names = [*self._points, *(name for name in layout.SHAPES if name not in layout.DESCRIPTORS)]

    def __getitem__(self, name: str) -> Floats:
        if name in self._points or name not in self._names:
            return self._points[name]
        return self._ws.cache.fetch(name, self._catalogue.key, lambda: self._read(name))

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _read(self, name: str) -> Floats:
        ids = self._catalogue.ids.astype(str).tolist()
        batches = self._ws.batches("Reading features", ids, len(ids), 2000)
        return np.concatenate([space.read(self._ws, batch, [name])[name] for batch in batches])


def _key(ws: Workspace) -> str:
    state = library.state(ws.db)
    settings = [state.get(name) for name in ("encoder", "wanted_encoder", "revision")]
    return digest(state["sound"], state["songs"], *settings, layout.VERSION)


def _build(ws: Workspace) -> Catalogue:
    state = library.state(ws.db)
    names, version = features.usable(ws.db, state.get("encoder"))
    if not names:
        raise NotEnoughDataError(f"Every song {OUTDATED}" if state["songs"] else EMPTY)
    recipe = space.Recipe(
        version, state.get("encoder"), features.uses_yamnet(ws.db, state), state.get("revision")
    )
    fitted = space.space_for(ws, names, recipe)
    ids = id_array(names)
    old: Catalogue | None = ws.cache.latest("catalogue")
    was = rows_of(ids, old.ids) if old and old.space == fitted.token else np.full(len(ids), -1)
    new = np.flatnonzero(was < 0)
    points = fitted.points(ws, [names[row] for row in new])
    if old and len(new) < len(ids):
        added, points = points, {name: np.take(values, was, axis=0) for name, values in old.points.items()}
        for name, values in added.items():
            points[name][new] = values
    return Catalogue(digest(fitted.token, ids.tobytes()), fitted.token, ids, points)
