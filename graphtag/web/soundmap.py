"""The map of all songs, in a form that stays small at 100,000 of them."""

from fastapi import APIRouter

from graphtag.kinds import Kind
from graphtag.library import Library
from graphtag.web.shapes import Json, Lib

routes = APIRouter(prefix="/api")

_EDGES = {"tags": ("HAS_TAG", "INFERRED_TAG"), "genres": ("IN_GENRE", "INFERRED_GENRE")}
_KNOWN = "MATCH (l)<-[:{}]-(s:Song) RETURN l.name AS name, collect(s.id) AS ids"
_GUESSED = (
    "MATCH (l)<-[r:{}]-(s) WHERE r.chosen RETURN l.name AS name, r.basis AS basis, collect(s.id) AS ids"
)


@routes.get("/map")
def places(library: Lib) -> Json:
    """`ids` is one string, with twelve characters a song."""
    found = library.map()
    return {"ids": "".join(found.ids), "x": found.x, "y": found.y}


@routes.get("/map/{kind}")
def members(library: Lib, kind: Kind) -> Json:
    """Each label's songs, joined likewise: those that people gave it, and graphtag's current answers."""
    given, inferred = _EDGES[kind]
    guessed = library.query(_GUESSED.format(inferred))
    samples = {row["basis"]: row["ids"][0] for row in guessed}
    current = {basis for basis, id in samples.items() if _is_current(library, kind, id)}
    return {
        "tree": library.taxonomy() if kind == "genres" else {},
        "known": [(row["name"], "".join(row["ids"])) for row in library.query(_KNOWN.format(given))],
        "guessed": [(row["name"], "".join(row["ids"])) for row in guessed if row["basis"] in current],
    }


def _is_current(library: Library, kind: Kind, id: str) -> bool:
    """Guesses made from one basis go stale together, so one song speaks for them all."""
    return any(guess.kind == kind and not guess.stale for guess in library.details([id])[0].guesses)
