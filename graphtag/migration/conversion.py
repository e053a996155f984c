"""Work out the inputs from which the labels, tree and edges of formats 1 and 2 would be derived.

Those formats stored only the result: edges, and label nodes whose `origin` told who had spelled them. Their
history recorded *facts*, each the value of one such node or edge before and after a change. `OldNames` turns
the nodes into rules, and `Converter` turns a song's edges into statements and decisions.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from graphtag.labels import rules
from graphtag.labels.resolve import decided_names, resolve
from graphtag.labels.rules import DECISION_SOURCES, action_of
from graphtag.labels.statements import WrittenNames, own_names, revised
from graphtag.labels.vocabulary import Rules, Vocabulary, spelling_key
from graphtag.names import Kind, label_key
from graphtag.results import Annotation
from graphtag.store import inputs
from graphtag.store.inputs import Action, Input, Inputs, SourceValues, StoredDecision, Value

# The order in which things are taken to have happened. A name that was removed is stated before all of these.
_ORDER = {"remove": 1, "give": 2, "reject": 3, "add": 4, "accept": 5}

Properties = Mapping[str, Any]  # of a node or an edge
Edges = Mapping[Annotation, Properties]


class Fact(NamedTuple):
    """The key of a node or edge in the history of format 2."""

    type: str  # given, rejected, guess, label, parent, alias, own_tree, song or source
    kind: Kind
    label: str  # as it is called now
    song: str
    other: str  # a source's name, a parent or an alias's key

    def as_edge(self) -> Annotation:
        """Return the edge that a "given" or "rejected" fact is about."""
        return Annotation(self.song, self.kind, self.label, self.other, self.type == "rejected")


Facts = dict[Fact, tuple[Value, Value]]  # each with its properties before and after


@dataclass(frozen=True)
class OldNames:
    """A kind's labels, tree and aliases at some time. `typed` and `values` are the names in use today."""

    kind: Kind
    nodes: Mapping[str, Properties]  # by today's name
    links: frozenset[tuple[str, str]]  # each genre with a parent
    aliases: Mapping[str, Properties]
    own_tree: bool
    typed: frozenset[str]
    values: frozenset[str]
    is_split: bool  # Format 1 did not split fields, or note which labels only fields give.

    def before(self, facts: Facts) -> "OldNames":
        """Return the names as they were before a change."""
        old = {fact: value for fact, (value, _) in facts.items() if fact.kind == self.kind}
        nodes = {**self.nodes, **{f.label: node for f, node in old.items() if f.type == "label"}}
        aliases = {**self.aliases, **{f.other: node for f, node in old.items() if f.type == "alias"}}
        links = {(f.label, f.other): edge is not None for f, edge in old.items() if f.type == "parent"}
        own_tree = next((v is not None for f, v in old.items() if f.type == "own_tree"), self.own_tree)
        return replace(
            self,
            nodes={name: node for name, node in nodes.items() if node},
            links=frozenset(link for link in {*self.links, *links} if links.get(link, True)),
            aliases={key: node for key, node in aliases.items() if node},
            own_tree=own_tree,
        )

    def rules(self) -> Inputs:
        """Return the fewest rules with which the labels have these names and places.

        The aliases and the owner's tree come first. A spelling or a place then gets a rule only if the
        vocabulary would otherwise give another.
        """
        kind, old_tree = self.kind, self._tree()
        new_rules = Inputs({rules.OWN_TREE: {}} if self.own_tree else {})
        for alias in self.aliases.values():
            new_rules |= alias_rule(kind, alias)
            lost = json.loads(alias.get("lost", "{}"))  # what the merged label had
            if lost.get("origin") == "tree":
                parents = lost["places"].get(alias["spelling"], ())
                new_rules |= rules.placed(kind, alias["spelling"], parents, listed=True)
        for node in self.nodes.values():
            if node.get("origin") in ("tree", None):
                new_rules |= rules.placed(kind, node["name"], old_tree[node["name"]], listed=True)
        vocabulary = self.vocabulary(new_rules)
        for node in self.nodes.values():
            if self._must_keep(node, vocabulary):
                new_rules |= rules.alias(kind, node["name"], node["name"])
        new_tree = self.vocabulary(new_rules).tree_with(old_tree)
        for name, parents in old_tree.items():
            if sorted(new_tree[name]) != parents and (parents or self.is_split):
                new_rules = rules.placed(kind, name, parents, listed=False) | new_rules
        return new_rules

    def as_then(self, edge: Annotation) -> Annotation:
        """Return an edge with the name that its label had at this time."""
        return replace(edge, name=self.nodes.get(edge.name, {}).get("name", edge.name))

    def vocabulary(self, new_rules: Inputs) -> Vocabulary:
        """Return the vocabulary that these rules make of the names in use."""
        own = {key: value for key, value in new_rules.items() if key.kind == self.kind}
        aliases: dict[str, Any] = {key.name: value for key, value in own.items() if key.type == "alias"}
        places: dict[str, Any] = {key.name: value for key, value in own.items() if key.type == "place"}
        return Vocabulary(self.kind, Rules(aliases, places, self.own_tree), self.typed, self.values)

    def _tree(self) -> dict[str, list[str]]:
        names = {label: node["name"] for label, node in self.nodes.items()}
        tree: dict[str, list[str]] = {name: [] for name in names.values()}
        for genre, parent in self.links:
            if genre in names and parent in names:
                tree[names[genre]].append(names[parent])
        return {name: sorted(parents) for name, parents in tree.items()}

    def _must_keep(self, node: Properties, vocabulary: Vocabulary) -> bool:
        """Return whether a label would otherwise be respelled, or no longer count as the owner's."""
        name, origin = node["name"], node.get("origin")
        is_disowned = origin == "label" and not vocabulary.is_owners(name)
        if not self.is_split:
            return is_disowned and name not in self.values
        is_respelled = vocabulary.label(name) != name and not vocabulary.is_merged(name)
        return is_disowned or (origin in ("label", "field") and is_respelled)


