"""Convert the writes, the labels and the spare copy of formats 1 and 2 to format 3."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from time import time_ns

from graphtag.labels import derive, provenance, rules, spare_copy
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.loaders.labels import field_values
from graphtag.migration import history
from graphtag.migration.conversion import (
    Converter,
    Edges,
    Fact,
    OldNames,
    Properties,
    alias_rule,
    decision_inputs,
    statement_inputs,
)
from graphtag.migration.history import Converters, OldEntry
from graphtag.names import KINDS, Kind
from graphtag.results import Annotation
from graphtag.store import inputs, journal, labels, library
from graphtag.store.connection import Runner, Transaction, cypher
from graphtag.store.inputs import Input, Inputs, SourceValues
from graphtag.store.journal import WriteRecord
from graphtag.workspace import Workspace

_ANY_TIME = provenance.CopyPeriod(0, sys.maxsize)


def convert_writes(ws: Workspace, batch_size: int) -> None:
    """Turn the two lists that format 1 kept on songs into records, and untie every record from its song."""
    with ws.db.transaction() as tx:
        tx.run(cypher("migration.copies"))
        tx.run(cypher("migration.times"))
        tx.run(cypher("migration.playlists"), place=b"", time=time_ns())
    while tied := ws.db.run(cypher("migration.tied_writes"), limit=batch_size):
        with ws.db.transaction() as tx:
            tx.run(cypher("migration.untie_writes"), rows=[[id, _wrote_labels(write)] for id, write in tied])


def convert_labels(ws: Workspace, batch_size: int) -> None:
    """Store the rules, each song's inputs, and the history in their terms. The edges stay as they are."""
    if not ws.db.run(cypher("migration.is_counted")):
        with ws.db.transaction() as tx:
            for kind in KINDS:
                inputs.save_name_counts(tx, kind, derive.count_names(tx, kind))
    names, entries = {kind: _old_names(ws.db, kind) for kind in KINDS}, history.read(ws.db)
    new_rules = {key: value for kind in KINDS for key, value in names[kind].rules().items()}
    converters = {kind: history.converter(names[kind].vocabulary(new_rules), entries) for kind in KINDS}
    new_rules |= {Input("refusal", name=row["key"]): {} for row in ws.db.run(cypher("migration.refusals"))}
    with ws.db.transaction() as tx:
        _write(tx, new_rules)
    former = _former_edges(names, converters, entries)
    ids = ws.db.run(cypher("migration.songs_to_convert"))[0]["ids"]
    for batch in ws.batches("Upgrading the labels", ids, len(ids), batch_size):
        with ws.db.transaction() as tx:
            _convert_songs(tx, batch, converters, former)
    history.convert(ws, entries, names, converters)


def adopt_label_nodes(tx: Transaction) -> None:
    """Note the label nodes as graphtag's own, so that only later edits count as made by hand."""
    for kind in KINDS:
        labels.save_nodes(tx, kind, labels.tree(tx, kind))
        inputs.save_name_counts(tx, kind, derive.count_names(tx, kind))


def convert_spare_copy(ws: Workspace) -> None:
    """Convert the spare copy of format 2. Whatever the database had lost of it goes on waiting."""
    now = spare_copy.position(ws)
    with spare_copy.opened(ws) as file:
        then = spare_copy.Position(*(file.execute("SELECT * FROM position").fetchone() or now))
        was_imported = now.restored not in (None, then.restored)
        was_emptied = then.id != now.id and "NEO4J_URI" in os.environ
        if not was_imported and not was_emptied:
            query = "SELECT type, kind, label, song, other, value FROM facts WHERE waiting OR step > ?"
            rows = file.execute(query, [now.step if then.id == now.id else -1])
            spare_copy.add_lost(file, _as_inputs(ws, {Fact(*key): json.loads(value) for *key, value in rows}))
        file.execute("DELETE FROM position")
        file.execute("DROP TABLE facts")
    spare_copy.restore_waiting(ws)


