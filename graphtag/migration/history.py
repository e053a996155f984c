"""The history of format 2: turns each entry's facts into the inputs that its undo has to restore."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphtag.kinds import KINDS, Kind
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.sources.listing import Statement
from graphtag.migration.old import DECIDED, Converter, Fact, Facts, Node, OldNames, statement_input
from graphtag.results import Said
from graphtag.store import history, inputs, labels
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Difference, Input, Inputs
from graphtag.store.queries import cypher
from graphtag.workspace import Workspace

Converters = Mapping[Kind, Converter]
_NAMING = ("label", "parent", "alias", "own_tree")


class Entry(NamedTuple):
    id: int
    summary: str
    is_converted: bool
    facts: Facts

    @property
    def is_scan(self) -> bool:
        return self.summary in ("Scan", "Read retagged files")

    def edges(self, *, after: bool) -> dict[Said, Node]:
        """Return the label edges that the change made or, without `after`, those that it deleted."""
        return {
            Said(fact.song, fact.kind, fact.label, fact.other, fact.type == "rejected"): pair[after] or {}
            for fact, pair in self.facts.items()
            if fact.type in ("given", "rejected") and pair[after] is not None and pair[0] != pair[1]
        }

    def taken(self) -> list[Said]:
        """Return the edges of sources that the owner removed or rejected with this change."""
        types = {fact.type for fact in self.facts}
        if (
            self.is_scan
            or self.summary.startswith("Keep ")
            or types & {"alias", "own_tree", "song", "source"}
        ):
            return []
        return [edge for edge in self.edges(after=False) if edge.source not in DECIDED]


def read(db: Runner) -> list[Entry]:
    """Return the entries that can still be undone, oldest first."""
    entries = []
    for id, summary, is_converted, parts in db.run(cypher("migration.entries")):
        facts: Facts = {}
        for names, data in parts:
            for type, place, song, other, before, after in history.load(data):
                kind, label = names[place].split(":", 1)
                fact = Fact(
                    type, kind, label, song, names[other].split(":", 1)[1] if type == "parent" else other
                )
                facts[fact] = facts.get(fact, (before,))[0], after
        entries.append(Entry(id, summary, is_converted, facts))
    return entries


def converter(vocabulary: Vocabulary, entries: Sequence[Entry]) -> Converter:
    first_names = {
        fact.label: before["name"]
        for entry in reversed(entries)
        for fact, (before, after) in entry.facts.items()
        if fact[:2] == ("label", vocabulary.kind) and before and after and before["name"] != after["name"]
        if vocabulary.label(before["name"]) == vocabulary.label(fact.label)
    }
    return Converter(vocabulary, first_names)


def convert(
    ws: Workspace, entries: Sequence[Entry], names: Mapping[Kind, OldNames], converters: Converters
) -> None:
    """Go back through the entries, winding the names back with each. The songs must be converted already."""
    then = {kind: (names[kind], names[kind].rules()) for kind in KINDS}
    for (entry,) in ws.batches("Upgrading the history", reversed(entries), len(entries), 1):
        before, after = Inputs(), Inputs()
        for kind in {fact.kind for fact in entry.facts if fact.type in _NAMING and not entry.is_scan}:
            after |= then[kind][1]
            then[kind] = (earlier := then[kind][0].before(entry.facts)), earlier.rules()
            before |= then[kind][1]
        if not entry.is_converted:
            with ws.db.transaction() as tx:
                effect = _effect(tx, entry, converters, before, after)
                tx.run(cypher("migration.save_entry"), id=entry.id, data=history.pack(effect))


def _effect(tx: Transaction, entry: Entry, converters: Converters, before: Inputs, after: Inputs) -> Effect:
    gone, made = entry.edges(after=False), entry.edges(after=True)
    pruned = {fact.song: song for fact, (song, _) in entry.facts.items() if fact.type == "song" and song}
    for id, song in pruned.items():
        writes = [part["properties"] for part in song["parts"] if part["type"] == "WRITTEN_TO"]
        tx.run(cypher("migration.keep_writes"), song=id, writes=writes)
    if entry.is_scan:
        return Effect(added=made.keys() - gone.keys(), removed=gone.keys() - made.keys())
    by_song: dict[str, dict[Said, Node]] = {}
    for edge, properties in gone.items():
        by_song.setdefault(edge.song, {})[edge] = properties
    for id, song in pruned.items():
        before |= _pruned_song(id, song, by_song.get(id, {}), converters)
    for side, edges in ((before, gone), (after, made)):
        for edge in (edge for edge in edges if edge.source in DECIDED):
            side |= converters[edge.kind].of_edge(edge, edges[edge])
    after |= _removals(tx, entry.taken(), converters)
    changes = {key: (before.get(key), after.get(key)) for key in {*before, *after}}
    changes = {key: pair for key, pair in changes.items() if pair[0] != pair[1]}
    changes |= _sources(tx, entry, by_song, converters)
    return Effect(changes, made.keys() - gone.keys(), gone.keys() - made.keys()) if changes else Effect()


def _removals(db: Runner, taken: Sequence[Said], converters: Converters) -> Inputs:
    """Return the stored removals that keep these edges away."""
    songs, found = inputs.of_songs(db, {edge.song for edge in taken}), Inputs()
    for edge in (edge for edge in taken if edge.song in songs):
        meant = converters[edge.kind].labels
        for one in songs[edge.song].decisions:
            if (one.kind, one.action) == (edge.kind, "remove") and meant(one.name) & meant(edge.name):
                found |= inputs.decision(edge.song, one)
    return found


def _pruned_song(id: str, song: Node, edges: Mapping[Said, Node], converters: Converters) -> Inputs:
    statements = [part["properties"] for part in song["parts"] if part["type"] == "HAS_STATEMENT"]
    parts = [part for part in song["parts"] if part["type"] in ("FILE_OF", "HAS_FEATURES")]
    found, said = Inputs({Input("song", song=id): {**song, "parts": parts}}), {}
    for kind, converter in converters.items():
        own = {edge: properties for edge, properties in edges.items() if edge.kind == kind}
        said[kind], decisions = converter.song(
            id, [converter.words(one, own, None) for one in statements], own
        )
        found |= decisions
    for number, statement in enumerate(statements):
        found |= statement_input(id, statement, {kind: said[kind][number] for kind in KINDS})
    return found


def _sources(
    db: Runner, entry: Entry, gone: Mapping[str, Mapping[Said, Node]], converters: Converters
) -> Difference:
    """Return what forgetting a source, or choosing its crates, did to it and to its statements."""
    changes = Difference()
    for fact, (before, after) in entry.facts.items():
        if fact.type != "source" or not (before and after):
            continue
        changes[Input("source", name=fact.other)] = before["source"], after["source"]
        edges = {id: list(gone.get(id, ())) for id in before["statements"]}
        for edge in labels.of_all_kinds(db, list(edges)):
            edges[edge.song].append(edge)
        for id, values in before["statements"].items():
            statement = {"source": fact.other, **dict(zip(Statement._fields, values, strict=True))}
            said = {kind: converters[kind].words(statement, edges[id], None) for kind in KINDS}
            changes |= {
                key: (old, after["source"]) for key, old in statement_input(id, statement, said).items()
            }
    return changes
