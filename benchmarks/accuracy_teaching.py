"""A simulated owner labels the songs that graphtag asks about, or songs at random."""

from pathlib import Path

import numpy as np

from benchmarks.accuracy_labels import task
from benchmarks.papers_shared import table
from graphtag.engine.best import GraphLabeller
from graphtag.engine.explore.teaching import next_songs
from graphtag.engine.protocol import Rows

BATCH, DECISIONS, REPEATS = 5, 150, 4
CHART = Path(__file__).parents[1] / "docs" / "images" / "teaching.svg"
STEPS = np.arange(BATCH, DECISIONS + 1, BATCH)


def session(songs, fold, seed, asked):
    """After each batch, how many songs of the fold have a right best guess. The owner never sees these."""
    rng, test = np.random.default_rng([fold, seed]), np.flatnonzero(songs.folds == fold)
    skip = (songs.folds == fold) | (rng.random(len(songs.Y)) < 0.1)  # so that repeats differ
    labelled, model, right = np.zeros(len(songs.Y), bool), None, []
    for _ in STEPS:
        if asked:
            labelled[next_songs(songs.X, labelled, model, BATCH, skip=skip)] = True
        else:
            labelled[rng.choice(np.flatnonzero(~labelled & ~skip), BATCH, replace=False)] = True
        model = GraphLabeller().fit(songs.X, songs.Y * labelled[:, None], groups=songs.groups)
        right.append(songs.Y[test, model.score(Rows(songs.X, test)).values.argmax(axis=1)].sum())
    return right


def curve(songs, asked):
    sessions = [session(songs, fold, seed, asked) for fold in range(5) for seed in range(REPEATS)]
    return np.sum(sessions, axis=0) / (REPEATS * len(songs.Y))


def teaching(folder):
    titles = "5 genres", "21 genres"
    curves = {title: [curve(task(folder, title), asked) for asked in (True, False)] for title in titles}

    def rows():
        for title, (asked, random) in curves.items():
            for step in np.searchsorted(STEPS, [20, 50, 100, 150]):
                enough = STEPS[asked >= random[step]]
                yield [title, STEPS[step], random[step], asked[step], enough[0] if len(enough) else "more"]

    heads = ["Labels", "Decisions", "Random order", "graphtag's order", "Decisions to match random order"]
    table("Accuracy of the best guess as an owner labels songs", heads, rows())
    draw(curves)


def draw(curves):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8.5, 3.3), layout="constrained")
    for axes, (title, (asked, random)) in zip(figure.subplots(1, len(curves)), curves.items(), strict=True):
        axes.plot(STEPS, asked, color="#2563a8", linewidth=2, label="graphtag's order")
        axes.plot(STEPS, random, color="#888888", linewidth=2, linestyle="--", label="random order")
        axes.set(title=title, xlabel="songs labelled", ylabel="best guess right", xlim=(0, DECISIONS))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
        axes.legend(frameon=False, loc="lower right")
    CHART.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "graphtag"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})
