"""Routes that ask the owner about songs, explain guesses, and store the decisions.

Each request that changes labels becomes one entry of the library's history. The entry is named here, after
what is stored and not after what was typed.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.protocol import LIKELY
from graphtag.labels.decisions import Step
from graphtag.labels.recorder import Recorder
from graphtag.live_view import LiveView
from graphtag.names import SINGULAR, Kind, count
from graphtag.results import Proposal, Selection, as_json
from graphtag.store.inputs import Action
from graphtag.web.common import (
    AppJobs,
    ChangeRequest,
    Id,
    Ids,
    Json,
    Lib,
    Name,
    card,
    labelled_cards,
    labelling,
    song_by_id,
)
from graphtag.web.outcomes import Entry, Outcome

routes = APIRouter(prefix="/api")

_QUESTIONS_AHEAD = 3
_GROUP_SONGS = 4  # The owner labels a group's most typical songs, and graphtag guesses the rest.
_MAX_SONGS = 300  # of an artist or album. The rest come up as another question.

Names = Annotated[list[Name], Field(min_length=1)]


class DecisionRequest(ChangeRequest):
    """A decision on songs. It quotes each song's version, so that only what the owner saw is decided."""

    kind: Kind
    steps: Annotated[list[tuple[Action, Names]], Field(min_length=1, max_length=2)]
    songs: Annotated[dict[Id, str], Field(min_length=1)]
    whose: str = ""  # such as "by Maxstack"
    overrule: bool = False


class RenameRequest(ChangeRequest):
    kind: Kind
    name: Name
    to: Name


class MoveRequest(ChangeRequest):
    genre: Name
    parents: list[Name]


class TidyRequest(ChangeRequest):
    proposals: Annotated[list[Proposal], Field(min_length=1)]  # as they were shown


@routes.post("/questions/{kind}")
def questions(
    library: Lib, kind: Kind, by: Literal["artist", "song", "group"], skip: Ids, first: int = 1
) -> list[Json]:
    """Return the next few questions, each with its songs and guesses, so that the page need not wait.

    Songs in `skip` are left out. Groups come in order, starting at the number `first` and wrapping round.
    """
    subjects: list[Json]
    if by == "artist":
        units = library.undecided(kind, count=_QUESTIONS_AHEAD, skip=skip)
        subjects = [{"by": unit.by, "name": unit.name, "ids": unit.songs[:_MAX_SONGS]} for unit in units]
    elif by == "song":
        songs = library.next_songs(kind, count=_QUESTIONS_AHEAD, skip=skip)
        subjects = [{"by": by, "ids": [song.id]} for song in songs]
    else:
        in_turn = sorted(groups(library, kind), key=lambda group: group["number"] < first)
        subjects = [group for group in in_turn if set(group["ids"]).isdisjoint(skip)][:_QUESTIONS_AHEAD]
    return [
        subject | {"songs": labelled_cards(library, subject["ids"])} | guesses(library, kind, subject["ids"])
        for subject in subjects
    ]


@routes.post("/guesses/{kind}")
def guesses(library: Lib, kind: Kind, ids: Ids) -> Json:
    """Return joint guesses for the songs that reflect every decision so far.

    Those that are suggested come first: the most specific chosen ones that are likelier than not. Any other
    genre is left out if one of its subgenres scores about as high, since it then adds nothing.
    """
    view = LiveView(library)
    joint = view.guess_together(list(view.songs_by_id(ids)), kind)
    likely = (guess.name for guess in joint.scored if guess.chosen and guess.score >= LIKELY)
    suggested, listed = most_specific_names(likely, joint.tree), []
    for guess in joint.scored:
        subgenres = [other for other in joint.scored if guess.name in joint.tree.get(other.name, ())]
        if guess.name in suggested or all(guess.score - other.score >= 0.01 for other in subgenres):
            parents = joint.tree.get(guess.name, ())
            listed.append(as_json(guess) | {"answer": guess.name in suggested, "parents": parents})
    listed.sort(key=lambda guess: not guess["answer"])
    return {"guesses": listed, "unsure": joint.unsure, "calibrated": joint.calibrated}


@routes.get("/groups/{kind}")
def groups(library: Lib, kind: Kind) -> list[Json]:
    """List the clusters of similar songs whose most typical songs have no label of this kind yet."""
    clusters = library.groups()  # each with its most typical songs first
    typical = LiveView(library).details_by_id([id for ids in clusters for id in ids[:_GROUP_SONGS]])
    labelled = {a.song for song in typical for a in song.labels if a.kind == kind and not a.rejected}
    unnamed = {n: ids for n, ids in enumerate(clusters, 1) if labelled.isdisjoint(ids[:_GROUP_SONGS])}
    names = library.group_names(list(unnamed.values()), kind) if unnamed else []
    return [
        {
            "by": "group",
            "number": number,
            "name": f"Group {number}",
            "size": len(ids),
            "ids": ids[:_GROUP_SONGS],
            "proposed": name,
        }
        for (number, ids), name in zip(unnamed.items(), names, strict=True)
    ]


