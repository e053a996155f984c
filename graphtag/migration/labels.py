"""The labels of formats 1 and 2: stores the inputs that they follow from."""

import json
import sys
from collections.abc import Mapping, Sequence

from graphtag.kinds import KINDS, Kind
from graphtag.labels import derive, provenance
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.migration import history
from graphtag.migration.old import Converter, Node, OldNames, statement_input
from graphtag.results import Said
from graphtag.store import inputs, journal, labels, library
from graphtag.store.connection import Runner, Transaction
from graphtag.store.inputs import Input, Inputs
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
    further = _further_decisions(names, converters, entries)
    ids = ws.db.run(cypher("migration.songs_to_convert"))[0]["ids"]
    for batch in ws.batches("Upgrading the labels", ids, len(ids), batch_size):
        with ws.db.transaction() as tx:
            _convert_songs(tx, batch, converters, further)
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


def _further_decisions(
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
    further: Mapping[str, list[Said]],
) -> None:
    songs, records, wanted = inputs.of_songs(tx, ids), journal.records(tx, ids), Inputs()
    edges: dict[str, dict[Said, Node]] = {id: {} for id in songs}
    for kind in KINDS:
        for id, name, rejected, edge in tx.run(cypher("migration.edges", kind), ids=ids)[0]["edges"]:
            edges[id][Said(id, kind, name, str(edge["source"] or "owner"), rejected)] = edge
    for id, song in songs.items():
        said = {}
        for kind, converter in converters.items():
            own = {edge: properties for edge, properties in edges[id].items() if edge.kind == kind}
            near = records.get(id, ())
            marked = {
                name for record in near if record.own and not record.since for name in getattr(record, kind)
            }
            words = [
                converter.words(
                    one,
                    own,
                    provenance.written(near, kind, source, _ANY_TIME).guesses,
                    marked if source in (FILE, COMMENT) else (),
                )
                for source, one in song.statements.items()
            ]
            said[kind], decisions = converter.song(id, words, own)
            wanted |= decisions | converter.further(further.get(id, ()), own, said[kind])
        for number, statement in enumerate(song.statements.values()):
            converted = statement_input(id, statement, {kind: said[kind][number] for kind in KINDS})
            wanted |= {key: value for key, value in converted.items() if value != statement}
    _write(tx, wanted)
    labels.note_edges(tx, edges)
    tx.run(cypher("migration.mark_converted"), ids=ids)


def _write(tx: Transaction, wanted: Inputs) -> None:
    inputs.write(tx, {key: (None, value) for key, value in wanted.items()})
