"""What makes a backup whole. An export is held to it as well, so that none is written that import refuses."""

import re
from collections.abc import Sequence
from itertools import compress
from operator import itemgetter

from graphtag.store import backup, library

_SONG_ID = re.compile("[0-9a-f]{12,64}")
_KEYS = {"Song": "id", "Tag": "name", "Genre": "name", "AudioFile": "path_bytes"}
_PATHS = {"AudioFile": "path_bytes", "FileWrite": "path_bytes", "LabelSource": "path", "KeptPlaylist": "path"}


class Checker:
    """Takes all nodes and then all edges, in parts. Raises ValueError, TypeError or LookupError."""

    def __init__(self) -> None:
        self.numbers = set[int]()
        self._keys = set[tuple[str, object]]()
        self._unanalysed = set[int]()
        self._own: list[backup.Node] = []

    def nodes(self, rows: Sequence[backup.Node]) -> None:
        _check_names(set().union(*map(itemgetter(1), rows), *map(itemgetter(2), rows)))
        for number, labels, properties in rows:
            if number in self.numbers or set(library.NODE_LABELS).isdisjoint(labels):
                raise ValueError("it holds a node twice, or one that is not graphtag's")
            self.numbers.add(number)
            for label in labels:
                self._check_properties(label, properties)
            if "Song" in labels:
                self._unanalysed.add(number)
            if backup.LIBRARY in labels:
                self._own.append((number, labels, properties))

    def edges(self, rows: Sequence[backup.Edge]) -> None:
        starts, types, ends, properties = (list(map(itemgetter(column), rows)) for column in range(4))
        if not (self.numbers.issuperset(starts) and self.numbers.issuperset(ends)):
            raise ValueError("an edge lacks one of its nodes")
        _check_names(set(types).union(*properties))
        self._unanalysed.difference_update(compress(starts, map("HAS_FEATURES".__eq__, types)))

    def finish(self) -> backup.Node:
        """The library node."""
        if self._unanalysed:
            raise ValueError("a song lacks its features")
        state = self._own[0][2] if len(self._own) == 1 else {}
        if state.get("format") not in range(1, library.FORMAT + 1) or "restoring" in state:
            raise ValueError("it does not hold one whole library")
        return self._own[0]

    def _check_properties(self, label: str, properties: backup.Properties) -> None:
        if label == "Song" and not _SONG_ID.fullmatch(properties["id"]):
            raise ValueError(f"{properties['id']!r} is not a song's id")
        if label in _PATHS and b"\0" in properties[_PATHS[label]]:
            raise ValueError("a path in it is not a path")
        if label in _KEYS and (key := properties.get(_KEYS[label])) is not None:
            if (label, key) in self._keys:
                raise ValueError(f"it holds the {label} {key!r} twice")
            self._keys.add((label, key))


def _check_names(names: set[str]) -> None:
    if not all(isinstance(name, str) and name and "\0" not in name for name in names):
        raise ValueError("Neo4j would refuse a name in it")