@routes.get("/songs/{id}/why")
def why(library: Lib, id: Id, kind: Kind, label: str) -> Json:
    """Explain a guess. In the reply, `carriers` are those of its songs that have the label."""
    (explanation,) = library.explain(song_by_id(library, id), label, kind=kind)
    shown = [*chain(*explanation.paths), *(support.song for support in explanation.witnesses)]
    by_label: Json = {SINGULAR[kind]: explanation.label.name}
    labelled = library.details(Selection(songs=shown, **by_label)) if shown else []
    return {
        "label": as_json(explanation.label),
        "reasons": as_json(explanation.reasons),
        "witnesses": [card(support.song) | {"share": support.share} for support in explanation.witnesses],
        "paths": [[card(song) for song in path] for path in explanation.paths],
        "steps": explanation.steps,
        "styles": explanation.styles,
        "carriers": [details.song.id for details in labelled],
        "route": as_json(explanation.route),
        "unsure": explanation.unsure,
    }


@routes.post("/decide")
def decide(library: Lib, jobs: AppJobs, request: DecisionRequest) -> Any:
    """Store a decision, and return its outcome with its songs' new labels and versions."""
    view, kind = LiveView(library), request.kind
    steps = [(action, view.labels_meant(kind, names)) for action, names in request.steps]
    songs = list(view.songs_by_id(list(request.songs)).values())
    subject = songs[0].title if len(songs) == 1 else f"{count(len(songs), 'song')} {request.whose}".strip()
    with view.one_change(f"{_describe_steps(steps)} {subject}") as recorder:
        decided = view.decide_as_seen(kind, request.steps, request.songs, overrule=request.overrule)
    gone = len(request.songs) - len(decided)
    remark = f", without {count(gone, 'song')} that had left the library" if gone else ""
    cards = [{"id": id} | labelling(annotations) for id, annotations in decided.items()]
    return as_json(jobs.keep(request.ticket, _outcome(recorder, remark))) | {"songs": cards}


@routes.post("/labels/rename")
def rename(library: Lib, jobs: AppJobs, request: RenameRequest) -> Any:
    """Rename a label or, if the new name means another label, merge it into that."""
    view, kind, name = LiveView(library), request.kind, request.name
    others = {label.name for label in library.labels(kind)} - {name}
    meant = view.labels_meant(kind, [request.to])
    into = meant[0] if len(meant) == 1 and meant[0] in others else None
    with view.one_change(
        f"Merge {name} into {into}" if into else f"Rename {name} to {request.to}"
    ) as recorder:
        if into:
            library.merge(kind, name, into)
        else:
            library.rename(kind, name, request.to)
    return as_json(jobs.keep(request.ticket, _outcome(recorder)))


@routes.post("/labels/move")
def move(library: Lib, jobs: AppJobs, request: MoveRequest) -> Any:
    """Give a genre exactly these parents, or with none put it at the top."""
    view = LiveView(library)
    parents = list(dict.fromkeys(view.labels_meant("genres", request.parents)))
    where = f"under {' and '.join(parents)}" if parents else "at the top"
    with view.one_change(f"Put {request.genre} {where}") as recorder:
        library.move_genre(request.genre, parents)
    return as_json(jobs.keep(request.ticket, _outcome(recorder)))


@routes.post("/proposals/accept")
def tidy(library: Lib, jobs: AppJobs, request: TidyRequest) -> Any:
    with LiveView(library).one_change(_describe_proposals(request.proposals)) as recorder:
        library.tidy(request.proposals)
    return as_json(jobs.keep(request.ticket, _outcome(recorder)))


@routes.post("/proposals/refuse")
def refuse(library: Lib, jobs: AppJobs, request: TidyRequest) -> Any:
    with LiveView(library).one_change(f"Refuse “{_describe_proposals(request.proposals)}”") as recorder:
        library.refuse(request.proposals)
    return as_json(jobs.keep(request.ticket, _outcome(recorder)))


def _describe_steps(steps: Sequence[Step]) -> str:
    """Return the start of a decision's summary, such as "Add Rock for" or "Change Pop to Rock for"."""
    (action, names), *later = [(action, ", ".join(names)) for action, names in steps]
    if not later:
        return f"{action.capitalize()} {names} {'from' if action == 'remove' else 'for'}"
    return f"Confirm {names} for" if later[0][1] == names else f"Change {names} to {later[0][1]} for"


def _describe_proposals(proposals: Sequence[Proposal]) -> str:
    if len(proposals) > 1:
        return f"Tidy genres: {count(len(proposals), 'change')}"
    wording = {"merge": "Merge {} into {}", "parent": "Put {} under {}", "junk": "Drop the genre {}"}
    return wording[proposals[0].action].format(proposals[0].name, proposals[0].to)


def _outcome(recorder: Recorder, remark: str = "") -> Outcome:
    if recorder.id is None or recorder.summary is None:
        return Outcome(f"Nothing had to change: {recorder.summary}")
    return Outcome(f"Saved: {recorder.summary}{remark}", Entry(recorder.id, recorder.summary))
