"""Stores what files and other sources now say of songs, as their descriptions and statements."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from graphtag.errors import LimitError
from graphtag.labels import derive, provenance
from graphtag.labels.provenance import Saved
from graphtag.labels.statements import own_names, revised
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary
from graphtag.loaders.labels import field_values
from graphtag.loaders.sources.listing import Statement
from graphtag.names import KINDS, Kind, label_key, printable
from graphtag.settings import Settings
from graphtag.songs.descriptions import describe_songs
from graphtag.store import files, inputs, journal
from graphtag.store.connection import Transaction
from graphtag.store.inputs import Difference, Input, SongInputs
from graphtag.workspace import log

SILENCE = Statement()


class Revision(NamedTuple):
    """What a source shows for a song now."""

    song: str
    source: str
    shown: Statement
    saved: Saved
    playlists: Collection[str] = ()  # those of its tags that are playlists in which graphtag put the song


def sync_songs(
    tx: Transaction, ids: Collection[str], settings: Settings, *, news: bool = True, afresh: bool = False
) -> None:
    """Bring songs' descriptions and statements in line with their files. See `revise` for the options."""
    found = describe(tx, ids)
    revisions = [revision for song in found for revision in _file_revisions(song, settings)]
    marked = {
        (song["id"], kind, label_key(name))
        for song in found
        for file in song["files"]
        for kind in KINDS
        for name in file.get(f"guessed_{kind}", ())
    }
    report_echoes("audio files", len(revise(tx, revisions, news=news, afresh=afresh) - marked))


def describe(tx: Transaction, ids: Collection[str]) -> list[dict[str, Any]]:
    """Store the songs' titles, artists, albums and attributes. Return the songs as `files.of_songs` does."""
    if not ids:
        return []
    found = sorted(files.of_songs(tx, sorted(ids)), key=lambda song: [f["path"] for f in song["files"]])
    describe_songs(tx, found, provenance.guessed_numbers(tx, [song["id"] for song in found]))
    return found


def shown(statement: Mapping[str, Any] | None) -> Statement:
    """Return what stood in a source when a statement was stored."""
    if statement is None:
        return SILENCE
    tags, genres = (tuple(inputs.words(statement, kind).shown) for kind in ("tags", "genres"))
    return Statement(tags, genres, *map(statement.get, Statement._fields[2:]))


def revise(
    tx: Transaction, revisions: Sequence[Revision], *, news: bool = True, afresh: bool = False
) -> set[tuple[str, Kind, str]]:
    """Store the statements that have changed, and return the guesses that newly came back in them.

    Without `news`, the change is graphtag's own doing and overrules nothing. With `afresh`, values that were
    taken for the source's own are judged again.
    """
    songs = inputs.of_songs(tx, {revision.song for revision in revisions})
    todo = [
        one
        for one in revisions
        if one.song in songs and (afresh or one.shown != shown(songs[one.song].statements.get(one.source)))
    ]
    if not todo:
        return set()
    records = journal.records(tx, sorted({one.song for one in todo if one.shown.tags or one.shown.genres}))
    vocabularies, changes, echoes = derive.vocabularies(tx), Difference(), set[tuple[str, Kind, str]]()
    for one in todo:
        song = songs[one.song]
        old, new = song.statements.get(one.source), {"source": one.source, **one.shown._asdict()}
        for kind in KINDS:
            written = provenance.written(records.get(one.song, ()), kind, one.source, one.saved)
            if kind == "tags" and one.playlists:
                written = written._replace(guesses={*written.guesses, *one.playlists})
            before = inputs.words(old or {"source": one.source}, kind)
            own = [] if afresh else _own_names(song, one.source, vocabularies[kind])
            order = _order(song, one.source) if news else 0
            after = revised(before, getattr(one.shown, kind), vocabularies[kind], written, own, order)
            new |= inputs.word_properties(after, kind)
            came_back = after.echoes.keys() - before.echoes.keys() - written.labels.keys()
            echoes.update((one.song, kind, label_key(name)) for name in came_back)
        new = {name: value for name, value in new.items() if value is not None}
        if new != old and (old or one.shown != SILENCE):
            changes[Input("statement", name=one.source, song=one.song)] = old, new
    derive.apply(tx, changes)
    return echoes


def report_echoes(where: str, count: int) -> None:
    if count:
        log.warning(
            "Labels in %s that repeat graphtag's own guesses or playlists were not taken as yours "
            "(%d in all). `graphtag label accept` or `graphtag label add` makes them so.",
            *(where, count),
        )


def _own_names(song: SongInputs, source: str, vocabulary: Vocabulary) -> list[str]:
    """Return what the source has said before, or one of its kind: it may have moved."""
    said = (one for one in song.words(vocabulary.kind) if one.source.split(":")[0] == source.split(":")[0])
    return [name for words in said for name in (*words.values, *own_names(words, vocabulary))]


def _order(song: SongInputs, source: str) -> int:
    """A table or collection that is named for the first time may be old, so it overrules nothing."""
    order = song.next_order()
    return order if source in song.statements or (source in (FILE, COMMENT) and order > 1) else 0


def _file_revisions(song: Mapping[str, Any], settings: Settings) -> Iterator[Revision]:
    """A file that is lost or fails still counts, until it is found elsewhere: absence removes nothing."""
    current = [file for file in song["files"] if file["state"] != "moved"]
    stored = {statement["source"] for statement in song["statements"]}

    def values(field: str, stored_as: str) -> tuple[str, ...]:
        found = [value for file in current for value in file[stored_as]] if field in settings.fields else []
        return tuple(field_values(found, settings.separators)) if found else ()

    if not current:
        return
    try:
        said = {
            FILE: Statement(values("mood", "moods"), values("genre", "genres")),
            COMMENT: Statement(values("comment", "comment_tags")),
        }
    except LimitError as error:
        log.warning("The labels in %s were passed over. %s", printable(current[0]["path"]), error)
        return
    for source, statement in said.items():
        if statement != SILENCE or source in stored:
            yield Revision(song["id"], source, statement, provenance.saved_files(current))
