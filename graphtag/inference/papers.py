"""Compute and store the features of the papers' methods when they are first needed.

A scan leaves them out, since the default method never reads them. For the same reason, storing them
changes neither the catalogue's key nor the model version.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import NamedTuple

import numpy as np

from graphtag import trust
from graphtag.cache import digest
from graphtag.engine.protocol import Bools, Floats
from graphtag.errors import AudioError, NotEnoughDataError
from graphtag.inference.catalogue import Catalogue, read_feature
from graphtag.loaders.examine import holds_song
from graphtag.loaders.features import layout
from graphtag.loaders.workers import Failure, map_isolated, usable_cores
from graphtag.names import Kind
from graphtag.results import Song
from graphtag.store import features, library, songs
from graphtag.workspace import Workspace, log

# The stored features that each method reads, by kind of label.
_READS: dict[str, dict[Kind, Collection[str]]] = {
    "papers": {"tags": layout.ORIO_SHAPES, "genres": layout.BRECHEISEN_SHAPES},
    "printed": {"tags": layout.PRINTED_SHAPES, "genres": layout.BRECHEISEN_SHAPES},
}
_STEP = "Computing the papers' features"
_BATCH = 100  # songs stored in one transaction
_TIMEOUT = 300  # seconds for each song. The first waits for numba to compile parts of librosa.


class _Task(NamedTuple):
    song: Song
    names: Sequence[str]  # the features that it lacks


@dataclass
class PaperFeatures:
    """The papers' features that `method` reads, for a whole catalogue. The default method reads none."""

    ws: Workspace
    catalogue: Catalogue
    method: str

    @cached_property
    def failures(self) -> dict[str, str]:
        """The reasons why songs lack the features, by id. The first use computes those that are missing."""
        names = sorted(set[str]().union(*_READS.get(self.method, {}).values()))
        if not names:
            return {}
        # Checking every song takes seconds in a large library, so it is not repeated once all have them.
        key = digest(self.catalogue.key, library.songs_version(library.state(self.ws.db)), names)
        if self.ws.cache.get("paper_failures", key) == {}:
            return {}
        failures = compute_missing(self.ws, self.catalogue.ids.astype(str).tolist(), names)
        return self.ws.cache.put("paper_failures", key, failures)

    @cached_property
    def lacking(self) -> Bools:
        """A mask of the songs that have neither the features nor a file to compute them from."""
        lacking = np.zeros(len(self.catalogue.ids), bool)
        lacking[self.catalogue.rows(list(self.failures))] = True
        return lacking

    @property
    def key(self) -> str:
        """A cache key that changes with the songs that have the features."""
        return digest(self.catalogue.key, sorted(self.failures))

    def arrays(self, kind: Kind) -> dict[str, Floats]:
        """Return the features under the names that the estimators know, with NaN for the songs `lacking`."""
        return {
            name.removeprefix("printed_"): self.ws.cache.fetch(name, self.key, partial(self._read, name))
            for name in _READS.get(self.method, {}).get(kind, ())
        }

    def require(self, row: int) -> None:
        """Raise NotEnoughDataError if the song in this row lacks the features."""
        if self.lacking[row]:
            raise _refusal(self.failures[self.catalogue.ids_at([row])[0]])

    def _read(self, name: str) -> Floats:
        return read_feature(self.ws, self.catalogue.ids.astype(str).tolist(), name)


def compute_missing(ws: Workspace, ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Compute and store those of the named features that the songs lack.

    Return, by id, why a song is still without them, and log one notice for all such songs.
    Raise NotEnoughDataError if that is every song.
    """
    with ws.lock("paper_features"):
        missing = features.missing(ws.db, ids, names)
        by_id = songs.by_id(ws.db, list(missing))
        reasons = _out_of_reach(ws, by_id.values())
        if tasks := [_Task(song, missing[id]) for id, song in by_id.items() if id not in reasons]:
            reasons |= _compute(ws, tasks)
    failures = {id: f"{by_id[id].name}: {reasons[id]}" for id in sorted(reasons)}
    if failures:
        example = next(iter(failures.values()))
        if len(failures) == len(ids):
            raise _refusal(example)
        log.warning("Left out songs that lack the papers' features (%d in all). %s", len(failures), example)
    return failures


def _refusal(failure: str) -> NotEnoughDataError:
    return NotEnoughDataError(f"The papers' features cannot be computed for {failure}")


def _out_of_reach(ws: Workspace, candidates: Collection[Song]) -> dict[str, str]:
    """Return, by id, why a song's file is not to be opened. A library from elsewhere may name any path."""
    if not trust.is_trusted(ws.folder):
        return {song.id: "The library is not trusted. `graphtag trust` allows it." for song in candidates}
    reason = "Its file is not there. If it has moved, run `graphtag ingest FOLDER`."
    return {song.id: reason for song in candidates if not os.path.isfile(song.path)}  # noqa: PTH113


def _compute(ws: Workspace, tasks: Sequence[_Task]) -> dict[str, str]:
    """Run the tasks in worker processes and store the results. Return why any failed, by id."""
    import_module("graphtag.loaders.features.papers")  # Without librosa, this fails once and not per song.
    reasons: dict[str, str] = {}
    unsaved: dict[str, dict[str, bytes]] = {}
    ws.progress(_STEP, 0, len(tasks))
    try:
        with closing(map_isolated(_analyse, tasks, jobs=usable_cores(), timeout=_TIMEOUT)) as outcomes:
            for done, (task, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, Failure):
                    reasons[task.song.id] = outcome.reason
                else:
                    unsaved[task.song.id] = outcome
                if len(unsaved) == _BATCH:
                    _save(ws, unsaved)
                    unsaved = {}
                ws.progress(_STEP, done, len(tasks))
    finally:  # also after Ctrl-C
        _save(ws, unsaved)
    return reasons


def _save(ws: Workspace, packed: Mapping[str, Mapping[str, bytes]]) -> None:
    if packed:
        with ws.db.transaction() as tx:
            features.update(tx, packed)


def _analyse(task: _Task) -> dict[str, bytes]:
    """Compute one song's packed features. This runs in a worker."""
    from graphtag.loaders.features import papers

    song = task.song
    arrays: dict[str, np.ndarray] = {}
    if not holds_song(song.path, song.id, song.span):
        raise AudioError("Its file now holds other audio. Run `graphtag ingest`.")
    if layout.PAPER_SHAPES.keys() & task.names:
        arrays |= papers.analyse(song.path, song.span)
    if layout.PRINTED_SHAPES.keys() & task.names:
        printed = papers.analyse_as_printed(song.path, song.span, song.duration)
        arrays |= {f"printed_{name}": array for name, array in printed.items()}
    return {name: layout.pack(name, array) for name, array in arrays.items()}
