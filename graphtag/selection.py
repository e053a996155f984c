"""Resolve the ways in which people name songs: by id, path, words or `Selection`."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from os import PathLike

from graphtag.errors import EMPTY, AmbiguousSongError, InputError, NotFoundError
from graphtag.labels.snapshot import label_snapshot, labels_named
from graphtag.loaders.paths import real_path
from graphtag.loaders.scan import prefixes, scan
from graphtag.names import KINDS, printable
from graphtag.results import Selection, Song, SongRef, Songs, StrPath
from graphtag.songs.artists import artist_key, name_key
from graphtag.songs.stamps import all_stamps
from graphtag.store import artists, files, library, songs
from graphtag.workspace import Workspace, log

_MAX_LISTED = 10  # songs in the error for an ambiguous name
_MAX_COMPARED = 200  # matches among which one with the exact title is looked for
_ID_START = re.compile(r"[0-9a-f]{1,12}")


def song(ws: Workspace, ref: SongRef) -> Song:
    """Return the one song that an id, the start of an id, a path or some words name."""
    text = ref.id if isinstance(ref, Song) else os.fspath(ref)
    ids = _candidates(ws, text)
    matches = list(songs.by_id(ws.db, ids[:_MAX_COMPARED]).values())
    if len(matches) > 1 and len(ids) <= _MAX_COMPARED:
        matches = [match for match in matches if _is_called(match, text)] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = "".join(f"\n  {match.id}  {match.name}" for match in matches[:_MAX_LISTED])
        more = "\n  ..." if len(matches) > _MAX_LISTED else ""
        raise AmbiguousSongError(
            f"Several songs match {printable(text)!r}. Name one by its id:{listed}{more}"
        )
    if os.path.isdir(text):  # noqa: PTH112 - never raises
        raise NotFoundError(f"{printable(text)} is a folder. Select its songs with --folder.")
    if not library.state(ws.db)["songs"]:
        raise NotFoundError(EMPTY)
    raise NotFoundError(
        f"No song matches {printable(text)!r}. Give an id, the path of an ingested file, or words from the "
        "artist and title. `graphtag find` lists songs."
    )


def select(ws: Workspace, which: Songs) -> list[str]:
    """Return the ids of the selected songs, sorted."""
    if not isinstance(which, Selection):
        return sorted(_named(ws, which))
    conditions = list(_conditions(ws, which))
    return sorted(set.intersection(*conditions)) if conditions else songs.ids(ws.db)


def files_under(ws: Workspace, folders: Sequence[StrPath]) -> dict[str, tuple[str, ...]]:
    """Return the songs in each file under the folders, including files that their symbolic links lead to."""
    names = [os.fspath(folder) for folder in folders]
    if not all(names):
        raise InputError("The folder's name is empty. The current folder is `.`")
    inside, scanned = prefixes(map(real_path, names)), {file.path for file in scan(names).files}
    return {
        path: stamp.songs
        for path, stamp in all_stamps(ws).items()
        if stamp.state != "moved" and (path in scanned or path.startswith(inside))
    }


def are_named(which: Songs) -> bool:
    """Return whether songs are named one by one, and not selected by a condition such as their folder."""
    return not isinstance(which, Selection) or which.songs is not None


def _candidates(ws: Workspace, text: str) -> list[str]:
    """Return the ids of the songs that a text may name. A long id beats a path, and a path beats words."""
    by_id = songs.by_prefix(ws.db, text.lower(), _MAX_LISTED + 1) if _ID_START.fullmatch(text.lower()) else []
    if by_id and len(text) >= 8:
        return by_id
    if by_path := _songs_at(ws, text):
        return by_path
    if len(by_id) == 1 and not text.isalpha() and not text.isdigit():
        return by_id
    # "1999" and "face" may as well be titles.
    by_words = songs.matching(ws.db, words=text) if songs.searchable(text) else []
    return list(dict.fromkeys([*by_id, *by_words]))


def _is_called(song: Song, text: str) -> bool:
    """Return whether a text is the song's whole title, with or without its artist."""
    return songs.searchable(text) in map(songs.searchable, (song.title, song.name))


def _named(ws: Workspace, refs: SongRef | Sequence[SongRef]) -> set[str]:
    """Return the ids of one or several named songs. Whole ids are looked up together, in one query."""
    if isinstance(refs, Song | str | PathLike):
        refs = [refs]
    texts = [ref.id if isinstance(ref, Song) else os.fspath(ref) for ref in refs]
    ids = set(songs.by_id(ws.db, [text for text in texts if _ID_START.fullmatch(text)]))
    return ids.union(*(_songs_at(ws, text) or [song(ws, text).id] for text in texts if text not in ids))


def _songs_at(ws: Workspace, text: str) -> list[str]:
    """Return the ids of the songs in a file: several, if it has a cue sheet."""
    return [] if "\0" in text else files.songs_at(ws.db, real_path(text))


def _conditions(ws: Workspace, which: Selection) -> Iterator[set[str]]:
    """Yield, for each condition of a selection, the ids of the songs that meet it."""
    if which.songs is not None:
        yield _named(ws, which.songs)
    if which.folder is not None:
        yield set(chain(*files_under(ws, [which.folder]).values()))
    if which.playlist is not None:
        yield _in_playlist(ws, os.fspath(which.playlist))
    if which.artist is not None:
        yield set(artists.songs_by(ws.db, key=artist_key(which.artist), name=printable(which.artist)))
    if which.album is not None:
        yield set(artists.songs_on(ws.db, key=name_key(which.album), title=printable(which.album)))
    if which.new:
        yield set(songs.matching(ws.db, added=songs.last_added(ws.db)))
    for kind, text in zip(KINDS, (which.tag, which.genre), strict=True):
        if text is not None:
            snapshot = label_snapshot(ws, kind)
            for name in labels_named(ws, snapshot, text):
                yield set(snapshot.songs_with(snapshot.family(name)).astype(str).tolist())


def _in_playlist(ws: Workspace, playlist: str) -> set[str]:
    """Return the ids of a playlist's songs, and log a notice if it has files that the library lacks."""
    from graphtag.loaders.sources.matching import PathMatcher
    from graphtag.loaders.sources.playlists import read_playlist

    ids = {path: stamp.songs for path, stamp in all_stamps(ws).items() if stamp.songs}
    paths = read_playlist(playlist)
    matches = PathMatcher(ids).find_all(paths)
    if unknown := [path for path in paths if path not in matches]:
        log.warning(
            "%d of the playlist's files are not in the library, such as %s.",
            len(unknown),
            printable(unknown[0]),
        )
    return {id for match in matches.values() for id in ids[match]}
