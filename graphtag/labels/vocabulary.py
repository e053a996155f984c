"""From a name as someone spelled it to the library's label. Nothing else resolves a spelling.

The owner's word comes first: renames and merges, then the library's labels, and only then what the
built-in tree knows of synonyms and places.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from graphtag.errors import InputError, LimitError, NotFoundError, one_of
from graphtag.kinds import KINDS, SINGULAR, Kind
from graphtag.loaders.genres.builtin import (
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
from graphtag.names import clean_label, label_key, printable
from graphtag.store import labels, library, tree
from graphtag.store.connection import Runner, Transaction
from graphtag.store.labels import Origin

MAX_LABELS = 20_000
FILE = "file"
NO_LABEL = ""  # what a name is an alias of, once the owner has called it junk
# The sources in which people name each label themselves. Any other is a field that programs fill too.
LITERAL_SOURCES = ("owner", "accepted", "comment", "table", "playlists", "genre-folders", "tag-folders")
_UNSPELLED = ("built-in", "starter")  # the origins of labels that no person has spelled
_TAG_SIGNS = re.compile(r"(?:,| / )(?![^()]*\))")
_T = TypeVar("_T")


def is_field(kind: Kind, source: str) -> bool:
    """Whether a source's values come from a genre or mood field, which may join names or hold junk."""
    return source == FILE or (kind == "genres" and source.partition(":")[0] not in LITERAL_SOURCES)


def spelling_rank(name: str) -> tuple[bool, bool, bool, bool, str]:
    """Lowest for the spelling that should name a label, so that the order of songs does not matter."""
    standard = standard_name(name) or ""
    one_case = name in (name.lower(), name.upper())
    return name != standard, label_key(name) != label_key(standard), not is_listed(name), one_case, name


class Spellings:
    """What names mean among the labels of one kind. `aliases` are what renamed labels are called now."""

    def __init__(self, kind: Kind, origins: Mapping[str, Origin | None], aliases: Mapping[str, str]) -> None:
        one_of("kind", kind, KINDS)
        self.kind = kind
        self.origins = dict(origins)
        self.aliases = dict(aliases)
        self._by_key = {label_key(name): name for name in reversed(self.origins)}
        self._aliases_by_key = {label_key(old): name for old, name in aliases.items()}
        self._chosen = set(aliases.values())

    @classmethod
    def stored(cls, db: Runner, kind: Kind) -> "Spellings":
        return Spellings(kind, labels.names(db, kind), labels.aliases(db, kind))

    def find(self, spelling: str) -> str | None:
        """The existing label that the spelling means, after renames and merges, or as a synonym."""
        meant = self._meant(spelling)
        return self.own(meant) or self.synonym(meant)

    def own(self, spelling: str) -> str | None:
        """The existing label of this very name, apart from case, spaces and hyphens."""
        return spelling if spelling in self.origins else self._by_key.get(label_key(spelling))

    def renamed(self, spelling: str) -> str | None:
        """The existing label that the owner renamed or merged this name to."""
        return self.own(self._aliases_by_key.get(label_key(spelling), NO_LABEL))

    def synonym(self, spelling: str) -> str | None:
        """The existing genre that is another spelling of the name, as `DnB` is of `Drum n Bass`."""
        return self._by_genre_key.get(genre_key(spelling)) if self.kind == "genres" and spelling else None

    def nearest(self, name: str) -> str | None:
        """The label that a name means, or else one that most people use for it: `Rap` for `Hip-Hop`."""
        near, family = built_in().near_synonyms, usual_name(name) or standard_name(name)
        others = [family, *(other for other in near if near[other] == family)] if family else []
        return next(filter(None, map(self.find, [name, *others])), None)

    def require(self, spelling: str) -> str:
        if name := self.own(spelling) or self.find(spelling):
            return name
        raise NotFoundError(
            f"There is no {SINGULAR[self.kind]} {printable(spelling)!r}. See `graphtag label list`."
        )

    def identity(self, spelling: str) -> str:
        """The same for all the spellings of a label, whether or not the library has it."""
        meant = self._meant(spelling)
        return self.find(meant) or (genre_key if self.kind == "genres" else label_key)(meant)

    def read(self, value: str, source: str = FILE) -> list[str]:
        """The names in one of a source's values, as it spells them. A field's may be several, or none."""
        names = self.parts(value) if is_field(self.kind, source) else [value]
        return [name for name in names if self._meant(name) != NO_LABEL]

    def labels_in(self, value: str, source: str = FILE) -> list[str]:
        """The existing labels that one of a source's values means."""
        return list(dict.fromkeys(filter(None, map(self.find, self.read(value, source)))))

    def parts(self, value: str, *, even_the_owners: bool = False) -> list[str]:
        """What a field's value is split into. A name that the owner uses stays whole."""

        def is_owners(name: str) -> bool:
            return not (even_the_owners and name == value) and self._is_owners_spelling(name)

        if self.kind == "tags":
            return [value] if is_owners(value) else unique_labels(_TAG_SIGNS.split(value))
        names = unique_labels(
            split_value(value, is_owners=is_owners, in_library=lambda n: bool(self.find(n)))
        )
        blend = self.own(" ".join(names)) if len(names) == 2 and value.count("/") == 1 else None
        return [blend] if blend and self.halves(blend) and not even_the_owners else names

    def halves(self, label: str) -> tuple[str, ...]:
        """The two genres that a label blends, if people have named it. `Folk/Rock` then means Folk Rock."""
        return (
            blended_genres(label) if self.kind == "genres" and self.origins[label] not in _UNSPELLED else ()
        )

    def is_owners(self, label: str) -> bool:
        """Whether the owner chose a label's name: by typing it, or in a table, a folder or the tree."""
        return self.origins[label] not in ("field", *_UNSPELLED) or label in self._chosen

    def _is_owners_spelling(self, name: str) -> bool:
        label = self.own(name) or self.synonym(name)
        return bool(label and self.is_owners(label)) or self._meant(name) != name

    def _meant(self, spelling: str) -> str:
        if (renamed := self._aliases_by_key.get(label_key(spelling))) is not None:
            return renamed
        if self.kind == "tags" or not self.aliases or self.own(spelling) or self.synonym(spelling):
            return spelling
        return self._aliases_by_genre_key.get(genre_key(spelling), spelling)

    @cached_property
    def _by_genre_key(self) -> dict[str, str]:
        def claim(name: str) -> tuple[object, ...]:
            return not self.is_owners(name), self.origins[name] in _UNSPELLED, spelling_rank(name)

        return {genre_key(name): name for name in sorted(self.origins, key=claim, reverse=True)}

    @cached_property
    def _aliases_by_genre_key(self) -> dict[str, str]:
        return {genre_key(old): name for old, name in self.aliases.items()}


