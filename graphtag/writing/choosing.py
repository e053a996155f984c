"""Choose the guesses that are good enough to be written for each song. No file is read.

If the owner gives all songs of an album the same genres, an album's genres are chosen by majority vote.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from statistics import fmean
from weakref import WeakKeyDictionary

import numpy as np

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.links import Ids, id_array
from graphtag.engine.protocol import Ints
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.names import Kind, closure
from graphtag.store import library, writing
from graphtag.store.writing import AlbumSongs
from graphtag.workspace import Workspace
from graphtag.writing.targets import TargetLabels

Names = tuple[str, ...]
Scores = Mapping[str, float]  # one song's guesses, by label
_MIN_UNIFORM_SHARE = 0.8  # of the labelled albums, for the owner to count as labelling by album
_MULTILABEL_SHARE = 0.2  # of the labelled songs
_SAMPLED_ALBUMS = 500
_last_chooser: WeakKeyDictionary[Workspace, dict[Kind, tuple[object, "GuessChooser"]]] = WeakKeyDictionary()


def chooser_for(ws: Workspace, kind: Kind, ids: Sequence[str] | None, *, by_album: bool) -> "GuessChooser":
    """Return a chooser. The last is reused while the graph is unchanged, so another score costs no query."""
    state, stamp = library.stamped_state(ws.db)
    key = stamp, state, ws.settings.min_score, ids, by_album
    last = _last_chooser.setdefault(ws, {})
    if kind not in last or last[kind][0] != key:
        last[kind] = key, GuessChooser(ws, kind, ids, by_album=by_album)
    return last[kind][1]


def is_multilabel(label_counts: Ints) -> bool:
    """Return whether the owner often gives a song several labels, from each song's number of labels."""
    return bool((label_counts > 1).sum() > _MULTILABEL_SHARE * (label_counts > 0).sum())