@dataclass(frozen=True)
class Converter:
    """A converter of songs' old edges and statements, of one kind, into inputs that give the same edges."""

    vocabulary: Vocabulary
    first_names: Mapping[str, str] = field(default_factory=dict)  # of renamed labels, for undoing that

    def labels(self, name: str, *, typed: bool = False) -> set[str]:
        """Return the labels that an old label's name means. Format 1 had labels such as `Rock/Pop`."""
        return set(map(self.vocabulary.label, decided_names(name, self.vocabulary, typed=typed)))

    def decisions_behind(self, edge: Annotation, properties: Properties) -> set[StoredDecision]:
        """Return the decisions that make an edge. After a merge, an edge lists the labels that it `was`."""
        names = [self.first_names.get(name, name) for name in properties.get("was") or [edge.name]]
        labels, action = self.labels(edge.name), action_of(edge)
        return {self._decided(name if self.labels(name) == labels else edge.name, action) for name in names}

    def statement(
        self,
        old: Properties,
        edges: Iterable[Annotation],
        guesses: Iterable[str] | None = None,
        marked: Collection[str] = (),
    ) -> SourceValues:
        """Return an old statement with its echoes set apart.

        Those are the values that are `marked` as guesses, or that gave no label and are among the `guesses`.
        Where the guesses are not known, any value may be one.
        """
        vocabulary, stated = self.vocabulary, inputs.source_values(old, self.vocabulary.kind)
        from_source = (edge for edge in edges if (edge.kind, edge.source) == (vocabulary.kind, stated.source))
        given = {label for edge in from_source for label in self.labels(edge.name)}
        names = [name for value in stated.values for name in vocabulary.read(value, stated.source)]
        own = [name for name in names if vocabulary.label(name) in given and name not in marked]
        written = WrittenNames(set(names if guesses is None else guesses))
        return revised(stated._replace(values=[]), stated.shown, vocabulary, written, own, 0)

    def song(
        self, statements: Sequence[SourceValues], edges: Edges, former: Iterable[Annotation] = ()
    ) -> tuple[list[SourceValues], set[StoredDecision]]:
        """Return a song's statements with their order, and the decisions with which they give these edges.

        If a file has `Rock; Pop` and the song's only edge is Rock, the owner must have removed Pop.

        `former` are edges that a decision or a merge has taken away. If it changes no edge, the decisions
        also tell of those and of the names that were merged, so that an undo or `unmerge` can go back.
        """
        vocabulary = self.vocabulary
        edges = {edge: properties for edge, properties in edges.items() if edge.kind == vocabulary.kind}
        given = {(label, e.source) for e in edges if not e.rejected for label in self.labels(e.name)}
        removed = self._removed_names(statements, edges, given)
        statements = [self._with_order(statement, removed, given) for statement in statements]
        decided = [
            edge for edge in edges if edge.source in DECISION_SOURCES or not self._is_stated(edge, statements)
        ]
        removals = {self._decided(name, "remove") for name in removed}
        plain = removals | {self._decided(edge.name, action_of(edge)) for edge in decided}
        full = removals.union(*(self.decisions_behind(edge, edges[edge]) for edge in decided))
        full.update(self._former_decisions(former, statements, {label for label, _ in given}))
        if full != plain and resolve(statements, full, vocabulary) != resolve(statements, plain, vocabulary):
            return statements, plain
        return statements, full

    def _decided(self, name: str, action: Action) -> StoredDecision:
        typed = action == "add" or self.vocabulary.is_owners(name)
        return StoredDecision(self.vocabulary.kind, name, _ORDER[action], action, typed)

    def _removed_names(
        self, statements: Sequence[SourceValues], edges: Edges, given: set[tuple[str, str]]
    ) -> set[str]:
        """Return the stated names that have no edge, though no rejection is against them."""
        rejected = {label for edge in edges if edge.rejected for label in self.labels(edge.name)}
        return {
            name
            for statement in statements
            for name in own_names(statement, self.vocabulary)
            if (label := self.vocabulary.label(name)) and (label, statement.source) not in given
            if rejected.isdisjoint(self.vocabulary.ancestry(label))
        }

    def _with_order(
        self, statement: SourceValues, removed: set[str], given: set[tuple[str, str]]
    ) -> SourceValues:
        """Order after its removal each name that was removed from another source, but that this one gives."""
        names = (name for name in sorted(removed) if (self.vocabulary.label(name), statement.source) in given)
        since = {spelling_key(self.vocabulary.kind, name): _ORDER["give"] for name in names}
        return statement._replace(since=since)

    def _is_stated(self, edge: Annotation, statements: Sequence[SourceValues]) -> bool:
        """Return whether an edge's source has its label. It has not after a scan was undone."""
        statement = next((statement for statement in statements if statement.source == edge.source), None)
        if statement is None:
            return False
        stated = set(map(self.vocabulary.label, own_names(statement, self.vocabulary)))
        spelled = set(map(label_key, (*statement.shown, *statement.echoes)))
        return label_key(edge.name) in spelled or not stated.isdisjoint(self.labels(edge.name))

    def _former_decisions(
        self, former: Iterable[Annotation], statements: Sequence[SourceValues], given: set[str]
    ) -> Iterator[StoredDecision]:
        """Yield the rejections that a merge has set aside, and removals of the labels that are gone."""
        names = [name for statement in statements for name in own_names(statement, self.vocabulary)]
        for edge in (edge for edge in former if edge.kind == self.vocabulary.kind):
            labels = self.labels(edge.name)
            if edge.rejected and labels <= given:
                yield self._decided(edge.name, "reject")
            elif not edge.rejected and given.isdisjoint(labels):
                spellings = [name for name in names if self.vocabulary.label(name) in labels]
                yield from (self._decided(name, "remove") for name in spellings or [edge.name])


def alias_rule(kind: Kind, alias: Properties) -> Inputs:
    """Return the rule for an alias node. That of a merge lists what the label `lost`; a rename's does not."""
    return rules.alias(kind, alias["spelling"], alias["name"], renamed="lost" not in alias)


def statement_inputs(
    song: str, old: Sequence[Properties], new: Mapping[Kind, Sequence[SourceValues]]
) -> Inputs:
    """Return a song's statements as inputs. `new` has, for each kind, the converted part of each old one."""
    converted = Inputs()
    for number, statement in enumerate(old):
        properties = {name: value for name, value in statement.items() if value is not None}
        for kind, parts in new.items():
            properties |= inputs.statement_properties(parts[number], kind)
        converted[Input("statement", name=statement["source"], song=song)] = properties
    return converted


def decision_inputs(song: str, decisions: Iterable[StoredDecision]) -> Inputs:
    """Return a song's decisions as inputs."""
    return {key: value for decision in decisions for key, value in inputs.decision(song, decision).items()}
