"""Rename, merge, unmerge and keep labels, and edit the genre tree, by changing the vocabulary's rules."""

import os
from collections.abc import Iterable, Mapping, Sequence

from graphtag.errors import InputError, NotFoundError, one_of
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary
from graphtag.loaders.genres.builtin import standard_name
from graphtag.loaders.genres.taxonomy import check_tree, read_taxonomy
from graphtag.names import KINDS, Kind, label_key, printable
from graphtag.results import StrPath
from graphtag.store import labels
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Input, Inputs
from graphtag.workspace import Workspace


def rename(ws: Workspace, kind: Kind, old: str, new: str) -> None:
    """Give a label a name that no other has."""
    with recording(ws, f"Rename {old} to {new}"), ws.db.transaction() as tx:
        vocabulary, tree = _vocabulary(tx, kind), labels.tree(tx, kind)
        label, new = rules.existing(vocabulary, tree, old), rules.cleaned(new, kind)
        # A merged name is free again, but another spelling of a label is not: DnB is Drum & Bass.
        taken = _with_same_key(tree, new) or (new if vocabulary.is_merged(new) else vocabulary.label(new))
        if taken in tree and taken != label:
            raise InputError(f"{taken!r} exists already. To combine the two, use `graphtag label merge`.")
        _merge(tx, kind, [old], new)


def merge(ws: Workspace, kind: Kind, names: Sequence[str], into: str) -> None:
    """Make all the names mean `into`, which takes their songs and subgenres. It need not exist yet."""
    if not names:
        raise InputError(f"Name the {kind} to merge.")
    with recording(ws, f"Merge {', '.join(names)} into {into}"), ws.db.transaction() as tx:
        _merge(tx, kind, names, into)


def unmerge(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a merged name a label again, and return the number of songs that then have it."""
    with recording(ws, f"Unmerge {name}"), ws.db.transaction() as tx:
        vocabulary = _vocabulary(tx, kind)
        old = _with_same_key(vocabulary.aliases, name)
        if old is None:
            raise NotFoundError(f"{printable(name)!r} was not merged. `graphtag label list` shows what was.")
        if vocabulary.aliases[old] == NO_LABEL:
            raise InputError(f"{old!r} is ignored as junk. `graphtag label keep` makes it a label again.")
        return _keep(tx, vocabulary, old)


def keep(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a name a label exactly as it is spelled, wherever a field has it. Return its number of songs."""
    with recording(ws, f"Keep {name} as written"), ws.db.transaction() as tx:
        return _keep(tx, _vocabulary(tx, kind), rules.cleaned(name, kind))


def load_tree(ws: Workspace, file: StrPath) -> None:
    """Replace the genre tree by the one in a file. A file that is refused creates no library."""
    tree = read_taxonomy(os.fspath(file))
    ws.create()
    replace_tree(ws, tree)


def replace_tree(ws: Workspace, tree: Mapping[str, Sequence[str]]) -> None:
    """Replace the genre tree. Genres that songs have and that the new tree lacks go to its top level.

    A genre that the owner has merged into another stays merged.
    """
    with recording(ws, "Replace the genre tree"), ws.db.transaction() as tx:
        vocabulary = _vocabulary(tx, "genres")
        new_rules = Inputs({Input("place", name=key): None for key in vocabulary.rules.places})
        for name, parents in tree.items():
            new_rules |= rules.placed("genres", name, parents, listed=True)
            if label_key(name) in vocabulary.rules.aliases and not vocabulary.is_merged(name):
                new_rules |= rules.alias("genres", name, name)  # The tree's spelling replaces a kept one.
        derive.change(tx, new_rules | {rules.OWN_TREE: {}})


def move(ws: Workspace, genre: str, parents: Sequence[str]) -> None:
    """Put a genre under the parents, or with none at the top. Names that are new become genres."""
    where = f"under {' and '.join(parents)}" if parents else "to the top"
    with recording(ws, f"Move {genre} {where}"), ws.db.transaction() as tx:
        place(tx, genre, parents, listed=True)


def place(tx: Transaction, genre: str, parents: Sequence[str], *, listed: bool) -> None:
    """Give a genre its parents, unless that makes a cycle. With `listed` they all join the owner's tree."""
    vocabulary, new_rules = _vocabulary(tx, "genres"), Inputs()
    typed = [rules.cleaned(text, "genres") for text in (genre, *parents)]
    names = [vocabulary.find(name) or (name if listed else vocabulary.label(name)) for name in typed]
    genre, *parents = names
    # A new name that is not built in starts at the top level, whatever words it has.
    tree = dict.fromkeys(names, ()) | vocabulary.tree_with([*labels.tree(tx), *filter(standard_name, names)])
    check_tree(tree | {genre: tuple(parents)})
    for name in names:
        if listed and vocabulary.label(name) == NO_LABEL:
            new_rules |= rules.kept(vocabulary, name)
        if listed and name not in vocabulary.listed:
            new_rules |= rules.placed("genres", name, tree[name], listed=True)
    new_rules |= rules.placed("genres", genre, parents, listed=listed or genre in vocabulary.listed)
    derive.change(tx, new_rules)


def _merge(tx: Transaction, kind: Kind, names: Sequence[str], into: str) -> None:
    """Merge labels into one, which keeps its spelling. If there is none yet, the first of them is renamed."""
    vocabulary, tree = _vocabulary(tx, kind), labels.tree(tx, kind)
    into = rules.cleaned(into, kind)
    merged = list(dict.fromkeys(rules.existing(vocabulary, tree, name) for name in names))
    target, new_rules = _with_same_key(tree, into) or merged[0], Inputs()
    if target in merged:
        merged.remove(target)
        new_rules = rules.renamed(vocabulary, target, into, tree[target]) if target != into else {}
        target = into
    for name in merged:
        new_rules |= rules.alias(kind, name, target)
    derive.change(tx, new_rules)


def _keep(tx: Transaction, vocabulary: Vocabulary, name: str) -> int:
    derive.change(tx, rules.kept(vocabulary, name))
    return sum(len(set(given)) for _, given, _ in labels.members(tx, vocabulary.kind, [name]))


def _vocabulary(tx: Transaction, kind: Kind) -> Vocabulary:
    one_of("kind", kind, KINDS)
    return derive.vocabularies(tx)[kind]


def _with_same_key(names: Iterable[str], name: str) -> str | None:
    """Return the one of the names that equals this one, apart from case, spaces and hyphens."""
    return next((other for other in names if label_key(other) == label_key(name)), None)
