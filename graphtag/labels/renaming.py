"""Rename, merge and part labels, in a way that later scans respect."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from graphtag.errors import InputError, NotFoundError
from graphtag.history.recording import recording
from graphtag.kinds import Kind
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary, cleaned
from graphtag.loaders.genres.taxonomy import check_tree
from graphtag.names import label_key, printable
from graphtag.results import Said
from graphtag.store import labels, tree
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace


def rename(ws: Workspace, kind: Kind, old: str, new: str) -> None:
    with recording(ws, f"Rename {old} to {new}"), ws.db.transaction() as tx:
        vocabulary = Vocabulary(tx, kind)
        if (taken := vocabulary.own(cleaned(new, kind))) not in (None, vocabulary.require(old)):
            raise InputError(f"{taken!r} exists already. To make the two one, use `graphtag label merge`.")
        merge_names(tx, kind, [old], new)


def merge(ws: Workspace, kind: Kind, names: Sequence[str], into: str) -> None:
    """Make all the names mean `into`, which takes their songs and subgenres. It need not exist yet."""
    if not names:
        raise InputError(f"Name the {kind} to merge.")
    with recording(ws, f"Merge {', '.join(names)} into {into}"), ws.db.transaction() as tx:
        merge_names(tx, kind, names, into)


def unmerge(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a merged name a label again, with the songs that were given it. Returns how many there are."""
    with recording(ws, f"Unmerge {name}"), ws.db.transaction() as tx:
        merged = Vocabulary(tx, kind)
        key, aliases = label_key(name), labels.aliases(tx, kind)
        old = next((old for old in aliases if label_key(old) == key), None)
        if old is None:
            raise NotFoundError(f"{printable(name)!r} was not merged. `graphtag label list` shows what was.")
        if aliases[old] == NO_LABEL:
            raise InputError(f"{old!r} is passed over as junk. `graphtag label keep` makes it a label again.")
        target, edges = aliases[old], labels.spellings(tx, kind, aliases[old])
        keys = {
            edge: {label_key(n) for n in _names_in(merged, values, edge) if merged.find(n) == target}
            for edge, values in edges.items()
        }
        lost = labels.unalias(tx, kind, old)
        old = Vocabulary(tx, kind).keep(old)
        back = [replace(edge, name=old) for edge in edges if key in keys[edge]]
        labels.say(tx, kind, back, [edge for edge in edges if keys[edge] == {key}])
        if lost:
            _restore(tx, kind, old, lost)
        labels.sweep(tx, kind)
        return len({edge.song for edge in labels.spellings(tx, kind, old) if not edge.rejected})


def follow_spellings(tx: Transaction, kind: Kind, name: str, target: str) -> None:
    """Move to `name` the edges of `target` whose sources give only `name`, now that the two are apart."""
    vocabulary = Vocabulary(tx, kind)
    moving = [
        edge
        for edge, values in labels.spellings(tx, kind, target).items()
        if {name, target}.intersection(map(vocabulary.find, _names_in(vocabulary, values, edge))) == {name}
    ]
    labels.say(tx, kind, [replace(edge, name=name) for edge in moving], moving)


def _names_in(vocabulary: Vocabulary, values: Sequence[str], edge: Said) -> list[str]:
    return [name for value in values for name in vocabulary.read(value, edge.source)]


def merge_names(tx: Transaction, kind: Kind, names: Sequence[str], into: str) -> None:
    vocabulary = Vocabulary(tx, kind)
    into = cleaned(into, kind)
    old = list(dict.fromkeys(map(vocabulary.require, names)))
    target = vocabulary.own(into) or old[0]
    if target in old:  # A label that is renamed keeps its place; one that others join keeps its spelling.
        labels.respell(tx, kind, target, into)
        labels.alias(tx, kind, target, into)
        old.remove(target)
        target = into
    for name in old:
        origin = labels.names(tx, kind)[name]
        places = move_subgenres(tx, name, target) if kind == "genres" else {}
        edges = sorted(map(astuple, labels.merge(tx, kind, name, target)))
        labels.alias(tx, kind, name, target, {"origin": origin, "places": places, "edges": edges})
    labels.sweep(tx, kind)


def move_subgenres(tx: Transaction, genre: str, target: str) -> dict[str, tuple[str, ...]]:
    """Put a genre's subgenres under the target; the target and its ancestors move up instead.

    Returns the parents that they and the genre had.
    """
    parents = tree.read(tx)
    above_target = tree.closure([target], parents)
    places = {
        child: sorted({*above, *(parents[genre] if child in above_target else [target])} - {genre})
        for child, above in parents.items()
        if genre in above
    }
    tree.place(tx, places)
    return {name: parents[name] for name in (genre, *places)}


def _restore(tx: Transaction, kind: Kind, name: str, lost: Mapping[str, Any]) -> None:
    """Give a label back what its merge dropped: its place in the tree, and edges that nothing now opposes."""
    if lost["origin"] == "tree":
        labels.create(tx, kind, [name], "tree")
    vocabulary = Vocabulary(tx, kind)
    if lost["places"]:
        places = {
            genre: {vocabulary.find(parent) or vocabulary.ensure(parent) for parent in above}
            for child, above in lost["places"].items()
            if (genre := vocabulary.find(child))
        }
        tree.place(tx, {genre: sorted(above - {genre}) for genre, above in places.items()})
        check_tree(tree.read(tx))
    edges = [Said(song, kind, vocabulary.ensure(label), *rest) for song, _, label, *rest in lost["edges"]]
    decided = {(one.song, one.name) for one in labels.of_songs(tx, kind, [edge.song for edge in edges])}
    labels.say(tx, kind, [edge for edge in edges if (edge.song, edge.name) not in decided])