class GuessChooser:
    """The labels and guesses of one kind, for the songs in `ids` (all if None) and the rest of their albums.

    Attributes:
        given, rejected: The owner's labels and rejections, by song.
        is_multilabel: Whether the owner often gives a song several labels, in the whole library.
        guesses: A function from a lowest score to each song's guesses to write, best first.
        stale: The songs whose confident guesses an earlier model made.
        zero_shot_labels: The labels that the zero-shot model guessed.
    """

    def __init__(self, ws: Workspace, kind: Kind, ids: Sequence[str] | None, *, by_album: bool) -> None:
        self.kind = kind
        self.albums = writing.albums(ws.db, ids) if kind == "genres" else []
        self._ids = ids and sorted({*ids, *(id for album in self.albums for id in album.songs)})
        self._uniform_albums = _uniform_albums(ws, self.albums) if by_album and self.albums else []
        snapshot = label_snapshot(ws, kind)
        self._chosen, self.stale = writing.chosen_guesses(ws.db, kind, self._ids, model_version(ws))
        every_guess = chain.from_iterable(self._chosen.values())
        self.zero_shot_labels = {guess.name for guess in every_guess if guess.zero_shot}
        self._set_labels(snapshot)

    def refresh(self, ws: Workspace) -> None:
        """Read the labels again. A song whose labels have changed loses its guesses."""
        before = self.given
        self._set_labels(label_snapshot(ws, self.kind))
        self._chosen = {id: self._chosen[id] for id in self._chosen if before.get(id) == self.given.get(id)}

    def target(self, id: str, guesses: Scores | None, only_in_files: Names) -> TargetLabels:
        """Return the labels that a song's files should hold, given the guesses to write for it."""
        given, names = self.given.get(id, ()), tuple(guesses or ())
        may_stay = None  # An earlier guess goes if there is a better one, or the owner's genre is another.
        if names:
            chosen = tuple(guess.name for guess in self._chosen.get(id, ()))
            may_stay = frozenset((*names, *self._most_specific(chosen)))
        elif given and self.kind == "genres":
            may_stay = self._with_descendants(given)
        rejected = self._with_descendants(self.rejected.get(id, ()))
        return TargetLabels(names, given, rejected, may_stay, only_in_files)

    def album_genres(self) -> dict[str, frozenset[str]]:
        """Return, for each song on an album, the genres that people gave the album's songs."""
        genres: dict[str, frozenset[str]] = {}
        for album in self.albums:
            names = frozenset(name for id in album.songs for name in self.given.get(id, ()))
            genres |= dict.fromkeys(album.songs, names)
        return genres

    def _set_labels(self, snapshot: LabelSnapshot) -> None:
        """Take the labels from a snapshot, and start afresh the caches that depend on them."""
        self.given = _by_song({name: m.given for name, m in snapshot.members.items()}, self._ids)
        self.rejected = _by_song({name: m.rejected for name, m in snapshot.members.items()}, self._ids)
        labelled = np.concatenate([id_array([]), *(m.given for m in snapshot.members.values())])
        self.is_multilabel = is_multilabel(np.unique(labelled, return_counts=True)[1])
        tree = snapshot.tree
        self._with_ancestors = cache(lambda names: frozenset(closure(names, tree)))
        self._with_descendants = cache(lambda names: frozenset().union(*map(snapshot.family, names)))
        self._most_specific = cache(lambda names: tuple(most_specific_names(names, tree)))
        self._new_names = cache(self._find_new_names)
        self.guesses = lru_cache(1)(self._find_guesses)

    def _find_guesses(self, min_score: float | None) -> Mapping[str, Scores]:
        """Return each song's guesses to write: the confident ones, or all that reach `min_score`."""
        guesses: dict[str, Scores] = {}
        for id, chosen in self._chosen.items():
            if min_score is None:
                good = {guess.name: guess.score for guess in chosen if guess.confident}
            else:
                good = {guess.name: guess.score for guess in chosen if guess.score >= min_score}
            if good and (scores := self._keep_new(id, good)):
                guesses[id] = scores
        for album in self._uniform_albums:
            if by_song := {id: guesses.pop(id) for id in album.songs if id in guesses}:
                shared = self._album_guesses(album, by_song, min_score)
                guesses |= {id: new for id, scores in shared.items() if (new := self._keep_new(id, scores))}
        return guesses

    def _keep_new(self, id: str, scores: Scores) -> Scores:
        """Return those of a song's guesses that add to its labels."""
        names = self._new_names(tuple(scores), self.given.get(id, ()), self.rejected.get(id, ()))
        return scores if len(names) == len(scores) else {name: scores[name] for name in names}

    def _find_new_names(self, guesses: Names, given: Names, rejected: Names) -> Names:
        """Return the most specific guesses that the owner has neither given, implied nor rejected."""
        decided = self._with_descendants(rejected) | self._with_ancestors(given)
        names = [name for name in guesses if name not in decided]
        if self.kind == "tags":
            return tuple(names)
        if given:  # A guessed genre can only refine the owner's.
            names = [name for name in names if name in self._with_descendants(given)]
        return self._most_specific(tuple(names))

    def _album_guesses(
        self, album: AlbumSongs, guesses: Mapping[str, Scores], min_score: float | None
    ) -> Mapping[str, Scores]:
        """Return the same genres for all of an album's songs, or none.

        The songs keep their own guesses if the owner has labelled some of them differently. If the labelled
        ones agree, the rest get their genres, provided that the guesses of at least half of the rest fit.
        """
        labelled = {self.given[id] for id in album.songs if id in self.given}
        if len(labelled) > 1:
            return guesses
        winners = self._vote(guesses.values(), len(album.songs), min_score)
        if given := next(iter(labelled), ()):
            family = self._with_ancestors(given)
            unlabelled = [guesses.get(id, {}) for id in album.songs if id not in self.given]
            agreeing = [
                max(scores.values()) for scores in unlabelled if family & self._with_ancestors(tuple(scores))
            ]
            if 2 * len(agreeing) < len(unlabelled):
                return {}
            subgenres = self._with_descendants(given)
            winners = {name: score for name, score in winners.items() if name in subgenres}
            winners |= dict.fromkeys(given, fmean(agreeing or [1]))
        return dict.fromkeys(album.songs, winners)

    def _vote(self, guesses: Iterable[Scores], songs: int, min_score: float | None) -> dict[str, float]:
        """Return the genres that most songs get, or else the best if its mean score reaches `min_score`."""
        votes: dict[str, list[float]] = {}
        totals = Counter[str]()
        for scores in guesses:
            totals.update(scores)
            for name in self._with_ancestors(tuple(scores)):
                votes.setdefault(name, []).append(scores.get(name) or max(scores.values()))
        winners = {name: fmean(votes[name]) for name in sorted(votes) if 2 * len(votes[name]) > songs}
        if winners or min_score is None:
            return winners
        return {name: total / songs for name, total in totals.most_common(1) if total / songs >= min_score}


def _uniform_albums(ws: Workspace, albums: Iterable[AlbumSongs]) -> list[AlbumSongs]:
    """Return the albums whose songs are to get the same genres, going by the owner's labelled albums.

    Compilations and other albums are judged apart. With no examples, only compilations are not uniform.
    """
    sample = writing.uniform_albums(ws.db, _SAMPLED_ALBUMS)

    def is_uniform(compilation: bool) -> bool:
        examples = [uniform for is_compilation, uniform in sample if is_compilation == compilation]
        return fmean(examples) >= _MIN_UNIFORM_SHARE if examples else not compilation

    uniform = {compilation for compilation in (False, True) if is_uniform(compilation)}
    return [album for album in albums if album.compilation in uniform and len(album.songs) > 1]


def _by_song(songs: Mapping[str, Ids], among: Collection[str] | None) -> dict[str, Names]:
    """Turn each label's songs into each song's labels, for the songs `among` these (all if None)."""
    selected = None if among is None else id_array(list(among))
    labels: dict[str, Names] = {}
    for name, ids in sorted(songs.items()):
        kept = ids if selected is None else ids[np.isin(ids, selected)]
        for id in kept.astype(str).tolist():
            labels[id] = (*labels.get(id, ()), name)
    return labels
