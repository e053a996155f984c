"""Turns what a song's files and other sources say into its description and its label edges.

Only what a source has changed since it was last read is applied. So a label that the owner removed, in
graphtag or in Neo4j Browser, does not come back with the next scan.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from graphtag.errors import LimitError
from graphtag.kinds import KINDS, Kind
from graphtag.labels import provenance
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.labels import split_labels, unique_labels
from graphtag.names import label_key, printable
from graphtag.results import Said
from graphtag.settings import Settings
from graphtag.songs.descriptions import describe_songs
from graphtag.store import files, guesses, labels, sources
from graphtag.store.connection import Transaction
from graphtag.store.sources import SILENCE, Revision, Statement
from graphtag.workspace import log

FILE, COMMENT = "file", "comment"
Node = Mapping[str, Any]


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
    describe_songs(tx, found)
    return revise(tx, (revision for song in found for revision in _own_statements(song, settings)))


def _relabel(tx: Transaction, kind: Kind, revisions: Sequence[Revision]) -> int:
    if not revisions:
        return 0
    vocabulary = Vocabulary(tx, kind)
    given = [Said(r.song, kind, vocabulary.ensure(n), r.source) for r in revisions for n in r.added(kind)]
    withdrawn = list(_dropped(tx, vocabulary, [r for r in revisions if getattr(r.old, kind)]))
    labels.say(tx, kind, given)
    guesses.delete_decided(tx, kind, [(said.song, said.name) for said in given])
    if withdrawn:
        labels.withdraw(tx, kind, withdrawn)
        labels.sweep(tx, kind)
    return len(withdrawn)


def _dropped(tx: Transaction, vocabulary: Vocabulary, revisions: Sequence[Revision]) -> Iterator[Said]:
    """The edges that their sources no longer give.

    A label that was renamed by hand answers to no spelling, so it goes with the last such spelling.
    """
    kind = vocabulary.kind
    meant = {
        (song, source): [{vocabulary.find(name) for name in getattr(said, kind)} for said in (old, new)]
        for song, source, old, new, _ in revisions
    }
    ids = sorted({song for (song, _), (before, after) in meant.items() if before - after})
    for said in labels.of_songs(tx, kind, ids) if ids else ():
        before, after = meant.get((said.song, said.source), (set(), set()))
        if said.name not in after and (said.name in before or None in before - after):
            yield said


def _own_statements(song: Node, settings: Settings) -> Iterator[Revision]:
    """What the song's fields say, but for guesses that graphtag wrote there.

    A file that is lost or fails still counts, until it is found elsewhere: absence removes nothing.
    """
    heard = [file for file in song["files"] if file["state"] != "moved"]
    old = {
        said["source"]: Statement(tuple(said["tags"]), tuple(said["genres"])) for said in song["statements"]
    }

    def people_said(field: str, stored_as: str, kind: Kind) -> tuple[str, ...]:
        if field not in settings.fields:
            return ()
        written = [name for write in song["written"] for name in write[kind] or ()]
        names = [
            name
            for file in heard
            for name in _without(file[stored_as], [*written, *file[f"guessed_{kind}"]], settings)
        ]
        return tuple(unique_labels(names))

    if heard:
        try:
            own = Statement(people_said("mood", "moods", "tags"), people_said("genre", "genres", "genres"))
            comment = Statement(people_said("comment", "comment_tags", "tags"))
        except LimitError as error:
            log.warning("The labels in %s were passed over. %s", printable(heard[0]["path"]), error)
            return
        yield Revision(song["id"], FILE, old.get(FILE, SILENCE), own)
        yield Revision(song["id"], COMMENT, old.get(COMMENT, SILENCE), comment)


def _without(values: Sequence[str], guessed: Sequence[str], settings: Settings) -> list[str]:
    """The labels in the values that are no guess."""
    if not values:
        return []
    keys = provenance.keys(guessed, settings)
    return [name for name in split_labels(values, settings.separators) if label_key(name) not in keys]
