"""Which guesses are good enough for which songs' files. Nothing here looks at a file."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.links import Ids, id_array
from graphtag.kinds import Kind
from graphtag.labels.snapshot import LabelSnapshot, current_basis, label_snapshot
from graphtag.store import writing
from graphtag.store.tree import closure
from graphtag.store.writing import Album, Answer
from graphtag.workspace import Workspace
from graphtag.writing.wishes import Labels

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
        self.basis = current_basis(ws, snapshot)
        self.answers = writing.answers(ws.db, kind, self._ids, self.basis)
        self.starters = {answer.name for some in self.answers.values() for answer in some if answer.starter}
        self._take(snapshot)

    def refresh(self, ws: Workspace) -> None:
        """Read the labels again. A song whose labels have changed loses its guesses."""
        before = self.given
        self._take(label_snapshot(ws, self.kind))
        self.answers = {id: some for id, some in self.answers.items() if before.get(id) == self.given.get(id)}

    def guesses(self, min_score: float | None) -> dict[str, Scores]:
        """The guesses to write, best first: the confident ones, or all answers that reach `min_score`."""
        found: dict[str, Scores] = {}
        for id, answers in self.answers.items():
            good = [a for a in answers if (a.confident if min_score is None else a.score >= min_score)]
            if len(good) > 1:
                good.sort(key=_rank)
                # The starter's genre and that from the owner's labels are rivals. Tags add up.
                good = [a for a in good if a.starter == good[0].starter or self.kind == "tags"]
            if good and (scores := self._news(id, {a.name: a.score for a in good})):
                found[id] = scores
        for album in self._uniform:
            if own := {id: found.pop(id) for id in album.songs if id in found}:
                found |= {
                    id: news
                    for id, s in self._alike(album, own, min_score).items()
                    if (news := self._news(id, s))
                }
        return found

    def labels(self, id: str, guesses: Scores | None) -> Labels:
        given, names = self.given.get(id, ()), tuple(guesses or ())
        standing = None  # An earlier guess goes when there is a better one, or the owner's genre is another.
        if names:
            standing = frozenset((*names, *self._specific(tuple(a.name for a in self.answers.get(id, ())))))
        elif given and self.kind == "genres":
            standing = self._below(given)
        return Labels(names, given, self._below(self.rejected.get(id, ())), standing)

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

    def _news(self, id: str, scores: Scores) -> Scores:
        """The most specific guesses that add to what the owner says. A genre can only refine the owner's."""
        given, denied = self.given.get(id, ()), self._below(self.rejected.get(id, ()))
        names = tuple(name for name in scores if name not in denied and name not in self._above(given))
        if given and self.kind == "genres":
            names = tuple(name for name in names if name in self._below(given))
        return {name: scores[name] for name in self._specific(names)}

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


def _rank(answer: Answer) -> tuple[float, str]:
    return -answer.score, answer.name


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
