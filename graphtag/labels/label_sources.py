"""Labels that people keep outside the audio files: tables, playlists, folder names and Rekordbox."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from graphtag.errors import InputError, NotFoundError, one_of
from graphtag.kinds import KINDS
from graphtag.labels import provenance
from graphtag.labels.sync import revise, sync_songs
from graphtag.loaders.labels import unique_labels
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.playlists import ENDINGS, is_graphtags, read_playlist
from graphtag.loaders.sources.rekordbox import read_rekordbox
from graphtag.loaders.sources.tables import read_labels
from graphtag.names import printable
from graphtag.results import Ingested, Problem, Source, SourceKind, StrPath
from graphtag.settings import Settings
from graphtag.store import files, labels, sources
from graphtag.store.sources import SILENCE, Revision, Statement
from graphtag.workspace import Workspace, log

_BATCH = 2000


class Entry(NamedTuple):
    path: str
    said: Statement
    where: str  # its place in the source, for the owner to find it


def read(source: Source, settings: Settings) -> list[Entry]:
    """What a source says of paths. Folder names say nothing until they meet the library's files."""
    if not os.path.exists(source.path):  # noqa: PTH110 - never raises
        raise InputError(f"{printable(source.path)} is not there.")
    if source.kind in _READERS:
        return list(_READERS[source.kind](source, settings))
    one_of("A source's kind", source.kind, get_args(SourceKind))
    if not Path(source.path).is_dir():
        raise InputError(f"{printable(source.path)} is a file. Name the folder whose folders are labels.")
    return []


def apply(
    ws: Workspace,
    source: Source,
    entries: Sequence[Entry],
    stamps: Mapping[str, files.Stamp],
    report: Ingested,
) -> None:
    """Make the graph say what the source says now."""
    old = sources.statements(ws.db, source.name)
    unmatched: list[Problem] = []
    if source.kind in _READERS:
        new = _match(entries, stamps, unmatched)
    else:
        new = _folder_names(source, stamps, old)
    report.withdrawn += _store(ws, source, old, new)
    report.unmatched = [*report.unmatched, *unmatched]


def forget(ws: Workspace, path: StrPath) -> list[Source]:
    """Stop reading labels from a path, and withdraw them. With none from there, stop scanning it."""
    wanted = os.path.realpath(path)
    with ws.lock("ingest"):
        found = [s for s in sources.remembered(ws.db) if os.path.realpath(s.path) == wanted]
        if not found:
            raise NotFoundError(f"{printable(wanted)} is not a source. `graphtag label sources` lists them.")
        found = [source for source in found if source.kind != "music"] or found
        for source in found:
            _forget(ws, source)
    return found


def forget_if_moved(ws: Workspace, absent: Source, present: Sequence[Source]) -> bool:
    """Forget a source that is gone if another says exactly the same, as after a move."""
    said = sources.statements(ws.db, absent.name)
    for heir in present if said else ():
        if heir.kind == absent.kind and sources.statements(ws.db, heir.name) == said:
            with ws.db.transaction() as tx:
                for kind in KINDS:
                    labels.keep_removed(tx, kind, absent.name, heir.name)
                    labels.sweep(tx, kind)
            _forget(ws, absent)
            return True
    return False


def _forget(ws: Workspace, source: Source) -> None:
    _store(ws, source, sources.statements(ws.db, source.name), {})
    with ws.db.transaction() as tx:
        sources.forget(tx, source)


def _store(ws: Workspace, source: Source, old: Mapping[str, Statement], new: Mapping[str, Statement]) -> int:
    revisions = [
        Revision(id, source.name, old.get(id, SILENCE), new.get(id, SILENCE)) for id in {**new, **old}
    ]
    changed = [revision for revision in revisions if revision.old != revision.new]
    name, withdrawn, echoed = printable(Path(source.path).name), 0, 0
    for batch in ws.batches(f"Reading {name}", changed, len(changed), _BATCH):
        renamed = [r.song for r in batch if (r.old.artist, r.old.title) != (r.new.artist, r.new.title)]
        with ws.db.transaction() as tx:
            marked = provenance.marked(tx, source, batch, ws.settings)
            withdrawn += revise(tx, marked) + sync_songs(tx, renamed, ws.settings)
        echoed += sum(len(revision.echoed) for revision in marked)
    if echoed:
        log.warning(
            "Labels in %s that repeat what graphtag wrote into files or playlists were not taken as yours "
            "(%d in all). `graphtag label accept` or `graphtag label add` makes them so.",
            *(name, echoed),
        )
    return withdrawn


