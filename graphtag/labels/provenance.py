"""Labels that only repeat graphtag, as when a player lists the guesses that it read from a file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath

from graphtag.errors import LimitError
from graphtag.kinds import KINDS
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.labels import split_labels, unique_labels
from graphtag.names import label_key
from graphtag.results import Source
from graphtag.settings import Settings
from graphtag.store import journal, labels
from graphtag.store.connection import Transaction
from graphtag.store.sources import Revision


def keys(guessed: Sequence[str], settings: Settings) -> set[str]:
    """Of the guesses, and of their parts if the separators now cut them up."""
    return {label_key(name) for name in (*guessed, *split_labels(guessed, settings.separators))}


def marked(
    tx: Transaction, source: Source, revisions: Sequence[Revision], settings: Settings
) -> list[Revision]:
    """The revisions, each with those of its new labels that may have come from graphtag."""
    # Rekordbox keeps its own copy of a file's fields, which `undo` does not reach.
    traces = journal.traces(tx, [r.song for r in revisions], undone_too=source.kind == "rekordbox")
    traced = {r.song: r for r in revisions if r.song in traces}
    for kind in KINDS if traced else ():
        vocabulary = Vocabulary(tx, kind)
        known = {(said.song, said.name) for said in labels.of_songs(tx, kind, list(traced))}
        for id, revision in traced.items():
            ours = keys(getattr(traces[id], kind), settings)
            if kind == "tags" and source.kind in ("playlists", "rekordbox"):
                ours.update(_playlist_keys(traces[id].playlists))
            echoed = [
                (kind, name)
                for name in revision.added(kind)
                if label_key(name) in ours and (id, vocabulary.find(name)) not in known
            ]
            traced[id] = revision._replace(echoed=(*revision.echoed, *echoed))
    return [traced.get(revision.song, revision) for revision in revisions]


def _playlist_keys(file_names: Sequence[str]) -> Iterator[str]:
    """A playlist's name, with or without its ending, is one tag, unless it is too long to be any."""
    for name in file_names:
        for spelling in (name, PurePath(name).stem):
            with suppress(LimitError):
                yield from map(label_key, unique_labels([spelling]))
