"""From a name as someone spelled it to the library's label, which is made if it is new."""

from functools import cached_property

from graphtag.errors import InputError, LimitError, NotFoundError, one_of
from graphtag.kinds import KINDS, SINGULAR, Kind
from graphtag.names import clean_label, label_key, printable
from graphtag.store import labels, library, tree
from graphtag.store.connection import Transaction

MAX_LABELS = 20_000


class Vocabulary:
    """The labels of one kind, within one transaction."""

    def __init__(self, tx: Transaction, kind: Kind) -> None:
        one_of("kind", kind, KINDS)
        self._tx = tx
        self.kind = kind
        self._origins = labels.names(tx, kind)
        self._by_key = {label_key(name): name for name in reversed(self._origins)}
        self._aliases = {label_key(old): name for old, name in labels.aliases(tx, kind).items()}

    def find(self, spelling: str) -> str | None:
        """The existing label that the spelling means, after renames and merges."""
        return self.own(self._meant(spelling))

    def own(self, spelling: str) -> str | None:
        """The existing label of this very name, in any spelling."""
        return spelling if spelling in self._origins else self._by_key.get(label_key(spelling))

    def require(self, spelling: str) -> str:
        if name := self.own(spelling) or self.find(spelling):
            return name
        raise NotFoundError(
            f"There is no {SINGULAR[self.kind]} {printable(spelling)!r}. See `graphtag label list`."
        )

    def ensure(self, text: str, origin: labels.Origin = "label") -> str:
        """The label that the text means, made if need be."""
        return self._make(self._meant(cleaned(text, self.kind)), origin)

    def _meant(self, spelling: str) -> str:
        return self._aliases.get(label_key(spelling), spelling)

    def _make(self, name: str, origin: labels.Origin) -> str:
        existing = self.own(name)
        if existing is None:
            if len(self._origins) >= MAX_LABELS:
                raise LimitError(f"A library holds at most {MAX_LABELS:,} {self.kind}; {name!r} is one more.")
            labels.create(self._tx, self.kind, [name], origin)
        elif self._origins[existing] in ("built-in", "starter") and origin == "label":
            labels.respell(self._tx, self.kind, existing, name)  # The owner's spelling beats the tree's.
            del self._origins[existing]
        else:
            return existing
        self._origins[name], self._by_key[label_key(name)] = origin, name
        if existing is None and (above := self._builtin_parents.get(label_key(name))):
            parents = {self._make(self._meant(parent), "built-in") for parent in above}
            tree.place(self._tx, {name: sorted(parents - {name})})
        return name

    @cached_property
    def _builtin_parents(self) -> dict[str, tuple[str, ...]]:
        if self.kind == "tags" or library.state(self._tx).get("own_tree"):
            return {}
        from graphtag.loaders.genres.taxonomy import builtin_tree

        return {label_key(name): parents for name, parents in builtin_tree().items()}


def cleaned(text: str, kind: Kind) -> str:
    if name := clean_label(text):
        return name
    raise InputError(f"{printable(text)!r} is empty or a placeholder, and cannot be a {SINGULAR[kind]}.")
