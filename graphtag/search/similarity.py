"""Songs by their sound alone: the most similar, a smooth path, groups and a map."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphtag import selection
from graphtag.engine.explore import layout, route, similar, teaching
from graphtag.engine.neighbours import weight
from graphtag.engine.protocol import Bools
from graphtag.errors import InputError, LimitError, NotEnoughDataError
from graphtag.inference.catalogue import Catalogue, load_catalogue, songs_at
from graphtag.inference.grouping import song_groups
from graphtag.results import Match, SongRef, SoundMap
from graphtag.workspace import Workspace, log

ASPECTS = ("overall", "timbre", "rhythm")
MAX_PATH, MAX_SIMILAR = 200, 2000


def most_similar(
    ws: Workspace,
    seeds: Sequence[SongRef],
    by: str,
    count: int,
    per_artist: int | None,
    among: list[str] | None,
) -> list[Match]:
    if by not in ASPECTS:
        raise InputError(f"Songs are similar by {', '.join(ASPECTS)}, not by {by!r}.")
    if not seeds or count < 1 or (per_artist or 0) < 0:
        raise InputError("Name at least one song, a count of 1 or more, and a cap of 0 (none) or more.")
    if count > MAX_SIMILAR:
        raise LimitError(f"The limit is {MAX_SIMILAR:,} similar songs, not {count:,}.")
    named, catalogue = [selection.song(ws, seed) for seed in seeds], load_catalogue(ws)
    rows, weights = similar.similar(
        catalogue.points,
        np.unique([catalogue.row(song) for song in named]),
        by,
        count=count,
        artists=song_groups(ws, catalogue).artists,
        per_artist=per_artist or None,
        allowed=_allowed(ws, catalogue, among),
    )
    return [Match(*pair) for pair in zip(songs_at(ws, catalogue, rows), _rounded(weights), strict=True)]


def path(ws: Workspace, start: SongRef, end: SongRef, length: int, among: list[str] | None) -> list[Match]:
    if length < 2:
        raise InputError(f"A path has at least its two ends, so its length cannot be {length}.")
    if length > MAX_PATH:
        raise LimitError(f"The limit of a path is {MAX_PATH} songs, not {length:,}.")
    ends, catalogue = [selection.song(ws, start), selection.song(ws, end)], load_catalogue(ws)
    first, last = map(catalogue.row, ends)
    if first == last:
        raise NotEnoughDataError("A path needs two different songs as its ends.")
    rows = route.route(catalogue.points, first, last, length, allowed=_allowed(ws, catalogue, among))
    if len(rows) < length:
        log.warning("There are only songs enough for a path of %d.", len(rows))
    places = catalogue.points["overall"][rows]
    steps = _rounded(weight(np.array([one @ other for one, other in pairwise(places)])))
    return [Match(*pair) for pair in zip(songs_at(ws, catalogue, rows), [1.0, *steps], strict=True)]


def groups(ws: Workspace, count: int) -> list[list[str]]:
    catalogue = load_catalogue(ws)
    found = ws.cache.fetch(
        "groups", f"{catalogue.key}-{count:d}", lambda: teaching.groups(catalogue.points, count)
    )
    usable = _allowed(ws, catalogue, None)
    return [catalogue.names(rows[usable[rows]]) for rows in found if usable[rows].any()]


def sound_map(ws: Workspace) -> SoundMap:
    catalogue = load_catalogue(ws)
    places = ws.cache.fetch("map", catalogue.key, lambda: layout.map_2d(catalogue.points))
    return SoundMap(catalogue.ids.astype(str).tolist(), *(_rounded(axis) for axis in places.T))


def _allowed(ws: Workspace, catalogue: Catalogue, among: list[str] | None) -> Bools:
    """Single songs whose files are there; or if none is, as with a restored backup, all single songs."""
    found = song_groups(ws, catalogue)
    allowed = found.single & found.playable if found.playable.any() else found.single
    return allowed if among is None else allowed & np.isin(np.arange(len(allowed)), catalogue.rows(among))


def _rounded(values: np.typing.ArrayLike) -> list[float]:
    return list(np.asarray(values, np.float64).round(4).tolist())
