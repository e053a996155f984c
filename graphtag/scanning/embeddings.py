"""Adds a pretrained encoder's embedding to the songs that lack one."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from graphtag.loaders.features import layout
from graphtag.loaders.workers import Failure
from graphtag.results import Problem
from graphtag.store import features, library
from graphtag.workspace import Workspace

if TYPE_CHECKING:
    from graphtag.loaders.audio.encoder import Encoder

Chosen = tuple[str, Callable[[], "Encoder"]] | None
_BATCH = 8


def choose(ws: Workspace, name: str | None) -> Chosen:
    """The library's encoder from now on, and how to load it. The name "none" switches it off."""
    if name is not None and name != "none" and Path(name).is_dir():
        name = str(Path(name).resolve())
    wanted = library.state(ws.db).get("wanted_encoder") if name is None else None if name == "none" else name

    @cache
    def load() -> "Encoder":
        from graphtag.loaders.audio.encoder import Encoder

        ws.progress("Loading the encoder", 0, 0)
        return Encoder(str(wanted))

    if name is not None:
        if wanted:
            load()  # One that does not load is not remembered.
        with ws.db.transaction() as tx:
            in_use = library.state(tx).get("encoder")
            library.update(tx, wanted_encoder=wanted, encoder=wanted if wanted == in_use else None)
    return (wanted, load) if wanted else None


def encode(ws: Workspace, chosen: Chosen) -> list[Problem]:
    """A new encoder comes into use only at the end, so that the library works in the meantime."""
    if chosen is None:
        return []
    name, load = chosen
    todo, failed = features.unencoded(ws.db, name), []
    for batch in ws.batches("Encoding", todo.items(), len(todo), _BATCH):
        values = {}
        for (id, path), embedding in zip(batch, load().embed([path for _, path in batch]), strict=True):
            if isinstance(embedding, Failure):
                failed.append(Problem(path, f"The encoder could not hear it. {embedding.reason}"))
            else:
                values[id] = {"encoder": layout.pack("encoder", embedding), "encoder_name": name}
        if values:
            with ws.db.transaction() as tx:
                features.update(tx, values)
                library.touch(tx, "sound")
    if library.state(ws.db).get("encoder") != name:
        with ws.db.transaction() as tx:
            library.update(tx, encoder=name)
    return failed
