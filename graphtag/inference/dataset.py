"""Turn a library into the arrays that the estimators take, and fit and cache the models.

`TrainingSet.X` is a plain dict of arrays, so the engine never reads the database.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from graphtag import selection
from graphtag.cache import digest
from graphtag.engine.best import GraphLabeller, walk
from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.methods import DEFAULT, estimator
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints
from graphtag.engine.zero_shot import ZeroShotModel
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import linking, papers
from graphtag.inference.catalogue import LOGITS, Catalogue, load_catalogue, read_feature
from graphtag.inference.columns import Columns, columns_with_styles, columns_with_zero_shot, style_meanings
from graphtag.inference.grouping import SongGroups, song_groups
from graphtag.inference.papers import PaperFeatures
from graphtag.inference.styles import LibraryStyles, library_styles
from graphtag.inference.version import model_version
from graphtag.labels import derive
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.features import layout
from graphtag.names import KINDS, SINGULAR, Kind
from graphtag.results import Arrays, LabelMatrix, Songs
from graphtag.store import edges
from graphtag.workspace import Workspace

_MAX_OTHER_LABELS = 64  # So many labels of the other kind, the commonest, serve as evidence.
_POINTS = ("kernel_features", "timbre", "rhythm", "overall", "remoteness")  # the default features


@dataclass
class TrainingSet:
    """The songs and one kind of label, as the arrays that `method` takes. Each is built when first used."""

    ws: Workspace
    catalogue: Catalogue
    groups: SongGroups
    labels: LabelSnapshot
    other_kind: LabelSnapshot  # the genres if `labels` are the tags, and the other way round
    version: str  # the model version
    papers: PaperFeatures
    method: str = DEFAULT
    hidden: Bools | None = None  # songs whose labels, of both kinds, are left out

    @property
    def kind(self) -> Kind:
        return self.labels.kind

    @cached_property
    def columns(self) -> Columns:
        """The labels that can be guessed: the owner's, then those that need no examples."""
        if self.zero_shot is None and self.styles is None:
            return Columns.of(self.labels)
        return self.ws.cache.fetch(f"columns_{self.kind}", self.version, self._all_columns)

    @cached_property
    def X(self) -> Features:
        """The features and the graph's edges by name, each an array with a row for each song."""
        X: dict[str, Any] = {
            "artist": self.groups.artists,
            "guests": self.groups.guests,
            "album": self.groups.albums,
            "folder": self.groups.small_folders,
            "year": self.groups.years,
        }
        for by in edges.ASPECTS:
            near = linking.nearest_songs(self.ws, self.catalogue, by)
            X |= {f"{by}_near": near.rows, f"{by}_weights": near.weights}
        if self.other_columns:
            _, has = self._other_labels
            X["other_labels"] = has if self.hidden is None else has & ~self.hidden[:, None]
        if self.zero_shot:
            X["prior"] = self.ws.cache.fetch(f"prior_{self.kind}", self._zero_shot_key, self._prior)
        if self.styles:
            X |= self.styles.X
        X |= {**self.catalogue.points, "recording": self.groups.recordings.astype(np.float64)}
        return X | self.papers.arrays(self.kind)

    @cached_property
    def given(self) -> Ints:
        """A matrix of songs by `columns`: 1 where a label was given, and -1 where it was rejected."""
        return self.labels.matrix(self.catalogue.ids, self.columns.names)

    @cached_property
    def left_out(self) -> Bools:
        """A mask of the songs that are not learned from: speech, those that lack features, and the hidden."""
        unusable = self.catalogue.speech | self.papers.lacking
        return unusable if self.hidden is None else unusable | self.hidden

    @cached_property
    def Y(self) -> Ints:
        """The training labels: `given`, with zeros for the songs that are `left_out`."""
        return self.given * ~self.left_out[:, None] if self.left_out.any() else self.given

    @cached_property
    def labelled(self) -> Bools:
        """A mask of the songs that have a label of this kind."""
        return np.asarray(self.given.max(axis=1, initial=0) > 0)

    @cached_property
    def other_columns(self) -> list[str]:
        """The labels of the other kind that serve as evidence."""
        return self._other_labels[0] if self.other_kind.columns else []

    @cached_property
    def zero_shot(self) -> ZeroShotModel | None:
        """The zero-shot model, or None if the library lacks YAMNet or the method has no use for it."""
        if LOGITS not in self.catalogue.points or self.method != DEFAULT:
            return None
        return self.ws.cache.fetch(
            "starter", self._zero_shot_key, lambda: ZeroShotModel.fit(*self._zero_shot_inputs())
        )

    @cached_property
    def styles(self) -> LibraryStyles | None:
        """What the artists are known for, or None if that is nothing or the method has no use for it."""
        return library_styles(self.ws, self.catalogue) if self.method == DEFAULT else None

    def songs_through_styles(self, row: int) -> Ints:
        """Return the labelled songs that a walk may reach through the styles of this song's artist."""
        if self.styles is None:
            return np.arange(0)
        styles = self.styles.X["styles"]

        def examples() -> Ints:
            return walk.style_examples(styles, self.groups.artists, np.asarray(self.Y.any(axis=1)))

        name = f"style_examples_{self.kind}"
        table = self.ws.cache.fetch(name, self.version, examples) if self.hidden is None else examples()
        rows = table[styles[row, : walk.EDGES["style"]]]
        return np.asarray(rows[rows >= 0])

    def new_estimator(self) -> Estimator:
        """Return an unfitted estimator of the method."""
        model = estimator(self.method, self.columns.parents)
        if isinstance(model, GraphLabeller):
            model.min_score = self.ws.settings.min_score
            model.prior_columns = self.columns.zero_shot_matrix() if self.zero_shot else None
            if self.styles:
                model.style_meanings = style_meanings(self.columns, self.styles.index, self.vocabulary)
        return model

    def model(self) -> Estimator | None:
        """Return the method fitted to the labels, or None if it has nothing to learn from."""
        estimator(self.method, None)  # This refuses an unknown method before it names a cache file.
        if not self.columns.names:  # Checked first, so that no features are computed in vain.
            return None
        if self.hidden is not None:
            return self._fit()
        name, key = f"{self.method}_{self.kind}", digest(self.papers.key, self.version)
        cached = self.ws.cache.get(name, key)
        if cached is None:
            with self.ws.lock(name):
                cached = self.ws.cache.fetch(name, key, lambda: [self._fit()])  # A list can also hold None.
        return cast("Estimator | None", cached[0])

    def default_model(self) -> GraphLabeller | None:
        """Return `model()`, for callers that know the method to be the default."""
        return cast("GraphLabeller | None", self.model())

    def without(self, id: str) -> "TrainingSet":
        """Hide the labels of a song and of its other encodings, so that they do not inform its own guess."""
        row = self.catalogue.rows([id])[0]
        given, _ = self.labels.of(self.catalogue.ids[row])
        if not given:
            return self
        return replace(self, hidden=self.groups.recordings == self.groups.recordings[row])

    def _fit(self) -> Estimator | None:
        if not ((self.Y > 0).any() or self.columns.from_zero_shot or (self.styles and self.kind == "genres")):
            return None
        self.ws.progress(f"Learning {self.kind}", 0, 0)
        return self.new_estimator().fit(self.X, self.Y, groups=self.groups.fold_groups)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The owner's names, without those that only guesses have."""
        owners = {*self.labels.columns, *filter(self._stored_vocabulary.find, self.labels.tree)}
        return Vocabulary.of_labels(self.kind, owners, self.labels.aliases)

    @cached_property
    def _stored_vocabulary(self) -> Vocabulary:
        return derive.vocabularies(self.ws.db)[self.kind]

    def _all_columns(self) -> Columns:
        own, tree, own_tree = self.labels.columns, self.labels.tree, self._stored_vocabulary.rules.own_tree
        columns = Columns.of(self.labels)
        if self.zero_shot:
            columns = columns_with_zero_shot(own, tree, self.vocabulary, own_tree=own_tree)
        if self.styles and self.kind == "genres" and not own_tree:
            columns = columns_with_styles(columns, own, self.styles.index, self.vocabulary)
        return columns

    @cached_property
    def _zero_shot_key(self) -> str:
        return digest(self.catalogue.key, self.groups.key, linking.links_version(self.ws, "timbre"))

    def _zero_shot_inputs(self) -> tuple[Floats, Ints, Ints]:
        neighbours = linking.nearest_songs(self.ws, self.catalogue)
        return self.catalogue.points[LOGITS], neighbours.rows, self.groups.artists

    def _prior(self) -> Floats:
        assert self.zero_shot is not None
        return self.zero_shot.probabilities(self.kind, *self._zero_shot_inputs())

    @cached_property
    def _other_labels(self) -> tuple[list[str], Bools]:
        """The commonest labels of the other kind, and a matrix of which songs have them."""
        other = self.other_kind

        def commonest() -> tuple[list[str], Bools]:
            given = other.matrix(self.catalogue.ids, other.columns) > 0
            has = raise_parents(np.asfortranarray(given), Columns.of(other).parents or [])
            columns = np.sort(np.argsort(-has.sum(axis=0), kind="stable")[:_MAX_OTHER_LABELS])
            return [other.columns[column] for column in columns], np.ascontiguousarray(has[:, columns])

        return self.ws.cache.fetch(
            f"commonest_{other.kind}", digest(self.catalogue.key, other.key), commonest
        )


