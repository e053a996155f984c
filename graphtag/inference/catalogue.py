"""The library's songs as rows of arrays, in the order of their ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.stacked import Stacked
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
_WIDE = ("basis", "signature")
_MOST_ADDED = 0.05  # the share of the songs that may stand outside the bulk


@dataclass(frozen=True)
class Catalogue:
    """Every song with usable features, and its points in the sound space."""

    key: str  # changes with the songs or the space
    space: str
    ids: Ids
    points: Mapping[str, Floats]  # the `_WIDE` ones are `Stacked`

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


@dataclass(frozen=True)
class _Additions:
    """How the songs differ from the catalogue `bulk`, which is too large to write again for a few."""

    bulk: str
    catalogue: Catalogue  # of the `_WIDE` points it has only the rows that the bulk lacks
    places: Ints  # as `Stacked` has them


def load_catalogue(ws: Workspace) -> Catalogue:
    found = _cached(ws)
    if found is None:
        with ws.lock("catalogue"):
            found = _cached(ws) or _build(ws)
    return found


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


def _key(state: Mapping[str, Any]) -> str:
    settings = [state.get(name) for name in ("encoder", "wanted_encoder", "revision")]
    return digest(library.songs_version(state), *settings, layout.VERSION)


def _cached(ws: Workspace) -> Catalogue | None:
    additions: _Additions | None = ws.cache.get("additions", _key(library.state(ws.db)))
    if additions and (bulk := ws.cache.get("catalogue", additions.bulk)):
        return _joined(bulk, additions)
    return None


def _joined(bulk: Catalogue, additions: _Additions) -> Catalogue:
    own = additions.catalogue.points
    points: dict[str, Any] = {
        name: Stacked(values, own[name], additions.places) if name in _WIDE else own.get(name, values)
        for name, values in bulk.points.items()
    }
    return replace(additions.catalogue, points=points)


def _build(ws: Workspace) -> Catalogue:
    state = library.state(ws.db)
    names, version = features.usable(ws.db, state.get("encoder"))
    if not names:
        raise NotEnoughDataError(f"Every song {OUTDATED}" if state["songs"] else EMPTY)
    recipe = space.Recipe(
        version, state.get("encoder"), features.uses_yamnet(ws.db, state), state.get("revision")
    )
    fitted, ids = space.space_for(ws, names, recipe), id_array(names)
    empty = Catalogue(digest(fitted.token, ids.tobytes()), fitted.token, ids, {})
    bulk: Catalogue | None = ws.cache.latest("catalogue")
    if bulk is None or bulk.space != fitted.token:
        bulk = ws.cache.put("catalogue", empty.key, replace(empty, points=fitted.points(ws, names)))
    additions = _additions(ws, fitted, bulk, empty)
    if (additions.places >= len(bulk.ids)).sum() > _MOST_ADDED * len(ids):
        whole = {name: values[:] for name, values in _joined(bulk, additions).points.items()}
        bulk = ws.cache.put("catalogue", empty.key, replace(empty, points=whole))
        additions = _additions(ws, fitted, bulk, empty)
    return _joined(bulk, ws.cache.put("additions", _key(state), additions))


def _additions(ws: Workspace, fitted: space.StoredSpace, bulk: Catalogue, empty: Catalogue) -> _Additions:
    places = rows_of(empty.ids, bulk.ids)
    new = np.flatnonzero(places < 0)
    places[new] = len(bulk.ids) + np.arange(len(new))
    recent = _points(ws, fitted, bulk, empty.ids[new])
    points = {
        name: recent[name] if name in _WIDE else Stacked(values, recent[name], places)[:]
        for name, values in bulk.points.items()
        if name in _WIDE or empty.key != bulk.key
    }
    return _Additions(bulk.key, replace(empty, points=points), places)


def _points(ws: Workspace, fitted: space.StoredSpace, bulk: Catalogue, ids: Ids) -> dict[str, Floats]:
    """The points of songs that the bulk lacks. Those that were added before are not read again."""
    points = {name: np.empty((len(ids), *v.shape[1:]), v.dtype) for name, v in bulk.points.items()}
    last: _Additions | None = ws.cache.latest("additions")
    was: Ints = np.full(len(ids), -1)
    if last and last.bulk == bulk.key:
        was = rows_of(ids, last.catalogue.ids)
        for name, values in _joined(bulk, last).points.items():
            points[name][was >= 0] = values[was[was >= 0]]
    for name, values in fitted.points(ws, ids[was < 0].astype(str).tolist()).items():
        points[name][was < 0] = values
    return points
