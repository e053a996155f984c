"""Takes back one entry of the history by restoring its inputs, unless a later change is in the way."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive, rules, sync
from graphtag.labels.recording import recording
from graphtag.labels.vocabulary import Vocabulary
from graphtag.names import KINDS, Kind, closure, label_key
from graphtag.results import Change
from graphtag.store import guesses, history, inputs, journal, labels, songs
from graphtag.store.connection import Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Action, Inputs
from graphtag.workspace import Workspace

Decision = tuple[str, Kind, str, Action]  # a song, a kind, a label and what was done


def undo(ws: Workspace, id: int) -> list[str]:
    """Restore what a change found, whole or not at all. Return the songs that this brought back."""
    with recording(ws, None), ws.db.transaction() as tx:
        entries = history.entries(tx)
        entry = next((one for one in entries if one.id == id), None)
        if entry is None:
            raise NotFoundError(f"The history has no change {id}. `graphtag history` lists what it has.")
        if entry.undone:
            raise NotFoundError(f"Change {id} ({entry.summary}) was undone already.")
        done = history.effect_of(tx, id)
        later = [one for one in entries[entries.index(entry) + 1 :] if not one.undone]
        _refuse_if_built_on(tx, entry, done, later)
        wanted = _former_inputs(tx, entry, done) if done.inputs else _against_scan(tx, done)
        derive.change(tx, wanted)
        _restore_guesses(tx, done)
        returned = [key.song for key, value in wanted.items() if key.type == "song" and value]
        said = ((key.song, one) for key in wanted if key.type == "statement" for one in done.inputs[key])
        sync.describe(tx, {*returned, *(id for id, one in said if any(sync.shown(one).description))})
        history.mark_undone(tx, id)
    return returned


def _former_inputs(tx: Transaction, entry: Change, done: Effect) -> Inputs:
    """A song or statement that a scan has brought back meanwhile is left as it is."""
    now, wanted = inputs.read(tx, done.inputs), Inputs()
    there = {*songs.by_id(tx, sorted(done.songs)), *(key.song for key in done.inputs if key.type == "song")}
    for key, (before, after) in done.inputs.items():
        if key.type in ("song", "statement"):
            wanted |= {key: before} if key.song in there and (after or not now[key]) else {}
        elif now[key] in (before, after) and (not key.song or key.song in there):
            wanted[key] = before
        else:
            what = (
                "one of its songs has left the library" if key.song else f"its {key.type} has changed since"
            )
            raise InputError(f"Change {entry.id} ({entry.summary}) cannot be undone: {what}.")
    return wanted


def _against_scan(tx: Transaction, done: Effect) -> Inputs:
    """The sources no longer say what a scan withdrew, so it comes back as the owner's word."""
    others = {*labels.of_all_kinds(tx, sorted(done.songs))} - done.added
    given = {(edge.song, edge.kind, edge.name) for edge in others}
    return rules.decided(tx, [one for one in _reversed(done) if one[:3] not in given])


def _reversed(scan: Effect) -> list[Decision]:
    return [
        *((edge.song, edge.kind, edge.name, "remove") for edge in scan.added),
        *((edge.song, edge.kind, edge.name, "add") for edge in scan.removed),
    ]


def _refuse_if_built_on(tx: Transaction, entry: Change, done: Effect, later: Sequence[Change]) -> None:
    """Name the latest change or write that would not make sense without this one."""
    vocabularies = derive.vocabularies(tx)
    blockers = [one for one in later if _builds_on(history.effect_of(tx, int(one.id)), done, vocabularies)]
    since = int(datetime.fromisoformat(entry.time).timestamp() * 1000) * 10**6
    if run := journal.last_write_of_labels(tx, sorted(done.songs), since):
        blockers.append(journal.as_change(next(one for one in journal.runs(tx) if one.run == run)))
    if blockers:
        other = max(blockers, key=lambda one: datetime.fromisoformat(one.time))
        raise InputError(
            f"Change {entry.id} ({entry.summary}) cannot be undone: change {other.id} ({other.summary}) is "
            f"in the way. Undo that first, with `graphtag history undo {other.id}`."
        )


def _builds_on(later: Effect, done: Effect, vocabularies: derive.Vocabularies) -> bool:
    return (
        not later.inputs.keys().isdisjoint(done.inputs)
        or not set(_new_names(done)).isdisjoint(_names(later))
        or _decides_the_same(later, done, vocabularies)
        or _would_make_cycle(later, done, vocabularies["genres"])
    )


def _would_make_cycle(later: Effect, done: Effect, vocabulary: Vocabulary) -> bool:
    """Whether a genre would return under one that a later change has put under it."""
    moved = {after["name"] for key, (_, after) in later.inputs.items() if key.type == "place" and after}
    for key, (before, after) in done.inputs.items() if moved else ():
        if key.type == "place" and key.kind == "genres" and (place := before or after):
            parents = before["parents"] if before else vocabulary.placing.built_in_parents(place["name"])
            names = set(map(vocabulary.label, parents))
            above = closure(names, vocabulary.tree_with(names))
            if vocabulary.label(place["name"]) in above and moved & above:
                return True
    return False


def _decides_the_same(later: Effect, done: Effect, vocabularies: derive.Vocabularies) -> bool:
    """Whether both decide on one label of a song, or one rejects a genre above the other's."""
    theirs: dict[tuple[str, Kind], list[tuple[str, Action]]] = {}
    for song, kind, name, action in _decisions(later):
        theirs.setdefault((song, kind), []).append((name, action))
    for song, kind, name, action in _decisions(done) if done.inputs else _reversed(done):
        vocabulary = vocabularies[kind]
        for other, other_action in theirs.get((song, kind), ()):
            ours, other = vocabulary.label(name), vocabulary.label(other)
            if (
                ours == other
                or (action == "reject" != other_action and ours in vocabulary.ancestry(other))
                or (other_action == "reject" != action and other in vocabulary.ancestry(ours))
            ):
                return True
    return False


def _decisions(effect: Effect) -> Iterator[Decision]:
    for key, (_, after) in effect.inputs.items():
        if key.type == "decision" and after:
            yield key.song, key.kind, key.name, after["action"]


def _new_names(effect: Effect) -> Iterator[tuple[Kind, str]]:
    """Yield the names that only mean what they do because of a change: those it kept, or renamed to."""
    for key, (_, alias) in effect.inputs.items():
        if key.type == "alias" and alias and (alias["renamed"] or label_key(alias["name"]) == key.name):
            yield key.kind, label_key(alias["name"])


def _names(effect: Effect) -> Iterator[tuple[Kind, str]]:
    for key, (_, after) in effect.inputs.items():
        if after and key.type in ("decision", "alias", "place"):
            for name in (key.name, after.get("name", key.name), *after.get("parents", ())):
                yield key.kind, label_key(name)


def _restore_guesses(tx: Transaction, done: Effect) -> None:
    """Give the songs the guesses that they had before the decision, which may be current again."""
    for kind in (kind for kind in KINDS if done.guesses.get(kind)):
        vocabulary, before = derive.vocabularies(tx)[kind], done.guesses[kind]
        rows = {id: [[vocabulary.label(name), *rest] for name, *rest in some] for id, some in before.items()}
        by_starter = {
            guess[0] for some in rows.values() for guess in some if guess[0] and guess[4] == "starter"
        }
        derive.sync_nodes(tx, vocabulary, by_starter)
        guesses.restore(tx, kind, rows)
