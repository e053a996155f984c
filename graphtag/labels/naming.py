"""Rename, merge, part and keep labels, and edit the genre tree. Each changes a rule of the vocabulary."""

import os
from collections.abc import Mapping, Sequence

from graphtag.errors import InputError, NotFoundError, one_of
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.vocabulary import NO_LABEL, Vocabulary
from graphtag.loaders.genres.taxonomy import check_tree, read_taxonomy
from graphtag.names import KINDS, Kind, Tree, label_key, printable
from graphtag.results import StrPath
from graphtag.store import labels
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Input, Inputs
from graphtag.workspace import Workspace


def rename(ws: Workspace, kind: Kind, old: str, new: str) -> None:
    """Give a label a name that no other has."""
    with recording(ws, f"Rename {old} to {new}"), ws.db.transaction() as tx:
        vocabulary, tree = _present(tx, kind)
        if (taken := _named(tree, rules.cleaned(new, kind))) not in (
            None,
            rules.existing(vocabulary, tree, old),
        ):
            raise InputError(f"{taken!r} exists already. To make the two one, use `graphtag label merge`.")
        _merge(tx, kind, [old], new)


def merge(ws: Workspace, kind: Kind, names: Sequence[str], into: str) -> None:
    """Make all the names mean `into`, which takes their songs and subgenres. It need not exist yet."""
    if not names:
        raise InputError(f"Name the {kind} to merge.")
    with recording(ws, f"Merge {', '.join(names)} into {into}"), ws.db.transaction() as tx:
        _merge(tx, kind, names, into)


def _merge(tx: Transaction, kind: Kind, names: Sequence[str], into: str) -> None:
    """A label that others join keeps its spelling. If there is none yet, the first of them is renamed."""
    vocabulary, tree = _present(tx, kind)
    into = rules.cleaned(into, kind)
    merged = list(dict.fromkeys(rules.existing(vocabulary, tree, name) for name in names))
    target, wanted = _named(tree, into) or merged[0], Inputs()
    if target in merged:
        merged.remove(target)
        wanted = rules.renamed(vocabulary, target, into, tree[target]) if target != into else {}
        target = into
    for name in merged:
        wanted |= rules.alias(kind, name, target)
    derive.change(tx, wanted)


def unmerge(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a merged name a label again, and return the number of songs that then have it."""
    with recording(ws, f"Unmerge {name}"), ws.db.transaction() as tx:
        vocabulary, _ = _present(tx, kind)
        old = _named(vocabulary.aliases, name)
        if old is None:
            raise NotFoundError(f"{printable(name)!r} was not merged. `graphtag label list` shows what was.")
        if vocabulary.aliases[old] == NO_LABEL:
            raise InputError(f"{old!r} is passed over as junk. `graphtag label keep` makes it a label again.")
        return _keep(tx, vocabulary, old)


def keep(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a name a label exactly as it stands, wherever a field has it. Return its number of songs."""
    with recording(ws, f"Keep {name} as it stands"), ws.db.transaction() as tx:
        return _keep(tx, _present(tx, kind)[0], rules.cleaned(name, kind))


def _keep(tx: Transaction, vocabulary: Vocabulary, name: str) -> int:
    derive.change(tx, rules.kept(vocabulary, name))
    return sum(len(set(given)) for _, given, _ in labels.members(tx, vocabulary.kind, [name]))


def load_tree(ws: Workspace, file: StrPath) -> None:
    new = read_taxonomy(os.fspath(file))
    ws.create()
    replace_tree(ws, new)


def replace_tree(ws: Workspace, new: Mapping[str, Sequence[str]]) -> None:
    """Make `new` the tree. Genres that songs have and that it lacks go to its top level.

    A genre that the owner has merged into another stays merged.
    """
    with recording(ws, "Replace the genre tree"), ws.db.transaction() as tx:
        vocabulary = derive.vocabularies(tx)["genres"]
        wanted = Inputs({Input("place", name=key): None for key in vocabulary.rules.places})
        for name, parents in new.items():
            wanted |= rules.placed("genres", name, parents, listed=True)
            if label_key(name) in vocabulary.rules.aliases and not vocabulary.is_merged(name):
                wanted |= rules.alias("genres", name, name)  # The tree's spelling is the later word.
        derive.change(tx, wanted | {rules.OWN_TREE: {}})


def move(ws: Workspace, genre: str, parents: Sequence[str]) -> None:
    """Put a genre under the parents, or with none at the top. Names that are new are made."""
    summary = f"Move {genre} {'under ' + ' and '.join(parents) if parents else 'to the top'}"
    with recording(ws, summary), ws.db.transaction() as tx:
        place(tx, genre, parents, listed=True)


def place(tx: Transaction, genre: str, parents: Sequence[str], *, listed: bool) -> None:
    """Give a genre its parents, unless that makes a cycle. With `listed` they all join the owner's tree."""
    vocabulary, tree = _present(tx, "genres")
    typed = [rules.cleaned(text, "genres") for text in (genre, *parents)]
    name, *above = (vocabulary.find(one) or (one if listed else vocabulary.label(one)) for one in typed)
    whole = vocabulary.tree_with([*tree, name, *above])
    check_tree(whole | {name: tuple(above)})
    wanted = Inputs()
    for one in (name, *above) if listed else ():
        wanted |= rules.kept(vocabulary, one) if vocabulary.label(one) == NO_LABEL else {}
        wanted |= {} if one in vocabulary.listed else rules.placed("genres", one, whole[one], listed=True)
    derive.change(
        tx, wanted | rules.placed("genres", name, above, listed=listed or name in vocabulary.listed)
    )


def _present(tx: Transaction, kind: Kind) -> tuple[Vocabulary, Tree]:
    one_of("kind", kind, KINDS)
    return derive.vocabularies(tx)[kind], labels.tree(tx, kind)


def _named(names: Mapping[str, object], name: str) -> str | None:
    """Return the one of the names that is this one, apart from case, spaces and hyphens."""
    return next((other for other in names if label_key(other) == label_key(name)), None)
