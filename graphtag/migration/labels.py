"""The labels of formats 1 and 2: stores the inputs that they follow from."""

import json
import sys
from collections.abc import Mapping, Sequence

from graphtag.kinds import KINDS, Kind
from graphtag.labels import derive, provenance
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.migration import history
from graphtag.migration.edges import Converter, Edges, as_inputs
from graphtag.migration.names import Node, OldNames
from graphtag.results import Said
from graphtag.store import inputs, journal, labels, library
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Decided, Input, Inputs, Words
from graphtag.store.journal import Record
from graphtag.store.queries import cypher
from graphtag.workspace import Workspace

_ANY_TIME = provenance.Saved(0, sys.maxsize)


def convert(ws: Workspace, batch_size: int) -> None:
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
    names: Mapping[Kind, OldNames], converters: Mapping[Kind, Converter], entries: Sequence[history.Entry]
) -> dict[str, list[Said]]:
    """Return, by song, the rejections that a merge has set aside and the edges that a decision has taken."""
    edges = [edge for entry in entries for edge in entry.taken()]
    for kind in KINDS:
        for alias in names[kind].aliases.values():
            lost = (Said(*edge) for edge in json.loads(alias.get("lost", "{}")).get("edges", ()))
            edges += [
                edge for edge in lost if edge.rejected and converters[kind].vocabulary.is_merged(edge.name)
            ]
    found: dict[str, list[Said]] = {}
    for edge in edges:
        found.setdefault(edge.song, []).append(edge)
    return found


def _convert_songs(
    tx: Transaction,
    ids: Sequence[str],
    converters: Mapping[Kind, Converter],
    former: Mapping[str, list[Said]],
) -> None:
    songs, records, wanted = inputs.of_songs(tx, ids), journal.records(tx, ids), Inputs()
    edges: dict[str, dict[Said, Node]] = {id: {} for id in songs}
    for kind in KINDS:
        for id, name, rejected, edge in tx.run(cypher("migration.edges", kind), ids=ids)[0]["edges"]:
            edges[id][Said(id, kind, name, str(edge["source"] or "owner"), rejected)] = edge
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


def _words(converter: Converter, statement: Node, edges: Edges, records: Sequence[Record]) -> Words:
    """A value that its file marks as a guess is one, even if it had become a label."""
    kind, source = converter.vocabulary.kind, statement["source"]
    markers = [record for record in records if record.own and not record.since and source in (FILE, COMMENT)]
    guesses = provenance.written(records, kind, source, _ANY_TIME).guesses
    return converter.words(
        statement, edges, guesses, {name for one in markers for name in getattr(one, kind)}
    )


def _write(tx: Transaction, wanted: Inputs) -> None:
    inputs.write(tx, {key: (None, value) for key, value in wanted.items()})
