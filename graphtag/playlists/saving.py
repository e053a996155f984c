"""Write songs as a playlist, and note it, so that its name is not later taken for the owner's tag."""

from collections.abc import Sequence
from pathlib import Path

from graphtag.atomic import drafted
from graphtag.errors import InputError
from graphtag.loaders.sources.playlists import ENDINGS, Entry, format_playlist, is_graphtags
from graphtag.names import printable
from graphtag.results import Song
from graphtag.store import journal
from graphtag.workspace import Workspace


def formatted(songs: Sequence[Song], relative_to: str | None) -> bytes:
    entries = [Entry(song.path, song.name, song.duration) for song in songs if not song.missing]
    return format_playlist(entries, relative_to=relative_to)


def save(ws: Workspace, file: Path, songs: Sequence[Song], *, relative: bool, overwrite: bool) -> int:
    if file.suffix.lower() not in ENDINGS:
        raise InputError("Give the playlist a name that ends in .m3u8.")
    ids = [song.id for song in songs if not song.missing]
    if ids:
        with drafted(file, overwrite=overwrite or is_graphtags(file)) as draft:
            draft.write(formatted(songs, str(file.parent) if relative else None))
            with ws.db.transaction(labels_untouched=True) as tx:
                journal.note_playlist(tx, printable(file.name), ids)
    return len(ids)
