"""Takes back one entry of the history, unless a later one builds on it."""

from collections.abc import Iterator, Mapping, Sequence

from graphtag.errors import InputError, NotFoundError
from graphtag.history.recording import recording
from graphtag.kinds import KINDS, SINGULAR
from graphtag.labels import renaming, source_history
from graphtag.labels.sync import sync_songs
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.taxonomy import check_tree
from graphtag.results import Change
from graphtag.store import facts, history, labels, tree
from graphtag.store.connection import Transaction
from graphtag.store.history import Difference, Fact, Value
from graphtag.workspace import Workspace

_SAID = ("given", "rejected")


def undo(ws: Workspace, id: int) -> list[str]:
    """Restore what the change found, whole or not at all. Returns the songs that it brought back."""
    with recording(ws, f"Undo {id}", undoes=id), ws.db.transaction() as tx:
        entries = history.entries(tx)
        entry = next((one for one in entries if one.id == id), None)
        if entry is None:
            raise NotFoundError(f"The history has no change {id}. `graphtag history` lists what it has.")
        if entry.undone:
            raise NotFoundError(f"Change {id} ({entry.summary}) was undone already.")
        done = history.difference(tx, id)
        later = [one for one in entries[entries.index(entry) + 1 :] if not one.undone]
        decided_since = _refuse_if_built_on(tx, entry, done, later)
        _remake_starters_labels(tx, done)
        found = facts.read(tx, {*done, *map(_label, done)})
        wanted = _former_values(entry, done, found, decided_since)
        facts.write(tx, wanted, found)
        source_history.restore(ws, tx, done)
        _part_later_songs(tx, done)
        if any(fact.type == "parent" for fact in wanted):
            check_tree(tree.read(tx))
        for kind in {fact.kind for fact in done}:
            labels.sweep(tx, kind)
        returned = [fact.song for fact in wanted if fact.type == "song"]
        sync_songs(tx, returned, ws.settings)
        history.mark_undone(tx, id)
    return returned


def _label(fact: Fact) -> Fact:
    return Fact("label", fact.kind, fact.label)


def _refuse_if_built_on(
    tx: Transaction, entry: Change, done: Difference, later: Sequence[Change]
) -> set[tuple[str, ...]]:
    """Returns what the later changes are about."""
    if not later:
        return set()
    parents = tree.read(tx)
    for fact in done:
        if fact.type == "parent":
            parents[fact.label] = (*parents.get(fact.label, ()), fact.other)
    ours = set(_subjects(done))
    ours |= {("needs", f.kind, f.label) for f in done if f.type in (*_SAID, "parent")}
    ours |= {("needs", f.kind, f.other) for f in done if f.type == "parent"}
    ours |= {("needs", f.song) for f in done if f.type in _SAID}
    restored = [fact for fact, (before, after) in done.items() if before is not None and after is None]
    since: set[tuple[str, ...]] = set()
    for other in reversed(later):
        theirs = history.difference(tx, int(other.id))
        subjects = set(_subjects(theirs))
        for fact, (before, after) in theirs.items():
            if before is not None and after is None and fact.type in ("label", "song"):
                subjects.add(("needs", fact.song) if fact.song else ("needs", fact.kind, fact.label))
        made = [fact for fact, (_, after) in theirs.items() if after is not None]
        if ours & subjects or _clash(restored, made, parents) or _clash(made, restored, parents):
            raise InputError(
                f"Change {entry.id} ({entry.summary}) cannot be undone: change {other.id} ({other.summary}) "
                f"is in the way. Undo that first, with `graphtag history undo {other.id}`."
            )
        since |= subjects
    return since