def _wrote_labels(write: Properties) -> bool | None:
    """Return True if a write did more to a file's labels than add its guesses, and otherwise None."""
    guesses = {*(write.get("tags") or ()), *(write.get("genres") or ())}
    try:
        change = json.loads(write["change"])
        for edit in (edit for edit in change["edits"] if edit["field"] in ("genre", "mood", "grouping")):
            before, after = (field_values(edit[side], change["separators"]) for side in ("before", "after"))
            if set(after) - set(before) - guesses or (not guesses and before != after):
                return True
    except (ValueError, TypeError, LookupError):  # It is no write of a run, or undo will call it damaged.
        return None
    return None


def _old_names(db: Runner, kind: Kind) -> OldNames:
    state, stated = library.state(db), inputs.name_counts(db)[kind]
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
    names: Mapping[Kind, OldNames], converters: Converters, entries: Sequence[OldEntry]
) -> dict[str, list[Annotation]]:
    """Return, by song, the edges that a decision has taken and the rejections that a merge has set aside."""
    edges = [edge for entry in entries for edge in entry.overruled_edges()]
    for kind in KINDS:
        for alias in names[kind].aliases.values():
            lost = (Annotation(*edge) for edge in json.loads(alias.get("lost", "{}")).get("edges", ()))
            edges += [e for e in lost if e.rejected and converters[kind].vocabulary.is_merged(e.name)]
    by_song = defaultdict[str, list[Annotation]](list)
    for edge in edges:
        by_song[edge.song].append(edge)
    return by_song


def _convert_songs(
    tx: Transaction, ids: Sequence[str], converters: Converters, former: Mapping[str, list[Annotation]]
) -> None:
    songs, records, converted = inputs.of_songs(tx, ids), journal.records(tx, ids), Inputs()
    edges: dict[str, dict[Annotation, Properties]] = {id: {} for id in songs}
    for kind in KINDS:
        for id, name, rejected, edge in tx.run(cypher("migration.edges", kind), ids=ids)[0]["edges"]:
            edges[id][Annotation(id, kind, name, str(edge["source"] or "owner"), rejected)] = edge
    for id, song in songs.items():
        old, new = list(song.statements.values()), {}
        for kind, converter in converters.items():
            statements = [_statement(converter, s, edges[id], records.get(id, ())) for s in old]
            new[kind], decisions = converter.song(statements, edges[id], former.get(id, ()))
            converted |= decision_inputs(id, decisions)
        converted |= {key: value for key, value in statement_inputs(id, old, new).items() if value not in old}
    _write(tx, converted)
    labels.note_edges(tx, edges)
    tx.run(cypher("migration.mark_converted"), ids=ids)


def _statement(
    converter: Converter, old: Properties, edges: Edges, records: Sequence[WriteRecord]
) -> SourceValues:
    """Convert a statement. A value that its file marks as a guess is one, even if it had become a label."""
    kind, source = converter.vocabulary.kind, old["source"]
    markers = [record for record in records if record.own and not record.since and source in (FILE, COMMENT)]
    marked = {name for marker in markers for name in getattr(marker, kind)}
    guesses = provenance.written(records, kind, source, _ANY_TIME).guesses
    return converter.statement(old, edges, guesses, marked)


def _write(tx: Transaction, values: Inputs) -> None:
    """Store inputs without deriving any labels from them."""
    inputs.write(tx, {key: (None, value) for key, value in values.items()})


def _as_inputs(ws: Workspace, facts: Mapping[Fact, Properties | None]) -> Inputs:
    """Return the decisions and rules among the facts of a spare copy."""
    vocabularies, converted = derive.vocabularies(ws.db), Inputs()
    existing = {fact: value for fact, value in facts.items() if value is not None}
    for fact, value in existing.items():
        if fact.type in ("given", "rejected") and fact.other in rules.DECISION_SOURCES:
            decisions = Converter(vocabularies[fact.kind]).decisions_behind(fact.as_edge(), value)
            converted |= decision_inputs(fact.song, decisions)
        elif fact.type == "alias":
            converted |= alias_rule(fact.kind, value)
        elif fact.type == "own_tree":
            converted[rules.OWN_TREE] = {}
        elif fact.type == "parent" or (fact.type == "label" and value.get("origin") == "tree"):
            parents = [link.other for link in existing if link.type == "parent" and link.label == fact.label]
            converted |= rules.placed(fact.kind, fact.label, parents, listed=True)
    return converted
