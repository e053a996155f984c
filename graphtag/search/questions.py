"""One way in for every question that a playlist can answer."""

from collections.abc import Sequence
from contextlib import suppress

from graphtag.errors import InputError, NotFoundError
from graphtag.names import KINDS, SINGULAR, Kind, printable
from graphtag.results import (
    Found,
    Match,
    Matched,
    PathQuestion,
    Question,
    RadioQuestion,
    SimilarQuestion,
    SuggestQuestion,
)
from graphtag.search import finding, similarity
from graphtag.search.finding import SongReader
from graphtag.workspace import Workspace, log

_LOOKS = (200, 5000, None)  # how many suggestions are ranked, until the filter leaves enough


def ask(ws: Workspace, question: Question) -> Sequence[Found | Match]:
    """Answer one question, with a notice if speech was left out."""
    reader = SongReader(ws)
    found = answer(reader, question)
    if reader.speech_left_out:
        log.warning("Left out speech (%d in all). --speech lets it in.", reader.speech_left_out)
    return found


def answer(reader: SongReader, question: Question) -> Sequence[Found | Match]:
    match question:
        case SimilarQuestion():
            return similarity.most_similar(reader, question)
        case RadioQuestion():
            return similarity.days_radio(reader, question)
        case PathQuestion():
            return similarity.path(reader, question)
        case SuggestQuestion():
            return suggestions(reader, question)
    return finding.find(reader, question, speech=False)


def suggestions(reader: SongReader, question: SuggestQuestion) -> list[Found]:
    from graphtag.inference.review import rank

    kind, name = _label(reader, question)
    among = finding.matching(reader, question.where)
    wanted = None if among is None else set(among)
    unwanted = reader.speech if among is None and not question.where.speech else ()
    count = question.count or (None if question.minutes else 20)
    for limit in _LOOKS:
        ranked = {one.song.id: one for one in rank(reader.ws, kind, name, limit)}
        ids = [id for id in ranked if id not in unwanted and (wanted is None or id in wanted)]
        songs = reader.first(ids, count, question.minutes)
        if len(songs) < len(ids) or len(ranked) < (limit or 0):
            break
    scores = [ranked[song.id].score for song in songs]
    return [
        Found(s, score, [Matched(kind, name, score, "guessed")])
        for s, score in zip(songs, scores, strict=True)
    ]


def _label(reader: SongReader, question: SuggestQuestion) -> tuple[Kind, str]:
    kinds = [question.kind] if question.kind else KINDS
    found = _spelled(reader, kinds, question.label)
    if not found and "tags" in kinds:
        found = _crates_tag(reader, question.label)
    if len(found) > 1:
        raise InputError(f"{printable(question.label)!r} is both a tag and a genre. Choose with --kind.")
    if not found:
        nouns = " or ".join(SINGULAR[kind] for kind in kinds)
        raise NotFoundError(
            f"There is no {nouns} {printable(question.label)!r}. `graphtag label list` shows them all."
        )
    return found[0]


def _spelled(reader: SongReader, kinds: Sequence[Kind], name: str) -> list[tuple[Kind, str]]:
    found: list[tuple[Kind, str]] = []
    for kind in kinds:
        with suppress(NotFoundError):
            found.append((kind, reader.labels(kind)[0].spelled(name)))
    return found


def _crates_tag(reader: SongReader, path: str) -> list[tuple[Kind, str]]:
    from graphtag.labels import crates

    if (crate := crates.find(reader.ws, path)) is None:
        return []
    name, is_tag = crate
    if not is_tag:
        raise NotFoundError(f'The crate {name!r} is not a tag yet. Run `graphtag crates --use "{name}"`.')
    return _spelled(reader, ["tags"], name)
