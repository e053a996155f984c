"""Fits models to the library's labels, and keeps them until the labels or the songs change."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, rows_of
from graphtag.engine.methods import Renumbers, estimator
from graphtag.engine.protocol import Estimator, Ints
from graphtag.errors import NotEnoughDataError
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue, Representations, load_catalogue
from graphtag.inference.grouping import SongGroups, song_groups
from graphtag.kinds import KINDS, Kind
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.store import songs as stored_songs
from graphtag.workspace import Workspace

NO_LABELS = (
    "No song has a {what} to learn from yet. Label a few: with `graphtag ingest FOLDER --labels labels.csv`, "
    "`graphtag label add SONG --genre NAME`, or by ear in `graphtag serve`."
)


@dataclass(frozen=True)
class _Fitted:
    """A model with the key, space and ids of the catalogue that it was fitted on."""

    songs: str
    space: str
    ids: Ids
    model: Estimator | None


@dataclass
class TrainingSet:
    """The songs and one kind of label, as an estimator takes them."""

    ws: Workspace
    songs: Catalogue
    groups: SongGroups
    labels: LabelSnapshot

    @cached_property
    def X(self) -> Representations:
        return Representations(self.ws, self.songs, self.groups.recordings)

    @cached_property
    def Y(self) -> Ints:
        Y = self.labels.matrix(self.songs.ids)
        Y[~self.groups.single] = 0
        return Y

    def model(self, method: str) -> Estimator | None:
        """The method fitted to all the labels, or None if there are none."""
        name, key = f"{method}_{self.labels.kind}", digest(self.songs.key, self.groups.key, self.labels.key)
        estimator(method, None)  # An unknown name is refused before it names a file.
        cache = self.ws.cache
        if (fitted := cache.get(name, key)) is None:
            with self.ws.lock(name):
                fitted = cache.fetch(name, key, lambda: self._fit_all(method, cache.latest(name)))
        model: Estimator | None = fitted.model
        return model

    def model_without(self, method: str, row: int) -> Estimator | None:
        """The method fitted without a song's own labels, nor those of its other encodings."""
        given, _ = self.labels.of(self.songs.ids[row])
        if not given:
            return self.model(method)
        Y = self.Y.copy()
        Y[self.groups.recordings == self.groups.recordings[row]] = 0
        earlier = self.ws.cache.latest(f"{method}_{self.labels.kind}")
        current = earlier is not None and earlier.songs == self.songs.key
        return self._fit(method, Y, earlier.model if current else self.model(method))

    def _fit_all(self, method: str, earlier: _Fitted | None) -> _Fitted:
        songs, previous = self.songs, None
        if earlier and earlier.songs == songs.key:
            previous = earlier.model
        elif earlier and earlier.space == songs.space and isinstance(earlier.model, Renumbers):
            previous = earlier.model.renumbered(rows_of(earlier.ids, songs.ids))
        return _Fitted(songs.key, songs.space, songs.ids, self._fit(method, self.Y, previous))

    def _fit(self, method: str, Y: Ints, previous: Estimator | None) -> Estimator | None:
        if not (Y > 0).any():
            return None
        self.ws.progress(f"Learning {self.labels.kind}", 0, 0)
        return estimator(method, self.labels.parents, previous).fit(self.X, Y, groups=self.groups.groups)


def training_sets(ws: Workspace, kind: Kind | None = None) -> list[TrainingSet]:
    """A training set for each kind of label that the library has, or for the one kind."""
    found = list(available_training_sets(ws, kind))
    if not found:
        raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre"))
    return found


def available_training_sets(ws: Workspace, kind: Kind | None = None) -> Iterator[TrainingSet]:
    songs = load_catalogue(ws)
    for said in (label_snapshot(ws, each) for each in ([kind] if kind else KINDS)):
        if said.columns:
            yield TrainingSet(ws, songs, song_groups(ws, songs), said)


def link_all(ws: Workspace) -> None:
    """Bring all similarity edges up to date."""
    try:
        songs = load_catalogue(ws)
    except NotEnoughDataError:
        with ws.db.transaction(labels_untouched=True) as tx:
            linking.forget_edges(tx)
        return
    albums = songs.rows(stored_songs.whole_albums(ws.db))
    labelled = {
        said.kind: np.setdiff1d(songs.rows(said.songs_with(said.columns)), albums)
        for said in (label_snapshot(ws, kind) for kind in KINDS)
    }
    linking.link_songs(ws, songs, labelled)
