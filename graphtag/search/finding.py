"""Find songs by their labels, known or guessed, and by their attributes and words.

Each label of a filter is a term: the songs that match it, with a score that is 1 if the label is known. A
song must be in every term, and is ranked by the product of its scores. Attributes and words are checked in
Neo4j, for no more of the ranked songs than are needed.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from graphtag import selection
from graphtag.cache import digest
from graphtag.engine.protocol import LIKELY
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.catalogue import load_catalogue
from graphtag.inference.version import model_version
from graphtag.keys import parse_key
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot, labels_named
from graphtag.names import KINDS, Kind, closure
from graphtag.results import Filter, Found, Matched, Question, Song
from graphtag.songs import credits
from graphtag.store import guesses, songs
from graphtag.workspace import Workspace

_READ_BATCH, _THREADS = 1000, 3
_STREAM_BATCH = 50  # songs read at a time, when it is not known how many are needed
_FIRST_CHECK = 400  # songs whose attributes are checked at first, when only the best few are wanted

Term = dict[str, Matched]  # by song id


class SongReader:
    """A cache of songs and labels for one command, which may ask many questions."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.labels = cache(self._labels)
        self.speech_left_out = 0  # the number of songs that the last `find` dropped as speech
        self._songs: dict[str, Song] = {}

    def songs(self, ids: Sequence[str]) -> list[Song]:
        """Return the songs with these ids, in order, skipping unknown ids."""
        unread = [id for id in ids if id not in self._songs]
        batches = [unread[start : start + _READ_BATCH] for start in range(0, len(unread), _READ_BATCH)]
        with ThreadPoolExecutor(_THREADS) as threads:  # Neo4j gives a query only one core.
            for by_id in threads.map(partial(songs.by_id, self.ws.db), batches):
                self._songs |= by_id
        return [self._songs[id] for id in ids if id in self._songs]

    def stream(self, ids: Iterable[str]) -> Iterator[Song]:
        """Yield the songs with these ids, reading only a few ahead."""
        ids = iter(ids)
        while batch := list(islice(ids, _STREAM_BATCH)):
            yield from self.songs(batch)

    def first(self, ids: Iterable[str], count: int | None, minutes: float | None) -> list[Song]:
        """Return the first `count` songs, or fewer if that brings their playing time nearer to `minutes`."""
        ids = islice(ids, count)
        if minutes is None:
            return self.songs(list(ids))
        taken: list[Song] = []
        seconds_left = 60 * minutes
        for song in self.stream(ids):
            if taken and song.duration > 2 * seconds_left:
                break
            taken.append(song)
            seconds_left -= 0 if song.missing else song.duration
        return taken

    @cached_property
    def speech(self) -> frozenset[str]:
        """The ids of podcasts, audiobooks and skits."""
        try:
            catalogue = load_catalogue(self.ws)
        except NotEnoughDataError:  # No song has been analysed.
            return frozenset()
        return frozenset(catalogue.ids_at(catalogue.speech.nonzero()[0]))

    def _labels(self, kind: Kind) -> tuple[LabelSnapshot, str]:
        """Return the labels of a kind, and the model version of current guesses."""
        return label_snapshot(self.ws, kind), model_version(self.ws)


def find(reader: SongReader, question: Question, *, speech: bool) -> list[Found]:
    """Return the songs that pass a question's filter, best first. With `speech`, podcasts pass too."""
    where = question.where
    terms = _terms(reader, where)
    ids = _candidates(reader, where, terms)
    if not speech:
        music = _without_speech(reader, where, ids)
        ids, reader.speech_left_out = music, len(ids) - len(music)
    ranked: Iterable[str] = ids
    if terms:
        ranks = {id: _rank([term[id] for term in terms]) for id in ids}
        first_check = _FIRST_CHECK if question.count or question.minutes else len(ids)
        ranked = _check_attributes(reader.ws, where, sorted(ids, key=ranks.__getitem__), first_check)
    else:
        ranks = dict.fromkeys(ids, _rank([]))
    best = reader.first(ranked, question.count, question.minutes)
    best.sort(key=lambda song: (ranks[song.id], song.path, song.span or ()))
    return [Found(song, round(-ranks[song.id][0], 4), [term[song.id] for term in terms]) for song in best]


def matching(reader: SongReader, where: Filter) -> list[str] | None:
    """Return the ids of the songs that pass a filter, for a playlist. Return None if it has no conditions."""
    if replace(where, speech=False) == Filter():
        return None
    terms = _terms(reader, where)
    ids = _without_speech(reader, where, _candidates(reader, where, terms))
    return list(_check_attributes(reader.ws, where, ids, len(ids))) if terms else ids


def in_path_order(ws: Workspace, ids: Collection[str] | None) -> list[str]:
    """Return those of these songs that are in the library, or all, in the order of their paths."""
    ordered = ws.cache.fetch("path_order", digest(credits.version(ws)), lambda: songs.by_path(ws.db))
    return ordered if ids is None else list(filter(set(ids).__contains__, ordered))


