"""Ways through a library by sound: similar songs, a radio, a smooth path and a map."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from graphtag.engine.neighbours import Neighbours, nearest, weight
from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.engine.sampling import spread

# Telling another encoding of a recording from a song that is merely alike.

_PAIRS = 8192  # compared at once
_FIRST = 32  # of a signature's values, which alone tell most songs apart


def twins(points: Features, rows: Ints, neighbours: Neighbours) -> Bools:
    """Which of `neighbours.rows[i]` are the recording `rows[i]`, in any encoding."""
    signatures, same = points["signature"], neighbours.rows >= 0
    step = max(1, _PAIRS // max(1, same.shape[1]))
    for start in range(0, len(rows), step):
        own, others, alike = (values[start : start + step] for values in (rows, neighbours.rows, same))
        alike &= _near(signatures[others, :_FIRST] - signatures[own, :_FIRST][:, None])
        alike[alike] = _near(signatures[others[alike]] - signatures[own[np.nonzero(alike)[0]]])
    return same


def _near(differences: Floats) -> Bools:
    return np.asarray(np.einsum("...k,...k->...", differences, differences) <= 1)


def twin_matrix(points: Features, rows: Ints) -> Bools:
    """For every pair of `rows`, whether it is one recording."""
    signatures = np.asarray(points["signature"][rows], np.float64)
    squares = (signatures**2).sum(axis=1)
    return np.asarray(squares[:, None] + squares - 2 * signatures @ signatures.T <= 1)


# The songs that sound most like some others.


def most_similar(
    points: Features, seeds: Ints, by: str, *, artists: Ints, per_artist: int | None, allowed: Bools | None
) -> Iterator[tuple[int, float]]:
    """Rows with their similarity to the `seeds` together, best first.

    `by` is `timbre`, `rhythm` or `overall`. Songs that share a number in `artists` count towards one
    cap, and a negative number is an unknown artist, with no cap. No recording comes twice or is a seed's.
    """
    products = np.asarray(points[by] @ points[by][seeds].mean(axis=0))
    free = np.ones(len(products), bool) if allowed is None else np.array(allowed)
    free[seeds] = False
    candidates = np.flatnonzero(free)
    taken, heard = [int(seed) for seed in seeds], Counter[int]()
    for row in candidates[np.argsort(-products[candidates], kind="stable")]:
        artist = int(artists[row])
        if per_artist is not None and artist >= 0 and heard[artist] >= per_artist:
            continue
        if not _repeats(points, row, taken):
            taken.append(int(row))
            heard[artist] += 1
            yield int(row), float(weight(products[row]))


def _repeats(points: Features, row: int, taken: list[int]) -> bool:
    others = Neighbours(np.array([taken]), np.ones((1, len(taken)), np.float32))
    return bool(twins(points, np.array([row]), others).any())


# A day's listening: each song is like the last, and no artist comes back soon.

_POOL = 4000  # songs considered
_GAP = 4  # songs between two by one artist, while other artists are left
_LUCK = 0.8  # what the best luck is worth. Two songs' likeness runs from about 0 to 1.
_REPEAT = 0.1  # the price of each earlier song by the same artist


def radio(points: Features, luck: Floats, *, seeds: Ints, artists: Ints, allowed: Bools) -> Iterator[int]:
    """The `allowed` rows in playing order, near the `seeds` if there are any, with no recording twice.

    `luck` gives each row a number from 0 to 1, and other numbers give another order. Songs that share a
    number in `artists` are kept apart; a negative number is an unknown artist.
    """
    places = points["overall"]
    appeal = _LUCK * luck + (places @ places[seeds].mean(axis=0) if len(seeds) else 0)
    rows = np.flatnonzero(allowed)
    pool = rows[np.argsort(-appeal[rows], kind="stable")[:_POOL]]
    places, appeal, artists = np.asarray(places[pool]), appeal[pool], artists[pool]
    everyone = Neighbours(pool[None], np.ones((1, len(pool)), np.float32))
    left, since, flow = np.ones(len(pool), bool), np.full(len(pool), _GAP), np.zeros(len(pool))
    while left.any():
        rested = left & (since >= min(_GAP, since[left].max()))
        song = int(np.where(rested, appeal + flow, -np.inf).argmax())
        yield int(pool[song])
        same_artist = (artists == artists[song]) & (artists >= 0)
        left &= ~twins(points, pool[[song]], everyone)[0]
        since = np.where(same_artist, 0, since + 1)
        appeal, flow = appeal - _REPEAT * same_artist, places @ places[song]


# A smooth way from one song to another.

POOL = 1000  # songs considered
_WAYPOINTS = 12
_STEEPNESS = 12  # a step costs its distance to this power, so the largest one decides


def along_the_way(points: Features, start: int, end: int, count: int, allowed: Bools | None) -> Ints:
    """The two ends, then up to `count` songs near the straight line between them."""
    places = np.asarray(points["overall"])
    free = np.ones(len(places), bool) if allowed is None else np.array(allowed)
    free[[start, end]] = False
    rows = np.flatnonzero(free)
    if len(rows) > count:
        mix = np.linspace(0, 1, _WAYPOINTS, dtype=np.float32)[:, None]
        waypoints = (1 - mix) * places[start] + mix * places[end]
        by_rank = nearest(waypoints, places[rows], count).rows.T.ravel()
        first_seen = np.sort(np.unique(by_rank, return_index=True)[1])
        rows = rows[by_rank[first_seen[:count]]]
    return np.asarray(np.r_[start, end, rows], np.int32)


def distances(points: Features, pool: Ints) -> Floats:
    """How unlike each two songs sound: near 0 for copies, and about 1 for unrelated songs."""
    places = np.asarray(points["overall"][pool], np.float64)
    return np.asarray(np.maximum(1 - places @ places.T, 1e-3))


def smooth_costs(points: Features, pool: Ints) -> Floats:
    return distances(points, pool) ** _STEEPNESS


def routes(costs: Floats, same: Bools) -> Iterator[list[int]]:
    """A cheap path from song 0 to song 1 for each length that has one, shortest first.

    A step from `i` to `j` costs `costs[i, j]`, which is infinite if it is forbidden. No song of a path is
    the `same` as another. Each song keeps the cheapest path that ends at it, with the songs that this
    path has used up.
    """
    songs = np.arange(len(costs))
    total = np.where(songs == 0, 0.0, np.inf)
    used = np.tile(same[0] | same[1], (len(songs), 1))
    history: list[Ints] = []
    while np.isfinite(total).any():
        if np.isfinite(finished := total + costs[:, 1]).any():
            path = [1, int(finished.argmin())]
            for before in reversed(history):
                path.append(int(before[path[-1]]))
            yield path[::-1]
        arrivals = np.where(used, np.inf, total[:, None] + costs)
        before = arrivals.argmin(axis=0)
        total, used = arrivals[before, songs], used[before] | same
        history.append(before)


# What a step from one song to the next costs in a DJ's set. A step that breaks a rule costs infinity.
#
# The costs add to the square of the songs' distance in sound, which is about 1 for unrelated songs.

_FULL_TEMPO_STEP = 0.05
_ENERGY_STEP = 0.06  # for one level. It grows with the square, so that a climb is spread over the set.
LOWEST_ENERGY, HIGHEST_ENERGY = 1, 10


def mixing_costs(tempi: Floats, keys: Ints, keys_mix: Bools, largest_step: float) -> Floats:
    """`keys` index the square `keys_mix`. `largest_step` is a share of the slower tempo, such as 0.04."""
    steps = (np.maximum.outer(tempi, tempi) / np.minimum.outer(tempi, tempi) - 1) / largest_step
    allowed = (steps <= 1 + 1e-9) & keys_mix[np.ix_(keys, keys)]
    return np.asarray(np.where(allowed, _FULL_TEMPO_STEP * steps**2, np.inf))


def energy_costs(before: Floats, after: Floats, *, rising: bool) -> Floats:
    """For a step from each of `before` to each of `after`. Energy may stay, but never turn back."""
    change = (after[None] - before[:, None]) * (1 if rising else -1)
    return np.asarray(np.where(change >= 0, _ENERGY_STEP * change**2, np.inf))


# A map of the library on which like songs lie together.

_ANCHORS = 1500  # songs that t-SNE lays out; the others settle among them
_MARGIN = 0.02


def map_2d(points: Features) -> Floats:
    """Each song's place in the unit square, songs by 2."""
    sounds = np.asarray(points["overall"])
    if len(sounds) < 2:
        return np.full((len(sounds), 2), 0.5, np.float32)
    anchors = spread(len(sounds), _ANCHORS)
    laid_out = _fill_square(_embed(sounds[anchors]))
    places = _settle(sounds, sounds[anchors], laid_out) if len(anchors) < len(sounds) else laid_out
    return _fill_square(places)


