"""Builds a library's genre tree from the owner's places and the built-in tree, so that it has no cycle."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypedDict

from graphtag.loaders.genres.builtin import ancestors_of, genre_key, parents_of, usual_name
from graphtag.names import label_key
from graphtag.trees import Tree, closure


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
