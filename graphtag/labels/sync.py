"""Turns what a song's files and other sources say into its description and its label edges.

Only what a source has changed since it was last read is applied. So a label that the owner removed, in
graphtag or in Neo4j Browser, does not come back with the next scan.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any

from graphtag.errors import LimitError
from graphtag.kinds import KINDS, Kind
from graphtag.labels import provenance
from graphtag.labels.vocabulary import FILE, Spellings, Vocabulary, is_field
from graphtag.loaders.labels import field_values
from graphtag.names import printable
from graphtag.results import Said
from graphtag.settings import Settings
from graphtag.songs.descriptions import describe_songs
from graphtag.store import files, labels, sources
from graphtag.store.connection import Transaction
from graphtag.store.sources import SILENCE, Revision, Statement
from graphtag.workspace import log

COMMENT = "comment"
Node = Mapping[str, Any]
Reader = Callable[[str, str], list[str]]  # the names in a value of a source
# During a scan, how many songs were newly given each value of a field.
new_values: ContextVar[Counter[tuple[Kind, str]]] = ContextVar("new_values")


def revise(tx: Transaction, revisions: Iterable[Revision]) -> int:
    """Store what sources now say, and give and withdraw the labels that differ. Returns how many went."""
    changed = [revision for revision in revisions if revision.old != revision.new]
    if not changed:
        return 0
    sources.save_statements(tx, changed)
    return sum(
        _relabel(tx, kind, [r for r in changed if getattr(r.old, kind) != getattr(r.new, kind)])
        for kind in KINDS
    )


def sync_songs(tx: Transaction, ids: Collection[str], settings: Settings) -> int:
    """Bring songs' descriptions and fields' labels in line with their files. Returns how many labels went."""
    if not ids:
        return 0
    found = sorted(files.of_songs(tx, sorted(ids)), key=lambda song: [f["path"] for f in song["files"]])
    describe_songs(tx, found, provenance.guessed_numbers(tx, [song["id"] for song in found]))
    revisions = [revision for song in found for revision in _file_revisions(song, settings)]
    return revise(tx, provenance.of_files(tx, found, revisions))


def _relabel(tx: Transaction, kind: Kind, revisions: Sequence[Revision]) -> int:
    if not revisions:
        return 0
    vocabulary = Vocabulary(tx, kind)
    read = cache(vocabulary.read)
    for source in sorted({r.source for r in revisions}):
        added = [(r.song, _added(vocabulary, read, r)) for r in revisions if r.source == source]
        label = vocabulary.ensure_all((name for _, names in added for name in names), source)
        given = [Said(song, kind, label[name], source) for song, names in added for name in names]
        labels.say(tx, kind, given)
    withdrawn = list(_dropped(tx, vocabulary, read, [r for r in revisions if getattr(r.old, kind)]))
    if withdrawn:
        labels.withdraw(tx, kind, withdrawn)
        labels.sweep(tx, kind)
    return len(withdrawn)


def _added(spellings: Spellings, read: Reader, revision: Revision) -> list[str]:
    """The names that a source gives and did not give before in any spelling, without graphtag's guesses."""
    kind, source = spellings.kind, revision.source
    values = revision.added(kind)
    if is_field(kind, source) and (counts := new_values.get(None)) is not None:
        counts.update((kind, value) for value in values)
    names = [name for value in values for name in read(value, source)]
    before = [name for value in getattr(revision.old, kind) for name in read(value, source)]
    before += [name for of_kind, name in revision.copies if of_kind == kind]
    passed_over = set(map(spellings.identity, before))
    return [name for name in names if spellings.identity(name) not in passed_over] if before else names


def _dropped(
    tx: Transaction, spellings: Spellings, read: Reader, revisions: Sequence[Revision]
) -> Iterator[Said]:
    """The edges that their sources no longer give.

    A label that was renamed by hand answers to no spelling, so it goes with the last such spelling.
    """
    kind = spellings.kind

    def meant(statement: Statement, source: str) -> set[str | None]:
        return {spellings.find(name) for value in getattr(statement, kind) for name in read(value, source)}

    changes = {(r.song, r.source): (meant(r.old, r.source), meant(r.new, r.source)) for r in revisions}
    changes = {place: (before, after) for place, (before, after) in changes.items() if before - after}
    for edge in labels.of_songs(tx, kind, sorted({song for song, _ in changes})) if changes else ():
        if (edge.song, edge.source) in changes:
            before, after = changes[edge.song, edge.source]
            if edge.name not in after and (edge.name in before or None not in after):
                yield edge


def _file_revisions(song: Node, settings: Settings) -> Iterator[Revision]:
    """What the song's fields say.

    A file that is lost or fails still counts, until it is found elsewhere: absence removes nothing.
    """
    current = [file for file in song["files"] if file["state"] != "moved"]
    old = {
        node["source"]: Statement(tuple(node["tags"]), tuple(node["genres"])) for node in song["statements"]
    }

    def values(field: str, stored_as: str) -> tuple[str, ...]:
        stored = [value for file in current for value in file[stored_as]] if field in settings.fields else []
        return tuple(field_values(stored, settings.separators)) if stored else ()

    if current:
        try:
            own = Statement(values("mood", "moods"), values("genre", "genres"))
            comment = Statement(values("comment", "comment_tags"))
        except LimitError as error:
            log.warning("The labels in %s were passed over. %s", printable(current[0]["path"]), error)
            return
        yield Revision(song["id"], FILE, old.get(FILE, SILENCE), own)
        yield Revision(song["id"], COMMENT, old.get(COMMENT, SILENCE), comment)
