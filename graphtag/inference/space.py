"""The stored sound space, and when it is fitted again."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphtag.cache import digest
from graphtag.engine.protocol import Floats
from graphtag.engine.sampling import spread
from graphtag.engine.space import SAMPLE, Space
from graphtag.engine.starter.model import song_logits
from graphtag.loaders.features import layout
from graphtag.store import features
from graphtag.workspace import Workspace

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
