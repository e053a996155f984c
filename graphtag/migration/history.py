"""The history of format 2: turns each entry's facts into the inputs that its undo has to restore."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphtag.labels.rules import DECIDED, action_of
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.sources.listing import Statement
from graphtag.migration.conversion import Converter, Edges, Fact, Facts, Node, OldNames, as_inputs
from graphtag.names import KINDS, Kind
from graphtag.results import Annotation
from graphtag.store import history, inputs, labels
from graphtag.store.connection import Runner, cypher
from graphtag.store.history import Effect
from graphtag.store.inputs import Decided, Difference, Input, Inputs
from graphtag.workspace import Workspace

Converters = Mapping[Kind, Converter]
_NAMING = ("label", "parent", "alias", "own_tree")


class OldEntry(NamedTuple):
    id: int
    summary: str
    is_converted: bool
    facts: Facts

    @property
    def is_scan(self) -> bool:
        return self.summary in ("Scan", "Read retagged files")

    def edges(self, *, after: bool) -> dict[Annotation, Node]:
        """Return the label edges that the change made or, without `after`, those that it deleted."""
        return {
            Annotation(fact.song, fact.kind, fact.label, fact.other, fact.type == "rejected"): pair[after]
            or {}
            for fact, pair in self.facts.items()
            if fact.type in ("given", "rejected") and pair[after] is not None and pair[0] != pair[1]
        }

    def pruned(self) -> dict[str, Node]:
        return {fact.song: song for fact, (song, _) in self.facts.items() if fact.type == "song" and song}

    def taken(self) -> list[Annotation]:
        """Return the edges of sources that the owner removed or rejected with this change."""
        types = {fact.type for fact in self.facts}
        if (
            self.is_scan
            or self.summary.startswith("Keep ")
            or types & {"alias", "own_tree", "song", "source"}
        ):
            return []
        return [edge for edge in self.edges(after=False) if edge.source not in DECIDED]


def read(db: Runner) -> list[OldEntry]:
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
        entries.append(OldEntry(id, summary, is_converted, facts))
    return entries


def converter(vocabulary: Vocabulary, entries: Sequence[OldEntry]) -> Converter:
    first_names = {
        fact.label: before["name"]
        for entry in reversed(entries)
        for fact, (before, after) in entry.facts.items()
        if fact[:2] == ("label", vocabulary.kind) and before and after and before["name"] != after["name"]
        if vocabulary.label(before["name"]) == vocabulary.label(fact.label)
    }
    return Converter(vocabulary, first_names)


class _Moment(NamedTuple):
    """One kind's names at some point in the history."""

    names: OldNames
    rules: Inputs
    converter: Converter

    @classmethod
    def of(cls, names: OldNames, first_names: Mapping[str, str]) -> "_Moment":
        rules = names.rules()
        return cls(names, rules, Converter(names.vocabulary(rules), first_names))

    def makes(self, one: Decided, edge: Annotation) -> bool:
        """Whether a decision makes an edge or, if it is a removal, takes a source's edge away."""
        action = action_of(edge) if edge.source in DECIDED else "remove"
        meant = self.converter.labels(self.names.name(edge.name))
        return one.action == action and bool(self.converter.labels(one.name, typed=one.typed) & meant)


def convert(
    ws: Workspace, entries: Sequence[OldEntry], names: Mapping[Kind, OldNames], converters: Converters
) -> None:
    """Go back through the entries, winding the inputs back with each. The songs must be converted already."""
    later = {kind: _Moment.of(names[kind], converters[kind].first_names) for kind in KINDS}
    ids = {fact.song for entry in entries for fact in entry.facts}
    decisions = {id: set(song.decisions) for id, song in inputs.of_songs(ws.db, ids).items()}
    taken = _by_song({edge: {} for entry in entries for edge in entry.taken()})
    for (entry,) in ws.batches("Upgrading the history", reversed(entries), len(entries), 1):
        gone, made = entry.edges(after=False), entry.edges(after=True)
        effect = Effect({}, made.keys() - gone.keys(), gone.keys() - made.keys())
        if not entry.is_scan:
            earlier = dict(later)
            for kind in {fact.kind for fact in entry.facts if fact.type in _NAMING}:
                earlier[kind] = _Moment.of(
                    later[kind].names.before(entry.facts), converters[kind].first_names
                )
                effect.inputs |= _difference(earlier[kind].rules, later[kind].rules)
            effect.inputs |= _wind_back(entry, decisions, earlier, later) | _sources(
                ws.db, entry, earlier, taken
            )
            effect, later = effect if effect.inputs else Effect(), earlier
        if not entry.is_converted:
            with ws.db.transaction() as tx:
                tx.run(cypher("migration.save_entry"), id=entry.id, data=history.pack(effect))
                tx.run(cypher("migration.keep_writes"), writes=list(_writes_of_pruned_songs(entry)))


