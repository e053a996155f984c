"""Gathers the proposals, and applies or refuses those that the owner picks."""

from collections.abc import Iterator, Sequence

from graphtag.errors import InputError, NotFoundError
from graphtag.history.recording import recording
from graphtag.labels import renaming
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.vocabulary import NO_LABEL, Spellings, Vocabulary
from graphtag.loaders.genres.taxonomy import check_tree
from graphtag.names import printable
from graphtag.results import Said
from graphtag.results.tidying import Proposal, Tidied
from graphtag.store import artists, labels, library, tidying, tree
from graphtag.store.connection import Transaction
from graphtag.tidying import by_name, by_songs
from graphtag.tidying.genres import Genres
from graphtag.workspace import Workspace

Picked = Sequence[Proposal | str]
_ORDER = ("merge", "junk", "parent", "album")


def proposals(ws: Workspace, *, refused: bool = False) -> list[Proposal]:
    """The open proposals, or those that were refused and would otherwise stand."""
    return _standing(ws)[refused]


def apply(ws: Workspace, picked: Picked | None) -> Tidied:
    """Make the picked changes, or all the open ones, whole or not at all."""
    chosen = proposals(ws) if picked is None else _picked(ws, picked)
    if not chosen:
        return Tidied([], None)
    with recording(ws, f"Tidy genres: {len(chosen):,} changes") as recorder, ws.db.transaction() as tx:
        for proposal in chosen:
            _apply(tx, proposal)
        check_tree(tree.read(tx))
        labels.sweep(tx, "genres")
        tidying.forget_refusals(tx, [proposal.id for proposal in chosen])
    return Tidied(chosen, recorder.id)


def refuse(ws: Workspace, picked: Picked) -> list[Proposal]:
    if not picked:
        raise InputError("Name the proposals to refuse, by the ids that `graphtag label tidy` shows.")
    chosen = _picked(ws, picked)
    with ws.db.transaction() as tx:
        tidying.refuse(tx, [proposal.id for proposal in chosen])
    return chosen


def _standing(ws: Workspace) -> tuple[list[Proposal], list[Proposal]]:
    """A genre has one open proposal at most. When that is refused, one of another kind may follow."""
    refusals, best = tidying.refusals(ws.db), dict[tuple[object, ...], Proposal]()
    for proposal in _candidates(ws):
        if proposal.action != "junk" or not _was_typed(ws, proposal.name):
            best.setdefault((proposal.action, proposal.name, proposal.album), proposal)
    ranked = sorted(best.values(), key=lambda p: (_ORDER.index(p.action), -p.songs, p.name))
    standing: dict[tuple[str, str | None], Proposal] = {}
    for proposal in ranked:
        if proposal.id not in refusals:
            standing.setdefault((proposal.name, proposal.album), proposal)
    merged = {(p.name, p.to) for p in standing.values() if p.action == "merge"}
    found = [p for p in standing.values() if p.action != "parent" or (p.to, p.name) not in merged]
    return found, [proposal for proposal in ranked if proposal.id in refusals]


def _was_typed(ws: Workspace, genre: str) -> bool:
    return any(
        edge.source == "owner" and not edge.rejected for edge in labels.spellings(ws.db, "genres", genre)
    )


def _candidates(ws: Workspace) -> Iterator[Proposal]:
    """Of two proposals of one kind for one genre, the better founded comes first."""
    own_tree = bool(library.state(ws.db).get("own_tree"))
    genres = Genres(label_snapshot(ws, "genres"), Spellings.stored(ws.db, "genres"), own_tree)
    if not genres.snapshot.columns:
        return
    for by_names in (by_name.junk, by_name.synonyms, by_name.typos, by_name.parents):
        yield from by_names(genres)
    credits = artists.credits(ws.db)
    yield from by_songs.artists_names(genres, credits)
    yield from by_songs.loose_genres(ws, genres, credits)
    yield from by_songs.albums(ws, genres, credits)


def _picked(ws: Workspace, picked: Picked) -> list[Proposal]:
    """The proposals as they stand now. One that has changed since it was shown is refused."""
    open_ones, refused = _standing(ws)
    standing = {proposal.id: proposal for proposal in (*open_ones, *refused)}
    ids = {one if isinstance(one, str) else one.id for one in picked}
    shown = [one for one in picked if not isinstance(one, str) and one.id in standing]
    changed = {one.id for one in shown if (one.to, one.ids) != (standing[one.id].to, standing[one.id].ids)}
    if unknown := sorted(ids - standing.keys() | changed):
        raise NotFoundError(
            f"There is no proposal {printable(unknown[0])!r} any more, so nothing was changed. "
            "`graphtag label tidy` shows those that stand."
        )
    return [proposal for proposal in standing.values() if proposal.id in ids]


def _apply(tx: Transaction, proposal: Proposal) -> None:
    vocabulary = Vocabulary(tx, "genres")
    if not (name := vocabulary.find(proposal.name)):
        return
    if proposal.to is None:
        labels.withdraw(tx, "genres", list(labels.spellings(tx, "genres", name)))
        labels.alias(tx, "genres", name, NO_LABEL)
        return
    to = vocabulary.find(proposal.to) or vocabulary.ensure(proposal.to)
    if to == name:
        return
    if proposal.action == "merge":
        renaming.merge_names(tx, "genres", [name], to)
    elif proposal.action == "parent":
        tree.place(tx, {name: [to]})
    else:
        wrong = [edge for edge in labels.of_songs(tx, "genres", proposal.ids) if edge.name == name]
        right = [Said(id, "genres", to, "accepted") for id in proposal.ids]
        denied = [Said(id, "genres", name, rejected=True) for id in proposal.ids]
        labels.say(tx, "genres", [*right, *denied], wrong)
