"""Which guesses are good enough for which songs' files. Nothing here looks at a file."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from statistics import fmean
from weakref import WeakKeyDictionary

import numpy as np

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.links import Ids, id_array
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.names import Kind, closure
from graphtag.store import library, writing
from graphtag.store.writing import Album
from graphtag.workspace import Workspace
from graphtag.writing.targets import TargetLabels

Names = tuple[str, ...]
Scores = Mapping[str, float]  # one song's guesses
_UNIFORM_SHARE = 0.8
_SAMPLED_ALBUMS = 500


class Chooser:
    """One kind's labels and guesses, of the songs in `ids` (all if None) and the rest of their albums."""

    def __init__(self, ws: Workspace, kind: Kind, ids: Sequence[str] | None, *, by_album: bool) -> None:
        self.kind = kind
        self.albums = writing.albums(ws.db, ids) if kind == "genres" else []
        self._ids = ids and sorted({*ids, *(id for album in self.albums for id in album.songs)})
        self._uniform = (
            _uniform(self.albums, writing.uniform_albums(ws.db, _SAMPLED_ALBUMS))
            if by_album and self.albums
            else []
        )
        snapshot = label_snapshot(ws, kind)
        self.answers, self.stale = writing.answers(ws.db, kind, self._ids, model_version(ws))
        self.starters = {answer.name for some in self.answers.values() for answer in some if answer.starter}
        self._take(snapshot)

    def refresh(self, ws: Workspace) -> None:
        """Read the labels again. A song whose labels have changed loses its guesses."""
        before = self.given
        self._take(label_snapshot(ws, self.kind))
        self.answers = {id: some for id, some in self.answers.items() if before.get(id) == self.given.get(id)}

    def _find_guesses(self, min_score: float | None) -> Mapping[str, Scores]:
        """The guesses to write, best first: the confident ones, or all answers that reach `min_score`."""
        found: dict[str, Scores] = {}
        for id, answers in self.answers.items():
            if min_score is None:
                good = {answer.name: answer.score for answer in answers if answer.confident}
            else:
                good = {answer.name: answer.score for answer in answers if answer.score >= min_score}
            if good and (scores := self._news(id, good)):
                found[id] = scores
        for album in self._uniform:
            if own := {id: found.pop(id) for id in album.songs if id in found}:
                alike = self._alike(album, own, min_score)
                found |= {id: news for id, scores in alike.items() if (news := self._news(id, scores))}
        return found

    def labels(self, id: str, guesses: Scores | None, of_copies: Names) -> TargetLabels:
        given, names = self.given.get(id, ()), tuple(guesses or ())
        standing = None  # An earlier guess goes when there is a better one, or the owner's genre is another.
        if names:
            standing = frozenset((*names, *self._specific(tuple(a.name for a in self.answers.get(id, ())))))
        elif given and self.kind == "genres":
            standing = self._below(given)
        return TargetLabels(names, given, self._below(self.rejected.get(id, ())), standing, of_copies)

    def album_genres(self) -> dict[str, frozenset[str]]:
        """For each song on an album, the genres that people gave the album's songs."""
        found: dict[str, frozenset[str]] = {}
        for album in self.albums:
            names = frozenset(name for id in album.songs for name in self.given.get(id, ()))
            found |= dict.fromkeys(album.songs, names)
        return found

    def _take(self, snapshot: LabelSnapshot) -> None:
        self.given = _by_song({name: m.given for name, m in snapshot.members.items()}, self._ids)
        self.rejected = _by_song({name: m.rejected for name, m in snapshot.members.items()}, self._ids)
        tree = snapshot.tree
        self._above = cache(lambda names: frozenset(closure(names, tree)))
        self._below = cache(lambda names: frozenset(n for name in names for n in snapshot.family(name)))
        self._specific = cache(lambda names: tuple(most_specific_names(names, tree)))
        self._new_names = cache(self._find_new_names)
        self.guesses = lru_cache(1)(self._find_guesses)

    def _news(self, id: str, scores: Scores) -> Scores:
        names = self._new_names(tuple(scores), self.given.get(id, ()), self.rejected.get(id, ()))
        return scores if len(names) == len(scores) else {name: scores[name] for name in names}

    def _find_new_names(self, guesses: Names, given: Names, rejected: Names) -> Names:
        """The most specific guesses that add to what the owner says."""
        decided = self._below(rejected) | self._above(given)
        names = [name for name in guesses if name not in decided]
        if self.kind == "tags":
            return tuple(names)
        # A genre can only refine the owner's.
        return self._specific(tuple(name for name in names if not given or name in self._below(given)))

    def _alike(
        self, album: Album, guesses: Mapping[str, Scores], min_score: float | None
    ) -> Mapping[str, Scores]:
        """The same genres for all of an album, or none."""
        labelled = {self.given[id] for id in album.songs if id in self.given}
        if len(labelled) > 1:
            return guesses
        won = self._vote(guesses.values(), len(album.songs), min_score)
        if given := next(iter(labelled), ()):
            family = self._above(given)
            blank = [guesses.get(id, {}) for id in album.songs if id not in self.given]
            agreeing = [max(one.values()) for one in blank if not family.isdisjoint(self._above(tuple(one)))]
            if 2 * len(agreeing) < len(blank):
                return {}
            won = {name: score for name, score in won.items() if name in self._below(given)}
            won |= dict.fromkeys(given, fmean(agreeing or [1]))
        return dict.fromkeys(album.songs, won)

    def _vote(self, guesses: Iterable[Scores], songs: int, min_score: float | None) -> dict[str, float]:
        """The genres that most songs get. Failing that, the best, if its mean score reaches `min_score`."""
        votes: dict[str, list[float]] = {}
        totals = Counter[str]()
        for scores in guesses:
            totals.update(scores)
            for name in self._above(tuple(scores)):
                votes.setdefault(name, []).append(scores.get(name) or max(scores.values()))
        won = {name: fmean(scores) for name, scores in sorted(votes.items()) if 2 * len(scores) > songs}
        if won or min_score is None:
            return won
        return {name: total / songs for name, total in totals.most_common(1) if total / songs >= min_score}


