"""Songs by their sound alone: the most similar, a radio, a path, clusters and a map."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np

from graphtag import selection
from graphtag.engine import active_learning, explore
from graphtag.engine.explore import twin_matrix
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
from graphtag.workspace import Workspace, log

# Songs by their sound alone: the most similar, a radio, groups and a map.


def most_similar(reader: SongReader, question: SimilarQuestion) -> list[Match]:
    catalogue = load_catalogue(reader.ws)
    seeds = _seeds(reader, catalogue, question.seeds)
    ranked = explore.most_similar(
        catalogue.points,
        seeds,
        question.by,
        artists=song_groups(reader.ws, catalogue).artists,
        per_artist=question.per_artist or None,
        allowed=allowed_rows(reader, catalogue, question.where, seeds),
    )
    similarity: dict[str, float] = {}

    def noted(row: int, value: float) -> str:
        (id,) = catalogue.names([row])
        similarity[id] = round(value, 4)
        return id

    count = question.count or (MAX_SIMILAR if question.minutes else 10)
    songs = reader.first((noted(*found) for found in ranked), count, question.minutes)
    return [Match(song, similarity[song.id]) for song in songs]


def days_radio(reader: SongReader, question: RadioQuestion) -> list[Match]:
    catalogue = load_catalogue(reader.ws)
    seeds = np.zeros(0, np.int32) if question.seeds is None else _seeds(reader, catalogue, question.seeds)
    rows = explore.radio(
        catalogue.points,
        _luck(catalogue, question.day or date.today()),
        seeds=seeds,
        artists=song_groups(reader.ws, catalogue).artists,
        allowed=allowed_rows(reader, catalogue, question.where, seeds),
    )
    count = question.count or (MAX_SIMILAR if question.minutes else 30)
    return in_sequence(
        catalogue, reader.first((catalogue.names([r])[0] for r in rows), count, question.minutes)
    )


def in_sequence(catalogue: Catalogue, songs: Sequence[Song]) -> list[Match]:
    """The songs, each with its similarity to the one before."""
    places = catalogue.points["overall"][catalogue.rows([song.id for song in songs])]
    steps = _rounded(weight(np.array([one @ other for one, other in pairwise(places)])))
    return [Match(*pair) for pair in zip(songs, [1.0, *steps], strict=False)]


def allowed_rows(reader: SongReader, catalogue: Catalogue, where: Filter, seeds: Ints) -> Bools:
    """The songs that pass the filter and can be played. Seeds that are mostly speech ask for speech."""
    speech = where.speech or 2 * len(reader.speech.intersection(catalogue.names(seeds))) > len(seeds)
    allowed = np.array(_playable(reader.ws, catalogue))
    among = matching(reader, replace(where, speech=speech))
    if among is not None:
        allowed &= np.isin(np.arange(len(allowed)), catalogue.rows(among))
    elif not speech:
        allowed[catalogue.rows(list(reader.speech))] = False
    return allowed


def groups(ws: Workspace, count: int) -> list[list[str]]:
    catalogue = load_catalogue(ws)
    found = ws.cache.fetch(
        "groups", f"{catalogue.key}-{count:d}", lambda: active_learning.groups(catalogue.points, count)
    )
    usable = _playable(ws, catalogue)
    return [catalogue.names(rows[usable[rows]]) for rows in found if usable[rows].any()]


def sound_map(ws: Workspace) -> SoundMap:
    catalogue = load_catalogue(ws)
    places = ws.cache.fetch("map", catalogue.key, lambda: explore.map_2d(catalogue.points))
    return SoundMap(catalogue.ids.astype(str).tolist(), *(_rounded(axis) for axis in places.T))


def _seeds(reader: SongReader, catalogue: Catalogue, seeds: Songs) -> Ints:
    if seeds in ((), [], Selection()):
        raise InputError("Name at least one song, or an album, an artist, a folder or a playlist.")
    ids = selection.select(reader.ws, seeds)
    if not ids:
        raise NotFoundError("The selection to start from holds no song. `graphtag find` lists songs.")
    rows = catalogue.rows(ids)
    return rows if len(rows) else np.array([catalogue.row(reader.songs(ids[:1])[0])])


def _luck(catalogue: Catalogue, day: date) -> Floats:
    """A number from 0 to 1 that only a song's id and the day decide, so new songs do not reshuffle a day."""
    letters = np.asarray(catalogue.ids).view(np.uint8).reshape(len(catalogue.ids), -1)
    return np.asarray(letters @ np.random.default_rng(day.toordinal()).random(letters.shape[1]) * 1000 % 1)


def _playable(ws: Workspace, catalogue: Catalogue) -> Bools:
    """The songs whose files are there; or if none is, as with a restored backup, all songs."""
    playable = song_groups(ws, catalogue).playable
    return playable if playable.any() else ~playable


def _rounded(values: np.typing.ArrayLike) -> list[float]:
    return list(np.asarray(values, np.float64).round(4).tolist())


# A smooth path through the library, which may also be a set that a DJ can mix.

_WIDER = 6  # times as many songs are looked at when rules will turn many away
_DETOUR = 3  # tempo steps by which a set may stray outside the tempi of its ends


