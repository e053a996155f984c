"""Find songs by their sound: nearest neighbours, a radio, a smooth path or DJ set, clusters and a map.

The algorithms are in `engine.explore`. This module applies filters, and turns their rows into songs.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, pairwise

import numpy as np

from graphtag import selection
from graphtag.engine import active_learning, explore
from graphtag.engine.neighbours import weight
from graphtag.engine.protocol import Bools, Features, Floats, Ints
from graphtag.errors import InputError, NotEnoughDataError, NotFoundError
from graphtag.inference.catalogue import Catalogue, load_catalogue
from graphtag.inference.grouping import song_groups
from graphtag.keys import KEYS, camelot, key_distance
from graphtag.results import (
    MAX_PATH,
    MAX_SIMILAR,
    Filter,
    Match,
    PathQuestion,
    RadioQuestion,
    Selection,
    SimilarQuestion,
    Song,
    Songs,
    SoundMap,
)
from graphtag.search.finding import SongReader, matching
from graphtag.songs.artists import artist_key, name_key, performers
from graphtag.workspace import Workspace, log

_WIDER_POOL = 6  # A path with rules for tempo, key or energy starts from a pool this many times as large.
_DETOUR = 3  # the tempo steps by which a set may stray outside the tempi of its ends, if songs are plenty
_ID3V1_TITLE = 30  # the characters to which an ID3v1 tag cuts a title


def most_similar(reader: SongReader, question: SimilarQuestion) -> list[Match]:
    """Return the songs nearest to the seeds, nearest first."""
    catalogue = load_catalogue(reader.ws)
    seeds = _seed_rows(reader, catalogue, question.seeds)
    ranked = explore.most_similar(
        catalogue.points,
        seeds,
        question.by,
        artists=song_groups(reader.ws, catalogue).artists,
        per_artist=question.per_artist or None,
        allowed=_allowed(reader, catalogue, question.where, seeds),
    )
    similarities: dict[str, float] = {}

    def ids() -> Iterator[str]:  # Lazy, since the ranking is computed only as far as it is read.
        for row, similarity in ranked:
            (id,) = catalogue.ids_at([row])
            similarities[id] = round(similarity, 4)
            yield id

    count = question.count or (MAX_SIMILAR if question.minutes else 10)
    return [Match(song, similarities[song.id]) for song in reader.first(ids(), count, question.minutes)]


def radio(reader: SongReader, question: RadioQuestion) -> list[Match]:
    """Return a day's radio, in playing order, with one version of each song."""
    catalogue = load_catalogue(reader.ws)
    seeds = np.zeros(0, np.int32) if question.seeds is None else _seed_rows(reader, catalogue, question.seeds)
    rows = explore.radio(
        catalogue.points,
        _daily_random(catalogue, question.day or date.today()),
        seeds=seeds,
        artists=song_groups(reader.ws, catalogue).artists,
        allowed=_allowed(reader, catalogue, question.where, seeds),
    )
    count = question.count or (MAX_SIMILAR if question.minutes else 30)
    songs = _one_version_each(reader.stream(catalogue.ids_at([row])[0] for row in rows))
    return _as_sequence(catalogue, reader.first((song.id for song in songs), count, question.minutes))


def path(reader: SongReader, question: PathQuestion) -> list[Match]:
    """Return songs that lead smoothly from one to another, by a shortest path through a pool between them."""
    start = selection.song(reader.ws, question.start)
    end = start if question.end is None else selection.song(reader.ws, question.end)
    if question.end is not None and start.id == end.id:
        raise NotEnoughDataError("A path needs two different songs as its ends.")
    _check_ends(question, start, end)
    catalogue = load_catalogue(reader.ws)
    points, first, last = catalogue.points, catalogue.row(start), catalogue.row(end)
    allowed = _allowed(reader, catalogue, question.where, np.array([first, last]))
    size = explore.POOL * (_WIDER_POOL if _required_attributes(question) else 1)
    between = reader.songs(catalogue.ids_at(explore.along_the_way(points, first, last, size, allowed)[2:]))
    usable = [song for song in between if _may_join(question, song, start, end)]
    if question.mix and len(usable) > explore.POOL:
        usable = [song for song in usable if _is_near_in_tempo(question, song, start, end)]
    stride = math.ceil(len(usable) / explore.POOL) or 1
    pool = [start, end, *_one_version_each(usable[::stride], taken=[start, end])]
    rows = catalogue.rows([song.id for song in pool])
    routes = explore.routes(_step_costs(question, points, rows, pool), explore.duplicate_matrix(points, rows))
    if question.end is None:  # The last step only stands for stopping.
        routes = (route[:-1] for route in routes)
    paths = ([pool[index] for index in route] for route in routes)
    return _as_sequence(catalogue, _choose_length(question, paths, start, end))


