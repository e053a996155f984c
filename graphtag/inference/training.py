"""Fits models to the library's labels, and keeps them until the labels or the songs change."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from graphtag.cache import digest
from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.links import Ids, rows_of
from graphtag.engine.methods import estimator
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints
from graphtag.errors import NotEnoughDataError
from graphtag.inference import linking, starter
from graphtag.inference.catalogue import Catalogue, Representations, load_catalogue
from graphtag.inference.grouping import SongGroups, song_groups
from graphtag.kinds import KINDS, Kind
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.workspace import Workspace

NO_LABELS = (
    "No song has a {what} to learn from yet. Label a few: with `graphtag ingest FOLDER --labels labels.csv`, "
    "`graphtag label add SONG --genre NAME`, or by ear in `graphtag serve`."
)
_OTHER_LABELS = 64  # the commonest of the other kind, which serve as evidence


@dataclass(frozen=True)
class _Fitted:
    """A model, with what saves work for the next: its catalogue's songs and space."""

    ids: Ids
    space: str
    names: str  # as `SongGroups` has it
    model: Estimator | None


@dataclass(frozen=True)
class _Prior:
    """The starter's scores for the owner's labels, worked out only for the rows that are asked for."""

    offer: starter.Offer

    def __getitem__(self, rows: Ints) -> Floats:
        return self.offer.prior(rows)


