"""The starter in one library: under the owner's names, and giving way to the owner's own labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphtag.cache import digest
from graphtag.engine.links import Ids, rows_of
from graphtag.engine.protocol import Bools, Floats, Ints, Parents, Scores
from graphtag.engine.starter.labels import GENRES, LABELS
from graphtag.engine.starter.model import StarterModel, is_speech
from graphtag.engine.starter.naming import Naming
from graphtag.inference import linking
from graphtag.inference.catalogue import Catalogue
from graphtag.inference.grouping import song_groups
from graphtag.labels import derive
from graphtag.labels.snapshot import LabelSnapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.features.layout import CLASSES
from graphtag.trees import closure
from graphtag.workspace import Workspace

METHOD = "starter"
ABSENT = "Guesses without labels need the encoder YAMNet, which this library lacks: see `graphtag status`."
_OWN_NAMES, _OWN_SONGS = 2, 6  # make a vocabulary of the owner's own
_ENOUGH_SHARE, _ENOUGH_SONGS = 0.1, (30, 500)  # of labelled songs, within these bounds
_ENOUGH_ARTISTS = 10  # or half of them
_COMMON = 0.05  # the share of the library that a genre needs to be offered beside the owner's


@dataclass(frozen=True)
class Offer:
    """What the starter can guess of one kind. `names` are the owner's spellings where there are any."""

    model: StarterModel
    ids: Ids  # of the catalogue
    labels: LabelSnapshot
    matches: Mapping[str, str]  # the owner's label for each of the starter's that has one
    further: Mapping[str, Sequence[str]]  # the starter's labels that the owner lacks, with their parents
    enough: bool  # see `has_enough`

    @property
    def leads(self) -> bool:
        """Whether the owner has no labels of this kind to learn from."""
        return not self.labels.columns

    @cached_property
    def names(self) -> list[str]:
        matched = set(self.matches.values())
        roots = [name for name, above in self.labels.tree.items() if not above]
        sole_root = set(roots) - matched if len(roots) == 1 and self.labels.kind == "genres" else set()
        return sorted((closure(matched, self.labels.tree) - sole_root) | self.further.keys())

    @cached_property
    def parents(self) -> Parents | None:
        if self.labels.kind == "tags":
            return None
        tree, column = {**self.labels.tree, **self.further}, {name: n for n, name in enumerate(self.names)}
        return [[column[parent] for parent in tree[name] if parent in column] for name in self.names]

    @cached_property
    def extra(self) -> list[int]:
        """The numbers of the `names` that no song of the owner's has."""
        columns = set(self.labels.columns)
        return [n for n, name in enumerate(self.names) if name not in columns and not self._replaced(name)]

    def scores(self, rows: Ints) -> Scores:
        """Over `names`. A song that YAMNet has not heard is unsure, with scores of 0."""
        scores, measured = self.model.scores(self.labels.kind, rows), self.model.measured(self.labels.kind)
        return self._naming.scores(scores, measured, self.denied(rows))

    def denied(self, rows: Ints) -> Bools:
        """Rows by `names`: what the owner rejected."""
        denied = np.zeros((len(rows), len(self.names)), bool)
        for column, name in enumerate(self.names):
            if (members := self.labels.members.get(name)) and len(members.rejected):
                denied[:, column] = np.isin(self.ids[rows], members.rejected)
        return denied

    def prior(self, rows: Ints) -> Floats:
        """Rows by the owner's columns. NaN where the starter lacks the label, or YAMNet the song."""
        naming = self._prior_naming
        if not naming.counts.any():
            return np.full((len(rows), len(self.labels.columns)), np.nan, np.float32)
        scores = self.model.scores(self.labels.kind, rows)
        return np.where(scores.any(axis=1, keepdims=True), naming.values(scores), np.nan).astype(np.float32)

    def _replaced(self, name: str) -> bool:
        """Whether a genre that is only in the owner's tree is left to the owner's labels by now."""
        return name not in self.further and self.enough

    @cached_property
    def _naming(self) -> Naming:
        named = {**self.matches, **{name: name for name in self.further}}
        return _naming(self.labels, named, self.names, self.parents)

    @cached_property
    def _prior_naming(self) -> Naming:
        return _naming(self.labels, self.matches, self.labels.columns, self.labels.parents)


