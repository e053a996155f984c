"""Rename, merge and part labels, in a way that later scans respect."""

from collections.abc import Sequence
from dataclasses import replace

from graphtag.errors import InputError, NotFoundError
from graphtag.kinds import Kind
from graphtag.labels import taxonomy
from graphtag.labels.vocabulary import Vocabulary, cleaned
from graphtag.names import label_key, printable
from graphtag.store import labels
from graphtag.workspace import Workspace


def rename(ws: Workspace, kind: Kind, old: str, new: str) -> None:
    with ws.db.transaction() as tx:
        vocabulary = Vocabulary(tx, kind)
        if (taken := vocabulary.own(cleaned(new, kind))) not in (None, vocabulary.require(old)):
            raise InputError(f"{taken!r} exists already. To make the two one, use `graphtag label merge`.")
    merge(ws, kind, [old], new)


def merge(ws: Workspace, kind: Kind, names: Sequence[str], into: str) -> None:
    """Make all the names mean `into`, which takes their songs and subgenres. It need not exist yet."""
    if not names:
        raise InputError(f"Name the {kind} to merge.")
    with ws.db.transaction() as tx:
        vocabulary = Vocabulary(tx, kind)
        into = cleaned(into, kind)
        old = list(dict.fromkeys(map(vocabulary.require, names)))
        heir = vocabulary.own(into) or old[0]
        if heir in old:  # A label that is renamed keeps its place; one that others join keeps its spelling.
            labels.respell(tx, kind, heir, into)
            labels.alias(tx, kind, heir, into)
            old.remove(heir)
            heir = into
        for name in old:
            if kind == "genres":
                taxonomy.hand_over(tx, name, heir)
            labels.merge(tx, kind, name, heir)
            labels.alias(tx, kind, name, heir)
        labels.sweep(tx, kind)


def unmerge(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a merged name a label again, with the songs that were given it. Returns how many there are."""
    with ws.db.transaction() as tx:
        merged = Vocabulary(tx, kind)
        key, aliases = label_key(name), labels.aliases(tx, kind)
        old = next((old for old in aliases if label_key(old) == key), None)
        if old is None:
            raise NotFoundError(f"{printable(name)!r} was not merged. `graphtag label list` shows what was.")
        heir, edges = aliases[old], labels.spellings(tx, kind, aliases[old])
        keys = {
            said: {label_key(n) for n in names if merged.find(n) == heir} for said, names in edges.items()
        }
        labels.unalias(tx, kind, old)
        old = Vocabulary(tx, kind).ensure(old)
        back = [replace(said, name=old) for said in edges if key in keys[said]]
        labels.withdraw(tx, kind, [said for said in edges if keys[said] == {key}])
        labels.say(tx, kind, back)
        labels.sweep(tx, kind)
    return len({said.song for said in back if not said.rejected})