def require_key(text: str) -> str:
    """Return the musical key that a text names, or raise InputError."""
    if key := parse_key(text):
        return key
    raise InputError(f"{text!r} is not a key. Write it as Am, F#, 8A (Camelot) or 1m (Open Key).")


def _terms(reader: SongReader, where: Filter) -> list[Term]:
    """Return a term for each required label, and one each for `any_tags` and `any_genres`."""
    terms = [_term(reader, where, kind, name) for kind, name in _labels(where.tags, where.genres)]
    for choices in (_labels(where.any_tags, ()), _labels((), where.any_genres)):
        if choices:
            matches = [match for kind, name in choices for match in _term(reader, where, kind, name).items()]
            # Sorted worst first, so that the dict keeps each song's best match.
            terms.append(dict(sorted(matches, key=lambda match: _rank([match[1]]), reverse=True)))
    return terms


def _term(reader: SongReader, where: Filter, kind: Kind, text: str) -> Term:
    """Return the songs that match all the labels that a text names, each with its weakest match."""
    names = labels_named(reader.ws, reader.labels(kind)[0], text)
    term, *others = (_label_term(reader, where, kind, name) for name in names)
    for other in others:
        term = {id: max(term[id], other[id], key=lambda m: _rank([m])) for id in term.keys() & other.keys()}
    return term


def _label_term(reader: SongReader, where: Filter, kind: Kind, name: str) -> Term:
    """Return the songs that have a label or one under it, whether known or guessed."""
    labels, version = reader.labels(kind)
    family, guessed = labels.family(name), Term()
    if where.only != "known":
        # A song's best guess is chosen however unlikely it is, but a match must be likelier than not.
        least = LIKELY if where.min_score is None else 0
        for id, score, current in guesses.of_labels(reader.ws.db, kind, family, version, where.min_score):
            if score >= least and (id not in guessed or score > guessed[id].score):
                guessed[id] = Matched(kind, name, score, "guessed" if current else "stale")
        for id in labels.songs_with(closure([name], labels.tree), rejected=True).astype(str).tolist():
            guessed.pop(id, None)
    known = dict.fromkeys(labels.songs_with(family).astype(str).tolist(), Matched(kind, name, 1.0, "known"))
    if where.only == "guessed":
        return {id: match for id, match in guessed.items() if id not in known}
    return guessed | known


def _rank(labels: Sequence[Matched]) -> tuple[float, int]:
    """Return a sort key that puts high scores first, and then the songs with fewer guessed labels."""
    score = math.prod((label.score for label in labels), start=1.0)
    return -score, sum(label.status != "known" for label in labels)


def _candidates(reader: SongReader, where: Filter, terms: Sequence[Term]) -> list[str]:
    """Return the songs that pass the filter. With `terms`, their attributes are yet to be checked."""
    required: list[Iterable[str]] = list(terms) or [songs.matching(reader.ws.db, **_attributes(where))]
    if where.among is not None:
        required.append(selection.select(reader.ws, where.among))
    excluded = [_term(reader, where, kind, name) for kind, name in _labels(where.not_tags, where.not_genres)]
    return sorted(set(required[0]).intersection(*required[1:]).difference(*excluded))


def _without_speech(reader: SongReader, where: Filter, ids: list[str]) -> list[str]:
    """Drop speech, unless the filter allows it or names mostly speech, such as a genre of audiobooks."""
    if where.speech:
        return ids
    music = [id for id in ids if id not in reader.speech]
    labels = _labels(where.tags, where.genres) or _labels(where.any_tags, where.any_genres)
    return ids if (where.words or where.among or labels) and 2 * len(music) < len(ids) else music


def _check_attributes(ws: Workspace, where: Filter, ids: list[str], first_batch: int) -> Iterator[str]:
    """Yield the songs whose words and attributes pass, checking them in growing batches."""
    conditions, start = _attributes(where), 0
    while batch := ids[start : 4 * start + first_batch]:
        passed = set(songs.matching(ws.db, among=batch, **conditions) if conditions else batch)
        yield from (id for id in batch if id in passed)
        start += len(batch)


def _attributes(where: Filter) -> dict[str, Any]:
    """Return the filter's conditions on words and attributes, as arguments for `songs.matching`."""
    ranges = {name: getattr(where, name) for name in ("bpm", "duration", "year", "energy")}
    conditions = {
        "words": where.words,
        "without": where.not_words,
        "key": [require_key(text) for text in _listed(where.keys)],
        **{name: tuple(ends) for name, ends in ranges.items() if ends},
    }
    return {name: value for name, value in conditions.items() if value}


def _labels(tags: Sequence[str], genres: Sequence[str]) -> list[tuple[Kind, str]]:
    """Pair each of some tags and genres with its kind."""
    by_kind = zip(KINDS, (tags, genres), strict=True)
    return [(kind, name) for kind, names in by_kind for name in _listed(names)]


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
