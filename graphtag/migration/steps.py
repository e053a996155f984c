"""The steps from formats 1 and 2 to format 3."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from time import time_ns
from typing import Any

from graphtag.labels import derive, provenance, rules, spare_copy
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.loaders.labels import field_values
from graphtag.migration import history
from graphtag.migration.conversion import Converter, Edges, Fact, Node, OldNames, as_inputs
from graphtag.names import KINDS, Kind
from graphtag.results import Annotation
from graphtag.store import inputs, journal, labels, library
from graphtag.store.connection import Runner, Transaction, cypher
from graphtag.store.inputs import Decided, Input, Inputs, Words
from graphtag.store.journal import WriteRecord
from graphtag.workspace import Workspace

# The journal of writes, from formats 1 and 2.


def convert_writes(ws: Workspace, batch: int) -> None:
    """Turn the two lists that format 1 kept on songs into records, and untie every record from its song."""
    with ws.db.transaction() as tx:
        tx.run(cypher("migration.copies"))
        tx.run(cypher("migration.times"))
        tx.run(cypher("migration.playlists"), place=b"", time=time_ns())
    while found := ws.db.run(cypher("migration.tied_writes"), limit=batch):
        with ws.db.transaction() as tx:
            tx.run(cypher("migration.untie_writes"), rows=[[id, wrote_labels(write)] for id, write in found])


def wrote_labels(write: Mapping[str, Any]) -> bool | None:
    """Return True if a write did more to a file's labels than add its guesses."""
    guesses = {*(write.get("tags") or ()), *(write.get("genres") or ())}
    try:
        change = json.loads(write["change"])
        for edit in (one for one in change["edits"] if one["field"] in ("genre", "mood", "grouping")):
            before, after = (field_values(edit[side], change["separators"]) for side in ("before", "after"))
            if {*after} - {*before} - guesses or (not guesses and before != after):
                return True
    except (ValueError, TypeError, LookupError):  # It is no write of a run, or undo will call it damaged.
        return None
    return None


# The labels of formats 1 and 2: stores the inputs that they follow from.

_ANY_TIME = provenance.Saved(0, sys.maxsize)


def convert_labels(ws: Workspace, batch_size: int) -> None:
    """Store the rules, each song's inputs, and the history in their terms. The edges stay as they are."""
    if not ws.db.run(cypher("migration.is_counted")):
        with ws.db.transaction() as tx:
            for kind in KINDS:
                inputs.save_stated(tx, kind, derive.count_afresh(tx, kind))
    names, entries = {kind: _old_names(ws.db, kind) for kind in KINDS}, history.read(ws.db)
    rules = {key: value for kind in KINDS for key, value in names[kind].rules().items()}
    converters = {kind: history.converter(names[kind].vocabulary(rules), entries) for kind in KINDS}
    rules |= {Input("refusal", name=row["key"]): {} for row in ws.db.run(cypher("migration.refusals"))}
    with ws.db.transaction() as tx:
        _write(tx, rules)
    former = _former_edges(names, converters, entries)
    ids = ws.db.run(cypher("migration.songs_to_convert"))[0]["ids"]
    for batch in ws.batches("Upgrading the labels", ids, len(ids), batch_size):
        with ws.db.transaction() as tx:
            _convert_songs(tx, batch, converters, former)
    history.convert(ws, entries, names, converters)


def finish(tx: Transaction) -> None:
    """Take the label nodes as graphtag's own, so that only later edits count as made by hand."""
    for kind in KINDS:
        labels.save_nodes(tx, kind, labels.tree(tx, kind))
        inputs.save_stated(tx, kind, derive.count_afresh(tx, kind))


def _old_names(db: Runner, kind: Kind) -> OldNames:
    state, stated = library.state(db), inputs.stated(db)[kind]
    (row,) = db.run(cypher("migration.names", kind), kind=kind)
    return OldNames(
        kind,
        nodes={node["name"]: node for node in row["nodes"]},
        links=frozenset((name, parent) for name, above in labels.tree(db, kind).items() for parent in above),
        aliases={alias["key"]: alias for alias in row["aliases"]},
        own_tree=kind == "genres" and bool(state.get("own_tree")),
        typed=frozenset([*stated.typed, *row["added"]]),
        values=frozenset([*stated.values, *row["decided"]]),
        is_split=f"read_{kind}" in state,
    )


