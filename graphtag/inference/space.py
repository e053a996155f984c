"""The stored sound space, and when it is fitted again."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.protocol import Floats
from graphtag.engine.sampling import spread
from graphtag.engine.space import SAMPLE, Space
from graphtag.loaders.features import layout
from graphtag.store import features
from graphtag.workspace import Workspace

VERSION = 1  # raised whenever a stored space would no longer mean the same to `Space`
# Up to this size the space follows every change. Past it, it stands until the library has doubled or
# halved, so that ten new songs do not change every edge.
SMALL = 1000
_BATCH = 1000


@dataclass(frozen=True)
class StoredSpace:
    token: str
    space: Space
    names: Sequence[str]  # the features that it reads

    def points(self, ws: Workspace, ids: Sequence[str]) -> dict[str, Floats]:
        """The songs' places in the space, from their stored features."""
        points: dict[str, Floats] = {}
        done = 0
        for batch in ws.batches("Reading features", ids, len(ids), _BATCH):
            for name, part in self.space.transform(read(ws, batch, self.names)).items():
                if name not in points:
                    points[name] = np.empty((len(ids), *part.shape[1:]), part.dtype)
                points[name][done : done + len(batch)] = part
            done += len(batch)
        return points


def read(ws: Workspace, ids: Sequence[str], names: Sequence[str]) -> dict[str, Floats]:
    return {name: layout.unpack(name, blobs) for name, blobs in features.read(ws.db, ids, names).items()}


def space_for(ws: Workspace, ids: Sequence[str], encoder: str | None) -> StoredSpace:
    """The stored space if it still suits these songs, else a new one, fitted on a sample chosen by id."""
    recipe = digest(layout.VERSION, VERSION, encoder)
    names = [*layout.DESCRIPTORS, *(["encoder"] if encoder else [])]
    stored = features.space(ws.db)
    if (
        stored is None
        or stored["recipe"] != recipe
        or not stored["songs"] / 2 < len(ids) < stored["songs"] * 2
        or (len(ids) <= SMALL and stored["token"] != digest(recipe, ids))
    ):
        data = _fit(ws, [ids[row] for row in spread(len(ids), SAMPLE)], names)
        stored = {"token": digest(recipe, ids), "recipe": recipe, "songs": len(ids), "data": data}
        with ws.db.transaction(labels_untouched=True) as tx:
            features.save_space(tx, stored)
    return StoredSpace(stored["token"], Space.from_state(np.load(io.BytesIO(stored["data"]))), names)


def _fit(ws: Workspace, sample: Sequence[str], names: Sequence[str]) -> bytes:
    ws.progress("Fitting the sound space", 0, 0)
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **Space().fit(read(ws, sample, names)).state())
    return data.getvalue()
