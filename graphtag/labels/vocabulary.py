"""Work out what each name means in a library: how it is split, which label it spells, and its parents.

A `Vocabulary` is a pure function of the owner's rules and of the names that are in use. So the order in
which songs, merges and trees arrived cannot matter, and taking a rule away undoes it.

    >>> genres = Vocabulary("genres", values=["Pop/Rock", "DnB", "Drum & Bass"])
    >>> genres.labels_in("Pop/Rock"), genres.label("dnb"), genres.tree["Drum & Bass"]
    (['Pop', 'Rock'], 'Drum & Bass', ('Electronic',))
    >>> Vocabulary("genres", typed=["Pop/Rock"]).labels_in("Pop/Rock")
    ['Pop/Rock']
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TypedDict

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

VERSION = 2  # Raise it when names are read in a new way, and every library derives its labels again.
FILE, COMMENT = "file", "comment"  # the sources that are the audio files' own fields
NO_LABEL = ""  # what a name means once the owner has called it junk
# In these sources a person typed each name. Any other is a field that programs fill too.
_TYPED_SOURCES = ("owner", COMMENT, "table", "playlists", "genre-folders", "tag-folders")
_TAG_SEPARATORS = re.compile(r"(?:,| / )(?![^()]*\))")  # outside brackets


class Alias(TypedDict):
    """A rule that `spelling` means the label `name`. A name that the owner keeps is its own alias."""

    spelling: str
    name: str
    renamed: bool  # No label had that name before, so none was merged with it.


class Place(TypedDict):
    """A rule that gives a label its parents."""

    name: str
    parents: list[str]
    listed: bool  # The label is in the owner's tree, and exists even without songs.


@dataclass(frozen=True)
class Rules:
    """The owner's rules about the names of one kind. Each is stored under the `label_key` of its name."""

    aliases: Mapping[str, Alias] = field(default_factory=dict)
    places: Mapping[str, Place] = field(default_factory=dict)
    own_tree: bool = False  # The owner's tree replaces the built-in one.


def source_kind(source: str) -> str:
    """Return the kind in a source's name: `table` for `table:/music/labels.csv`."""
    return source.partition(":")[0]


def is_field(kind: Kind, source: str) -> bool:
    """Return whether a source's values come from a genre or mood field, which may join names or hold junk."""
    return source == FILE or (kind == "genres" and source_kind(source) not in _TYPED_SOURCES)


def spelling_key(kind: Kind, name: str) -> str:
    """Return what the spellings of a name share: `Hip-Hop` and `hiphop`, or `DnB` and `Drum & Bass`."""
    return genre_key(name) if kind == "genres" else label_key(name)


def cycle_in(tree: Mapping[str, Sequence[str]]) -> str | None:
    """Return a cycle among genres and their parents, as in `Rock > Punk > Rock`, or None if there is none."""
    try:
        TopologicalSorter(tree).prepare()
    except CycleError as error:
        return " > ".join(error.args[1])
    return None


