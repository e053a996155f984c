"""A smooth path through the library, which may also be a set that a DJ can mix."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from graphtag import selection
from graphtag.engine.explore import mixing, route
from graphtag.engine.explore.twins import twin_matrix
from graphtag.engine.protocol import Features, Floats, Ints
from graphtag.errors import NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue
from graphtag.keys import KEYS, camelot, key_distance
from graphtag.results import MAX_PATH, Match, PathQuestion, Song
from graphtag.search.reading import Reader
from graphtag.search.similarity import allowed_rows, in_sequence
from graphtag.workspace import log

_WIDER = 6  # times as many songs are looked at when rules will turn many away
_DETOUR = 3  # tempo steps by which a set may stray outside the tempi of its ends


def path(reader: Reader, question: PathQuestion) -> list[Match]:
    start = selection.song(reader.ws, question.start)
    end = start if question.end is None else selection.song(reader.ws, question.end)
    if question.end is not None and start.id == end.id:
        raise NotEnoughDataError("A path needs two different songs as its ends.")
    _check_ends(question, start, end)
    catalogue = load_catalogue(reader.ws)
    first, last = catalogue.row(start), catalogue.row(end)
    allowed = allowed_rows(reader, catalogue, question.where, np.array([first, last]))
    size = route.POOL * (_WIDER if _needs(question) else 1)
    near = reader.songs(
        catalogue.names(route.along_the_way(catalogue.points, first, last, size, allowed)[2:])
    )
    usable = [song for song in near if _may_join(question, song, start, end)]
    songs = [start, end, *usable[:: math.ceil(len(usable) / route.POOL) or 1]]
    pool = catalogue.rows([song.id for song in songs])
    found = route.routes(_costs(question, catalogue.points, pool, songs), twin_matrix(catalogue.points, pool))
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
    costs = route.distances(points, pool) ** 2 if _needs(question) else route.smooth_costs(points, pool)
    if question.mix:
        keys_mix = np.array([[key_distance(one, other) <= 1 for other in KEYS] for one in KEYS])
        tempi, keys = np.array([song.bpm for song in songs]), np.array([KEYS.index(s.key) for s in songs])
        costs += mixing.mixing_costs(tempi, keys, keys_mix, question.tempo_step / 100)
    if question.end is None:
        costs[:, 1] = 0
    if question.trend:
        rising, energies = question.trend == "rising", np.array([song.energy for song in songs], float)
        if question.end is None:
            energies[1] = mixing.HIGHEST_ENERGY if rising else mixing.LOWEST_ENERGY
        costs += mixing.energy_costs(energies, energies, rising=rising)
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
