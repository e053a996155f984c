"""The map of all songs, in a form that stays small at 100,000 of them."""

import threading

from fastapi import APIRouter

from graphtag.kinds import Kind
from graphtag.web.shapes import Json, Lib

routes = APIRouter(prefix="/api")

_LAYING_OUT = threading.Lock()


@routes.get("/map")
def places(library: Lib) -> Json:
    """`ids` is one string, with twelve characters a song."""
    with _LAYING_OUT:  # A second request waits for the first one's result.
        found = library.map()
    return {"ids": "".join(found.ids), "x": found.x, "y": found.y}


@routes.get("/map/{kind}")
def members(library: Lib, kind: Kind) -> Json:
    """Each label's songs, joined likewise: those that people gave it, and graphtag's current answers."""
    found = library.members(kind)
    return {
        "tree": library.taxonomy() if kind == "genres" else {},
        "known": [(label.name, "".join(label.known)) for label in found if label.known],
        "guessed": [(label.name, "".join(label.guessed)) for label in found if label.guessed],
    }
