"""Undo one entry of the history by restoring its inputs, unless a later change depends on it.

Any entry can be undone, not only the last. After "Rename Jazz to Bop" and "Add Bop", the first is refused
until the second is undone, while an "Add Techno" does not block it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from graphtag.errors import BlockedError, InputError, NotFoundError
from graphtag.labels import derive, rules, sync
from graphtag.labels.recording import recording
from graphtag.labels.rules import SongDecision
from graphtag.labels.vocabulary import Vocabulary
from graphtag.names import Kind, closure, label_key
from graphtag.results import Change
from graphtag.store import guesses, history, inputs, journal, labels, songs
from graphtag.store.connection import Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Action, Inputs
from graphtag.workspace import Workspace


def undo(ws: Workspace, id: int) -> list[str]:
    """Restore the inputs from before a change, whole or not at all. Return the songs that came back."""
    with recording(ws, None), ws.db.transaction() as tx:
        entries = history.entries(tx)
        entry = next((entry for entry in entries if entry.id == id), None)
        if entry is None:
            raise NotFoundError(f"The history has no change {id}. `graphtag history` lists what it has.")
        if entry.undone:
            raise NotFoundError(f"Change {id} ({entry.summary}) was undone already.")
        effect = history.effect_of(tx, id)
        later = [other for other in entries[entries.index(entry) + 1 :] if not other.undone]
        _refuse_if_depended_on(tx, entry, effect, later)
        # A scan's entry has edges, but no inputs.
        restored = _former_inputs(tx, entry, effect) if effect.inputs else _inputs_against_scan(tx, effect)
        derive.change(tx, restored)
        _restore_guesses(tx, effect)
        returned = [key.song for key, value in restored.items() if key.type == "song" and value]
        statements = [
            (key.song, s) for key in restored if key.type == "statement" for s in effect.inputs[key]
        ]
        sync.describe(tx, {*returned, *(song for song, s in statements if any(sync.as_shown(s).description))})
        history.mark_undone(tx, id)
    return returned


def _former_inputs(tx: Transaction, entry: Change, effect: Effect) -> Inputs:
    """Return the inputs from before a change, except a song or statement that a scan has brought back."""
    now, former = inputs.read(tx, effect.inputs), Inputs()
    present = {*songs.by_id(tx, sorted(effect.songs)), *(k.song for k in effect.inputs if k.type == "song")}
    for key, (before, after) in effect.inputs.items():
        if key.type in ("song", "statement"):
            if key.song in present and (after or not now[key]):
                former[key] = before
        elif now[key] in (before, after) and (not key.song or key.song in present):
            former[key] = before
        else:
            why = "one of its songs has left the library" if key.song else f"its {key.type} has changed since"
            raise InputError(f"Change {entry.id} ({entry.summary}) cannot be undone: {why}.")
    return former


def _inputs_against_scan(tx: Transaction, scan: Effect) -> Inputs:
    """Return decisions that reverse a scan. The sources no longer give its lost labels, so the owner does."""
    others = set(labels.of_all_kinds(tx, sorted(scan.songs))) - scan.added
    annotated = {(edge.song, edge.kind, edge.name) for edge in others}
    decisions = [decision for decision in _reversal(scan) if decision[:3] not in annotated]
    return rules.decided(tx, decisions, scan.removed)


def _reversal(scan: Effect) -> Iterator[SongDecision]:
    yield from ((edge.song, edge.kind, edge.name, "remove") for edge in scan.added)
    yield from ((edge.song, edge.kind, edge.name, "add") for edge in scan.removed)


def _restore_guesses(tx: Transaction, effect: Effect) -> None:
    """Give the songs the guesses that they had before the change, which may be current again."""
    for kind, saved in effect.guesses.items():
        if not saved:
            continue
        vocabulary = derive.vocabularies(tx)[kind]
        rows = {id: [[vocabulary.label(name), *rest] for name, *rest in saved[id]] for id in saved}
        # A row is [name, score, confident, chosen, method, model version].
        zero_shot = {row[0] for id in rows for row in rows[id] if row[0] and row[4] == "starter"}
        derive.sync_nodes(tx, vocabulary, zero_shot)
        guesses.restore(tx, kind, rows)


# What is in the way of an undo


def _refuse_if_depended_on(tx: Transaction, entry: Change, effect: Effect, later: Sequence[Change]) -> None:
    """Raise BlockedError with the latest change or write that would not make sense without this one."""
    vocabularies = derive.vocabularies(tx)
    blockers = [c for c in later if _depends_on(history.effect_of(tx, int(c.id)), effect, vocabularies)]
    since_ns = int(datetime.fromisoformat(entry.time).timestamp() * 1000) * 10**6
    last_write = journal.last_write_of_labels(tx, sorted(effect.songs), since_ns)
    if not blockers and not last_write:
        return
    runs = {run.run: journal.as_change(run) for run in journal.runs(tx) if run.standing}
    # The decisions made during a `fill` are listed, and undone, as part of its run.
    listed_as: dict[int | str, Change] = {id: runs[n] for n, id in history.of_runs(tx).items() if n in runs}
    blockers = [listed_as.get(change.id, change) for change in blockers]
    if last_write:
        blockers.append(runs[last_write])
    other = max(blockers, key=lambda change: datetime.fromisoformat(change.time))
    raise BlockedError(
        f"Change {entry.id} ({entry.summary}) cannot be undone: change {other.id} ({other.summary}) is in "
        f"the way. Undo that first, with `graphtag history undo {other.id}`.",
        other.id,
    )


def _depends_on(later: Effect, earlier: Effect, vocabularies: derive.Vocabularies) -> bool:
    return (
        not later.inputs.keys().isdisjoint(earlier.inputs)
        or not set(_introduced_names(earlier)).isdisjoint(_used_names(later))
        or _decides_the_same(later, earlier, vocabularies)
        or _would_make_cycle(later, earlier, vocabularies["genres"])
    )


def _introduced_names(effect: Effect) -> Iterator[tuple[Kind, str]]:
    """Yield the names that only mean what they do because of a change: those it kept, or renamed to."""
    for key, (_, alias) in effect.inputs.items():
        if key.type == "alias" and alias and (alias["renamed"] or label_key(alias["name"]) == key.name):
            yield key.kind, label_key(alias["name"])


def _used_names(effect: Effect) -> Iterator[tuple[Kind, str]]:
    for key, (_, after) in effect.inputs.items():
        if after and key.type in ("decision", "alias", "place"):
            for name in (key.name, after.get("name", key.name), *after.get("parents", ())):
                yield key.kind, label_key(name)


def _decides_the_same(later: Effect, earlier: Effect, vocabularies: derive.Vocabularies) -> bool:
    """Return whether both decide on one label of a song, or only one rejects a genre above the other's."""
    by_song = defaultdict[tuple[str, Kind], list[tuple[str, Action]]](list)
    for song, kind, name, action in _decisions(later):
        by_song[song, kind].append((name, action))
    for song, kind, name, action in _decisions(earlier) if earlier.inputs else _reversal(earlier):
        vocabulary = vocabularies[kind]
        for later_name, later_action in by_song.get((song, kind), ()):
            first, second = vocabulary.label(name), vocabulary.label(later_name)
            if (
                first == second
                or (action == "reject" and later_action != "reject" and first in vocabulary.ancestry(second))
                or (later_action == "reject" and action != "reject" and second in vocabulary.ancestry(first))
            ):
                return True
    return False


def _decisions(effect: Effect) -> Iterator[SongDecision]:
    for key, (_, after) in effect.inputs.items():
        if key.type == "decision" and after:
            yield key.song, key.kind, key.name, after["action"]


def _would_make_cycle(later: Effect, earlier: Effect, vocabulary: Vocabulary) -> bool:
    """Return whether a genre would go back under one that a later change has put under it."""
    moved = {after["name"] for key, (_, after) in later.inputs.items() if key.type == "place" and after}
    if not moved:
        return False
    for key, (before, after) in earlier.inputs.items():
        if key.type == "place" and key.kind == "genres" and (place := before or after):
            names = before["parents"] if before else vocabulary.tree_builder.built_in_parents(place["name"])
            parents = set(map(vocabulary.label, names))
            ancestors = closure(parents, vocabulary.tree_with(parents))
            if vocabulary.label(place["name"]) in ancestors and moved & ancestors:
                return True
    return False