class Vocabulary:
    """The labels of one kind, and the names that mean them.

    `typed` are the names in use that a person typed, which are never split or dropped. `values` are those
    from fields. Either may be a `Counter` of how often each is used. A label is spelled as the rules have it,
    else as it was typed most often, else as most fields have it.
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
        # The first spelling of a label names it, so the order of these steps matters.
        self._apply_rules()
        self._add_names(Counter(typed))
        self._owners_labels = frozenset(self._by_name.values())
        self._part_keys: set[str] = set()  # the spelling keys of the values' parts
        self._parts = self._split_all(values)
        self._add_names(self._count_parts(Counter(values)))
        self._labels = set(self._by_name.values()) - {NO_LABEL}

    @classmethod
    def of_labels(cls, kind: Kind, labels: Iterable[str], aliases: Mapping[str, str]) -> "Vocabulary":
        """Make a vocabulary of exactly these labels. `aliases` has the label that each old name means."""
        targets = {name: name for name in labels} | dict(aliases)
        rules = {label_key(old): Alias(spelling=old, name=new, renamed=False) for old, new in targets.items()}
        return cls(kind, Rules(rules))

    # Which label a name means

    def find(self, name: str) -> str | None:
        """Return the label that a name means, if the library knows the name and it is not junk."""
        return self._lookup(name) or None

    def label(self, name: str) -> str:
        """Return the label that a name means, or would mean if it were used. For junk that is `NO_LABEL`."""
        if (label := self._lookup(name)) is not None:
            return label
        return (self.kind == "genres" and standard_name(name)) or name

    def identity(self, name: str) -> str:
        """Return a text that is the same for all the names of one label, known to the library or not."""
        return self.find(name) or spelling_key(self.kind, name)

    def nearest(self, name: str) -> str | None:
        """Return the label that a name means, or else a near-synonym in the library: Rap for `Hip-Hop`."""
        near, usual = built_in().near_synonyms, usual_name(name) or standard_name(name)
        synonyms = [usual, *(other for other in near if near[other] == usual)] if usual else []
        return next(filter(None, map(self.find, [name, *synonyms])), None)

    def is_owners(self, name: str) -> bool:
        """Return whether the owner has typed this name or made a rule about it, in any spelling."""
        return self._lookup(name) in self._owners_labels

    def is_merged(self, name: str) -> bool:
        """Return whether the owner has made a name mean another label, or none."""
        if alias := self.rules.aliases.get(label_key(name)):
            return label_key(alias["name"]) != label_key(name)
        return spelling_key(self.kind, self.label(name)) != spelling_key(self.kind, name)

    def lineage(self, name: str) -> list[str]:
        """Return the keys of the labels that a name has meant, in the order in which they were merged.

        After Trap is merged into Rap and that into Hip-Hop, Trap's is `["trap", "rap", "hiphop"]`.
        """
        key = label_key(name)
        if key not in self._lineages:
            key = self._rule_keys.get(spelling_key(self.kind, name), key)
        return self._lineages.get(key, [label_key(self.label(name))])

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The label that each merged, renamed or dropped name means now."""
        targets = {alias["spelling"]: self._by_name[key] for key, alias in self.rules.aliases.items()}
        return {old: new for old, new in sorted(targets.items()) if label_key(old) != label_key(new)}

    # Which names a value holds

    def split(self, value: str, source: str = FILE) -> list[str]:
        """Return the names in a source's value, as it spells them. A field's may be several or none.

        `Folk/Rock` is two names, unless the library has the blend Folk Rock.
        """
        if not is_field(self.kind, source):
            return [value]
        names = self._parts[value] if value in self._parts else self._split(value)
        is_pair = self.kind == "genres" and len(names) == 2 and value.count("/") == 1
        blend = self._by_name.get(label_key("".join(names))) if is_pair else None
        return [blend] if blend and blended_genres(blend) else names

    def read(self, value: str, source: str = FILE) -> list[str]:
        """Return the names in a value, without those that the owner has called junk."""
        return [name for name in self.split(value, source) if self._lookup(name) != NO_LABEL]

    def labels_in(self, value: str, source: str = FILE) -> list[str]:
        """Return the labels that one of a source's values gives."""
        return list(dict.fromkeys(map(self.label, self.read(value, source))))

    # Where labels are in the tree

    @cached_property
    def listed(self) -> set[str]:
        """The labels in the owner's tree."""
        names = (place["name"] for place in self.rules.places.values() if place["listed"])
        return {self.label(name) for name in names if not self.is_merged(name)}

    @cached_property
    def coined(self) -> set[str]:
        """The genres that the owner has typed, and that neither a field nor the built-in tree has."""
        in_fields = {self.label(part) for parts in self._parts.values() for part in parts}
        return {label for label in set(map(self.label, self.typed)) - in_fields if not standard_name(label)}

    @cached_property
    def tree(self) -> Tree:
        """Every label that a name in use means, and its ancestors, each with its parents."""
        return self.tree_with(())

    def tree_with(self, labels: Iterable[str]) -> Tree:
        """Return the tree with further labels in it, such as those that only guesses have."""
        names = self._labels.union(labels)
        return dict.fromkeys(names, ()) if self.kind == "tags" else self.tree_builder.build(names)

    def ancestry(self, label: str) -> set[str]:
        """Return a label and all that are above it."""
        return closure([label], self.tree)

    @cached_property
    def tree_builder(self) -> "TreeBuilder":
        return TreeBuilder(self, self._labels)

    def _lookup(self, name: str) -> str | None:
        """Return the label that a name means: `NO_LABEL` for junk, and None for an unknown name."""
        label = self._by_name.get(label_key(name))
        return self._by_spelling.get(spelling_key(self.kind, name)) if label is None else label

    def _apply_rules(self) -> None:
        """Follow each alias to its end. The owner's names are labels of their own, even if synonyms."""
        aliases = self.rules.aliases
        names = [alias["name"] for alias in aliases.values() if alias["name"]]
        names += [place["name"] for place in self.rules.places.values() if place["listed"]]
        targets = {label_key(name): name for name in names}
        targets |= {key: alias["name"] for key, alias in aliases.items()}
        for key in targets:
            chain = [key]
            while (following := label_key(targets[chain[-1]])) in targets and following not in chain:
                chain.append(following)
            self._by_name[key] = targets[chain[-1]]
            self._lineages[key] = [link for link in chain[:-1] if not aliases[link]["renamed"]] + chain[-1:]
        spellings = {*names, *(alias["spelling"] for alias in aliases.values())}
        labels = set(self._by_name.values())
        for name in sorted(spellings, key=lambda name: (name not in labels, _spelling_rank(name))):
            self._rule_keys.setdefault(spelling_key(self.kind, name), label_key(name))
        self._by_spelling = {spelling: self._by_name[key] for spelling, key in self._rule_keys.items()}

    def _add_names(self, counts: Mapping[str, int]) -> None:
        """Make a label of each name that does not spell one yet, the commonest first."""
        for name in sorted(counts, key=lambda name: (-counts[name], _spelling_rank(name))):
            if (key := label_key(name)) not in self._by_name:
                self._by_name[key] = self._by_spelling.setdefault(spelling_key(self.kind, name), name)

    def _count_parts(self, values: Mapping[str, int]) -> Counter[str]:
        counts = Counter[str]()
        for value, parts in self._parts.items():
            counts.update(dict.fromkeys(parts, values[value]))
        return counts

    def _split_all(self, values: Collection[str]) -> dict[str, list[str]]:
        """Split the values until no new part turns up. `Warmup/Closing` is split once `Warmup` is a genre."""
        while True:
            parts = {value: self._split(value) for value in values}
            keys = {spelling_key(self.kind, name) for names in parts.values() for name in names}
            if self.kind == "tags" or keys <= self._part_keys:
                return parts
            self._part_keys |= keys

    def _split(self, value: str) -> list[str]:
        if self.kind == "tags":
            return [value] if self.is_owners(value) else unique_labels(_TAG_SEPARATORS.split(value))
        return unique_labels(
            split_value(value, is_owners=self.is_owners, in_library=lambda n: genre_key(n) in self._part_keys)
        )