def training_sets(ws: Workspace, kind: Kind | None = None, method: str = DEFAULT) -> list[TrainingSet]:
    """Return a training set for `kind`, or for each kind, if it has labels. Raise if none has."""
    trainsets = [trainset for trainset in all_training_sets(ws, kind, method) if trainset.labels.columns]
    if not trainsets:
        raise NotEnoughDataError(no_labels_message(kind))
    return trainsets


def all_training_sets(
    ws: Workspace, kind: Kind | None = None, method: str = DEFAULT
) -> Iterator[TrainingSet]:
    """Yield a training set for `kind`, or for each kind, whether or not it has labels."""
    catalogue = load_catalogue(ws)
    linking.ensure_linked(ws, catalogue, "rhythm")
    groups, version = song_groups(ws, catalogue), model_version(ws)
    papers = PaperFeatures(ws, catalogue, method)
    for each in [kind] if kind else KINDS:
        labels, other = label_snapshot(ws, each), label_snapshot(ws, "tags" if each == "genres" else "genres")
        yield TrainingSet(ws, catalogue, groups, labels, other, version, papers, method)


def no_labels_message(kind: Kind | None) -> str:
    """Return the refusal for a library that has no labels of a kind, or none at all."""
    return (
        f"No song has a {SINGULAR[kind] if kind else 'tag or genre'} to learn from yet. Label a few: with "
        "`graphtag ingest FOLDER --labels labels.csv`, `graphtag label add SONG --genre NAME`, or by ear in "
        "`graphtag serve`."
    )


