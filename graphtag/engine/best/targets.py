"""Between the caller's columns and the targets that there is something to learn about.

A column that no song has is no target. Equal columns, as of a genre and its only child, are one. A genre
that some songs have without any of its subgenres is *broad* on those songs. They say nothing about the
subgenres, and "broad" is a target of its own, so that a guess can stop where the owner would.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphtag.engine import hierarchy
from graphtag.engine.best.marks import Marks
from graphtag.engine.protocol import Bools, Floats, Ints, Parents

LIKELY = 0.5
_BOLDNESS = 2.0  # a subgenre is the answer unless the owner is this much likelier to leave the genre broad
_MOSTLY_BROAD = 0.85  # a broad answer claims less if the owner is less likely than this to stop there
_STRAYS = 0.2  # unless no more than this share of the genre's songs have a subgenre
_SEVERAL = 0.05  # the share of tagged songs with several tags, below which tags exclude each other
_RIVALS = 4


@dataclass(frozen=True)
class Targets:
    mingle: bool  # whether they are tags of which songs have several, so that none excludes another
    parents: Parents
    of_column: Ints  # each column's target, or -1
    given: Marks  # songs by targets, with all that the tree implies
    rejected: Marks
    broad: Ints  # the genres that are broad on some song. The last targets stand for that, in this order.
    under_broad: Floats  # those genres by targets: 1 for their subgenres
    kin: Marks  # targets by targets: itself, and what lies above and below it
    above: Marks  # and only what lies above it
    inner: Bools  # the targets that have others below them

    @classmethod
    def of(cls, Y: Ints, parents: Parents | None) -> "Targets":
        are_tags, parents = parents is None, parents if parents and any(parents) else []
        given, rejected = Marks.of(Y > 0), Marks.of(Y < 0)
        above = Marks.of(hierarchy.lineages(parents or [[]] * Y.shape[1]))
        given, rejected = given.through(above), rejected.through(above.transposed())
        of_column, count = _distinct(given, rejected)
        used = np.flatnonzero(of_column >= 0)
        merge = Marks.at(used, of_column[used], (len(of_column), count))
        given, lineage = given.through(merge), merge.transposed().through(above).through(merge)
        strict = lineage.rows != lineage.columns
        lower, upper = lineage.rows[strict], lineage.columns[strict]

        inner = np.isin(np.arange(count), upper)
        refined = given.through(Marks.at(lower, upper, (count, count)))
        stops = inner[given.columns] & ~_among(given, refined)
        broad, place = np.unique(given.columns[stops], return_inverse=True)
        width, extra = count + len(broad), count + np.arange(len(broad))
        shape = len(Y), width
        given = Marks.at(np.r_[given.rows, given.rows[stops]], np.r_[given.columns, count + place], shape)
        rejected = rejected.through(Marks(merge.starts, merge.columns, width))
        stands = ~_among(rejected, given)
        rejected = Marks.at(rejected.rows[stands], rejected.columns[stands], shape)

        own = np.arange(count)
        kin = Marks.at(np.r_[own, lower, upper], np.r_[own, upper, lower], (count, count))
        twin = Marks.at(np.r_[own, broad], np.r_[own, extra], (count, width))
        below = Marks.at(upper, lower, (count, width)).dense(broad).astype(np.float32)
        kin = twin.transposed().through(kin).through(twin)
        above = Marks.at(lower, upper, (width, width))
        counts = np.diff(given.starts)
        mingle = are_tags and int((counts > 1).sum()) > _SEVERAL * int((counts > 0).sum())
        return cls(
            mingle,
            parents,
            of_column,
            given,
            rejected,
            broad,
            below,
            kin,
            above,
            np.pad(inner, (0, len(broad))),
        )

    @property
    def count(self) -> int:
        return self.given.width

    @property
    def nearest_above(self) -> Ints:
        """For each target, the deepest one above it, or -1."""
        order = np.argsort(np.diff(self.above.starts)[self.above.columns], kind="stable")
        nearest = np.full(self.count, -1)
        nearest[self.above.rows[order]] = self.above.columns[order]
        return nearest

    def undecided(self, amounts: Floats) -> Floats | float:
        """From songs by targets, how much of each row says nothing about a target, for being broad."""
        return amounts[:, -len(self.broad) :] @ self.under_broad if len(self.broad) else 0.0

    def best_rivals(self, values: Floats) -> Floats:
        """For each song and target, the highest value of a target that is neither above nor below it."""
        candidates, songs = np.where(self.inner, np.float32(0), values), np.arange(len(values))
        rivals, found = np.zeros_like(values), np.zeros(values.shape, bool)
        for _ in range(_RIVALS if self.parents else 2):
            best = candidates.argmax(axis=1)
            unrelated = ~self.kin.dense(best)
            np.copyto(rivals, np.maximum(candidates[songs, best], 0)[:, None], where=unrelated & ~found)
            found |= unrelated
            candidates[songs, best] = 0
        return rivals

    def most_specific(self, chosen: Bools) -> Bools:
        """Songs by targets, without the targets that stand above another of the song's."""
        return chosen & ~Marks.of(chosen).through(self.above).dense(np.arange(len(chosen)))

    def to_columns(self, values: NDArray[Any]) -> NDArray[Any]:
        """Songs by targets as songs by columns, with no genre above its parent."""
        wide = np.asfortranarray(np.pad(values, ((0, 0), (0, 1)))[:, self.of_column])
        return hierarchy.raise_parents(wide, self.parents) if self.parents else wide

    def answers(self, values: Floats) -> Floats:
        """For the targets to answer with, the odds that they claim. Else 0.

        An answer is likelier than not, or else the best, so a subgenre in doubt leaves only its parent.
        """
        real = self.count - len(self.broad)
        claims, passed = values.copy(), np.minimum(self.undecided(values), 1)
        claims[:, real:] = 0
        claims *= _BOLDNESS * claims * (1 - passed) >= passed
        claims *= claims >= np.minimum(claims.max(axis=1, keepdims=True), LIKELY)
        songs = np.bincount(self.given.columns, minlength=self.count)
        refined = songs[real:] < (1 - _STRAYS) * songs[self.broad]
        limits = np.where(refined, values[:, real:] / _MOSTLY_BROAD, 1)
        claims[:, self.broad] = np.minimum(claims[:, self.broad], limits)
        return claims

    def subgenre_answers(self, values: Floats, has: Bools) -> Bools:
        """What is likelier than not, given that a song is of its broad genre."""
        stops = has[:, self.count - len(self.broad) :]
        broad = (values[:, self.broad] * stops).max(axis=1, keepdims=True, initial=LIKELY)
        return np.asarray(values >= LIKELY * broad)

    def outcomes(self, rows: Ints) -> tuple[Bools, Bools]:
        """Songs by targets: which they have, and on which their labels give a verdict."""
        has = self.given.dense(rows)
        return has, has | (self.undecided(has.astype(np.float32)) == 0) | self.rejected.dense(rows)


def _distinct(given: Marks, rejected: Marks) -> tuple[Ints, int]:
    """Number the columns that some song has, equal ones alike."""
    given, rejected = given.transposed(), rejected.transposed()
    numbers: dict[tuple[bytes, bytes], int] = {}
    of_column = np.full(len(given.starts) - 1, -1)
    for column in np.flatnonzero(np.diff(given.starts)).tolist():
        songs = given.row(column).tobytes(), rejected.row(column).tobytes()
        of_column[column] = numbers.setdefault(songs, len(numbers))
    return of_column, len(numbers)


def _among(marks: Marks, others: Marks) -> Bools:
    cells, wanted = (some.rows * some.width + some.columns for some in (others, marks))
    return np.asarray(np.append(cells, -1)[np.searchsorted(cells, wanted)] == wanted)