class TreeBuilder:
    """A builder of genre trees without cycles, from the owner's places and the built-in tree."""

    def __init__(self, vocabulary: Vocabulary, genres_in_use: Collection[str]) -> None:
        self._vocabulary = vocabulary
        # A place that is not listed does not fix its genre's spelling, so it is found under any spelling.
        places = sorted(vocabulary.rules.places.items())
        self._unlisted = {genre_key(place["name"]): place for _, place in places if not place["listed"]}
        placed = (
            genre for genre in genres_in_use if not usual_name(genre) and genre not in vocabulary.coined
        )
        self._ancestors = {ancestor for genre in placed for ancestor in ancestors_of(genre)}

    def build(self, genres: Collection[str]) -> Tree:
        """Return the genres and their ancestors, each with its parents.

        Links are added in order of rank, and one that would close a cycle is left out.
        """
        tree: Tree = {}
        for _, genre, parent in sorted(self._ranked_links(genres)):
            self._link(tree, genre, parent, {genre})
        return {name: tuple(sorted(tree.get(name, ()))) for name in closure(genres, tree)}

    def built_in_parents(self, genre: str) -> Sequence[str]:
        """Return the names of the genres that a genre goes under unless the owner places it.

        A near-synonym takes the place of its usual name: Rap goes where Hip-Hop would, unless the library
        has Hip-Hop too. A name that the owner coined has none, since Smoky Club need not be a kind of Club.
        """
        if self._vocabulary.rules.own_tree or genre in self._vocabulary.coined:
            return ()
        usual = usual_name(genre)
        replaces_usual = usual and not self._vocabulary.find(usual) and usual not in self._ancestors
        return parents_of(usual if replaces_usual else genre)

    def _ranked_links(self, genres: Iterable[str]) -> Iterator[tuple[int, str, str]]:
        """Yield (rank, genre, parent's name). The owner's links rank first, and those from merges last."""
        pending, seen = list(genres), set[str]()
        while pending:
            if (genre := pending.pop()) not in seen:
                seen.add(genre)
                rank = 0 if self._place(genre) else 1
                for parent in self._parents(genre):
                    pending.append(self._vocabulary.label(parent) or parent)
                    yield 2 if self._vocabulary.is_merged(parent) else rank, genre, parent

    def _link(self, tree: Tree, genre: str, parent: str, tried: set[str]) -> None:
        """Put a genre under a parent. If that was dropped, or merged into the genre, go on to its parents."""
        label = self._vocabulary.label(parent)
        if label and genre not in closure([label], tree):
            tree[genre] = (*{*tree.get(genre, ()), label},)
        elif self._vocabulary.is_merged(parent):
            for grandparent in sorted(set(self._parents(parent)) - tried):
                self._link(tree, genre, grandparent, tried | {parent})

    def _parents(self, genre: str) -> Sequence[str]:
        place = self._place(genre)
        return place["parents"] if place else self.built_in_parents(genre)

    def _place(self, genre: str) -> Place | None:
        return self._vocabulary.rules.places.get(label_key(genre)) or self._unlisted.get(genre_key(genre))


def _spelling_rank(name: str) -> tuple[bool, bool, bool, bool, str]:
    """Return a sort key that puts first the spelling that should name a label, of equally common ones."""
    standard = standard_name(name) or ""
    one_case = name in (name.lower(), name.upper())
    return name != standard, label_key(name) != label_key(standard), not is_listed(name), one_case, name
