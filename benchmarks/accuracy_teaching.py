"""A simulated owner starts with no labels, and decides what graphtag asks about or songs at random."""

import numpy as np

from benchmarks.accuracy_filling import SETS, songs_of
from benchmarks.papers_shared import table
from graphtag.engine import active_learning
from graphtag.engine.estimator import best_guesses
from graphtag.engine.protocol import Rows

REPEATS = 3
SHARES = 0.8, 0.9, 0.95


def session(songs, seed, asked):
    """After each few decisions, their number and the share of songs with a right label or best guess.

    One decision gives an artist's or album's commonest genre to those of its songs that have it.
    """
    rng, truth = np.random.default_rng(seed), songs.Y > 0
    askable = truth.any(axis=1) & (rng.random(len(truth)) < 0.98)  # so that repeats differ
    Y, doubts, decisions = np.zeros_like(songs.Y), np.ones(len(truth)), 0
    while (free := askable & ~Y.any(axis=1)).any():
        count = 2 + decisions // 15
        if asked:
            units = np.where(
                free, active_learning.units(songs.X["artist"], songs.X["album"], Y.any(axis=1)), -1
            )
            picks = [
                rows
                for rows, _ in active_learning.next_units(songs.X, Y.any(axis=1), units, doubts.take, count)
            ]
        else:
            picks = rng.permutation(np.flatnonzero(free))[:count, None]
        for rows in picks:
            genre = truth[rows].sum(axis=0).argmax()
            rows = rows[truth[rows, genre]]
            Y[rows] = truth[rows].all(axis=0)
        decisions += len(picks)
        rest = np.flatnonzero(~Y.any(axis=1))
        scores = songs.fit(Y).score(Rows(songs.X, rest))
        right, doubts[rest] = (truth & (Y > 0)).any(axis=1), 1 - scores.values.max(axis=1)
        right[rest] = truth[rest, best_guesses(scores)]
        yield decisions, right[truth.any(axis=1)].mean()


def decisions_needed(songs, asked):
    """For each of `SHARES`, the median over the repeats, or infinity if it is never reached."""
    needed = np.full((REPEATS, len(SHARES)), np.inf)
    for seed, reached in enumerate(needed):
        for decisions, share in session(songs, seed, asked):
            reached[:] = np.minimum(reached, np.where(share >= np.array(SHARES), decisions, np.inf))
            if share >= SHARES[-1]:
                break
    return np.median(needed, axis=0)


def decisions(folder):
    def row(name):
        asked, random = (decisions_needed(songs_of(folder, name), asked) for asked in (True, False))
        return [
            f"`{name}`",
            *(f"{a:.0f} against {r:.0f}".replace("inf", "never") for a, r in zip(asked, random, strict=True)),
        ]

    heads = ["Set", *(f"{share:.0%} right" for share in SHARES)]
    table("Decisions needed in graphtag's order, against single songs at random", heads, map(row, SETS))
