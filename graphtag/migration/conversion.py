"""Converts the labels, tree and edges of formats 1 and 2 into the inputs that give the same."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from graphtag.labels import rules
from graphtag.labels.resolve import decided_names, resolve
from graphtag.labels.rules import DECIDED, action_of
from graphtag.labels.statements import Written, own_names, revised
from graphtag.labels.vocabulary import Rules, Vocabulary, spelling_key
from graphtag.names import Kind, label_key
from graphtag.results import Annotation
from graphtag.store import inputs
from graphtag.store.inputs import Action, Decided, Input, Inputs, Value, Words

# Labels and the tree as formats 1 and 2 stored them, and the rules that give the same.
#
# Those formats stored only the result: edges, and label nodes with an `origin` that said who had
# spelled them.
# Their history recorded *facts*, each the value of one such node or edge before and after.

Node = Mapping[str, Any]


class Fact(NamedTuple):
    """`label` is as the label is called now. `other` is a source's name, a parent or an alias's key."""

    type: str  # given, rejected, guess, label, parent, alias, own_tree, song or source
    kind: Kind
    label: str
    song: str
    other: str


Facts = dict[Fact, tuple[Value, Value]]


@dataclass(frozen=True)
class OldNames:
    """A kind's labels, tree and aliases at some time. `typed` and `values` are the names in use today."""

    kind: Kind
    nodes: Mapping[str, Node]
    links: frozenset[tuple[str, str]]  # each genre with a parent
    aliases: Mapping[str, Node]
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
        return replace(
            self,
            nodes={name: node for name, node in nodes.items() if node},
            links=frozenset(link for link in {*self.links, *links} if links.get(link, True)),
            aliases={key: node for key, node in aliases.items() if node},
            own_tree=next(
                (value is not None for f, value in old.items() if f.type == "own_tree"), self.own_tree
            ),
        )

    def rules(self) -> Inputs:
        """Return the fewest rules with which the labels have these names and places."""
        kind, parents = self.kind, self._parents()
        wanted = Inputs({rules.OWN_TREE: {}} if self.own_tree else {})
        for alias in self.aliases.values():
            wanted |= rules.alias(kind, alias["spelling"], alias["name"], renamed="lost" not in alias)
            lost = json.loads(alias.get("lost", "{}"))
            if lost.get("origin") == "tree":
                above = lost["places"].get(alias["spelling"], ())
                wanted |= rules.placed(kind, alias["spelling"], above, listed=True)
        for node in (node for node in self.nodes.values() if node.get("origin") in ("tree", None)):
            wanted |= rules.placed(kind, node["name"], parents[node["name"]], listed=True)
        vocabulary = self.vocabulary(wanted)
        for name in (node["name"] for node in self.nodes.values() if self._must_keep(node, vocabulary)):
            wanted |= rules.alias(kind, name, name)
        tree = self.vocabulary(wanted).tree_with(parents)
        for name, above in parents.items():
            if sorted(tree[name]) != above and (above or self.is_split):
                wanted = rules.placed(kind, name, above, listed=False) | wanted
        return wanted

    def name(self, label: str) -> str:
        """Return what a label was called at this time."""
        return str(self.nodes.get(label, {}).get("name", label))

    def vocabulary(self, given: Inputs) -> Vocabulary:
        def of(type: str) -> dict[str, Any]:
            return {key.name: value for key, value in given.items() if key[:2] == (type, self.kind)}

        return Vocabulary(self.kind, Rules(of("alias"), of("place"), self.own_tree), self.typed, self.values)

    def _parents(self) -> dict[str, list[str]]:
        names = {label: node["name"] for label, node in self.nodes.items()}
        found: dict[str, list[str]] = {name: [] for name in names.values()}
        for genre, parent in sorted(link for link in self.links if names.keys() >= {*link}):
            found[names[genre]] = sorted([*found[names[genre]], names[parent]])
        return found

    def _must_keep(self, node: Node, vocabulary: Vocabulary) -> bool:
        """Whether a label would otherwise be respelled, or no longer count as the owner's."""
        name, origin = node["name"], node.get("origin")
        if not self.is_split:
            return origin == "label" and name not in self.values and not vocabulary.is_owners(name)
        if origin == "label" and not vocabulary.is_owners(name):
            return True
        return (
            origin in ("label", "field") and vocabulary.label(name) != name and not vocabulary.is_merged(name)
        )


# One song's edges and statements in formats 1 and 2, and the inputs that give the same edges.

# The order in which things are taken to have been said. Words that were removed come before all of these.
_ORDER: dict[str, int] = {"remove": 1, "give": 2, "reject": 3, "add": 4, "accept": 5}
Edges = Mapping[Annotation, Node]  # each with its properties