def groups(ws: Workspace, count: int) -> list[list[str]]:
    """Cluster the songs by sound, and return the ids of each cluster's playable songs."""
    catalogue = load_catalogue(ws)
    clusters = ws.cache.fetch(
        "groups", f"{catalogue.key}-{count:d}", lambda: active_learning.groups(catalogue.points, count)
    )
    playable = _playable(ws, catalogue)
    return [catalogue.ids_at(rows[playable[rows]]) for rows in clusters if playable[rows].any()]


def sound_map(ws: Workspace) -> SoundMap:
    """Embed the songs in the unit square."""
    catalogue = load_catalogue(ws)
    x, y = ws.cache.fetch("map", catalogue.key, lambda: explore.map_2d(catalogue.points)).T
    return SoundMap(catalogue.ids.astype(str).tolist(), _rounded(x), _rounded(y))


def _seed_rows(reader: SongReader, catalogue: Catalogue, seeds: Songs) -> Ints:
    if seeds in ((), [], Selection()):
        raise InputError("Name at least one song, or an album, an artist, a folder or a playlist.")
    ids = selection.select(reader.ws, seeds)
    if not ids:
        raise NotFoundError("The selection to start from holds no song. `graphtag find` lists songs.")
    rows = catalogue.rows(ids)
    if not len(rows):
        catalogue.row(reader.songs(ids[:1])[0])  # This raises an error that names the song and the remedy.
    return rows


def _allowed(reader: SongReader, catalogue: Catalogue, where: Filter, seeds: Ints) -> Bools:
    """Return a mask of the playable songs that pass the filter. Seeds that are mostly speech allow speech."""
    speech = where.speech or 2 * len(reader.speech.intersection(catalogue.ids_at(seeds))) > len(seeds)
    allowed = np.array(_playable(reader.ws, catalogue))
    ids = matching(reader, replace(where, speech=speech))
    if ids is not None:
        allowed &= np.isin(np.arange(len(allowed)), catalogue.rows(ids))
    elif not speech:
        allowed[catalogue.rows(list(reader.speech))] = False
    return allowed


def _playable(ws: Workspace, catalogue: Catalogue) -> Bools:
    """Return a mask of the songs whose files are there. If none is, as after a restore, all count."""
    playable = song_groups(ws, catalogue).playable
    return playable if playable.any() else ~playable


def _daily_random(catalogue: Catalogue, day: date) -> Floats:
    """Hash each song's id and the day to a number from 0 to 1, so that new songs do not reshuffle a day."""
    letters = np.asarray(catalogue.ids).view(np.uint8).reshape(len(catalogue.ids), -1)
    return np.asarray(letters @ np.random.default_rng(day.toordinal()).random(letters.shape[1]) * 1000 % 1)


def _one_version_each(songs: Iterable[Song], taken: Sequence[Song] = ()) -> Iterator[Song]:
    """Yield the songs, but none with the artist and title of an earlier one, or of one that is `taken`.

    `explore` recognises a recording in another encoding, but not another master or a live version. A title
    also matches its own first 30 characters. Two long titles that start alike, as a symphony's do, differ.
    """
    titles, openings = set[tuple[str, str]](), set[tuple[str, str]]()
    for place, song in enumerate(chain(taken, songs)):
        artist = "".join(map(artist_key, performers(song.artist).main[:1]))
        title, opening = (artist, name_key(song.title)), (artist, name_key(song.title[:_ID3V1_TITLE]))
        if not artist or not (title in titles or title in openings or opening in titles):
            titles.add(title)
            openings.add(opening)
            if place >= len(taken):
                yield song


def _as_sequence(catalogue: Catalogue, songs: Sequence[Song]) -> list[Match]:
    """Pair each song with its similarity to the one before."""
    points = catalogue.points["overall"][catalogue.rows([song.id for song in songs])]
    similarities = _rounded(weight(np.array([one @ other for one, other in pairwise(points)])))
    return list(map(Match, songs, [1.0, *similarities]))


def _rounded(values: np.typing.ArrayLike) -> list[float]:
    return list(np.asarray(values, np.float64).round(4).tolist())


# The rules of a path


