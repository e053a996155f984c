"""List the playlists and crates in the label sources, and store which of them the owner uses as tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from operator import itemgetter
from pathlib import Path

from graphtag import trust
from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive, label_sources
from graphtag.labels.label_sources import LibraryFiles, SourceContents, as_tag
from graphtag.labels.recording import recording
from graphtag.labels.snapshot import LabelSnapshot, label_snapshot
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.loaders.sources.listing import Playlist
from graphtag.loaders.sources.matching import loose_key
from graphtag.names import label_key, printable
from graphtag.results import Crate, Source
from graphtag.store import sources
from graphtag.store.files import stamps
from graphtag.store.inputs import Input
from graphtag.workspace import Workspace, log


def crates(ws: Workspace) -> list[Crate]:
    """Return the playlists and crates of all the sources."""
    return list(_crates(_sources_with_playlists(ws), LibraryFiles(stamps(ws.db))))


def choose(ws: Workspace, *, use: Sequence[str], drop: Sequence[str]) -> list[Crate]:
    """Make some playlists tags, and withdraw the tags of others. `drop` outranks `use`."""
    parts = [f"{verb} {', '.join(names)}" for verb, names in (("use", use), ("drop", drop)) if names]
    with ws.lock("ingest"), recording(ws, f"Crates: {'; '.join(parts)}"):
        all_contents, files = _sources_with_playlists(ws), LibraryFiles(stamps(ws.db))
        playlists = [playlist for contents in all_contents for playlist in contents.playlists]
        used = {key for pattern in use for key in _matching_keys(pattern, playlists)}
        dropped = {key for pattern in drop for key in _matching_keys(pattern, playlists)}
        for contents in all_contents:
            before = {label_key(p.name): p.name for p in contents.playlists if contents.is_tag(p)}
            added = {label_key(p.name): p.name for p in contents.playlists if label_key(p.name) in used}
            if added.keys() - before.keys() - dropped or before.keys() & dropped:
                # One that was chosen and is empty or away for now stays chosen.
                names = {label_key(name): name for name in contents.source.crates or ()} | before | added
                chosen = tuple(sorted(name for key, name in names.items() if key not in dropped))
                source = contents.source = replace(contents.source, crates=chosen)
                with ws.db.transaction() as tx:
                    derive.change(tx, {Input("source", name=source.name): sources.as_value(source)})
                label_sources.apply(ws, contents, files)
    return list(_crates(all_contents, files))


def find(ws: Workspace, path: str) -> tuple[str, bool] | None:
    """Return the name of the playlist with this name or `Folder/Name`, and whether it is a tag."""
    matches = [
        (playlist.name, contents.is_tag(playlist))
        for contents in _sources_with_playlists(ws)
        for playlist in contents.playlists
        if label_key(path) in map(label_key, _spellings(playlist))
    ]
    return max(matches, key=itemgetter(1), default=None)


def are_chosen(ws: Workspace) -> bool:
    """Return whether the owner uses playlists of a program's collection as tags."""
    return any(source.crates != () for source in _collection_sources(ws))


def collections(ws: Workspace) -> list[SourceContents]:
    """Read the programs' collections, the newest first, for a Rekordbox XML.

    Those that cannot be read are left out. But if no Rekordbox export can, an error is raised, since
    importing the XML would then erase the tracks' cues.
    """
    if remembered := _collection_sources(ws):
        trust.require(ws.folder, "read the DJ collections stored in it")
    readable, failures = list[SourceContents](), list[tuple[Source, InputError]]()
    for source in remembered:
        try:
            contents = SourceContents(source, ws.settings)
            _ = contents.listing
            readable.append(contents)
        except InputError as error:
            failures.append((source, error))
    for source, cause in failures:
        if source.kind == "rekordbox" and all(contents.source.kind != source.kind for contents in readable):
            raise InputError(
                f"{cause} Without it the XML would lack your cues and beat grids. Export the collection "
                "again, or stop using it with `graphtag label sources --forget PATH`."
            )
        log.warning("%s", cause)
    return sorted(readable, key=lambda contents: -Path(contents.source.path).stat().st_mtime_ns)


def tags(ws: Workspace, all_contents: Sequence[SourceContents]) -> dict[str, str]:
    """Return the tag of each crate that is one, by the crate's own name. The tag may have been renamed."""
    labels = label_snapshot(ws, "tags")
    chosen = {
        label_key(p.name) for contents in all_contents for p in contents.playlists if contents.is_tag(p)
    }
    names = {p.name: as_tag(p.name) for contents in all_contents for p in contents.listing.playlists}
    return {name: tag_named(labels, tag) for name, tag in names.items() if tag and label_key(tag) in chosen}


def tag_named(labels: LabelSnapshot, name: str) -> str:
    """Return the tag that a name means now, or the name itself if there is none."""
    try:
        return labels.spelled(name)
    except NotFoundError:
        return name


def _collection_sources(ws: Workspace) -> list[Source]:
    return list(filter(_is_collection, sources.remembered(ws.db)))


def _is_collection(source: Source) -> bool:
    return source.kind in SOURCE_TYPES and SOURCE_TYPES[source.kind].collection


def _sources_with_playlists(ws: Workspace) -> list[SourceContents]:
    if not trust.is_trusted(ws.folder):
        log.warning("Until you run `graphtag trust`, this library does not read its playlists and crates.")
        return []
    all_contents = []
    for source in sources.remembered(ws.db):
        if source.kind == "playlists" or _is_collection(source):
            try:
                contents = SourceContents(source, ws.settings)
                if contents.playlists:
                    all_contents.append(contents)
            except InputError as error:
                log.warning("%s", error)
    return all_contents


def _crates(all_contents: Sequence[SourceContents], files: LibraryFiles) -> Iterator[Crate]:
    for contents in all_contents:
        paths = contents.paths(files)
        for playlist in contents.playlists:
            yield Crate(
                playlist.name,
                printable(playlist.folder),
                contents.source.name,
                tracks=len(set(playlist.paths)),
                songs=len({song for path in playlist.paths for song in files.songs(paths.get(path))}),
                is_tag=contents.is_tag(playlist),
            )


def _matching_keys(pattern: str, playlists: Sequence[Playlist]) -> set[str]:
    """Return the keys of the playlists with this name or, if there is none, of those that match the glob."""
    spellings = [(label_key(p.name), text) for p in playlists for text in _spellings(p)]
    keys = {key for key, text in spellings if label_key(text) == label_key(pattern)}
    keys = keys or {key for key, text in spellings if fnmatchcase(loose_key(text), loose_key(pattern))}
    if not keys:
        close = get_close_matches(pattern, [playlist.name for playlist in playlists], n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "`graphtag crates` lists them."
        raise NotFoundError(f"No playlist or crate is called {printable(pattern)!r}. {hint}")
    return keys


def _spellings(playlist: Playlist) -> tuple[str, str]:
    return playlist.name, f"{playlist.folder}/{playlist.name}"
