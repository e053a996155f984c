"""Labels and the tree as formats 1 and 2 stored them, and the rules that give the same.

Those formats stored only the result: edges, and label nodes with an `origin` that said who had spelled them.
Their history recorded *facts*, each the value of one such node or edge before and after.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from graphtag.kinds import Kind
from graphtag.labels import rules
from graphtag.labels.vocabulary import Rules, Vocabulary
from graphtag.store.inputs import Inputs, Value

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