_last: WeakKeyDictionary[Workspace, dict[Kind, tuple[object, Chooser]]] = WeakKeyDictionary()


def chooser_for(ws: Workspace, kind: Kind, ids: Sequence[str] | None, *, by_album: bool) -> Chooser:
    """The last one serves again while the graph is the same, so that trying another score reads nothing."""
    state, stamp = library.stamped_state(ws.db)
    key, last = (stamp, state, ws.settings.min_score, ids, by_album), _last.setdefault(ws, {})
    if kind not in last or last[kind][0] != key:
        last[kind] = key, Chooser(ws, kind, ids, by_album=by_album)
    return last[kind][1]


def _uniform(albums: Iterable[Album], sample: Sequence[tuple[bool, bool]]) -> list[Album]:
    """The albums of a sort that this owner labels alike. With no evidence, those of one artist."""

    def is_uniform(compilation: bool) -> bool:
        seen = [uniform for sort, uniform in sample if sort == compilation]
        return fmean(seen) >= _UNIFORM_SHARE if seen else not compilation

    sorts = {sort for sort in (False, True) if is_uniform(sort)}
    return [album for album in albums if album.compilation in sorts and len(album.songs) > 1]


def _by_song(songs: Mapping[str, Ids], among: Collection[str] | None) -> dict[str, Names]:
    wanted = None if among is None else id_array(list(among))
    found: dict[str, Names] = {}
    for name, ids in sorted(songs.items()):
        for id in (ids if wanted is None else ids[np.isin(ids, wanted)]).astype(str).tolist():
            found[id] = (*found.get(id, ()), name)
    return found
