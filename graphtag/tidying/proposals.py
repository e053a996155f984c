"""Gathers the proposals, and applies or refuses those that the owner picks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive, naming, rules
from graphtag.labels.recording import recording
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.vocabulary import NO_LABEL
from graphtag.names import printable
from graphtag.results.tidying import Proposal, Tidied
from graphtag.store import inputs, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Input
from graphtag.tidying import by_name
from graphtag.tidying.genres import Genres, proposal_id
from graphtag.workspace import Workspace

Picked = Sequence[Proposal | str]
_ORDER = ("merge", "junk", "parent")


def proposals(ws: Workspace, *, refused: bool = False) -> list[Proposal]:
    """The open proposals, or those that were refused and would otherwise stand."""
    return _standing(ws)[refused]


def apply(ws: Workspace, picked: Picked | None) -> Tidied:
    """Make the picked changes, or all the open ones, whole or not at all."""
    chosen = proposals(ws) if picked is None else _picked(ws, picked)
    if not chosen:
        return Tidied([], None)
    with recording(ws, f"Tidy genres: {len(chosen):,} changes") as recorder, ws.db.transaction() as tx:
        derive.change(tx, dict.fromkeys(key for keys in _refusals(tx, chosen).values() for key in keys))
        for proposal in chosen:
            _apply(tx, proposal)
    return Tidied(chosen, recorder.id)


def refuse(ws: Workspace, picked: Picked) -> list[Proposal]:
    if not picked:
        raise InputError("Name the proposals to refuse, by the ids that `graphtag label tidy` shows.")
    chosen = _picked(ws, picked)
    summary = f"Refuse to tidy {', '.join(proposal.name for proposal in chosen)}"
    with recording(ws, summary), ws.db.transaction() as tx:
        refused = _refusals(tx, chosen)
        derive.change(
            tx,
            {Input("refusal", name=one.id): asdict(one) for one in chosen if one.id not in refused},
        )
    return chosen


def _refusals(db: Runner, proposals: Sequence[Proposal]) -> dict[str, list[Input]]:
    """Return the stored refusals of each of the proposals that has any.

    A refusal holds when its genres are renamed.
    """
    label, found = derive.vocabularies(db)["genres"].label, dict[str, list[Input]]()
    for key, old in inputs.rules(db).items():
        if key.type != "refusal":
            continue
        ids = {key.name}
        if old:  # One from format 2 has only its id.
            ids.add(proposal_id(old["action"], label(old["name"]), old["to"] and label(old["to"])))
        for id in ids.intersection(one.id for one in proposals):
            found.setdefault(id, []).append(key)
    return found


def _standing(ws: Workspace) -> tuple[list[Proposal], list[Proposal]]:
    """A genre has one open proposal at most. When that is refused, one of another kind may follow."""
    best: dict[tuple[object, ...], Proposal] = {}
    for proposal in _candidates(ws):
        if proposal.action != "junk" or not _was_typed(ws, proposal.name):
            best.setdefault((proposal.action, proposal.name), proposal)
    ranked = sorted(best.values(), key=lambda p: (_ORDER.index(p.action), -p.songs, p.name))
    refusals, standing = _refusals(ws.db, ranked), dict[str, Proposal]()
    for proposal in ranked:
        if proposal.id not in refusals:
            standing.setdefault(proposal.name, proposal)
    merged = {(p.name, p.to) for p in standing.values() if p.action == "merge"}
    found = [p for p in standing.values() if p.action != "parent" or (p.to, p.name) not in merged]
    return found, [proposal for proposal in ranked if proposal.id in refusals]


def _was_typed(ws: Workspace, genre: str) -> bool:
    ids = [id for _, given, _ in labels.members(ws.db, "genres", [genre]) for id in given]
    edges = labels.of_songs(ws.db, "genres", ids)
    return any((edge.name, edge.source, edge.rejected) == (genre, "owner", False) for edge in edges)


def _candidates(ws: Workspace) -> Iterator[Proposal]:
    """Of two proposals of one kind for one genre, the better founded comes first."""
    genres = Genres(label_snapshot(ws, "genres"), derive.vocabularies(ws.db)["genres"])
    if not genres.snapshot.columns:
        return
    for by_names in (by_name.junk, by_name.synonyms, by_name.typos, by_name.parents):
        yield from by_names(genres)
    yield from by_name.artists_names(genres, ws.db)


def _picked(ws: Workspace, picked: Picked) -> list[Proposal]:
    """The proposals as they stand now. One that has changed since it was shown is refused."""
    open_ones, refused = _standing(ws)
    standing = {proposal.id: proposal for proposal in (*open_ones, *refused)}
    ids = {one if isinstance(one, str) else one.id for one in picked}
    shown = [one for one in picked if not isinstance(one, str) and one.id in standing]
    changed = {one.id for one in shown if one.to != standing[one.id].to}
    if unknown := sorted(ids - standing.keys() | changed):
        raise NotFoundError(
            f"There is no proposal {printable(unknown[0])!r} any more, so nothing was changed. "
            "`graphtag label tidy` shows those that stand."
        )
    return [proposal for proposal in standing.values() if proposal.id in ids]


def _apply(tx: Transaction, proposal: Proposal) -> None:
    """An earlier proposal of the same change may have merged the genres that this one names."""
    vocabulary = derive.vocabularies(tx)["genres"]
    name = vocabulary.label(proposal.name)
    to = proposal.to and vocabulary.label(proposal.to)
    if name == to or name not in labels.tree(tx) or to == NO_LABEL:
        return
    if to is None or proposal.action == "merge":
        derive.change(tx, rules.alias("genres", name, to or NO_LABEL))
    else:
        naming.place(tx, name, [to], listed=False)
