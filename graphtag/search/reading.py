"""Reads songs and labels for the answers to questions."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import islice

from graphtag.errors import NotEnoughDataError
from graphtag.inference.version import model_version
from graphtag.kinds import Kind
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.results import Song
from graphtag.store import songs
from graphtag.workspace import Workspace

_BATCH = 50  # songs read at a time until they are long enough
_PART, _THREADS = 1000, 3


class Reader:
    """Reads each song and kind of label once, however many questions it answers. It is for one command."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self._songs: dict[str, Song] = {}
        self.speech_left_out = 0  # by the last `find`
        self.labels = cache(self._labels)

    def songs(self, ids: Sequence[str]) -> list[Song]:
        unread = [id for id in ids if id not in self._songs]
        parts = [unread[start : start + _PART] for start in range(0, len(unread), _PART)]
        with ThreadPoolExecutor(_THREADS) as threads:  # Neo4j gives a query only one core.
            for found in threads.map(partial(songs.by_id, self.ws.db), parts):
                self._songs |= found
        return [self._songs[id] for id in ids if id in self._songs]

    def first(self, ids: Iterable[str], count: int | None, minutes: float | None) -> list[Song]:
        """The first `count` songs, or fewer if that brings their length nearer to `minutes`."""
        ids = islice(ids, count)
        if minutes is None:
            return self.songs(list(ids))
        taken, seconds = list[Song](), 60 * minutes
        while batch := list(islice(ids, _BATCH)):
            for song in self.songs(batch):
                if taken and song.duration > 2 * seconds:
                    return taken
                taken.append(song)
                seconds -= 0 if song.missing else song.duration
        return taken

    def _labels(self, kind: Kind) -> tuple[LabelSnapshot, str]:
        """The labels, and the version that current guesses of them have."""
        snapshot = label_snapshot(self.ws, kind)
        return snapshot, model_version(self.ws)

    @cached_property
    def speech(self) -> frozenset[str]:
        """The ids of podcasts, audiobooks and skits."""
        from graphtag.inference.catalogue import load_catalogue

        try:
            catalogue = load_catalogue(self.ws)
        except NotEnoughDataError:  # No song has been heard.
            return frozenset()
        return frozenset(catalogue.names(catalogue.speech.nonzero()[0]))