class Vocabulary(Spellings):
    """The labels of one kind within one transaction, to which labels can be added."""

    def __init__(self, tx: Transaction, kind: Kind) -> None:
        one_of("kind", kind, KINDS)
        super().__init__(kind, labels.names(tx, kind), labels.aliases(tx, kind))
        self._tx = tx
        self._unsaved: dict[str, Origin] = {}
        self._unsaved_places: dict[str, list[str]] = {}

    def ensure(self, text: str, origin: Origin = "label") -> str:
        """The label that the text means, made if need be. The owner can name what was called junk."""
        name = cleaned(text, self.kind)
        if origin == "label" and self._meant(name) == NO_LABEL:
            return self.keep(name)
        return self._saved(self._make(name, origin))

    def ensure_all(self, names: Iterable[str], source: str) -> dict[str, str]:
        """The label for each of a source's names. A label takes the best spelling that it is given."""
        origin: Origin = "field" if is_field(self.kind, source) else "label"
        found = {}
        for name in sorted(set(names), key=spelling_rank):
            label = self.find(name)
            better = label and (origin == "label" or spelling_rank(name) < spelling_rank(label))
            if label and better and not self.is_owners(label):
                self._respell(label, name, origin)
            found[name] = self._make(name, origin)
        return self._saved(found)

    def keep(self, text: str) -> str:
        """A label of the owner's with exactly this name, whatever it was an alias or a synonym of."""
        name = cleaned(text, self.kind)
        labels.unalias(self._tx, self.kind, name)
        self._aliases_by_key.pop(label_key(name), None)
        if (label := self.own(name)) is None:
            if (twin := self.synonym(name)) and not self.is_owners(twin):
                self._note(twin, "label")  # or it would be read as a spelling of the new one
            return self._saved(self._create(name, "label", ()))
        return label if self.is_owners(label) else self._saved(self._respell(label, name, "label"))

    def places(self, genre: str) -> list[str]:
        """The labels that the built-in tree puts a genre under, made if need be."""
        return self._saved(self._places(genre, ()))

    def _places(self, genre: str, below: tuple[str, ...]) -> list[str]:
        usual = usual_name(genre)  # Rap stands in for Hip-Hop, unless the library has that too.
        parents = parents_of(usual if usual and not self.find(usual) else genre)
        below = (*below, genre)
        made = {self._make(parent, "built-in", below) for parent in parents if self._meant(parent)}
        return sorted(made - set(below))

    @cached_property
    def has_own_tree(self) -> bool:
        return bool(library.state(self._tx).get("own_tree"))

    def _make(self, name: str, origin: Origin, below: tuple[str, ...] = ()) -> str:
        label = self.find(name)
        if label is None:
            return self._create(self._meant(name) or name, origin, below)
        if origin in _UNSPELLED or self.is_owners(label):
            return label
        if self.origins[label] in _UNSPELLED:
            return self._respell(label, name, origin)
        return self._note(label, origin) if origin == "label" and self.own(name) else label

    def _create(self, name: str, origin: Origin, below: tuple[str, ...]) -> str:
        if len(self.origins) >= MAX_LABELS:
            raise LimitError(f"A library holds at most {MAX_LABELS:,} {self.kind}; {name!r} is one more.")
        self._note(name, origin)
        if self.kind == "genres" and not self.has_own_tree and (parents := self._places(name, below)):
            self._unsaved_places[name] = parents
        return name

    def _respell(self, label: str, name: str, origin: Origin) -> str:
        if name != label:
            labels.respell(self._tx, self.kind, self._saved(label), name)
            del self.origins[label], self._by_key[label_key(label)]
            self._by_genre_key.pop(genre_key(label), None)
        return self._note(name, origin)

    def _note(self, name: str, origin: Origin) -> str:
        self._unsaved[name] = self.origins[name] = origin
        self._by_key[label_key(name)] = name
        if self.kind == "genres":
            self._by_genre_key.setdefault(genre_key(name), name)
        return name

    def _saved(self, result: _T) -> _T:
        """Store the new labels and their places together, since a first scan makes thousands."""
        for origin in set(self._unsaved.values()):
            labels.create(
                self._tx, self.kind, [n for n in self._unsaved if self._unsaved[n] == origin], origin
            )
        if self._unsaved_places:
            tree.place(self._tx, self._unsaved_places)
        self._unsaved, self._unsaved_places = {}, {}
        return result


def cleaned(text: str, kind: Kind) -> str:
    if name := clean_label(text):
        return name
    raise InputError(f"{printable(text)!r} is empty or a placeholder, and cannot be a {SINGULAR[kind]}.")
