"""Labels as formats 1 and 2 stored them, and the inputs that give the same.

Those formats stored only the result: edges, and label nodes with an `origin` that said who had spelled them.
Their history recorded *facts*, each the value of one such node or edge before and after.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from graphtag.kinds import Kind
from graphtag.labels import rules
from graphtag.labels.resolve import decided_names
from graphtag.labels.statements import Written, own_names, revised
from graphtag.labels.vocabulary import Rules, Vocabulary, spelling_key
from graphtag.names import label_key
from graphtag.results import Said
from graphtag.store import inputs
from graphtag.store.inputs import Action, Decided, Input, Inputs, Value, Words

# The order in which things are taken to have been said. Words that were removed come before all of these.
ORDER: dict[str, int] = {"remove": 1, "give": 2, "reject": 3, "add": 4, "accept": 5}
DECIDED = ("owner", "accepted")  # the sources of edges that the owner made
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


@dataclass(frozen=True)
class Converter:
    """Turns one kind's edges and statements into inputs."""

    vocabulary: Vocabulary
    first_names: Mapping[str, str]  # what renamed labels were called, so that decisions follow an undo

    def decision(self, song: str, name: str, action: Action) -> Inputs:
        typed = action == "add" or self.vocabulary.is_owners(name)
        return inputs.decision(song, Decided(self.vocabulary.kind, name, ORDER[action], action, typed))

    def of_edge(self, edge: Said, properties: Node) -> Inputs:
        """Return the decisions behind an edge. After a merge, it lists the labels that it `was`."""
        action: Action = "reject" if edge.rejected else "accept" if edge.source == "accepted" else "add"
        found = Inputs()
        for name in properties.get("was") or [edge.name]:
            found |= self.decision(edge.song, self.first_names.get(name, name), action)
        return found

    def labels(self, name: str) -> set[str]:
        """Return what an old label's name means. Format 1 had labels such as `Rock/Pop`."""
        return set(map(self.vocabulary.label, decided_names(name, self.vocabulary, typed=False)))

    def words(
        self,
        statement: Node,
        given: Iterable[Said],
        guesses: Iterable[str] | None,
        marked: Collection[str] = (),
    ) -> Words:
        """Set apart the values that are `marked` as guesses, or that gave no label and are among the guesses.

        Where the guesses are not known, None stands for every value.
        """
        said = inputs.words(statement, self.vocabulary.kind)
        labels = {
            label
            for edge in given
            if (edge.kind, edge.source) == (self.vocabulary.kind, said.source)
            for label in self.labels(edge.name)
        }
        names = [name for value in said.values for name in self.vocabulary.read(value, said.source)]
        own = [name for name in names if self.vocabulary.label(name) in labels and name not in marked]
        written = Written(set(names if guesses is None else guesses))
        return revised(said._replace(values=[]), said.shown, self.vocabulary, written, own, 0)

    def song(self, id: str, said: list[Words], edges: Mapping[Said, Node]) -> tuple[list[Words], Inputs]:
        """Return a song's words with their order, and the decisions with which they give these edges."""
        vocabulary, decisions = self.vocabulary, Inputs()
        given = {(label, e.source) for e in edges if not e.rejected for label in self.labels(e.name)}
        rejected = {label for edge in edges if edge.rejected for label in self.labels(edge.name)}
        names = [(name, words.source) for words in said for name in own_names(words, vocabulary)]
        removed = {
            name
            for name, source in names
            if (label := vocabulary.label(name))
            and (label, source) not in given
            and rejected.isdisjoint(vocabulary.ancestry(label))
        }
        for name in removed:
            decisions |= self.decision(id, name, "remove")
        backed = {(vocabulary.label(name), source) for name, source in names}
        backed |= {
            (label_key(value), words.source) for words in said for value in (*words.shown, *words.echoes)
        }
        for edge, properties in edges.items():
            is_backed = {
                (label, edge.source) for label in (*self.labels(edge.name), label_key(edge.name))
            } & backed
            if edge.source in DECIDED or edge.rejected or not is_backed:  # as after a scan that was undone
                decisions |= self.of_edge(edge, properties)

        def said_again(words: Words) -> dict[str, int]:
            keys = {
                spelling_key(vocabulary.kind, name)
                for name in removed
                if (vocabulary.label(name), words.source) in given
            }
            return dict.fromkeys(sorted(keys), ORDER["give"])

        return [words._replace(since=said_again(words)) for words in said], decisions

    def further(self, edges: Iterable[Said], present: Collection[Said], said: Sequence[Words]) -> Inputs:
        """Return the decisions that leave no trace in a song's present edges, for `unmerge` and for undo."""
        vocabulary, found = self.vocabulary, Inputs()
        given = {label for edge in present if not edge.rejected for label in self.labels(edge.name)}
        for edge in (edge for edge in edges if edge.kind == vocabulary.kind):
            meant = self.labels(edge.name)
            names = [
                name
                for words in said
                for name in own_names(words, vocabulary)
                if vocabulary.label(name) in meant
            ]
            if edge.rejected and meant <= given:
                found |= self.decision(edge.song, edge.name, "reject")
            for name in (names or [edge.name]) if not edge.rejected and given.isdisjoint(meant) else ():
                found |= self.decision(edge.song, name, "remove")
        return found


def statement_input(song: str, statement: Node, said: Mapping[Kind, Words]) -> Inputs:
    value = {name: value for name, value in statement.items() if value is not None}
    for kind, words in said.items():
        value |= inputs.word_properties(words, kind)
    return {Input("statement", name=statement["source"], song=song): value}