@dataclass(frozen=True)
class Converter:
    """Turns one kind's edges and statements into inputs."""

    vocabulary: Vocabulary
    first_names: Mapping[str, str] = field(default_factory=dict)  # of renamed labels, for undoing that

    def labels(self, name: str, *, typed: bool = False) -> set[str]:
        """Return what an old label's name means. Format 1 had labels such as `Rock/Pop`."""
        return set(map(self.vocabulary.label, decided_names(name, self.vocabulary, typed=typed)))

    def decided(self, name: str, action: Action) -> Decided:
        typed = action == "add" or self.vocabulary.is_owners(name)
        return Decided(self.vocabulary.kind, name, _ORDER[action], action, typed)

    def behind(self, edge: Annotation, properties: Node) -> set[Decided]:
        """Return the decisions that make an edge. After a merge, it lists the labels that it `was`."""
        names = [self.first_names.get(name, name) for name in properties.get("was") or [edge.name]]
        meant = self.labels(edge.name)
        return {
            self.decided(name if self.labels(name) == meant else edge.name, action_of(edge)) for name in names
        }

    def words(
        self,
        statement: Node,
        edges: Iterable[Annotation],
        guesses: Iterable[str] | None,
        marked: Collection[str] = (),
    ) -> Words:
        """Set apart the values that are `marked` as guesses, or that gave no label and are among the guesses.

        Where the guesses are not known, None stands for every value.
        """
        vocabulary, said = self.vocabulary, inputs.words(statement, self.vocabulary.kind)
        own = (edge for edge in edges if (edge.kind, edge.source) == (vocabulary.kind, said.source))
        given = {label for edge in own for label in self.labels(edge.name)}
        names = [name for value in said.values for name in vocabulary.read(value, said.source)]
        kept = [name for name in names if vocabulary.label(name) in given and name not in marked]
        written = Written(set(names if guesses is None else guesses))
        return revised(said._replace(values=[]), said.shown, vocabulary, written, kept, 0)

    def song(
        self, said: Sequence[Words], edges: Edges, former: Iterable[Annotation] = ()
    ) -> tuple[list[Words], set[Decided]]:
        """Return a song's words with their order, and the decisions with which they give these edges.

        `former` are edges that a decision or a merge has taken away. If it changes no edge, the decisions
        also tell of those and of the names that were merged, so that an undo or `unmerge` can go back.
        """
        edges = {edge: properties for edge, properties in edges.items() if edge.kind == self.vocabulary.kind}
        given = {
            (label, edge.source) for edge in edges if not edge.rejected for label in self.labels(edge.name)
        }
        removed = self._removed(said, edges, given)
        said = [words._replace(since=self._said_again(words, removed, given)) for words in said]
        own = [edge for edge in edges if edge.source in DECIDED or not self._is_stated(edge, said)]
        removals = {self.decided(name, "remove") for name in removed}
        plain = removals | {self.decided(edge.name, action_of(edge)) for edge in own}
        full = removals | {one for edge in own for one in self.behind(edge, edges[edge])}
        full |= self._former(former, said, {label for label, _ in given})
        is_same = full == plain or resolve(said, full, self.vocabulary) == resolve(
            said, plain, self.vocabulary
        )
        return said, full if is_same else plain

    def _removed(self, said: Sequence[Words], edges: Edges, given: Collection[tuple[str, str]]) -> set[str]:
        """Return the names that a source says and that have no edge, though no rejection is against them."""
        rejected = {label for edge in edges if edge.rejected for label in self.labels(edge.name)}
        return {
            name
            for words in said
            for name in own_names(words, self.vocabulary)
            if (label := self.vocabulary.label(name)) and (label, words.source) not in given
            if rejected.isdisjoint(self.vocabulary.ancestry(label))
        }

    def _said_again(
        self, words: Words, removed: set[str], given: Collection[tuple[str, str]]
    ) -> dict[str, int]:
        """A source that gives a label which was removed from another has said so later."""
        names = (name for name in sorted(removed) if (self.vocabulary.label(name), words.source) in given)
        return {spelling_key(self.vocabulary.kind, name): _ORDER["give"] for name in names}

    def _is_stated(self, edge: Annotation, said: Sequence[Words]) -> bool:
        """Whether an edge's source has its label. It has not after a scan was undone."""
        words = next((words for words in said if words.source == edge.source), None)
        if words is None:
            return False
        stated = set(map(self.vocabulary.label, own_names(words, self.vocabulary)))
        spelled = set(map(label_key, (*words.shown, *words.echoes)))
        return label_key(edge.name) in spelled or not stated.isdisjoint(self.labels(edge.name))

    def _former(self, edges: Iterable[Annotation], said: Sequence[Words], given: set[str]) -> set[Decided]:
        found, names = set[Decided](), [name for words in said for name in own_names(words, self.vocabulary)]
        for edge in (edge for edge in edges if edge.kind == self.vocabulary.kind):
            meant = self.labels(edge.name)
            if edge.rejected and meant <= given:
                found.add(self.decided(edge.name, "reject"))
            elif not edge.rejected and given.isdisjoint(meant):
                spelled = [name for name in names if self.vocabulary.label(name) in meant]
                found.update(self.decided(name, "remove") for name in spelled or [edge.name])
        return found


def as_inputs(
    song: str, statements: Sequence[Node], said: Mapping[Kind, Sequence[Words]], decisions: Iterable[Decided]
) -> Inputs:
    """Return a song's inputs. `said` has, for each kind, the words of each of the statements."""
    found = Inputs()
    for number, statement in enumerate(statements):
        value = {name: value for name, value in statement.items() if value is not None}
        for kind, words in said.items():
            value |= inputs.word_properties(words[number], kind)
        found[Input("statement", name=statement["source"], song=song)] = value
    for one in decisions:
        found |= inputs.decision(song, one)
    return found
