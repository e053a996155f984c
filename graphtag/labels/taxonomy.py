"""Replacing and editing the genre tree. No song loses a genre by it."""

import os
from collections.abc import Mapping, Sequence

from graphtag.history.recording import recording
from graphtag.labels.rereading import reread
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.taxonomy import check_tree, read_taxonomy
from graphtag.results import StrPath
from graphtag.store import facts, labels, tree
from graphtag.workspace import Workspace

_REPLACE = "Replace the genre tree"


def load(ws: Workspace, file: StrPath) -> None:
    new = read_taxonomy(os.fspath(file))
    ws.create()
    with recording(ws, _REPLACE):
        replace(ws, new)
        reread(ws)  # A name in the tree is not split, whatever signs it holds.


def replace(ws: Workspace, new: Mapping[str, Sequence[str]]) -> None:
    """Make `new` the tree. Genres that songs have and that it lacks go to its top level."""
    with recording(ws, _REPLACE), ws.db.transaction() as tx:
        vocabulary, origins = Vocabulary(tx, "genres"), labels.names(tx, "genres")
        for name in new:
            if (old := vocabulary.own(name)) and old != name:
                labels.respell(tx, "genres", old, name)
                labels.alias(tx, "genres", old, name)
                del origins[old]
        # A genre that the owner merged into another stays merged.
        merged = {
            name: into for name in new if not vocabulary.own(name) and (into := vocabulary.renamed(name))
        }
        placed = {
            name: [merged.get(p, p) for p in above] for name, above in new.items() if name not in merged
        }
        placed = {name: sorted(set(above) - {name}) for name, above in placed.items()}
        check_tree(placed)
        others = [name for name in origins if name not in placed]
        labels.create(tx, "genres", list(placed), "tree")
        labels.create(tx, "genres", [name for name in others if origins[name] != "field"], "label")
        tree.place(tx, dict.fromkeys(others, ()) | placed)
        labels.sweep(tx, "genres")
        facts.write(tx, {facts.OWN_TREE: {}})


def move(ws: Workspace, genre: str, parents: Sequence[str]) -> None:
    """Put a genre under the parents, or with none at the top. Names that are new are made."""
    summary = f"Move {genre} {'under ' + ' and '.join(parents) if parents else 'to the top'}"
    with recording(ws, summary), ws.db.transaction() as tx:
        vocabulary = Vocabulary(tx, "genres")
        name, *above = (vocabulary.find(n) or vocabulary.ensure(n) for n in (genre, *parents))
        labels.create(tx, "genres", [name, *above], "tree")
        tree.place(tx, {name: sorted(set(above))})
        check_tree(tree.read(tx))
        labels.sweep(tx, "genres")
