"""The library's songs as rows of arrays, in the order of their ids."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, id_array, rows_of
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.sampling import spread
from graphtag.engine.space import SAMPLE, Space
from graphtag.engine.zero_shot import is_speech, song_logits
from graphtag.errors import EMPTY, NotEnoughDataError
from graphtag.loaders.features import layout
from graphtag.results import Song
from graphtag.store import features, library, songs
from graphtag.workspace import Workspace

# The stored sound space, and when it is fitted again.

VERSION = 1  # raised whenever a stored space would no longer mean the same to `Space`
# Up to this size the space follows every change. Past it, it stands until the library has doubled or
# halved, so that ten new songs do not change every edge.
SMALL = 1000
STARTER = "starter_logits"  # the name under which a catalogue has them
_BATCH = 1000


@dataclass(frozen=True)
class StoredSpace:
    token: str
    space: Space

    def points(self, ws: Workspace, ids: Sequence[str]) -> dict[str, Floats]:
        """The songs' places in the space, from their stored features, and what the starter needs of them."""
        points: dict[str, Floats] = {}
        names, done = self.space.blocks, 0
        yamnet = layout.EMBEDDING in names
        for batch in ws.batches("Reading features", ids, len(ids), _BATCH):
            stored = read(ws, batch, [*names, *([layout.CLASSES] if yamnet else [])])
            heard = {STARTER: song_logits(stored[layout.CLASSES])} if yamnet else {}
            for name, part in (self.space.transform(stored) | heard).items():
                if name not in points:
                    points[name] = np.empty((len(ids), *part.shape[1:]), part.dtype)
                points[name][done : done + len(batch)] = part
            done += len(batch)
        return points


def read(ws: Workspace, ids: Sequence[str], names: Sequence[str]) -> dict[str, Floats]:
    return {name: layout.unpack(name, blobs) for name, blobs in features.read(ws.db, ids, names).items()}


def read_in_batches(ws: Workspace, ids: Sequence[str], name: str) -> Floats:
    """Read one feature of any number of songs, with progress."""
    batches = ws.batches("Reading features", ids, len(ids), _BATCH)
    return np.concatenate([read(ws, batch, [name])[name] for batch in batches])


@dataclass(frozen=True)
class Recipe:
    """What a space is made from, apart from the songs."""

    version: int  # the newest among the songs' features
    encoder: str | None  # from Hugging Face
    yamnet: bool
    revision: str | None  # changes after a scan that analysed songs again

    @property
    def names(self) -> list[str]:
        return [*layout.DESCRIPTORS, *["encoder"] * bool(self.encoder), *[layout.EMBEDDING] * self.yamnet]

    @property
    def key(self) -> str:
        """A library that has gained nothing since format 1 keeps its key, and so its edges and guesses."""
        return digest(
            self.version, VERSION, self.encoder, *filter(None, [self.yamnet * "yamnet", self.revision])
        )


def space_for(ws: Workspace, ids: Sequence[str], made_from: Recipe) -> StoredSpace:
    """The stored space if it still suits these songs, else a new one, fitted on a sample chosen by id."""
    recipe, names = made_from.key, made_from.names
    stored = features.space(ws.db)
    if (
        stored is None
        or stored["recipe"] != recipe
        or not stored["songs"] / 2 < len(ids) < stored["songs"] * 2
        or (len(ids) <= SMALL and stored["token"] != digest(recipe, ids))
    ):
        data = _fit(ws, [ids[row] for row in spread(len(ids), SAMPLE)], names)
        stored = {"token": digest(recipe, ids), "recipe": recipe, "songs": len(ids), "data": data}
        with ws.db.transaction() as tx:
            features.save_space(tx, stored)
    return StoredSpace(stored["token"], Space.from_state(np.load(io.BytesIO(stored["data"]))))


def _fit(ws: Workspace, sample: Sequence[str], names: Sequence[str]) -> bytes:
    ws.progress("Fitting the sound space", 0, 0)
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **Space().fit(read(ws, sample, names)).state())
    return data.getvalue()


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
        logits = self.points.get(STARTER)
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
    recipe = Recipe(version, state.get("encoder"), features.uses_yamnet(ws.db, state), state.get("revision"))
    fitted, ids = space_for(ws, names, recipe), id_array(names)
    last: Catalogue | None = ws.cache.latest("catalogue")
    if last is None or last.space != fitted.token:
        points = fitted.points(ws, names)
    else:
        was = rows_of(ids, last.ids)
        points = {name: values[was] for name, values in last.points.items()}
        for name, values in fitted.points(ws, ids[was < 0].astype(str).tolist()).items():
            points[name][was < 0] = values
    return Catalogue(digest(fitted.token, ids.tobytes()), fitted.token, ids, points)
