"""Proposes merges, parents and junk among a library's genres, and applies those that the owner picks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from graphtag.cache import digest
from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive, naming, rules
from graphtag.labels.recording import recording
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary
from graphtag.loaders.genres.builtin import ancestors_of, genre_key, parents_of, standard_name, usual_name
from graphtag.loaders.genres.reading import is_slip_of, junk_reason, mistyped_genres, split_value, written_out
from graphtag.names import printable
from graphtag.results import Action, Proposal, Tidied
from graphtag.songs.artists import artist_key
from graphtag.store import artists, inputs, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Input
from graphtag.workspace import Workspace

# A library's genres, as proposals are made from them.


@dataclass(frozen=True)
class Genres:
    snapshot: LabelSnapshot
    vocabulary: Vocabulary

    def songs(self, name: str) -> int:
        """How many songs have this very genre."""
        members = self.snapshot.members.get(name)
        return len(members.given) if members else 0

    def ids(self, name: str) -> list[str]:
        return list(self.snapshot.members[name].given.astype(str).tolist())

    def is_placed_by_owner(self, name: str) -> bool:
        return name in self.vocabulary.listed

    @cached_property
    def open_to_change(self) -> list[str]:
        """The genres that songs have and that the owner's tree does not list, the rarest first."""
        used = [
            name for name in self.snapshot.members if self.songs(name) and not self.is_placed_by_owner(name)
        ]
        return sorted(used, key=lambda name: (self.songs(name), name))

    @cached_property
    def unknown(self) -> list[str]:
        """Those of them that stand alone at the top, and in whose names no genre is recognised."""
        parents = {parent for above in self.snapshot.tree.values() for parent in above}
        return [
            name
            for name in self.open_to_change
            if not (self.snapshot.tree[name] or name in parents or standard_name(name) or parents_of(name))
            and not any(map(standard_name, split_value(name)))
        ]

    def propose(self, action: Action, name: str, to: str | None, reason: str) -> Proposal:
        return Proposal(proposal_id(action, name, to), action, name, to, self.songs(name), reason)


def proposal_id(action: Action, name: str, to: str | None) -> str:
    """Return an id that does not depend on spelling or, for a merge, on which of the names stays."""
    keys = [genre_key(name), genre_key(to or "")]
    return digest(action, sorted(keys) if action == "merge" else keys, None)[:6]  # as stored refusals have it


# Proposals that follow from the genres' names.

_MORE_USUAL = 3  # times the songs of a name, that another needs for the name to count as its typo


def junk(genres: Genres) -> Iterator[Proposal]:
    """What a scan passes over in a field, but takes from a table or a folder's name."""
    for name in genres.open_to_change:
        if not standard_name(name) and (reason := junk_reason(name)):
            yield genres.propose("junk", name, None, reason)


def synonyms(genres: Genres) -> Iterator[Proposal]:
    """Names for one genre go to the one in the owner's tree, or else to the one with the most songs."""
    groups: dict[str, list[str]] = {}
    for name in genres.snapshot.tree:
        if genres.songs(name) or genres.is_placed_by_owner(name):
            groups.setdefault(_family(name), []).append(name)
    for names in groups.values():
        best = max(sorted(names), key=lambda name: (genres.is_placed_by_owner(name), genres.songs(name)))
        for name in names:
            if name != best and not genres.is_placed_by_owner(name):
                same = genre_key(name) == genre_key(best)
                yield genres.propose(
                    "merge", name, best, "another spelling" if same else "two names for one genre"
                )


def typos(genres: Genres) -> Iterator[Proposal]:
    """Unknown names that are a slip away from a much more usual genre of the library, or a built-in one."""
    songs = Counter({name: genres.songs(name) for name in genres.snapshot.members})
    ranked = [name for name, number in songs.most_common() if number]
    for name in (name for name in genres.open_to_change if not standard_name(name)):
        meant = [o for o in ranked if songs[o] >= _MORE_USUAL * songs[name] and is_slip_of(name, o)]
        meant += [genres.vocabulary.nearest(standard) or standard for standard in mistyped_genres(name)]
        if meant:
            yield genres.propose("merge", name, meant[0], "looks mistyped")
        elif (longer := written_out(name, ranked)) and all(
            _family(o) == _family(longer[0]) or _MORE_USUAL * songs[o] <= songs[longer[0]] for o in longer
        ):
            yield genres.propose("merge", name, longer[0], "looks abbreviated")


def parents(genres: Genres) -> Iterator[Proposal]:
    """A scan adds nothing to the owner's own tree. These are the places that the built-in one suggests."""
    holders = {  # An owner's Pop/Rock is the place for Pop and for Rock.
        genre_key(part): name
        for name in genres.snapshot.tree
        if genres.is_placed_by_owner(name)
        for part in split_value(name)
    }
    for name in genres.open_to_change if genres.vocabulary.rules.own_tree else ():
        for above in () if genres.snapshot.tree[name] else (name, *ancestors_of(name)):
            label = genres.vocabulary.nearest(above)
            for place in (label, holders.get(genre_key(above))):
                if place and place not in genres.snapshot.family(name):
                    reason = f"{place} includes it" if above == name else f"it is a kind of {above}"
                    yield genres.propose("parent", name, place, reason)


def _family(name: str) -> str:
    """What a name shares with its spellings and near-synonyms, and `Pop-Rock` with `Pop/Rock`."""
    standard = standard_name(name) or standard_name(" ".join(split_value(name))) or name
    return genre_key(usual_name(standard) or standard)


def artists_names(genres: Genres, db: Runner) -> Iterator[Proposal]:
    """Unknown genres that only repeat the artist of most of their songs."""
    for name in genres.unknown:
        credits, key = artists.credits(db, genres.ids(name)).values(), artist_key(name)
        if 2 * sum(key in map(artist_key, one.artists + one.guests) for one in credits) > len(credits):
            yield genres.propose("junk", name, None, "the name of the songs' artist")


# Gathers the proposals, and applies or refuses those that the owner picks.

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
    for by_names in (junk, synonyms, typos, parents):
        yield from by_names(genres)
    yield from artists_names(genres, ws.db)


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