def _subjects(done: Difference) -> Iterator[tuple[str, ...]]:
    """What a change is about. Two changes about one thing must be undone in order."""
    new_labels = _new_labels(done)
    for fact, (before, after) in done.items():
        if before == after:
            continue
        if fact.type in _SAID:
            yield fact.kind, fact.song, fact.label
        elif fact.type == "parent" and _label(fact) not in new_labels:
            yield "place", fact.label
        elif fact.type in ("alias", "own_tree", "source"):
            yield fact.type, fact.kind, fact.other
        elif fact.type == "label" and before and before["name"] != (after or {}).get("name"):
            yield from (("name", fact.kind, node["name"]) for node in (before, after) if node)


def _new_labels(done: Difference) -> set[Fact]:
    return {fact for fact, (before, _) in done.items() if fact.type == "label" and before is None}


def _clash(ones: Sequence[Fact], others: Sequence[Fact], parents: Mapping[str, Sequence[str]]) -> bool:
    """Whether the ones give a song a genre under one that the others reject."""
    rejected = {(f.song, f.label) for f in others if f.type == "rejected" and f.kind == "genres"}
    given = (f for f in ones if f.type == "given" and f.kind == "genres") if rejected else ()
    return any((f.song, above) in rejected for f in given for above in tree.closure([f.label], parents))


def _remake_starters_labels(tx: Transaction, done: Difference) -> None:
    """Those that only guesses had may have gone with a later `infer`, which is not in the history."""
    guessed = {_label(f) for f, (old, _) in done.items() if old and old.get("method") == "starter"}
    for kind in {label.kind for label in guessed}:
        vocabulary = Vocabulary(tx, kind)
        for name in sorted(label.label for label in guessed - done.keys() if label.kind == kind):
            vocabulary.ensure(name, origin="starter")


def _former_values(
    entry: Change, done: Difference, found: facts.Facts, decided_since: set[tuple[str, ...]]
) -> dict[Fact, Value]:
    wanted: dict[Fact, Value] = {}
    guessed = {(fact.kind, fact.song) for fact in done if fact.type == "guess"}
    wanted |= {fact: None for fact in found if fact.type == "guess" and (fact.kind, fact.song) in guessed}
    new_labels = _new_labels(done)
    for fact, (before, after) in done.items():
        now = found.get(fact)
        if fact.type == "label":
            wanted |= _former_label(fact, before, after, now)
        elif fact.type == "song":
            wanted |= {} if now else {fact: before}  # A scan may have brought it back.
        elif fact.type == "guess":
            wanted[fact] = None if (fact.kind, fact.song, fact.label) in decided_since else before
        elif fact.type != "source" and (fact.type != "parent" or _label(fact) not in new_labels):
            wanted[fact] = before
    for fact, (before, after) in done.items():
        label = _label(fact)
        if fact.type in _SAID and before != after and label not in found and not wanted.get(label):
            raise InputError(
                f"Change {entry.id} ({entry.summary}) cannot be undone: the {SINGULAR[fact.kind]} "
                f"{fact.label!r} has since been renamed or deleted outside the history."
            )
    return wanted


def _former_label(fact: Fact, before: Value, after: Value, now: Value) -> dict[Fact, Value]:
    """Only what the change did to a label is taken back, since others may use it or have renamed it."""
    if before is None:  # It goes with the sweep, unless songs have been given it since.
        return {fact: {**now, "origin": "label"}} if now and now.get("origin") == "tree" else {}
    if after is None:
        return {} if now else {fact: before}
    if now is None:
        return {}
    former = {
        **now,
        **{key: before.get(key) for key in {*before, *after} if before.get(key) != after.get(key)},
    }
    return {fact: {key: value for key, value in former.items() if value is not None}}


def _part_later_songs(tx: Transaction, done: Difference) -> None:
    """Songs that were scanned after a merge go to the label that their files name."""
    for kind in KINDS:
        merged = {f.label for f, (old, new) in done.items() if f[:2] == ("label", kind) and old and not new}
        for fact, (before, after) in done.items():
            if fact[:2] == ("alias", kind) and after and not before and after["spelling"] in merged:
                renaming.follow_spellings(tx, kind, after["spelling"], after["name"])