def _match(
    entries: Sequence[Entry], stamps: Mapping[str, files.Stamp], unmatched: list[Problem]
) -> dict[str, Statement]:
    """Former paths match too, so that a song keeps its row when its file moves."""
    matcher = PathMatcher(stamps)
    said: dict[str, Statement] = {}
    for entry in entries:
        path = matcher.find(entry.path)
        if path and (song := stamps[path].song):
            said[song] = _both(said[song], entry.said) if song in said else entry.said
        else:
            cause = "its file could not be analysed" if path else "no song in the library has this path"
            unmatched.append(Problem(entry.path, f"{entry.where}: {cause}"))
    return said


def _both(one: Statement, other: Statement) -> Statement:
    tags, genres = unique_labels(one.tags + other.tags), unique_labels(one.genres + other.genres)
    return Statement(tuple(tags), tuple(genres), one.artist or other.artist, one.title or other.title)


def _folder_names(
    source: Source, stamps: Mapping[str, files.Stamp], old: Mapping[str, Statement]
) -> dict[str, Statement]:
    """Each folder directly under the source names a label. A song that is lost or has left keeps its own."""
    root = os.path.join(os.path.realpath(source.path), "")  # noqa: PTH118
    names: dict[str, list[str]] = {}
    for path, stamp in sorted(stamps.items()):
        if stamp.song and stamp.state != "moved" and path.startswith(root):
            folder, inside, _ = path.removeprefix(root).partition(os.sep)
            names.setdefault(stamp.song, []).extend([folder] if inside else [])
    kind = "genres" if source.kind == "genre-folders" else "tags"
    new = {song: SILENCE._replace(**{kind: tuple(unique_labels(found))}) for song, found in names.items()}  # type: ignore[arg-type]
    return {**old, **new}


def _table(source: Source, settings: Settings) -> Iterator[Entry]:
    table = read_labels(
        source.path,
        separators=settings.separators,
        path_column=source.path_column,
        tag_columns=source.tag_columns,
    )
    name = printable(Path(source.path).name)
    for row in table.rows:
        yield Entry(
            row.path, Statement(row.tags, row.genres, row.artist, row.title), f"{name}, line {row.line}"
        )


def _playlists(source: Source, settings: Settings) -> Iterator[Entry]:
    top = Path(source.path)
    playlists = [top] if top.is_file() else sorted(filter(_is_playlist, top.rglob("*")))
    if not playlists:
        raise InputError(f"There is no .m3u or .m3u8 playlist in {printable(source.path)}.")
    theirs = [playlist for playlist in playlists if not is_graphtags(playlist)]
    if top.is_file() and not theirs:
        raise InputError(
            f"graphtag made {printable(source.path)}, so it may hold guesses. To make it your word, "
            "run `graphtag label add --playlist FILE --tag NAME`."
        )
    for playlist in theirs:
        said = Statement(tags=tuple(unique_labels([playlist.stem])))
        yield from (Entry(path, said, printable(playlist.name)) for path in read_playlist(str(playlist)))


def _is_playlist(path: Path) -> bool:
    return path.suffix.lower() in ENDINGS and not path.name.startswith("._") and path.is_file()


def _rekordbox(source: Source, settings: Settings) -> Iterator[Entry]:
    for track in read_rekordbox(source.path, separators=list(settings.separators)):
        said = Statement(tuple(unique_labels(track.tags + track.playlists)), track.genres)
        yield Entry(track.path, said, printable(Path(source.path).name))


_READERS: dict[str, Callable[[Source, Settings], Iterator[Entry]]] = {
    "table": _table,
    "playlists": _playlists,
    "rekordbox": _rekordbox,
}
