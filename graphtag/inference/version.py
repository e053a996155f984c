"""Compute the model version, a digest of all that the guesses depend on.

A model is cached under it and each guess is stored with it, so both go stale together. It is made from the
content of the inputs, so undoing a change makes the guesses current again.
"""

from graphtag.cache import digest
from graphtag.inference import linking
from graphtag.inference.styles import styles_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.names import KINDS
from graphtag.songs import credits
from graphtag.store import edges, library
from graphtag.workspace import Workspace

_METHOD_VERSION = 1  # Raise it when the same inputs would give other guesses.


def model_version(ws: Workspace) -> str:
    """Return the version that current guesses have."""
    state, outside_writes = library.stamped_state(ws.db)
    # Hashing the inputs is slow, so the result is cached until the library's node shows a change.
    changes = {name: value for name, value in state.items() if name not in ("writes", "model_version")}
    key = digest(sorted(changes.items()), outside_writes, ws.settings.min_score)
    return ws.cache.fetch("model_version", key, lambda: _hash_inputs(ws, state.get("space")))


def _hash_inputs(ws: Workspace, space: str | None) -> str:
    """Hash the labels, and each input that some kind of evidence reads."""
    from graphtag.engine.best.evidence import EVIDENCE

    labels = digest([label_snapshot(ws, kind).key for kind in KINDS])
    inputs = {"kernel_features": space, "overall": space, "prior": space, "other_labels": labels}
    inputs |= ws.cache.fetch("credit_versions", digest(credits.version(ws)), lambda: _hash_credits(ws))
    styles = styles_version(ws)  # A song has those of its first artist, whose number does not say who it is.
    inputs["styles"] = styles and digest(styles, inputs["artist_keys"])
    for by in edges.ASPECTS:
        inputs[f"{by}_near"] = _hash_edges(ws, by)
    read = [inputs[name] for evidence in EVIDENCE.values() for name in evidence.reads]
    return digest(_METHOD_VERSION, ws.settings.min_score, labels, inputs["ids"], read)[:12]


def _hash_credits(ws: Workspace) -> dict[str, str]:
    table = credits.table(ws)
    arrays = {"ids": table["id"], "artist_keys": table["performers"][:, 0], **credits.numbered(table)}
    return {name: digest(values.tobytes()) for name, values in arrays.items()}


def _hash_edges(ws: Workspace, by: str) -> str:
    def hash_arrays() -> str:
        neighbours = linking.stored_links(ws, by).neighbours
        return digest(neighbours.rows.tobytes(), neighbours.weights.tobytes())

    return ws.cache.fetch(f"{by}_version", linking.links_version(ws, by), hash_arrays)
