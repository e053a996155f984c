"""Deciding labels, and editing their names and tree."""

from typing import Literal

from graphtag.kinds import Kind
from graphtag.library.base import LibraryBase, Names, listed
from graphtag.results import (
    Decision,
    Label,
    Members,
    Songs,
    StrPath,
)


class LabelMethods(LibraryBase):
    def labels(self, kind: Kind | None = None) -> list[Label]:
        """Every tag and genre with its counts."""
        from graphtag.search.overview import label_list

        return label_list(self._ws, kind)

    def members(self, kind: Kind) -> list[Members]:
        """Every label of a kind with its songs."""
        from graphtag.search.overview import members

        return members(self._ws, kind)

    def add(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Give songs labels, which no scan takes away. It lifts a rejection."""
        return self._decide("add", songs, tags, genres)

    def accept(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Make guesses the owner's labels: those named, or else graphtag's current answers."""
        return self._decide("accept", songs, tags, genres)

    def reject(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Say that songs do not have labels, whatever their files say: those named, or else the answers."""
        return self._decide("reject", songs, tags, genres)

    def remove(self, songs: Songs, *, tags: Names = (), genres: Names = ()) -> Decision:
        """Take labels, or rejections of them, off songs."""
        return self._decide("remove", songs, tags, genres)

    def rename(self, kind: Kind, old: str, new: str) -> None:
        """Give a label a name that no other has. Later scans read the old name as the new."""
        from graphtag.labels.naming import rename

        rename(self._ws, kind, old, new)

    def merge(self, kind: Kind, names: Names, into: str) -> None:
        """Make several labels one, which may be new. Later scans read the old names as the new."""
        from graphtag.labels.naming import merge

        merge(self._ws, kind, listed(names), into)

    def unmerge(self, kind: Kind, name: str) -> int:
        """Make a merged name a label of its own again, and return the number of songs that it got back."""
        from graphtag.labels.naming import unmerge

        return unmerge(self._ws, kind, name)

    def taxonomy(self) -> dict[str, tuple[str, ...]]:
        """Every genre with its parents."""
        from graphtag.store import labels

        return labels.tree(self._ws.db)

    def set_taxonomy(self, file: StrPath) -> None:
        """Replace the genre tree with that in a YAML file or a table. No song loses a genre."""
        from graphtag.labels.naming import load_tree

        load_tree(self._ws, file)

    def move_genre(self, genre: str, under: Names = ()) -> None:
        """Put a genre under other genres, or at the top. New names are added to the tree."""
        from graphtag.labels.naming import move

        move(self._ws, genre, listed(under))

    def _decide(
        self, action: Literal["add", "accept", "reject", "remove"], songs: Songs, tags: Names, genres: Names
    ) -> Decision:
        from graphtag.labels.editing import decide

        return decide(self._ws, action, songs, {"tags": listed(tags), "genres": listed(genres)})
