"""A library as the arrays that the estimators take, and the models that are fitted to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from graphtag.cache import digest
from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.methods import DEFAULT, estimator
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints
from graphtag.engine.starter.model import StarterModel
from graphtag.errors import NotEnoughDataError
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue, load_catalogue
from graphtag.inference.columns import Columns, with_starter
from graphtag.inference.grouping import SongGroups, song_groups
from graphtag.inference.papers import PaperFeatures
from graphtag.inference.space import STARTER
from graphtag.inference.version import model_version
from graphtag.kinds import KINDS, Kind
from graphtag.labels import derive
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.store import edges
from graphtag.workspace import Workspace

NO_LABELS = (
    "No song has a {what} to learn from yet. Label a few: with `graphtag ingest FOLDER --labels labels.csv`, "
    "`graphtag label add SONG --genre NAME`, or by ear in `graphtag serve`."
)
_OTHER_LABELS = 64  # the commonest of the other kind, which serve as evidence


@dataclass
class TrainingSet:
    """The songs and one kind of label, as `method` takes them."""

    ws: Workspace
    songs: Catalogue
    groups: SongGroups
    labels: LabelSnapshot
    other_kind: LabelSnapshot
    version: str
    papers: PaperFeatures
    method: str = DEFAULT
    hidden: Bools | None = None  # songs whose labels, of both kinds, are left out

    @cached_property
    def columns(self) -> Columns:
        """The labels that can be guessed."""
        labels = self.labels
        if self.starter is None:
            return Columns(labels.kind, labels.columns, labels.tree, {})
        return self.ws.cache.fetch(f"columns_{labels.kind}", self.version, self._columns_with_starter)

    @cached_property
    def X(self) -> Features:
        groups = self.groups
        X: dict[str, Any] = {"artist": groups.artists, "guests": groups.guests, "album": groups.albums}
        X |= {"folder": groups.small_folders, "year": groups.years}
        for by in edges.ASPECTS:
            near = linking.nearest_songs(self.ws, self.songs, by)
            X |= {f"{by}_near": near.rows, f"{by}_weights": near.weights}
        if self.other_columns:
            has = self._other_labels[1]
            X["other_labels"] = has if self.hidden is None else has & ~self.hidden[:, None]
        if self.starter:
            X["prior"] = self.ws.cache.fetch(f"prior_{self.labels.kind}", self._sound_key, self._prior)
        X |= {**self.songs.points, "recording": groups.recordings.astype(np.float64)}
        return X | self.papers.arrays(self.labels.kind)

    @cached_property
    def given(self) -> Ints:
        """Songs by `columns`: 1 where given, and -1 where rejected."""
        return self.labels.matrix(self.songs.ids, self.columns.names)

    @cached_property
    def left_out(self) -> Bools:
        """The songs whose labels are not learned from: speech, those that lack features, and the hidden."""
        unusable = self.songs.speech | self.papers.lacking
        return unusable if self.hidden is None else unusable | self.hidden

    @cached_property
    def Y(self) -> Ints:
        """What is learned from."""
        return self.given * ~self.left_out[:, None] if self.left_out.any() else self.given

    @cached_property
    def labelled(self) -> Bools:
        return np.asarray(self.given.max(axis=1, initial=0) > 0)

    @cached_property
    def other_columns(self) -> list[str]:
        """The labels of the other kind that serve as evidence."""
        return self._other_labels[0] if self.other_kind.columns else []

    @cached_property
    def starter(self) -> StarterModel | None:
        """None if the library lacks the starter's encoder, or the method has no use for it."""
        if STARTER not in self.songs.points or self.method != DEFAULT:
            return None
        return self.ws.cache.fetch(
            "starter", self._sound_key, lambda: StarterModel.fit(*self._starter_inputs())
        )

    def new_estimator(self) -> Estimator:
        model = estimator(self.method, self.columns.parents)
        if isinstance(model, GraphLabeller):
            model.min_score = self.ws.settings.min_score
            model.prior_columns = self.columns.starter_matrix() if self.starter else None
        return model

    def model(self) -> Estimator | None:
        """Return the method fitted to the labels, or None if it has nothing to go on."""
        estimator(self.method, None)  # An unknown name is refused before it names a file.
        if not self.columns.names:  # So no features are computed in vain.
            return None
        if self.hidden is not None:
            return self._fit()
        name, key = f"{self.method}_{self.labels.kind}", digest(self.papers.key, self.version)
        if (found := self.ws.cache.get(name, key)) is None:
            with self.ws.lock(name):
                found = self.ws.cache.fetch(name, key, lambda: [self._fit()])
        return cast("Estimator | None", found[0])

    def default_model(self) -> GraphLabeller | None:
        return cast("GraphLabeller | None", self.model())

    def without(self, row: int) -> "TrainingSet":
        """For a second opinion on a labelled song: without any of its labels, nor its other encodings'."""
        if not self.labels.of(self.songs.ids[row])[0]:
            return self
        return replace(self, hidden=self.groups.recordings == self.groups.recordings[row])

    def _fit(self) -> Estimator | None:
        if not ((self.Y > 0).any() or self.columns.from_starter):
            return None
        self.ws.progress(f"Learning {self.labels.kind}", 0, 0)
        return self.new_estimator().fit(self.X, self.Y, groups=self.groups.groups)

    def _columns_with_starter(self) -> Columns:
        labels = self.labels
        stored = derive.vocabularies(self.ws.db)[labels.kind]
        spelled = {*labels.columns, *filter(stored.find, labels.tree)}  # not those that only guesses have
        vocabulary = Vocabulary.of_labels(labels.kind, spelled, labels.aliases)
        return with_starter(labels.columns, labels.tree, vocabulary, own_tree=stored.rules.own_tree)

    @cached_property
    def _sound_key(self) -> str:
        return digest(self.songs.key, self.groups.key, linking.links_version(self.ws, "timbre"))

    def _starter_inputs(self) -> tuple[Floats, Ints, Ints]:
        return (
            self.songs.points[STARTER],
            linking.nearest_songs(self.ws, self.songs).rows,
            self.groups.artists,
        )

    def _prior(self) -> Floats:
        assert self.starter is not None
        return self.starter.probabilities(self.labels.kind, *self._starter_inputs())

    @cached_property
    def _other_labels(self) -> tuple[list[str], Bools]:
        """The commonest labels of the other kind, and which songs have them."""
        other = self.other_kind

        def commonest() -> tuple[list[str], Bools]:
            given = other.matrix(self.songs.ids, other.columns) > 0
            has = raise_parents(np.asfortranarray(given), other.parents or [])
            columns = np.sort(np.argsort(-has.sum(axis=0), kind="stable")[:_OTHER_LABELS])
            return [other.columns[column] for column in columns], np.ascontiguousarray(has[:, columns])

        return self.ws.cache.fetch(f"commonest_{other.kind}", digest(self.songs.key, other.key), commonest)


def training_sets(ws: Workspace, kind: Kind | None = None, method: str = DEFAULT) -> list[TrainingSet]:
    """Return a training set for each kind of label that the library has, or for the one kind."""
    found = [trainset for trainset in all_training_sets(ws, kind, method) if trainset.labels.columns]
    if not found:
        raise NotEnoughDataError(NO_LABELS.format(what=kind[:-1] if kind else "tag or genre"))
    return found


def all_training_sets(
    ws: Workspace, kind: Kind | None = None, method: str = DEFAULT
) -> Iterator[TrainingSet]:
    """Yield also those with no labels."""
    songs = load_catalogue(ws)
    linking.ensure_linked(ws, songs, "rhythm")
    groups, version = song_groups(ws, songs), model_version(ws)
    papers = PaperFeatures(ws, songs, method)
    for each in [kind] if kind else KINDS:
        labels, other = label_snapshot(ws, each), label_snapshot(ws, "tags" if each == "genres" else "genres")
        yield TrainingSet(ws, songs, groups, labels, other, version, papers, method)