def path(reader: SongReader, question: PathQuestion) -> list[Match]:
    start = selection.song(reader.ws, question.start)
    end = start if question.end is None else selection.song(reader.ws, question.end)
    if question.end is not None and start.id == end.id:
        raise NotEnoughDataError("A path needs two different songs as its ends.")
    _check_ends(question, start, end)
    catalogue = load_catalogue(reader.ws)
    first, last = catalogue.row(start), catalogue.row(end)
    allowed = allowed_rows(reader, catalogue, question.where, np.array([first, last]))
    size = explore.POOL * (_WIDER if _needs(question) else 1)
    near = reader.songs(
        catalogue.names(explore.along_the_way(catalogue.points, first, last, size, allowed)[2:])
    )
    usable = [song for song in near if _may_join(question, song, start, end)]
    songs = [start, end, *usable[:: math.ceil(len(usable) / explore.POOL) or 1]]
    pool = catalogue.rows([song.id for song in songs])
    found = explore.routes(
        _costs(question, catalogue.points, pool, songs), twin_matrix(catalogue.points, pool)
    )
    paths = ([songs[index] for index in steps[: -1 if question.end is None else None]] for steps in found)
    return in_sequence(catalogue, _of_the_right_length(question, paths, start, end))


def _needs(question: PathQuestion) -> list[str]:
    """The attributes that every song of the path must have."""
    return ["bpm", "key"] * question.mix + ["energy"] * bool(question.trend)


def _check_ends(question: PathQuestion, start: Song, end: Song) -> None:
    for song in (start, end):
        for name in _needs(question):
            if getattr(song, name) is None:
                raise NotEnoughDataError(
                    f"{song.name} has no {name}. `graphtag ingest` estimates it, if the audio has one."
                )
    change = (end.energy or 0) - (start.energy or 0)
    if question.trend and change * (1 if question.trend == "rising" else -1) < 0:
        raise NotEnoughDataError(
            f"Energy cannot be {question.trend} from {start.energy} ({start.name}) to {end.energy} "
            f"({end.name}). Swap the ends, or leave out the last song."
        )


def _may_join(question: PathQuestion, song: Song, start: Song, end: Song) -> bool:
    if any(getattr(song, name) is None for name in _needs(question)):
        return False
    if not (question.mix and song.bpm and start.bpm and end.bpm):
        return True
    slack = (1 + question.tempo_step / 100) ** (_DETOUR if question.end else 2 * _DETOUR)
    return min(start.bpm, end.bpm) / slack <= song.bpm <= max(start.bpm, end.bpm) * slack


def _costs(question: PathQuestion, points: Features, pool: Ints, songs: Sequence[Song]) -> Floats:
    """Of every step. With no end, song 1 stands for stopping, which costs only the energy left to climb."""
    costs = explore.distances(points, pool) ** 2 if _needs(question) else explore.smooth_costs(points, pool)
    if question.mix:
        keys_mix = np.array([[key_distance(one, other) <= 1 for other in KEYS] for one in KEYS])
        tempi, keys = np.array([song.bpm for song in songs]), np.array([KEYS.index(s.key) for s in songs])
        costs += explore.mixing_costs(tempi, keys, keys_mix, question.tempo_step / 100)
    if question.end is None:
        costs[:, 1] = 0
    if question.trend:
        rising, energies = question.trend == "rising", np.array([song.energy for song in songs], float)
        if question.end is None:
            energies[1] = explore.HIGHEST_ENERGY if rising else explore.LOWEST_ENERGY
        costs += explore.energy_costs(energies, energies, rising=rising)
    return costs


def _of_the_right_length(
    question: PathQuestion, paths: Iterable[list[Song]], start: Song, end: Song
) -> list[Song]:
    """Of ever longer paths, the last that is short enough, or the nearest to the minutes wanted."""
    count = question.count or (MAX_PATH if question.minutes else 10)
    seconds, seen = 60 * (question.minutes or math.inf), list[list[Song]]()
    advice = " A larger --tempo-step allows more." * question.mix
    advice += " So does a start whose energy leaves room to rise or fall." * bool(question.trend)
    for songs in paths:
        if len(songs) > count:
            if not seen:
                raise NotEnoughDataError(
                    f"A mix {_journey(start, end)} takes {len(songs)} songs, not {count}.{advice}"
                )
            break
        if len(songs) > 1:
            seen.append(songs)
            if _seconds(songs) >= seconds:
                return min(seen, key=lambda songs: abs(_seconds(songs) - seconds))
            if len(songs) == count:
                return songs
    if not seen:
        what = f"follow {start.name}" if question.end is None else f"make a mix {_journey(start, end)}"
        raise NotEnoughDataError(f"There are no songs that can {what}.{advice}")
    log.warning("There are only songs enough for a path of %d.%s", len(seen[-1]), advice)
    return seen[-1]


def _journey(start: Song, end: Song) -> str:
    one, other = (f"{song.bpm:.0f} BPM in {camelot(song.key or 'C')}" for song in (start, end))
    return f"from {one} to {other}"


def _seconds(songs: Iterable[Song]) -> float:
    return sum(song.duration for song in songs)
