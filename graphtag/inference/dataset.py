"""A library as the arrays that the estimators take, and the models that are fitted to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from graphtag import selection
from graphtag.cache import digest
from graphtag.engine.best import GraphLabeller
from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.methods import DEFAULT, estimator
from graphtag.engine.protocol import Bools, Estimator, Features, Floats, Ints, Parents
from graphtag.engine.zero_shot import LABELS, ZeroShotModel
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import catalogue, linking, papers
from graphtag.inference.catalogue import STARTER, Catalogue, load_catalogue
from graphtag.inference.grouping import SongGroups, song_groups
from graphtag.inference.papers import PaperFeatures
from graphtag.inference.version import model_version
from graphtag.labels import derive
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.features import layout
from graphtag.names import KINDS, Kind, closure
from graphtag.results import Arrays, LabelMatrix, Songs
from graphtag.store import edges
from graphtag.workspace import Workspace

# The labels that can be guessed: the owner's, and those of the starter's that the owner lacks.


@dataclass(frozen=True)
class Columns:
    """The columns of a label matrix. `tree` has the parents of each name; a tag has none."""

    kind: Kind
    names: list[str]
    tree: Mapping[str, Sequence[str]]
    from_starter: Mapping[str, str]  # the name that each of the starter's labels counts for

    @cached_property
    def parents(self) -> Parents | None:
        """The tree as the estimators take it. None for tags."""
        if self.kind == "tags":
            return None
        column = {name: index for index, name in enumerate(self.names)}
        return [[column[parent] for parent in self.tree[name] if parent in column] for name in self.names]

    def starter_matrix(self) -> Floats:
        """Return the starter's labels by `names`, with 1 where a label counts for the column."""
        labels = LABELS[self.kind]
        matrix = np.array(
            [[self.from_starter.get(one.name) == name for name in self.names] for one in labels]
        )
        matrix = raise_parents(matrix, self.parents or [])
        row_of = {label.name: row for row, label in enumerate(labels)}
        for row, label in enumerate(labels):
            if label.parent:  # Its parent's probability includes it already.
                matrix[row] &= ~matrix[row_of[label.parent]]
        return matrix.astype(np.float32)


def with_starter(
    own: Sequence[str], tree: Mapping[str, Sequence[str]], vocabulary: Vocabulary, *, own_tree: bool
) -> Columns:
    """Return the owner's columns, `own`, followed by those that only the starter can guess.

    The starter's labels take the owner's spellings from `vocabulary`. With `own_tree`, a genre that the tree
    lacks is not added: Metal then counts for Rock, if the tree has that.
    """
    kind, whole, meant = vocabulary.kind, dict(tree), {}
    labels = [label for label in LABELS[kind] if vocabulary.read(label.name, "owner")]  # not called junk
    for label in labels:
        if (match := vocabulary.nearest(label.name)) in tree and match:
            meant[label.name] = match
        elif not own_tree and (kind == "tags" or not label.parent or label.parent in meant):
            meant[label.name] = name = vocabulary.label(label.name)
            whole[name] = [meant[label.parent]] if label.parent and kind == "genres" else []
    by_name = {label.name: label for label in LABELS[kind]}
    for label in labels:
        other = label
        while other.name not in meant and other.otherwise:
            other = by_name[other.otherwise]
        if other.name in meant:
            meant[label.name] = meant[other.name]
    roots = {name for name, above in whole.items() if not above}
    sole_root = roots - {*meant.values()} if len(roots) == 1 else set()
    return Columns(kind, [*own, *sorted(closure(meant.values(), whole) - {*own} - sole_root)], whole, meant)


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
    def starter(self) -> ZeroShotModel | None:
        """None if the library lacks the starter's encoder, or the method has no use for it."""
        if STARTER not in self.songs.points or self.method != DEFAULT:
            return None
        return self.ws.cache.fetch(
            "starter", self._sound_key, lambda: ZeroShotModel.fit(*self._starter_inputs())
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


# A library as arrays, for those who want to try methods of their own.

_POINTS = ("basis", "timbre", "rhythm", "overall", "remoteness")


def library_arrays(ws: Workspace, which: Songs | None, names: Sequence[str] | None) -> Arrays:
    trainsets = {one.labels.kind: one for one in all_training_sets(ws)}
    songs, groups = trainsets["tags"].songs, trainsets["tags"].groups
    rows = np.arange(len(songs.ids)) if which is None else np.sort(songs.rows(selection.select(ws, which)))
    stored = [*layout.SHAPES, *layout.PAPER_SHAPES, *[layout.EMBEDDING] * (catalogue.STARTER in songs.points)]
    names = _POINTS if names is None else [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in (*_POINTS, *stored)]:
        raise InputError(f"There is no feature {unknown[0]!r}. Choose from {', '.join([*_POINTS, *stored])}.")
    if on_demand := [name for name in names if name in layout.PAPER_SHAPES]:
        failures = papers.compute_missing(ws, songs.names(rows), on_demand)
        rows = np.setdiff1d(rows, songs.rows(list(failures)))

    def read(name: str, rows: Ints) -> Floats:
        if name in _POINTS:
            return songs.points[name][rows]
        return catalogue.read_in_batches(ws, songs.names(rows), name)

    X = np.zeros(len(rows), [(name, np.float32, read(name, np.arange(1)).shape[1:]) for name in names])
    for name in names if len(rows) else ():
        X[name] = read(name, rows)
    tags, genres = (
        LabelMatrix(
            one.labels.columns, one.labels.matrix(songs.ids, one.labels.columns)[rows], one.labels.parents
        )
        for one in (trainsets["tags"], trainsets["genres"])
    )
    return Arrays(songs.names(rows), X, tags, genres, groups.groups[rows])
