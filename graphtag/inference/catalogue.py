"""Read the library's songs as rows of arrays, in the order of their ids.

The catalogue holds each song's points in the sound space (`engine.space`). That space is fitted to a sample
of the songs and stored in the library. While it stays the same, only the features of new songs are read.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import even_sample
from graphtag.engine.space import SAMPLE, Space
from graphtag.engine.zero_shot import is_speech, song_logits
from graphtag.errors import EMPTY, NotEnoughDataError
from graphtag.loaders.features import layout
from graphtag.results import Song
from graphtag.store import features, library, songs
from graphtag.workspace import Workspace

LOGITS = "starter_logits"  # the entry of `Catalogue.points` that the zero-shot model reads
# Up to this many songs, the space is fitted again at every change. A larger library keeps its space until it
# has doubled or halved, so that ten new songs do not change every edge.
SMALL = 1000
_SPACE_VERSION = 1  # Raise it when `Space` would read a stored space differently.
_BATCH = 1000
_OUTDATED = (
    "must be analysed again, since graphtag or its encoder has changed. Make sure that the audio is "
    "available, and run `graphtag ingest`."
)


@dataclass(frozen=True)
class Catalogue:
    """Every song that has usable features, with its points in the sound space."""

    key: str  # changes with the songs or the space
    space: str  # the token of the stored space
    ids: Ids
    points: Mapping[str, Floats]

    @property
    def speech(self) -> Bools:
        """A mask of the songs that are speech. Without YAMNet, none is."""
        logits = self.points.get(LOGITS)
        return np.zeros(len(self.ids), bool) if logits is None else is_speech(logits)

    def rows(self, ids: Sequence[str] | Ids) -> Ints:
        """Return the rows of these songs, skipping any that the catalogue lacks."""
        rows = rows_of(id_array(ids), self.ids)
        return rows[rows >= 0]

    def row(self, song: Song) -> int:
        """Return a song's row, or raise NotEnoughDataError if its features are outdated."""
        rows = self.rows([song.id])
        if not len(rows):
            raise NotEnoughDataError(f"{song.name} {_OUTDATED}")
        return int(rows[0])

    def ids_at(self, rows: Ints | Sequence[int]) -> list[str]:
        """Return the ids of the songs in these rows."""
        return list(self.ids[np.asarray(rows, np.int64)].astype(str).tolist())


def load_catalogue(ws: Workspace) -> Catalogue:
    """Return the cached catalogue, or build it. Raise NotEnoughDataError if no song has usable features."""
    catalogue: Catalogue | None = ws.cache.get("catalogue", _cache_key(library.state(ws.db)))
    if catalogue is not None:
        return catalogue
    with ws.lock("catalogue"):
        state = library.state(ws.db)
        return ws.cache.fetch("catalogue", _cache_key(state), lambda: _build(ws, state))


def songs_at(ws: Workspace, catalogue: Catalogue, rows: Ints | Sequence[int]) -> list[Song]:
    """Read the songs in these rows from the database."""
    ids = catalogue.ids_at(rows)
    by_id = songs.by_id(ws.db, ids)
    return [by_id[id] for id in ids]


def read_feature(ws: Workspace, ids: Sequence[str], name: str) -> Floats:
    """Read one stored feature of any number of songs, with progress."""
    batches = ws.batches("Reading features", ids, len(ids), _BATCH)
    return np.concatenate([_read_features(ws, batch, [name])[name] for batch in batches])


def _read_features(ws: Workspace, ids: Sequence[str], names: Sequence[str]) -> dict[str, Floats]:
    return {name: layout.unpack(name, blobs) for name, blobs in features.read(ws.db, ids, names).items()}


def _cache_key(state: Mapping[str, Any]) -> str:
    settings = [state.get(name) for name in ("encoder", "wanted_encoder", "revision")]
    return digest(library.songs_version(state), *settings, layout.VERSION)


def _build(ws: Workspace, state: Mapping[str, Any]) -> Catalogue:
    """Build the catalogue, reusing the points of the last one if it is in the same space."""
    usable, version = features.usable(ws.db, state.get("encoder"))
    if not usable:
        raise NotEnoughDataError(f"Every song {_OUTDATED}" if state["songs"] else EMPTY)
    token, space = _load_space(ws, state, usable, version)
    ids = id_array(usable)
    last: Catalogue | None = ws.cache.latest("catalogue")
    if last is None or last.space != token:
        points = _project(ws, space, usable)
    else:
        old_rows = rows_of(ids, last.ids)
        is_new = old_rows < 0
        points = {name: values[old_rows] for name, values in last.points.items()}
        for name, values in _project(ws, space, ids[is_new].astype(str).tolist()).items():
            points[name][is_new] = values
    return Catalogue(digest(token, ids.tobytes()), token, ids, points)


def _load_space(
    ws: Workspace, state: Mapping[str, Any], ids: Sequence[str], feature_version: int
) -> tuple[str, Space]:
    """Return the stored space and its token, after fitting a new one if it no longer suits these songs."""
    encoder, yamnet = state.get("encoder"), features.uses_yamnet(ws.db, state)
    # Parts that are absent stay out of the digest, so that a library of format 1 keeps its edges and guesses.
    optional = ["yamnet" if yamnet else None, state.get("revision")]
    recipe = digest(feature_version, _SPACE_VERSION, encoder, *filter(None, optional))
    stored = features.space(ws.db)
    if (
        stored is None
        or stored["recipe"] != recipe
        or not stored["songs"] / 2 < len(ids) < stored["songs"] * 2
        or (len(ids) <= SMALL and stored["token"] != digest(recipe, ids))
    ):
        data = _fit_space(ws, ids, encoder=bool(encoder), yamnet=yamnet)
        stored = {"token": digest(recipe, ids), "recipe": recipe, "songs": len(ids), "data": data}
        with ws.db.transaction() as tx:
            features.save_space(tx, stored)
    return stored["token"], Space.from_state(np.load(io.BytesIO(stored["data"])))


def _fit_space(ws: Workspace, ids: Sequence[str], *, encoder: bool, yamnet: bool) -> bytes:
    """Fit a space to an evenly spaced sample of the songs, and return it as an NPZ file."""
    ws.progress("Preparing to compare songs", 0, 0)
    names = list(layout.DESCRIPTORS)
    if encoder:
        names.append("encoder")
    if yamnet:
        names.append(layout.EMBEDDING)
    sample = _read_features(ws, [ids[row] for row in even_sample(len(ids), SAMPLE)], names)
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **Space().fit(sample).state())
    return data.getvalue()


def _project(ws: Workspace, space: Space, ids: Sequence[str]) -> dict[str, Floats]:
    """Return the songs' points in the space and, if the library has YAMNet, their `LOGITS`."""
    yamnet = layout.EMBEDDING in space.blocks
    names = [*space.blocks, layout.CLASSES] if yamnet else list(space.blocks)
    points: dict[str, Floats] = {}
    done = 0
    for batch in ws.batches("Reading features", ids, len(ids), _BATCH):
        stored = _read_features(ws, batch, names)
        logits = {LOGITS: song_logits(stored[layout.CLASSES])} if yamnet else {}
        for name, part in (space.transform(stored) | logits).items():
            if name not in points:  # Filling one array takes half the memory of joining the batches.
                points[name] = np.empty((len(ids), *part.shape[1:]), part.dtype)
            points[name][done : done + len(batch)] = part
        done += len(batch)
    return points