def _difference(before: Inputs, after: Inputs) -> Difference:
    return {
        key: (before.get(key), after.get(key))
        for key in {*before, *after}
        if before.get(key) != after.get(key)
    }


def _by_song(edges: Edges) -> dict[str, dict[Annotation, Node]]:
    found = defaultdict[str, dict[Annotation, Node]](dict)
    for edge, properties in edges.items():
        found[edge.song][edge] = properties
    return found


def _wind_back(
    entry: OldEntry,
    decisions: dict[str, set[Decided]],
    earlier: Mapping[Kind, _Moment],
    later: Mapping[Kind, _Moment],
) -> Difference:
    """Make `decisions` those from before a change, and return how its songs' inputs differ."""
    gone, made, changes = _by_song(entry.edges(after=False)), _by_song(entry.edges(after=True)), Difference()
    for id in ({*gone, *made} & decisions.keys()) - entry.pruned().keys():
        after, before = decisions[id], set[Decided]()
        for one in after:
            was_made = any(later[e.kind].makes(one, e) for e in made[id] if e.kind == one.kind)
            was_there = any(earlier[e.kind].makes(one, e) for e in gone[id] if e.kind == one.kind)
            is_this_changes = was_there if one.action == "remove" else was_made and not was_there
            if not is_this_changes:
                before.add(one)
        for edge in (edge for edge in gone[id] if edge.source in DECIDED):
            moment = earlier[edge.kind]
            if not any(one.kind == edge.kind and moment.makes(one, edge) for one in before):
                before |= moment.converter.behind(
                    replace(edge, name=moment.names.name(edge.name)), gone[id][edge]
                )
        decisions[id] = before
        changes |= _difference(as_inputs(id, (), {}, before), as_inputs(id, (), {}, after))
    for id, song in entry.pruned().items():
        statements = [part["properties"] for part in song["parts"] if part["type"] == "HAS_STATEMENT"]
        parts = [part for part in song["parts"] if part["type"] in ("FILE_OF", "HAS_FEATURES")]
        edges = {replace(e, name=earlier[e.kind].names.name(e.name)): gone[id][e] for e in gone[id]}
        said, decisions[id] = {}, set()
        for kind, (_, _, converter) in earlier.items():
            said[kind], decided = converter.song(
                [converter.words(one, edges, None) for one in statements], edges
            )
            decisions[id] |= decided
        whole = {Input("song", song=id): {**song, "parts": parts}}
        changes |= _difference(as_inputs(id, statements, said, decisions[id]) | whole, {})
    return changes


def _sources(
    db: Runner, entry: OldEntry, earlier: Mapping[Kind, _Moment], taken: Mapping[str, Edges]
) -> Difference:
    """Return what forgetting a source, or choosing its crates, did to it and to its statements."""
    changes, restored, gone = Difference(), Inputs(), _by_song(entry.edges(after=False))
    for fact, (before, after) in entry.facts.items():
        if fact.type != "source" or not (before and after):
            continue
        changes[Input("source", name=fact.other)] = before["source"], after["source"]
        present = _by_song({edge: {} for edge in labels.of_all_kinds(db, list(before["statements"]))})
        for id, values in before["statements"].items():
            statement = {"source": fact.other, **dict(zip(Statement._fields, values, strict=True))}
            edges = [
                replace(e, name=earlier[e.kind].names.name(e.name))
                for e in (*gone[id], *present[id], *taken[id])
            ]
            said = {kind: [earlier[kind].converter.words(statement, edges, None)] for kind in KINDS}
            restored |= as_inputs(id, [statement], said, ())
    return changes | _difference(restored, inputs.read(db, restored))


def _writes_of_pruned_songs(entry: OldEntry) -> Iterator[Node]:
    for id, song in entry.pruned().items():
        yield from (
            {**part["properties"], "song": id} for part in song["parts"] if part["type"] == "WRITTEN_TO"
        )