def _embed(sounds: Floats) -> Floats:
    from sklearn.manifold import TSNE

    centred = sounds - sounds.mean(axis=0)
    left, sizes, _ = np.linalg.svd(np.pad(centred, ((0, 0), (0, 1))), full_matrices=False)
    principal = left[:, :2] * sizes[:2]
    if len(sounds) < 10:
        return np.asarray(principal)
    perplexity = min(30, len(sounds) / 4)
    tsne = TSNE(perplexity=perplexity, init=1e-4 * left[:, :2], max_iter=400, angle=0.8, random_state=0)
    return np.asarray(tsne.fit_transform(sounds))


def _settle(sounds: Floats, anchors: Floats, places: Floats) -> Floats:
    """Put each song amid its nearest anchors. Those far off on the map count less, so gaps stay clear."""
    near = nearest(sounds, anchors, 10)
    pull = (near.weights / near.weights[:, :1]) ** 12
    around = places[near.rows]
    at = around[:, 0]
    for _ in range(2):
        weights = pull / (1 + ((around - at[:, None]) ** 2).sum(axis=2) / 0.06**2)
        at = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), around)
    return at


def _fill_square(places: Floats) -> Floats:
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (1 - 2 * _MARGIN) / max(float((high - low).max()), 1e-12)
    return np.asarray(0.5 + (places - (low + high) / 2) * scale, np.float32)
