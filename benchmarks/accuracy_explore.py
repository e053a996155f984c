"""Similar songs, paths and suspect labels on the evaluation sets."""

import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks import data
from benchmarks.accuracy_labels import task
from benchmarks.explore_arrays import route, similar
from benchmarks.papers_shared import table
from benchmarks.similar_peers import PEERS
from graphtag.engine.best import GraphLabeller
from graphtag.engine.label_noise import suspects
from graphtag.engine.neighbours import nearest

EDGES = 20  # from each song, in the graph whose shortest path is compared
GENRE_SETS = {"5 genres": "genres", "21 genres": "moods"}


def peer_distances(folder, name, peer):
    cached = data.cache_path(name, [folder / name / "labels.csv"], peer)
    if not cached.exists():
        files = [str(folder / name / row["path"]) for row in data.load(folder, name).rows]
        with ProcessPoolExecutor(1) as process:  # A wheel that was built for another processor crashes.
            np.savez(cached, process.submit(PEERS[peer], files).result())
    return np.load(cached)["arr_0"]


def similar_songs(folder):
    def ours(title, by):
        songs = task(folder, title)
        options = {"count": 10, "artists": songs.groups, "per_artist": None}
        seeds = enumerate(songs.groups)
        return [
            similar(songs.X, np.array([i]), by, allowed=songs.groups != g, **options)[0] for i, g in seeds
        ]

    def theirs(title, peer):
        groups, distances = task(folder, title).groups, peer_distances(folder, GENRE_SETS[title], peer)
        return np.argsort(np.where(groups[:, None] == groups, np.inf, distances), axis=1)[:, :10]

    def share(title, found):
        truth = task(folder, title).Y > 0
        return (truth[np.array(found)] & truth[:, None]).any(axis=2).mean()

    methods = [(f"graphtag, {by}", ours, by) for by in ("overall", "timbre", "rhythm")]
    methods += [(f"`{peer}`", theirs, peer) for peer in PEERS]
    rows = []
    for name, find, how in methods:
        try:
            rows.append([name, *(share(title, find(title, how)) for title in GENRE_SETS)])
        except (ImportError, BrokenExecutor) as error:
            print(f"{name} is passed over, as it cannot run. {error}", file=sys.stderr)
    table(
        "The share of the ten nearest by other artists with a genre of the seed",
        ["Method", *GENRE_SETS],
        rows,
    )


def paths(folder, pairs=100):
    points, rng = task(folder, "Moods").X, np.random.default_rng(0)
    places, songs = points["overall"], np.arange(len(points["overall"]))
    distances = np.sqrt(np.maximum(2 - 2 * places @ places.T, 0))
    edges = songs.repeat(EDGES), nearest(places, places, EDGES, exclude=songs).rows.ravel()
    before = dijkstra(csr_array((distances[edges], edges)), directed=False, return_predecessors=True)[1]

    def shortest(start, end):
        return [start] if start == end else [*shortest(start, before[start, end]), end]

    def shuffled(start, end):
        return [start, *rng.permutation(route(points, start, end, 10)[1:-1]), end]

    methods = {
        "`path`, 10 songs": lambda a, b: route(points, a, b, 10),
        "`path`, 20 songs": lambda a, b: route(points, a, b, 20),
        "Shortest path over each song's 20 nearest": shortest,
        "`path`, as many songs as that": lambda a, b: route(points, a, b, len(shortest(a, b))),
        "The 10 songs of `path`, shuffled": shuffled,
        "10 songs at random": lambda a, b: [a, *rng.choice(np.setdiff1d(songs, [a, b]), 8, replace=False), b],
    }
    ends = [rng.choice(songs, 2, replace=False) for _ in range(pairs)]

    def row(name):
        found = [methods[name](*pair) for pair in ends]
        largest = np.mean([distances[path[:-1], path[1:]].max() for path in found], dtype=float)
        return [name, f"{np.mean([len(path) for path in found]):.1f}", largest]

    table(
        f"Paths between {pairs} random pairs of songs", ["Method", "Songs", "Largest step"], map(row, methods)
    )


def plant(Y, rng):
    """Give 5% of the songs one genre that they lack in place of their own, drawn by its frequency."""
    Y, wrong = Y.copy(), rng.choice(len(Y), len(Y) // 20, replace=False)
    shares = Y.mean(axis=0)
    for row in wrong:
        chances = shares * (Y[row] == 0)
        Y[row] = np.arange(Y.shape[1]) == rng.choice(Y.shape[1], p=chances / chances.sum())
    return Y, wrong


def planted_errors(folder, repeats=10):
    def row(title):
        songs, results = task(folder, title), []
        for seed in range(repeats):
            Y, wrong = plant(songs.Y, np.random.default_rng(seed))
            found = suspects(GraphLabeller(songs.parents).fit(songs.X, Y, groups=songs.groups), songs.X, Y)
            hits = np.isin([suspect.row for suspect in found], wrong)
            mended = [songs.Y[s.row, s.better] for s in found if s.row in wrong and s.better is not None]
            results.append([len(wrong), len(found), hits.sum(), hits[:10].sum(), len(mended), sum(mended)])
        return [title, *(f"{mean:.1f}" for mean in np.mean(results, axis=0))]

    heads = [
        "Labels",
        "Planted",
        "Listed",
        "Planted and listed",
        "Of the first ten",
        "With a suggestion",
        "Which is right",
    ]
    table(f"Suspect labels, with 5% wrong genres planted (mean of {repeats})", heads, map(row, GENRE_SETS))