@dataclass(frozen=True)
class Starter:
    ws: Workspace
    catalogue: Catalogue
    model: StarterModel

    @cached_property
    def speech(self) -> Bools:
        return speech(self.ws, self.catalogue)

    def offer(self, labels: LabelSnapshot) -> Offer:
        stored = derive.vocabularies(self.ws.db)[labels.kind]
        spelled = {*labels.columns, *filter(stored.find, labels.tree)}  # not those that only guesses have
        vocabulary = Vocabulary.of_labels(labels.kind, spelled, labels.aliases)
        return make_offer(self.model, self.catalogue.ids, labels, vocabulary, own_tree=stored.rules.own_tree)


def load_starter(ws: Workspace, catalogue: Catalogue) -> Starter | None:
    """None for a library without YAMNet."""
    if CLASSES not in catalogue.points:
        return None
    nearest, groups = linking.nearest_songs(ws, catalogue).rows, song_groups(ws, catalogue)
    model = StarterModel(catalogue.points[CLASSES], nearest, groups.artists)
    key = digest(catalogue.key, groups.key)
    model.frequencies = ws.cache.fetch("starter_frequencies", key, lambda: model.frequencies)
    return Starter(ws, catalogue, model)


def speech(ws: Workspace, catalogue: Catalogue) -> Bools:
    """For each row, whether the song is speech rather than music. Without YAMNet none is."""
    if CLASSES not in catalogue.points:
        return np.zeros(len(catalogue.ids), bool)
    return ws.cache.fetch("speech", catalogue.key, lambda: is_speech(catalogue.points[CLASSES]))


def make_offer(
    model: StarterModel, ids: Ids, labels: LabelSnapshot, vocabulary: Vocabulary, *, own_tree: bool
) -> Offer:
    """The `vocabulary` is that of the owner's labels. With `own_tree`, no genre outside it is offered."""
    ours = [label for label in LABELS[labels.kind] if vocabulary.read(label.name, "owner")]  # not called junk
    matches = {
        label.name: match
        for label in ours
        if (match := vocabulary.nearest(label.name)) in labels.tree and match
    }
    further: dict[str, Sequence[str]] = {}
    enough = has_enough(labels, ids, model.artists)
    if not (own_tree or enough or _has_own_words(labels, matches)):
        rare = _rare_genres(model) if labels.kind == "genres" and labels.columns else set()
        for label in ours:
            under = label.parent if labels.kind == "genres" else None
            if label.name not in matches and label.name not in rare and (not under or under in further):
                further[label.name] = [under] if under else []
    return Offer(model, ids, labels, matches, further, enough)


def has_enough(labels: LabelSnapshot, ids: Ids, artists: Ints) -> bool:
    """Whether the owner has labelled so many songs, by so many artists, that the vocabulary is theirs."""
    if not _at_least(labels, labels.columns, np.clip(_ENOUGH_SHARE * len(ids), *_ENOUGH_SONGS)):
        return False
    labelled: set[int] = set()
    needed = min(_ENOUGH_ARTISTS, (artists.max() + 1 + (artists < 0).sum()) / 2)
    for members in labels.members.values():
        rows = rows_of(members.given, ids)
        labelled.update(np.where(artists[rows] < 0, -1 - rows, artists[rows])[rows >= 0].tolist())
        if len(labelled) >= needed:
            return True
    return False


def _has_own_words(labels: LabelSnapshot, matches: Mapping[str, str]) -> bool:
    placed = {name for match in set(matches.values()) for name in labels.family(match)}
    own = [name for name, members in labels.members.items() if len(members.given) and name not in placed]
    return len(own) >= _OWN_NAMES and _at_least(labels, own, _OWN_SONGS)


def _at_least(labels: LabelSnapshot, names: Sequence[str], songs: float) -> bool:
    found: set[bytes] = set()
    for members in filter(None, map(labels.members.get, names)):
        found.update(members.given[: int(songs) + 1].tolist())
        if len(found) >= songs:
            return True
    return False


def _rare_genres(model: StarterModel) -> set[str]:
    return {genre.name for genre, share in zip(GENRES, model.frequencies, strict=True) if share < _COMMON}


def _naming(
    labels: LabelSnapshot, named: Mapping[str, str], names: Sequence[str], parents: Parents | None
) -> Naming:
    column = {name: number for number, name in enumerate(names)}
    columns = {ours: column[name] for ours, name in named.items() if name in column}
    return Naming.of(labels.kind, columns, len(names), parents)
