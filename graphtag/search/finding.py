"""Select songs by their labels, known or guessed, and by their attributes and words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from graphtag import selection
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference.version import model_version
from graphtag.keys import parse_key
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.names import KINDS, Kind, closure
from graphtag.results import Filter, Found, Matched, Question, Song
from graphtag.store import guesses, songs
from graphtag.workspace import Workspace

# Reads songs and labels for the answers to questions.

_BATCH = 50  # songs read at a time until they are long enough
_PART, _THREADS = 1000, 3


class SongReader:
    """Reads each song and kind of label once, however many questions it answers. It is for one command."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self._songs: dict[str, Song] = {}
        self.speech_left_out = 0  # by the last `find`
        self.labels = cache(self._labels)

    def songs(self, ids: Sequence[str]) -> list[Song]:
        unread = [id for id in ids if id not in self._songs]
        parts = [unread[start : start + _PART] for start in range(0, len(unread), _PART)]
        with ThreadPoolExecutor(_THREADS) as threads:  # Neo4j gives a query only one core.
            for found in threads.map(partial(songs.by_id, self.ws.db), parts):
                self._songs |= found
        return [self._songs[id] for id in ids if id in self._songs]

    def first(self, ids: Iterable[str], count: int | None, minutes: float | None) -> list[Song]:
        """The first `count` songs, or fewer if that brings their length nearer to `minutes`."""
        ids = islice(ids, count)
        if minutes is None:
            return self.songs(list(ids))
        taken, seconds = list[Song](), 60 * minutes
        while batch := list(islice(ids, _BATCH)):
            for song in self.songs(batch):
                if taken and song.duration > 2 * seconds:
                    return taken
                taken.append(song)
                seconds -= 0 if song.missing else song.duration
        return taken

    def _labels(self, kind: Kind) -> tuple[LabelSnapshot, str]:
        """The labels, and the version that current guesses of them have."""
        snapshot = label_snapshot(self.ws, kind)
        return snapshot, model_version(self.ws)

    @cached_property
    def speech(self) -> frozenset[str]:
        """The ids of podcasts, audiobooks and skits."""
        from graphtag.inference.catalogue import load_catalogue

        try:
            catalogue = load_catalogue(self.ws)
        except NotEnoughDataError:  # No song has been heard.
            return frozenset()
        return frozenset(catalogue.names(catalogue.speech.nonzero()[0]))


Term = dict[str, Matched]  # the songs that answer to one label, or to one of several
_FIRST_LOOK = 400  # songs whose attributes are checked at first, when only the best few are wanted

_LEAST_TAG_SCORE = 0.2  # A song's best tag is its answer however unlikely, but that does not make it a match.


def find(reader: SongReader, question: Question, *, speech: bool) -> list[Found]:
    """With `speech`, podcasts and the like are found whatever the filter says of them."""
    ws, wanted = reader.ws, question.where
    terms = _wanted_terms(reader, wanted)
    ids = _candidates(reader, wanted, terms)
    if not speech:
        music = _without_speech(reader, wanted, ids)
        ids, reader.speech_left_out = music, len(ids) - len(music)
    ranks = (
        {id: _rank([term[id] for term in terms]) for id in ids} if terms else dict.fromkeys(ids, (-1.0, 0))
    )
    ranked = sorted(ids, key=ranks.__getitem__)
    step = _FIRST_LOOK if question.count or question.minutes else len(ids)
    best = reader.first(
        _fitting(ws, wanted, ranked, step) if terms else ranked, question.count, question.minutes
    )
    best.sort(key=lambda song: (ranks[song.id], song.path, song.span or ()))
    return [Found(song, round(-ranks[song.id][0], 4), [term[song.id] for term in terms]) for song in best]


def matching(reader: SongReader, wanted: Filter) -> list[str] | None:
    """The ids of the songs that pass a filter and may stand in a playlist. None if it has no conditions."""
    if not _has_conditions(wanted):
        return None
    terms = _wanted_terms(reader, wanted)
    ids = _without_speech(reader, wanted, _candidates(reader, wanted, terms))
    return list(_fitting(reader.ws, wanted, ids, len(ids))) if terms else ids


