"""Select songs by their labels, known or guessed, and by tempo, duration and words."""

import math
from collections.abc import Iterable, Iterator, Sequence

from graphtag import selection
from graphtag.errors import InputError
from graphtag.kinds import Kind
from graphtag.labels.snapshot import closure, current_basis, label_snapshot
from graphtag.results import Filter, Found, Matched
from graphtag.store import guesses, songs
from graphtag.workspace import Workspace

Term = dict[str, Matched]  # the songs that answer to one label


def find(ws: Workspace, wanted: Filter, limit: int | None) -> list[Found]:
    if limit is not None and limit < 1:
        raise InputError(f"limit must be 1 or more, not {limit}.")
    terms = list(_terms(ws, wanted, wanted.tags, wanted.genres))
    ids = _candidates(ws, wanted, terms)
    if terms:
        ranks = {id: _rank([term[id] for term in terms]) for id in ids}
        best = _first_that_fit(ws, wanted, sorted(ids, key=ranks.__getitem__), limit or len(ids))
    else:
        best = ids[:limit]
        ranks = dict.fromkeys(best, (-1.0, 0))
    found = sorted(songs.by_id(ws.db, best).values(), key=lambda song: (ranks[song.id], song.path))
    return [Found(song, round(-ranks[song.id][0], 4), [term[song.id] for term in terms]) for song in found]


def matching(ws: Workspace, wanted: Filter | None) -> list[str] | None:
    """The ids of the songs that pass a filter. None stands for all."""
    if wanted is None or wanted == Filter():
        return None
    terms = list(_terms(ws, wanted, wanted.tags, wanted.genres))
    ids = _candidates(ws, wanted, terms)
    return _first_that_fit(ws, wanted, ids, len(ids)) if terms else ids


def _candidates(ws: Workspace, wanted: Filter, terms: Sequence[Term]) -> list[str]:
    """The songs that pass the filter. With `terms`, their words, tempo and duration are yet to be checked."""
    parts: list[Iterable[str]] = list(terms) or [_fitting(ws, wanted, None)]
    if wanted.among is not None:
        parts.append(selection.select(ws, wanted.among))
    ids = set(parts[0]).intersection(*parts[1:])
    return sorted(ids.difference(*_terms(ws, wanted, wanted.not_tags, wanted.not_genres)))


def _first_that_fit(ws: Workspace, wanted: Filter, ids: list[str], count: int) -> list[str]:
    """Look at few more songs than it takes to find `count`."""
    if not (wanted.words or wanted.not_words or wanted.bpm or wanted.duration):
        return ids[:count]
    found: list[str] = []
    start = 0
    while start < len(ids) and len(found) < count:
        part = ids[start : 4 * (start + count)]
        fitting = set(_fitting(ws, wanted, part))
        found += [id for id in part if id in fitting]
        start += len(part)
    return found[:count]


def _fitting(ws: Workspace, wanted: Filter, among: Sequence[str] | None) -> list[str]:
    return songs.matching(
        ws.db,
        among=among,
        words=wanted.words,
        without=wanted.not_words,
        bpm=wanted.bpm,
        duration=wanted.duration,
    )


def _terms(ws: Workspace, wanted: Filter, tags: Sequence[str], genres: Sequence[str]) -> Iterator[Term]:
    named: list[tuple[Kind, Sequence[str]]] = [("tags", tags), ("genres", genres)]
    for kind, names in named:
        for name in [names] if isinstance(names, str) else names:
            yield _term(ws, wanted, kind, name)


def _term(ws: Workspace, wanted: Filter, kind: Kind, text: str) -> Term:
    said = label_snapshot(ws, kind)
    name = said.spelled(text)
    family, term = said.family(name), Term()
    if wanted.only != "known":
        stored = guesses.of_labels(ws.db, kind, family, current_basis(ws, said), wanted.min_score)
        for id, score, current in stored:
            if id not in term or score > term[id].score:
                term[id] = Matched(kind, name, score, "guessed" if current else "stale")
        for id in said.songs_with(closure([name], said.tree), rejected=True).astype(str).tolist():
            term.pop(id, None)
    given = dict.fromkeys(said.songs_with(family).astype(str).tolist(), Matched(kind, name, 1.0, "known"))
    return {id: term[id] for id in term.keys() - given.keys()} if wanted.only == "guessed" else term | given


def _rank(labels: Sequence[Matched]) -> tuple[float, int]:
    return -math.prod(label.score for label in labels), sum(label.status != "known" for label in labels)