@dataclass
class TrainingSet:
    """The songs and one kind of label, as an estimator takes them."""

    ws: Workspace
    songs: Catalogue
    groups: SongGroups
    labels: LabelSnapshot
    hidden: Bools | None = None  # songs whose labels are left out
    printed: bool = False  # whether the tagger's features are of the paper's own six seconds

    @cached_property
    def X(self) -> Features:
        groups, rhythm = self.groups, linking.nearest_songs(self.ws, self.songs, "rhythm")
        everything = np.bincount(groups.folders + 1)[groups.folders + 1] > len(groups.folders) * 0.9
        ties = {"artist": groups.artists, "guests": groups.guests, "album": groups.albums}
        ties |= {"folder": np.where(everything, -1, groups.folders), "year": groups.years}
        evidence: dict[str, Any] = ties | {"rhythm_near": rhythm.rows, "rhythm_weights": rhythm.weights}
        if (others := self._other_labels[1]).size:
            evidence["other_labels"] = others if self.hidden is None else others & ~self.hidden[:, None]
        if self.offer and self.offer.matches:
            evidence["prior"] = _Prior(self.offer)
        if self.printed:
            from graphtag.inference.printed import printed_features

            evidence |= printed_features(self.ws, self.songs)
        return ChainMap(evidence, cast("Any", Representations(self.ws, self.songs, groups.recordings)))

    @cached_property
    def given(self) -> Ints:
        """Songs by labels: 1 where given, and -1 where rejected."""
        return self.labels.matrix(self.songs.ids)

    @cached_property
    def Y(self) -> Ints:
        """What is learned from, which is not speech."""
        left_out = self.speech if self.hidden is None else self.speech | self.hidden
        return self.given * ~left_out[:, None] if left_out.any() else self.given

    @cached_property
    def labelled(self) -> Bools:
        return np.asarray(self.given.max(axis=1, initial=0) > 0)

    @cached_property
    def speech(self) -> Bools:
        return starter.speech(self.ws, self.songs)

    @cached_property
    def offer(self) -> starter.Offer | None:
        """What the starter can guess, if the library has its encoder."""
        found = starter.load_starter(self.ws, self.songs)
        return found.offer(self.labels) if found else None

    @cached_property
    def other_kind(self) -> LabelSnapshot:
        return label_snapshot(self.ws, "tags" if self.labels.kind == "genres" else "genres")

    def model(self, method: str) -> Estimator | None:
        """The method fitted to all the labels, or None if there are none."""
        estimator(method, None)  # An unknown name is refused before it names a file.
        if self.hidden is not None:
            return self._fit(method)
        name, cache = f"{method}_{self.labels.kind}", self.ws.cache
        others = self._other_labels[0] if method == "best" else None
        key = digest(self.songs.key, self.groups.key, self.labels.key, others)
        if (fitted := cache.get(name, key)) is None:
            with self.ws.lock(name):
                fitted = cache.fetch(
                    name,
                    key,
                    lambda: _Fitted(self.songs.ids, self.songs.space, self.groups.names, self._fit(method)),
                )
        model: Estimator | None = fitted.model
        return model

    def for_method(self, method: str) -> "TrainingSet":
        printed = method == "printed" and self.labels.kind == "tags"
        return replace(self, printed=True) if printed else self

    def best_model(self) -> GraphLabeller | None:
        return cast("GraphLabeller | None", self.model("best"))

    def without(self, row: int) -> "TrainingSet":
        """For a second opinion on a labelled song: without any of its labels, nor its other encodings'."""
        if not self.labels.of(self.songs.ids[row])[0]:
            return self
        return replace(self, hidden=self.groups.recordings == self.groups.recordings[row])

    @cached_property
    def _other_labels(self) -> tuple[str, Bools]:
        """Which songs have the commonest labels of the other kind, and a digest of that."""
        other = self.other_kind

        def commonest() -> tuple[str, Bools]:
            has = raise_parents(np.asfortranarray(other.matrix(self.songs.ids) > 0), other.parents or [])
            columns = np.sort(np.argsort(-has.sum(axis=0), kind="stable")[:_OTHER_LABELS])
            has = np.ascontiguousarray(has[:, columns])
            return digest(np.packbits(has).tobytes()), has

        return self.ws.cache.fetch(f"commonest_{other.kind}", digest(self.songs.key, other.key), commonest)

    def _fit(self, method: str) -> Estimator | None:
        songs, kind, Y = self.songs, self.labels.kind, self.Y
        states = np.flatnonzero((Y > 0).any(axis=1))
        if not len(states):
            return None
        self.ws.progress(f"Learning {kind}", 0, 0)
        model, groups = estimator(method, self.labels.parents), self.groups.groups
        if not isinstance(model, GraphLabeller):
            return model.fit(self.X, Y, groups=groups)
        earlier: _Fitted | None = self.ws.cache.latest(f"{method}_{kind}")
        links = linking.labelled_links(self.ws, songs, kind, states)
        if earlier is None or earlier.space != songs.space:
            return model.fit(self.X, Y, groups=groups, links=links)
        previous = cast("GraphLabeller | None", earlier.model)
        was = None if np.array_equal(earlier.ids, songs.ids) else rows_of(songs.ids, earlier.ids)
        # The last test knew the labels that are hidden now.
        retest = self.hidden is not None or earlier.names != self.groups.names
        return model.fit(self.X, Y, groups=groups, links=links, previous=previous, was=was, retest=retest)


def training_sets(ws: Workspace, kind: Kind | None = None) -> list[TrainingSet]:
    """A training set for each kind of label that the library has, or for the one kind."""
    found = [trainset for trainset in all_training_sets(ws, kind) if trainset.labels.columns]
    if not found:
        raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre"))
    return found


def all_training_sets(ws: Workspace, kind: Kind | None = None) -> Iterator[TrainingSet]:
    """Also those with no labels."""
    songs = load_catalogue(ws)
    groups = song_groups(ws, songs)
    for each in [kind] if kind else KINDS:
        yield TrainingSet(ws, songs, groups, label_snapshot(ws, each))


def link_all(ws: Workspace) -> None:
    """Bring all similarity edges up to date."""
    try:
        songs = load_catalogue(ws)
    except NotEnoughDataError:
        with ws.db.transaction() as tx:
            linking.forget_edges(tx)
        return
    music, labelled = ~starter.speech(ws, songs), {}
    for kind in KINDS:
        labels = label_snapshot(ws, kind)
        rows = songs.rows(labels.songs_with(labels.columns))
        labelled[kind] = rows[music[rows]]
    linking.link_songs(ws, songs, labelled)
