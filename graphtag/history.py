"""The one history of a library: the changes to its labels, and the writes to its files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from graphtag.errors import NotFoundError, WriteError
from graphtag.labels.recording import store_hand_edits
from graphtag.names import SINGULAR, label_key
from graphtag.results import Change, FieldEdit, FileEdit
from graphtag.store import history, journal
from graphtag.store.history import Effect
from graphtag.store.inputs import Input, Value
from graphtag.workspace import Workspace


class Edited(NamedTuple):
    """What a change did to one song's labels or, with a `path`, to one file's fields."""

    song: str
    edits: tuple[FieldEdit, ...]
    path: str | None = None
    restored: bool = False


class Contents(NamedTuple):
    """All that a change did. `rules` has a sentence for each change to the names, the tree or the sources."""

    rules: list[str]
    edited: list[Edited]


def changes(ws: Workspace) -> list[Change]:
    """Return all changes, oldest first."""
    store_hand_edits(ws)
    runs, joined = journal.runs(ws.db), history.of_runs(ws.db)
    # The decisions of a `fill` are listed apart only if its undo had to leave them.
    parts = {(joined.get(run.run), not run.standing) for run in runs}
    entries = [entry for entry in history.entries(ws.db) if (entry.id, entry.undone) not in parts]
    return sorted([*entries, *map(journal.as_change, runs)], key=lambda one: datetime.fromisoformat(one.time))


def contents(ws: Workspace, id: int | str) -> Contents:
    """Return what the entry with this id changed."""
    if isinstance(id, str):
        return Contents([], sorted(_written(ws, id), key=lambda one: one.path or ""))
    effect = history.effect_of(ws.db, id)
    rules = {_describe_rule(key, *values) for key, values in effect.inputs.items()}
    return Contents(sorted(filter(None, rules)), list(_relabelled(ws, effect)))


def count_restored(edits: Sequence[FileEdit]) -> int:
    """Return how many files an undo has wholly restored. A file that was written twice counts once."""
    return len({edit.path for edit in edits} - {edit.path for edit in edits if edit.problem})


def revert(ws: Workspace, change: Change | int | str | None) -> Change:
    """Undo a change, by default the last that is not undone, and return it."""
    entry = _find(ws, change)
    if isinstance(entry.id, str):
        _undo_write(ws, entry.id)
    else:
        _undo_label_change(ws, entry.id)
    return replace(entry, undone=True)


def _find(ws: Workspace, change: Change | int | str | None) -> Change:
    for one in reversed(changes(ws)):
        if change is None and not one.undone:
            return one
        if isinstance(change, Change) and (one.id, one.time) == (change.id, change.time):
            return one
        if str(one.id) == str(change):
            return one
    if change is None:
        raise NotFoundError("There is nothing left to undo.")
    id = change.id if isinstance(change, Change) else change
    raise NotFoundError(f"The history has no change {id}. `graphtag history` lists what it has.")


def _written(ws: Workspace, run: str) -> Iterator[Edited]:
    from graphtag.writing.changes import FileChange

    for change, state, files in journal.writes(ws.db, int(run.removeprefix("w"))):
        edits = FileChange.from_json(change).shown
        yield from (Edited(song, edits, path, state == "undone") for song, path in files)


def _relabelled(ws: Workspace, effect: Effect) -> Iterator[Edited]:
    """Yield the labels and rejections that each song lost and gained, as edits to fields of those names."""
    from graphtag.search.finding import in_path_order

    by_song = defaultdict[str, dict[str, tuple[set[str], set[str]]]](dict)
    for side, edges in enumerate((effect.removed, effect.added)):
        for edge in edges:
            field = "rejected" if edge.rejected else SINGULAR[edge.kind]
            by_song[edge.song].setdefault(field, (set(), set()))[side].add(edge.name)
    present = in_path_order(ws, effect.songs)
    for song in [*present, *sorted(effect.songs.difference(present))]:
        fields = sorted(by_song[song].items())
        edits = (FieldEdit(field, tuple(sorted(old)), tuple(sorted(new))) for field, (old, new) in fields)
        yield Edited(song, tuple(edits))


def _describe_rule(key: Input, before: Value, after: Value) -> str | None:
    """Return a sentence about a change to an input, unless the input is one song's."""
    rule = after or before or {}
    match key.type:
        case "alias" if after is None:
            return f"{rule['spelling']} is no longer read as {rule['name'] or 'junk'}."
        case "alias" if label_key(rule["name"]) == key.name:
            return f"{rule['name']} is taken as it is spelled."
        case "alias":
            return f"{rule['spelling']} is read as {rule['name'] or 'junk'}."
        case "place" if after is None:
            return f"{rule['name']} has left your tree."
        case "place" if rule["parents"]:
            return f"{rule['name']} is under {' and '.join(rule['parents'])}."
        case "place" if key.kind == "genres":
            return f"{rule['name']} is at the top of the tree."
        case "own_tree":
            return "Your own tree replaces the built-in one."
        case "refusal" if rule:
            return f"The proposal for {rule['name']} is {'open again' if after is None else 'refused'}."
        case "source":
            return f"{rule['path']} is {'no longer read' if after is None else 'read at each scan'}."
        case "song":
            return "Songs whose files were gone have left the library."
    return None


def _undo_write(ws: Workspace, run: str) -> None:
    from graphtag.writing.runs import undo

    if problems := [edit.problem for edit in undo(ws, run) if edit.problem]:
        raise WriteError("\n".join(["Not every file could be restored.", *problems]))


def _undo_label_change(ws: Workspace, id: int) -> None:
    from graphtag.labels.undo import undo

    if undo(ws, id):  # It brought pruned songs back, which need their similarity edges.
        from graphtag.inference.linking import link_all

        link_all(ws)
