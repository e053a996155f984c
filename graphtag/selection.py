"""From the ways in which people name songs to their ids."""

import os
import re
from collections.abc import Iterator, Sequence
from os import PathLike

from graphtag.errors import EMPTY, AmbiguousSongError, InputError, NotFoundError
from graphtag.labels.snapshot import label_snapshot
from graphtag.loaders.paths import real_path
from graphtag.loaders.scan import prefixes, scan
from graphtag.names import Kind, printable
from graphtag.results import Selection, Song, SongRef, Songs
from graphtag.songs.artists import artist_key, name_key
from graphtag.songs.stamps import all_stamps
from graphtag.store import artists, files, library, songs
from graphtag.workspace import Workspace, log

_LISTED = 10
_CONSIDERED = 200
_ID_START = re.compile(r"[0-9a-f]{1,12}")


def song(ws: Workspace, ref: SongRef) -> Song:
    """The one song that an id, the start of an id, a path or some words name."""
    text = ref.id if isinstance(ref, Song) else os.fspath(ref)
    ids = _candidates(ws, text)
    found = list(songs.by_id(ws.db, ids[:_CONSIDERED]).values())
    if len(found) > 1 and len(ids) <= _CONSIDERED:
        found = [one for one in found if _is_called(one, text)] or found
    if len(found) == 1:
        return found[0]
    if found:
        listed = "".join(f"\n  {one.id}  {one.name}" for one in found[:_LISTED])
        more = "\n  ..." if len(found) > _LISTED else ""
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
    """The ids of the selected songs, sorted."""
    if isinstance(which, Song | str | PathLike):
        which = [which]
    if not isinstance(which, Selection):
        return sorted(_named(ws, which))
    parts = list(_conditions(ws, which))
    return sorted(set.intersection(*parts)) if parts else songs.ids(ws.db)


def _candidates(ws: Workspace, text: str) -> list[str]:
    by_id = songs.by_prefix(ws.db, text.lower(), _LISTED + 1) if _ID_START.fullmatch(text.lower()) else []
    if by_id and len(text) >= 8:
        return by_id
    if at := _songs_at(ws, text):
        return at
    if len(by_id) == 1 and not text.isalpha() and not text.isdigit():
        return by_id
    # "1999" and "face" may as well be titles.
    by_words = songs.matching(ws.db, words=text) if songs.searchable(text) else []
    return list(dict.fromkeys([*by_id, *by_words]))


def _is_called(one: Song, text: str) -> bool:
    return songs.searchable(text) in map(songs.searchable, (one.title, f"{one.artist} {one.title}", one.name))


def _named(ws: Workspace, refs: Sequence[SongRef]) -> set[str]:
    texts = [ref.id if isinstance(ref, Song) else os.fspath(ref) for ref in refs]
    ids = set(songs.by_id(ws.db, [text for text in texts if _ID_START.fullmatch(text)]))
    return ids.union(*(_songs_at(ws, text) or [song(ws, text).id] for text in texts if text not in ids))


def _songs_at(ws: Workspace, text: str) -> list[str]:
    """A cue album's file has several."""
    return [] if "\0" in text else files.songs_at(ws.db, real_path(text))


def _conditions(ws: Workspace, which: Selection) -> Iterator[set[str]]:
    if which.songs is not None:
        yield _named(ws, [which.songs] if isinstance(which.songs, Song | str | PathLike) else which.songs)
    if which.folder is not None:
        yield _in_folder(ws, os.fspath(which.folder))
    if which.playlist is not None:
        yield _in_playlist(ws, os.fspath(which.playlist))
    if which.artist is not None:
        yield set(artists.songs_by(ws.db, key=artist_key(which.artist), name=printable(which.artist)))
    if which.album is not None:
        yield set(artists.songs_on(ws.db, key=name_key(which.album), title=printable(which.album)))
    if which.new:
        yield set(songs.matching(ws.db, added=songs.last_added(ws.db)))
    labels: list[tuple[Kind, str | None]] = [("tags", which.tag), ("genres", which.genre)]
    for kind, name in labels:
        if name is not None:
            snapshot = label_snapshot(ws, kind)
            yield set(snapshot.songs_with(snapshot.family(snapshot.spelled(name))).astype(str).tolist())


def _in_folder(ws: Workspace, folder: str) -> set[str]:
    """With the songs that its links lead to."""
    if not folder:
        raise InputError("The folder's name is empty. The current folder is `.`")
    inside, met = prefixes([real_path(folder)]), {file.path for file in scan([folder]).files}
    return {
        id
        for path, stamp in all_stamps(ws).items()
        if stamp.state != "moved" and (path in met or path.startswith(inside))
        for id in stamp.songs
    }


def _in_playlist(ws: Workspace, playlist: str) -> set[str]:
    from graphtag.loaders.sources.matching import PathMatcher
    from graphtag.loaders.sources.playlists import read_playlist

    ids = {path: stamp.songs for path, stamp in all_stamps(ws).items() if stamp.songs}
    paths = read_playlist(playlist)
    matches = PathMatcher(ids).find_all(paths)
    if strangers := [path for path in paths if path not in matches]:
        log.warning(
            "%d of the playlist's files are not in the library, such as %s.",
            len(strangers),
            printable(strangers[0]),
        )
    return {id for match in matches.values() for id in ids[match]}
