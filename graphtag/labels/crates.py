"""The playlists and crates of label sources, and the owner's choice of those that are tags."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from operator import itemgetter

from graphtag import trust
from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive, label_sources
from graphtag.labels.label_sources import Files, SourceContents
from graphtag.labels.recording import recording
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.loaders.sources.listing import Playlist
from graphtag.loaders.sources.matching import loosely
from graphtag.names import label_key, printable
from graphtag.results import Crate
from graphtag.store import files, sources
from graphtag.store.inputs import Input
from graphtag.workspace import Workspace, log


def crates(ws: Workspace) -> list[Crate]:
    return _listed(_readings(ws), Files(files.stamps(ws.db)))


def choose(ws: Workspace, *, use: Sequence[str], drop: Sequence[str]) -> list[Crate]:
    """Make some playlists tags, and withdraw the tags of others. `drop` outranks `use`."""
    parts = [f"{verb} {', '.join(names)}" for verb, names in (("use", use), ("drop", drop)) if names]
    with ws.lock("ingest"), recording(ws, f"Crates: {'; '.join(parts)}"):
        readings, library = _readings(ws), Files(files.stamps(ws.db))
        playlists = [playlist for reading in readings for playlist in reading.playlists]
        used, dropped = (
            {key for pattern in patterns for key in _named(pattern, playlists)} for patterns in (use, drop)
        )
        for reading in readings:
            before = {label_key(one.name): one.name for one in reading.playlists if reading.is_tag(one)}
            added = {
                label_key(one.name): one.name for one in reading.playlists if label_key(one.name) in used
            }
            if added.keys() - before.keys() - dropped or before.keys() & dropped:
                # One that was chosen and is empty or away for now stays chosen.
                names = {label_key(name): name for name in reading.source.crates or ()} | before | added
                chosen = tuple(sorted(name for key, name in names.items() if key not in dropped))
                reading.source = replace(reading.source, crates=chosen)
                with ws.db.transaction() as tx:
                    key = Input("source", name=reading.source.name)
                    derive.change(tx, {key: sources.as_value(reading.source)})
                label_sources.apply(ws, reading, library)
    return _listed(readings, library)


def find(ws: Workspace, path: str) -> tuple[str, bool] | None:
    """The name of the playlist with this name or `Folder/Name`, and whether it is a tag."""
    found = [
        (playlist.name, reading.is_tag(playlist))
        for reading in _readings(ws)
        for playlist in reading.playlists
        if label_key(path) in map(label_key, _spellings(playlist))
    ]
    return max(found, key=itemgetter(1), default=None)


def _spellings(playlist: Playlist) -> tuple[str, str]:
    return playlist.name, f"{playlist.folder}/{playlist.name}"


def _readings(ws: Workspace) -> list[SourceContents]:
    if not trust.is_trusted(ws.folder):
        log.warning("Until you run `graphtag trust`, this library does not read its playlists and crates.")
        return []
    readings = []
    for source in sources.remembered(ws.db):
        if source.kind == "playlists" or (source.kind != "music" and SOURCE_TYPES[source.kind].collection):
            try:
                reading = SourceContents(source, ws.settings)
                readings += [reading] if reading.playlists else []
            except InputError as error:
                log.warning("%s", error)
    return readings


def _listed(readings: Sequence[SourceContents], library: Files) -> list[Crate]:
    found = []
    for reading in readings:
        paths = reading.paths(library)
        for playlist in reading.playlists:
            songs = {song for path in playlist.paths for song in library.songs(paths.get(path))}
            found.append(
                Crate(
                    playlist.name,
                    printable(playlist.folder),
                    reading.source.name,
                    tracks=len(set(playlist.paths)),
                    songs=len(songs),
                    is_tag=reading.is_tag(playlist),
                )
            )
    return found


def _named(pattern: str, playlists: Sequence[Playlist]) -> set[str]:
    """The keys of the playlists with this name or, if there is none, of those that the glob matches."""
    spellings = [(label_key(p.name), text) for p in playlists for text in _spellings(p)]
    found = {key for key, text in spellings if label_key(text) == label_key(pattern)}
    found = found or {key for key, text in spellings if fnmatchcase(loosely(text), loosely(pattern))}
    if not found:
        close = get_close_matches(pattern, [playlist.name for playlist in playlists], n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "`graphtag crates` lists them."
        raise NotFoundError(f"No playlist or crate is called {printable(pattern)!r}. {hint}")
    return found