def _former_edges(
    names: Mapping[Kind, OldNames], converters: Mapping[Kind, Converter], entries: Sequence[history.OldEntry]
) -> dict[str, list[Annotation]]:
    """Return, by song, the rejections that a merge has set aside and the edges that a decision has taken."""
    edges = [edge for entry in entries for edge in entry.taken()]
    for kind in KINDS:
        for alias in names[kind].aliases.values():
            lost = (Annotation(*edge) for edge in json.loads(alias.get("lost", "{}")).get("edges", ()))
            edges += [
                edge for edge in lost if edge.rejected and converters[kind].vocabulary.is_merged(edge.name)
            ]
    found: dict[str, list[Annotation]] = {}
    for edge in edges:
        found.setdefault(edge.song, []).append(edge)
    return found


def _convert_songs(
    tx: Transaction,
    ids: Sequence[str],
    converters: Mapping[Kind, Converter],
    former: Mapping[str, list[Annotation]],
) -> None:
    songs, records, wanted = inputs.of_songs(tx, ids), journal.records(tx, ids), Inputs()
    edges: dict[str, dict[Annotation, Node]] = {id: {} for id in songs}
    for kind in KINDS:
        for id, name, rejected, edge in tx.run(cypher("migration.edges", kind), ids=ids)[0]["edges"]:
            edges[id][Annotation(id, kind, name, str(edge["source"] or "owner"), rejected)] = edge
    for id, song in songs.items():
        statements, said, decisions = list(song.statements.values()), {}, set[Decided]()
        for kind, converter in converters.items():
            words = [_words(converter, one, edges[id], records.get(id, ())) for one in statements]
            said[kind], decided = converter.song(words, edges[id], former.get(id, ()))
            decisions |= decided
        converted = as_inputs(id, statements, said, decisions)
        wanted |= {key: value for key, value in converted.items() if value not in statements}
    _write(tx, wanted)
    labels.note_edges(tx, edges)
    tx.run(cypher("migration.mark_converted"), ids=ids)


def _words(converter: Converter, statement: Node, edges: Edges, records: Sequence[WriteRecord]) -> Words:
    """A value that its file marks as a guess is one, even if it had become a label."""
    kind, source = converter.vocabulary.kind, statement["source"]
    markers = [record for record in records if record.own and not record.since and source in (FILE, COMMENT)]
    guesses = provenance.written(records, kind, source, _ANY_TIME).guesses
    return converter.words(
        statement, edges, guesses, {name for one in markers for name in getattr(one, kind)}
    )


def _write(tx: Transaction, wanted: Inputs) -> None:
    inputs.write(tx, {key: (None, value) for key, value in wanted.items()})


# The spare copy of decisions that format 2 kept.


def convert_spare_copy(ws: Workspace) -> None:
    """Start a new file, in which whatever the database had lost of the old one goes on waiting."""
    now = spare_copy.position(ws)
    with spare_copy.opened(ws) as file:
        then = spare_copy.Position(*(file.execute("SELECT * FROM position").fetchone() or now))
        is_replaced = now.restored not in (None, then.restored) or (
            then.id != now.id and "NEO4J_URI" in os.environ
        )
        query = "SELECT type, kind, label, song, other, value FROM facts WHERE waiting OR step > ?"
        rows = [] if is_replaced else file.execute(query, [now.step if then.id == now.id else -1])
        lost = _inputs(ws, {Fact(*key): json.loads(value) for *key, value in rows})
        spare_copy.add_lost(file, lost)
        file.execute("DELETE FROM position")
        file.execute("DROP TABLE facts")
    spare_copy.restore_waiting(ws)


def _inputs(ws: Workspace, facts: dict[Fact, dict[str, str] | None]) -> Inputs:
    vocabularies, found = derive.vocabularies(ws.db), Inputs()
    held = {fact: value for fact, value in facts.items() if value is not None}
    for fact, value in held.items():
        if fact.type in ("given", "rejected") and fact.other in rules.DECIDED:
            edge = Annotation(fact.song, fact.kind, fact.label, fact.other, fact.type == "rejected")
            found |= as_inputs(fact.song, (), {}, Converter(vocabularies[fact.kind]).behind(edge, value))
        elif fact.type == "alias":
            found |= rules.alias(fact.kind, value["spelling"], value["name"], renamed="lost" not in value)
        elif fact.type == "own_tree":
            found[rules.OWN_TREE] = {}
        elif fact.type == "parent" or (fact.type == "label" and value.get("origin") == "tree"):
            parents = [link.other for link in held if (link.type, link.label) == ("parent", fact.label)]
            found |= rules.placed(fact.kind, fact.label, parents, listed=True)
    return found
