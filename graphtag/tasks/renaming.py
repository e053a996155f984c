"""Rename and merge labels, in a way that later scans respect."""

from collections.abc import Sequence

from graphtag.errors import InputError
from graphtag.kinds import Kind
from graphtag.store import labels
from graphtag.tasks import taxonomy
from graphtag.tasks.vocabulary import Vocabulary, cleaned
from graphtag.tasks.workspace import Workspace


def merge(ws: Workspace, kind: Kind, names: Sequence[str], into: str) -> None:
    """Make all the names mean `into`, which takes their songs and subgenres. It need not exist yet."""
    if not names:
        raise InputError(f"Name the {kind} to merge.")
    into = cleaned(into, kind)
    with ws.db.transaction() as tx:
        vocabulary = Vocabulary(tx, kind)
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
