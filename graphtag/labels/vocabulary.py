"""What each name means in a library: how it is split, which label it spells, and where that is in the tree.

A `Vocabulary` is a pure function of the owner's rules and of the names that are in use. So the order in
which songs, merges and trees arrived cannot matter, and taking a rule away undoes it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, TypedDict

from graphtag.errors import one_of
from graphtag.loaders.genres.builtin import (
    ancestors_of,
    blended_genres,
    built_in,
    genre_key,
    is_listed,
    parents_of,
    standard_name,
    usual_name,
)
from graphtag.loaders.genres.reading import split_value
from graphtag.loaders.labels import unique_labels
from graphtag.names import KINDS, Kind, Tree, closure, label_key

# Builds a library's genre tree from the owner's places and the built-in tree, so that it has no cycle.


class Place(TypedDict):
    """A label's parents. One that is `listed` is in the owner's tree, and exists even without songs."""

    name: str
    parents: list[str]
    listed: bool


class Meanings(Protocol):
    """What placing needs of a `Vocabulary`."""

    def find(self, name: str) -> str | None: ...
    def label(self, name: str) -> str: ...
    def is_merged(self, name: str) -> bool: ...


class Placing:
    """Where genres go. `places` are by `label_key`, and `genres` are those that names in use mean."""

    def __init__(
        self, meanings: Meanings, places: Mapping[str, Place], genres: Collection[str], *, own_tree: bool
    ) -> None:
        self._meanings, self._places, self._own_tree = meanings, places, own_tree
        # A place that is not listed does not fix its genre's spelling, so it has to follow that.
        self._unlisted = {
            genre_key(one["name"]): one for _, one in sorted(places.items()) if not one["listed"]
        }
        self._above = {above for genre in genres if not usual_name(genre) for above in ancestors_of(genre)}

    def tree(self, genres: Collection[str]) -> Tree:
        """Return the genres and their ancestors, each with its parents.

        Links are added in order of rank, and one that would close a cycle is left out.
        """
        tree: Tree = {}
        for _, genre, parent in sorted(self._links(genres)):
            self._link(tree, genre, parent, {genre})
        return {name: tuple(sorted(tree.get(name, ()))) for name in closure(genres, tree)}

    def built_in_parents(self, genre: str) -> Sequence[str]:
        """Return the names of the genres that a genre goes under unless the owner places it."""
        if self._own_tree:
            return ()
        usual = usual_name(genre)  # Rap stands in for Hip-Hop, unless the library has that too.
        stands_in = usual and not self._meanings.find(usual) and usual not in self._above
        return parents_of(usual if stands_in else genre)

    def _links(self, genres: Iterable[str]) -> Iterator[tuple[int, str, str]]:
        """Yield (rank, genre, parent's name). The owner's links rank first, and those from merges last."""
        pending, seen = list(genres), set[str]()
        while pending:
            if (genre := pending.pop()) not in seen:
                seen.add(genre)
                for parent in self._parents(genre):
                    pending.append(self._meanings.label(parent) or parent)
                    yield (
                        2 if self._meanings.is_merged(parent) else 0 if self._place(genre) else 1,
                        genre,
                        parent,
                    )

    def _link(self, tree: Tree, genre: str, parent: str, tried: set[str]) -> None:
        """Put a genre under a parent. If that was dropped, or merged into the genre, go on to its parents."""
        label = self._meanings.label(parent)
        if label and genre not in closure([label], tree):
            tree[genre] = (*{*tree.get(genre, ()), label},)
        elif self._meanings.is_merged(parent):
            for above in sorted(set(self._parents(parent)) - tried):
                self._link(tree, genre, above, tried | {parent})

    def _parents(self, genre: str) -> Sequence[str]:
        return place["parents"] if (place := self._place(genre)) else self.built_in_parents(genre)

    def _place(self, genre: str) -> Place | None:
        return self._places.get(label_key(genre)) or self._unlisted.get(genre_key(genre))


VERSION = 1  # Raise it when names are read in a new way, and every library derives its labels again.
FILE, COMMENT = "file", "comment"  # the sources that are the audio files' own fields
NO_LABEL = ""  # what a name means once the owner has called it junk
# In these sources a person typed each name. Any other is a field that programs fill too.
_TYPED_SOURCES = ("owner", COMMENT, "table", "playlists", "genre-folders", "tag-folders")
_TAG_SIGNS = re.compile(r"(?:,| / )(?![^()]*\))")


class Alias(TypedDict):
    """`spelling` means the label `name`. A name that is kept as it stands is its own alias."""

    spelling: str
    name: str
    renamed: bool  # No label had that name before, so none was merged with it.


@dataclass(frozen=True)
class Rules:
    """What the owner has said about names. Aliases and places are stored under the `label_key` of theirs."""

    aliases: Mapping[str, Alias] = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)
    own_tree: bool = False  # The built-in tree places nothing.


def is_field(kind: Kind, source: str) -> bool:
    """Return whether a source's values come from a genre or mood field, which may join names or hold junk."""
    return source == FILE or (kind == "genres" and source.partition(":")[0] not in _TYPED_SOURCES)


def spelling_key(kind: Kind, name: str) -> str:
    """Return what the spellings of a name share: `Hip-Hop` and `hiphop`, or `DnB` and `Drum & Bass`."""
    return genre_key(name) if kind == "genres" else label_key(name)


def _spelling_rank(name: str) -> tuple[bool, bool, bool, bool, str]:
    """Sort first the spelling that should name a label."""
    standard = standard_name(name) or ""
    one_case = name in (name.lower(), name.upper())
    return name != standard, label_key(name) != label_key(standard), not is_listed(name), one_case, name


class Vocabulary:
    """The labels of one kind, and the names that mean them.

    `typed` are the names in use that a person typed, which are never split or dropped. `values` are those
    from fields. A label is spelled as the rules have it, else as it was typed, else as a field has it.
    """

    def __init__(
        self,
        kind: Kind,
        rules: Rules | None = None,
        typed: Collection[str] = (),
        values: Collection[str] = (),
    ) -> None:
        one_of("kind", kind, KINDS)
        self.kind, self.rules = kind, rules or Rules()
        self.typed, self.values = typed, values
        self._by_name: dict[str, str] = {}  # the label for each `label_key`
        self._by_spelling: dict[str, str] = {}  # and for each `spelling_key`, which is wider
        self._lineages: dict[str, list[str]] = {}  # for each rule's key; see `lineage`
        self._rule_keys: dict[str, str] = {}  # the rule that each `spelling_key` follows
        self._apply_rules()
        self._learn(typed)
        self._owners = frozenset(self._by_name.values())
        self._in_use: set[str] = set()  # the spelling keys of the values' parts
        self._parts = self._split_all(values)
        self._learn(part for parts in self._parts.values() for part in parts)
        self._labels = set(self._by_name.values()) - {NO_LABEL}

    @classmethod
    def of_labels(cls, kind: Kind, labels: Iterable[str], aliases: Mapping[str, str]) -> "Vocabulary":
        """Make a vocabulary of exactly these labels. `aliases` has the label that each old name means."""
        meant = {name: name for name in labels} | dict(aliases)
        rules = {label_key(old): Alias(spelling=old, name=new, renamed=False) for old, new in meant.items()}
        return cls(kind, Rules(rules))

    def find(self, name: str) -> str | None:
        """Return the label that a name means, if the library knows the name and it is not junk."""
        return self._known(name) or None

    def label(self, name: str) -> str:
        """Return the label that a name means, or would mean if it were used. For junk that is `NO_LABEL`."""
        if (known := self._known(name)) is not None:
            return known
        return (self.kind == "genres" and standard_name(name)) or name

    def identity(self, name: str) -> str:
        """Return a text that is the same for all the names of one label, known to the library or not."""
        return self.find(name) or spelling_key(self.kind, name)

    def nearest(self, name: str) -> str | None:
        """Return the label that a name means, or else one that most people use for it: Rap for `Hip-Hop`."""
        near, family = built_in().near_synonyms, usual_name(name) or standard_name(name)
        others = [family, *(other for other in near if near[other] == family)] if family else []
        return next(filter(None, map(self.find, [name, *others])), None)

    def split(self, value: str, source: str = FILE) -> list[str]:
        """Return the names in a source's value, as it spells them. A field's may be several or none."""
        return self._field_names(value) if is_field(self.kind, source) else [value]

    def read(self, value: str, source: str = FILE) -> list[str]:
        """Return the names in a value, without those that the owner has called junk."""
        return [name for name in self.split(value, source) if self._known(name) != NO_LABEL]

    def labels_in(self, value: str, source: str = FILE) -> list[str]:
        """Return the labels that one of a source's values gives."""
        return list(dict.fromkeys(map(self.label, self.read(value, source))))

    def is_owners(self, name: str) -> bool:
        """Return whether the owner has typed this name or made a rule about it, in any spelling."""
        return self._known(name) in self._owners

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The label that each merged, renamed or dropped name means now."""
        meant = {alias["spelling"]: self._by_name[key] for key, alias in self.rules.aliases.items()}
        return {old: new for old, new in sorted(meant.items()) if label_key(old) != label_key(new)}

    @cached_property
    def listed(self) -> set[str]:
        """The labels in the owner's tree."""
        names = (place["name"] for place in self.rules.places.values() if place["listed"])
        return {self.label(name) for name in names if not self.is_merged(name)}

    @cached_property
    def tree(self) -> Tree:
        """Every label that a name in use means, and its ancestors, each with its parents."""
        return self.tree_with(())

    def tree_with(self, labels: Iterable[str]) -> Tree:
        """Return the tree with further labels in it, such as those that only guesses have."""
        names = self._labels.union(labels)
        return dict.fromkeys(names, ()) if self.kind == "tags" else self.placing.tree(names)

    def ancestry(self, label: str) -> set[str]:
        """Return a label and all that are above it."""
        return closure([label], self.tree)

    @cached_property
    def placing(self) -> Placing:
        return Placing(self, self.rules.places, self._labels, own_tree=self.rules.own_tree)

    def is_merged(self, name: str) -> bool:
        """Return whether the owner has made a name mean another label, or none."""
        if alias := self.rules.aliases.get(label_key(name)):
            return label_key(alias["name"]) != label_key(name)
        return spelling_key(self.kind, self.label(name)) != spelling_key(self.kind, name)

    def lineage(self, name: str) -> list[str]:
        """Return the keys of the labels that a name has meant, in the order in which they were merged."""
        key = label_key(name)
        key = key if key in self._lineages else self._rule_keys.get(spelling_key(self.kind, name), key)
        return self._lineages.get(key, [label_key(self.label(name))])

    def _known(self, name: str) -> str | None:
        found = self._by_name.get(label_key(name))
        return self._by_spelling.get(spelling_key(self.kind, name)) if found is None else found

    def _apply_rules(self) -> None:
        """Follow each alias to its end. The owner's names are labels of their own, even if synonyms."""
        aliases = self.rules.aliases
        named = [
            *(alias["name"] for alias in aliases.values() if alias["name"]),
            *(place["name"] for place in self.rules.places.values() if place["listed"]),
        ]
        meant = {label_key(name): name for name in named} | {key: one["name"] for key, one in aliases.items()}
        for key in meant:
            seen = [key]
            while (following := label_key(meant[seen[-1]])) in meant and following not in seen:
                seen.append(following)
            self._by_name[key] = meant[seen[-1]]
            self._lineages[key] = [one for one in seen[:-1] if not aliases[one]["renamed"]] + seen[-1:]
        spellings = {*named, *(alias["spelling"] for alias in aliases.values())}
        labels = set(self._by_name.values())
        for name in sorted(spellings, key=lambda name: (name not in labels, _spelling_rank(name))):
            self._rule_keys.setdefault(spelling_key(self.kind, name), label_key(name))
        self._by_spelling = {spelling: self._by_name[key] for spelling, key in self._rule_keys.items()}

    def _learn(self, names: Iterable[str]) -> None:
        """Make a label of each name that does not spell one yet."""
        for name in sorted(set(names), key=_spelling_rank):
            if (key := label_key(name)) not in self._by_name:
                self._by_name[key] = self._by_spelling.setdefault(spelling_key(self.kind, name), name)

    def _split_all(self, values: Collection[str]) -> dict[str, list[str]]:
        """Split the values until no new part turns up. `Warmup/Closing` is split once `Warmup` is a genre."""
        while True:
            parts = {value: self._split(value) for value in values}
            keys = {spelling_key(self.kind, part) for some in parts.values() for part in some}
            if self.kind == "tags" or keys <= self._in_use:
                return parts
            self._in_use |= keys

    def _split(self, value: str) -> list[str]:
        if self.kind == "tags":
            return [value] if self.is_owners(value) else unique_labels(_TAG_SIGNS.split(value))
        return unique_labels(
            split_value(value, is_owners=self.is_owners, in_library=lambda n: genre_key(n) in self._in_use)
        )

    def _field_names(self, value: str) -> list[str]:
        """Split a field's value. `Folk/Rock` is one name if the library has the blend Folk Rock."""
        names = self._parts[value] if value in self._parts else self._split(value)
        is_pair = self.kind == "genres" and len(names) == 2 and value.count("/") == 1
        blend = self._by_name.get(label_key("".join(names))) if is_pair else None
        return [blend] if blend and blended_genres(blend) else names
