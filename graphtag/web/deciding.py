"""Store the owner's decisions, and take them back."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from graphtag.errors import NotFoundError
from graphtag.kinds import Kind
from graphtag.web.shapes import Id, Json, Lib

routes = APIRouter(prefix="/api")


class Wish(BaseModel):
    """It names its labels, so that only what the owner saw is decided."""

    action: Literal["add", "accept", "reject", "remove"]
    kind: Kind
    names: Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)]
    songs: Annotated[list[Id], Field(min_length=1)]


@routes.post("/decisions")
def decide(library: Lib, wish: Wish, request: Request) -> Json:
    """Answers once the decision is in the graph, with the number by which to undo it.

    `names` are the labels as stored: typed text may be split at separators, or respelled.
    """
    decision = getattr(library, wish.action)(wish.songs, **{wish.kind: wish.names})
    number = next(request.app.state.numbers)
    request.app.state.decisions[number] = decision
    stored = {said.name for said in decision.added} if wish.action == "add" else None
    return {"number": number, "names": sorted(stored or wish.names)}


@routes.post("/decisions/{number}/undo")
def undo(library: Lib, number: int, request: Request) -> Json:
    decisions = request.app.state.decisions
    if number not in decisions:
        raise NotFoundError("That decision has been undone already.")
    library.revert(decisions[number])
    decisions.pop(number, None)
    return {}