def _has_conditions(wanted: Filter) -> bool:
    return replace(wanted, speech=False) != Filter()


def _without_speech(reader: SongReader, wanted: Filter, ids: list[str]) -> list[str]:
    """A filter that selects mostly speech, such as a genre of audiobooks, asks for it."""
    if wanted.speech:
        return ids
    music = [id for id in ids if id not in reader.speech]
    names_something = wanted.words or wanted.among or any(_names(wanted, prefix) for prefix in ("", "any_"))
    return ids if names_something and 2 * len(music) < len(ids) else music


def _candidates(reader: SongReader, wanted: Filter, terms: Sequence[Term]) -> list[str]:
    """The songs that pass the filter. With `terms`, their words and attributes are yet to be checked."""
    parts: list[Iterable[str]] = list(terms) or [songs.matching(reader.ws.db, **_conditions(wanted))]
    if wanted.among is not None:
        parts.append(selection.select(reader.ws, wanted.among))
    unwanted = [_term(reader, wanted, *label) for label in _names(wanted, "not_")]
    return sorted(set(parts[0]).intersection(*parts[1:]).difference(*unwanted))


def _fitting(ws: Workspace, wanted: Filter, ids: list[str], step: int) -> Iterator[str]:
    """Those whose words and attributes pass, checked in growing parts as they are needed."""
    conditions, start = _conditions(wanted), 0
    while part := ids[start : 4 * start + step]:
        fitting = set(songs.matching(ws.db, among=part, **conditions) if conditions else part)
        yield from (id for id in part if id in fitting)
        start += len(part)


def _conditions(wanted: Filter) -> dict[str, Any]:
    ranges = {name: getattr(wanted, name) for name in ("bpm", "duration", "year", "energy")}
    conditions = {
        "words": wanted.words,
        "without": wanted.not_words,
        "key": [key_named(text) for text in _listed(wanted.keys)],
        **{name: ends and tuple(ends) for name, ends in ranges.items()},
    }
    return {name: value for name, value in conditions.items() if value}


def key_named(text: str) -> str:
    if key := parse_key(text):
        return key
    raise InputError(f"{text!r} is not a key. Write it as Am, F#, 8A (Camelot) or 1m (Open Key).")


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _names(wanted: Filter, prefix: str, kinds: Sequence[Kind] = KINDS) -> list[tuple[Kind, str]]:
    """The labels in a filter's `tags` and `genres`, or with a prefix such as `not_` in those fields."""
    return [(kind, name) for kind in kinds for name in _listed(getattr(wanted, prefix + kind))]


def _wanted_terms(reader: SongReader, wanted: Filter) -> list[Term]:
    terms = [_term(reader, wanted, *label) for label in _names(wanted, "")]
    for kind in KINDS:
        if choices := _names(wanted, "any_", [kind]):
            matches = [match for label in choices for match in _term(reader, wanted, *label).items()]
            terms.append(dict(sorted(matches, key=lambda match: _rank([match[1]]), reverse=True)))
    return terms


def _term(reader: SongReader, wanted: Filter, kind: Kind, text: str) -> Term:
    labels, version = reader.labels(kind)
    name = labels.spelled(text)
    family, term = labels.family(name), Term()
    if wanted.only != "known":
        stored = guesses.of_labels(reader.ws.db, kind, family, version, wanted.min_score)
        least = _LEAST_TAG_SCORE if kind == "tags" and wanted.min_score is None else 0
        for id, score, current in stored:
            if score >= least and (id not in term or score > term[id].score):
                term[id] = Matched(kind, name, score, "guessed" if current else "stale")
        for id in labels.songs_with(closure([name], labels.tree), rejected=True).astype(str).tolist():
            term.pop(id, None)
    given = dict.fromkeys(labels.songs_with(family).astype(str).tolist(), Matched(kind, name, 1.0, "known"))
    return {id: term[id] for id in term.keys() - given.keys()} if wanted.only == "guessed" else term | given


def _rank(labels: Sequence[Matched]) -> tuple[float, int]:
    return -math.prod(label.score for label in labels), sum(label.status != "known" for label in labels)