def _required_attributes(question: PathQuestion) -> list[str]:
    """Return the attributes that every song of the path must have."""
    names = ["bpm", "key"] if question.mix else []
    return [*names, "energy"] if question.trend else names


def _check_ends(question: PathQuestion, start: Song, end: Song) -> None:
    """Raise NotEnoughDataError if the ends lack an attribute, or their energies go against the trend."""
    for song in (start, end):
        for name in _required_attributes(question):
            if getattr(song, name) is None:
                raise NotEnoughDataError(
                    f"{song.name} has no {name}. `graphtag ingest` estimates it, if the audio has one."
                )
    rise = (end.energy or 0) - (start.energy or 0)
    if (question.trend == "rising" and rise < 0) or (question.trend == "falling" and rise > 0):
        raise NotEnoughDataError(
            f"Energy cannot be {question.trend} from {start.energy} ({start.name}) to {end.energy} "
            f"({end.name}). Swap the ends, or leave out the last song."
        )


def _may_join(question: PathQuestion, song: Song, start: Song, end: Song) -> bool:
    """Return whether a song has the attributes that the path needs, and an energy that fits its trend."""
    if any(getattr(song, name) is None for name in _required_attributes(question)):
        return False
    energies = [(one.energy or 0) for one in (start, song, *([end] if question.end else []))]
    return not question.trend or energies == sorted(energies, reverse=question.trend == "falling")


def _is_near_in_tempo(question: PathQuestion, song: Song, start: Song, end: Song) -> bool:
    assert song.bpm and start.bpm and end.bpm
    slack = (1 + question.tempo_step / 100) ** (_DETOUR if question.end else 2 * _DETOUR)
    return min(start.bpm, end.bpm) / slack <= song.bpm <= max(start.bpm, end.bpm) * slack


def _step_costs(question: PathQuestion, points: Features, rows: Ints, pool: Sequence[Song]) -> Floats:
    """Return the cost of a step from each song of the pool to each other.

    If the path has no end, song 1 stands for stopping, which costs only the energy that is left to climb.
    """
    has_rules = question.mix or question.trend
    costs = explore.distances(points, rows) ** 2 if has_rules else explore.smooth_costs(points, rows)
    if question.mix:
        keys_mix = np.array([[key_distance(one, other) <= 1 for other in KEYS] for one in KEYS])
        tempi, keys = np.array([song.bpm for song in pool]), np.array([KEYS.index(song.key) for song in pool])
        costs += explore.mixing_costs(tempi, keys, keys_mix, question.tempo_step / 100)
    if question.end is None:
        costs[:, 1] = 0
    if question.trend:
        rising, energies = question.trend == "rising", np.array([song.energy for song in pool], float)
        if question.end is None:
            energies[1] = explore.HIGHEST_ENERGY if rising else explore.LOWEST_ENERGY
        costs += explore.energy_costs(energies, energies, rising=rising)
    return costs


def _choose_length(question: PathQuestion, paths: Iterable[list[Song]], start: Song, end: Song) -> list[Song]:
    """Choose among ever longer paths: the last that is short enough, or the nearest to the playing time."""
    count = question.count or (MAX_PATH if question.minutes else 10)
    seconds = 60 * (question.minutes or math.inf)
    advice = " Try a larger --tempo-step." if question.mix else ""
    if question.trend:
        advice += " Try a first song whose energy leaves room to rise or fall."
    if len(question.where.tags) > 1:
        advice += " A song must have every --tag; to play from several crates, use --any-tag."
    seen: list[list[Song]] = []
    for songs in paths:
        if len(songs) > count:
            if not seen:
                raise NotEnoughDataError(
                    f"A mix {_from_to(start, end)} takes {len(songs)} songs, not {count}.{advice}"
                )
            break
        if len(songs) > 1:
            seen.append(songs)
            if _seconds(songs) >= seconds:
                return min(seen, key=lambda songs: abs(_seconds(songs) - seconds))
            if len(songs) == count:
                return songs
    if not seen:
        what = f"follow {start.name}" if question.end is None else f"make a mix {_from_to(start, end)}"
        raise NotEnoughDataError(f"There are no songs that can {what}.{advice}")
    log.warning("The longest path that was found has %d songs.%s", len(seen[-1]), advice)
    return seen[-1]


def _from_to(start: Song, end: Song) -> str:
    first, last = (f"{song.bpm:.0f} BPM in {camelot(song.key or 'C')}" for song in (start, end))
    return f"from {first} to {last}"


def _seconds(songs: Iterable[Song]) -> float:
    return sum(song.duration for song in songs)