def library_arrays(ws: Workspace, which: Songs | None, names: Sequence[str] | None) -> Arrays:
    """Return the features and labels of some songs, for `Library.features`."""
    tags, genres = all_training_sets(ws)
    catalogue = tags.catalogue
    rows = np.arange(len(catalogue.ids))
    if which is not None:
        rows = np.sort(catalogue.rows(selection.select(ws, which)))
    names = _feature_names(catalogue, names)
    if on_demand := [name for name in names if name in layout.PAPER_SHAPES]:
        failures = papers.compute_missing(ws, catalogue.ids_at(rows), on_demand)
        rows = np.setdiff1d(rows, catalogue.rows(list(failures)))

    def read(name: str, rows: Ints) -> Floats:
        if name in _POINTS:
            return catalogue.points[name][rows]
        return read_feature(ws, catalogue.ids_at(rows), name)

    def label_matrix(labels: LabelSnapshot) -> LabelMatrix:
        own = Columns.of(labels)
        return LabelMatrix(own.names, labels.matrix(catalogue.ids, own.names)[rows], own.parents)

    X = np.zeros(len(rows), [(name, np.float32, read(name, np.arange(1)).shape[1:]) for name in names])
    if len(rows):
        for name in names:
            X[name] = read(name, rows)
    groups = tags.groups.fold_groups[rows]
    return Arrays(catalogue.ids_at(rows), X, label_matrix(tags.labels), label_matrix(genres.labels), groups)


def _feature_names(catalogue: Catalogue, names: Sequence[str] | None) -> Sequence[str]:
    """Return the names that were asked for, each once, or raise InputError for an unknown one."""
    if names is None:
        return _POINTS
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    known = [*_POINTS, *layout.SHAPES, *layout.PAPER_SHAPES]
    if LOGITS in catalogue.points:
        known.append(layout.EMBEDDING)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no feature {unknown[0]!r}. Choose from {', '.join(known)}.")
    return names
