"""Keep a question for `update` to ask again, so that its playlist follows the library; and drop it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphtag import selection
from graphtag.errors import InputError, NotFoundError, one_of
from graphtag.kinds import KINDS
from graphtag.loaders.paths import real_path
from graphtag.loaders.sources.playlists import ENDINGS
from graphtag.names import printable
from graphtag.players import PathStyle
from graphtag.playlists import saving
from graphtag.playlists.refreshing import files_of, is_folder, write_answer
from graphtag.results import (
    KeptPlaylist,
    PathQuestion,
    Question,
    RadioQuestion,
    Selection,
    SimilarQuestion,
    Song,
    Songs,
    StrPath,
)
from graphtag.search.reading import Reader
from graphtag.store import playlists
from graphtag.workspace import Workspace


def write_once(
    ws: Workspace,
    file: Path,
    songs: Sequence[Song],
    paths: PathStyle | None,
    root: str | None,
    *,
    overwrite: bool,
) -> int:
    """Write a playlist that is not kept, and return its number of songs."""
    saving.check_name(file)
    refuse_kept(ws, file)
    draft = saving.Drafter(ws, paths, root).draft(file, {saving.name_of(file): songs})
    if draft.songs:
        saving.save(ws, draft, overwrite=overwrite)
    return draft.songs


def keep(ws: Workspace, wanted: KeptPlaylist, *, overwrite: bool) -> KeptPlaylist:
    """Write the playlist now, and keep its question in place of any that the file had."""
    one_of("each", wanted.each, (None, *KINDS))
    wanted = replace(wanted, path=_full(wanted.path), question=_lasting(ws, wanted.question))
    with ws.lock("playlists"):
        others = playlists.kept(ws.db)
        replaced = [old for old in others if _shares_files(old, wanted)]
        wanted = replace(wanted, files=[name for old in replaced for name in old.files])
        if is_folder(wanted):
            _make_folder(Path(wanted.path))
        else:
            saving.check_name(Path(wanted.path))
        others = [old for old in others if old not in replaced]
        kept, _ = write_answer(Reader(ws), wanted, others, overwrite=overwrite)
        with ws.db.transaction() as tx:
            playlists.drop(tx, replaced)
            playlists.save(tx, kept)
    return kept


def drop(ws: Workspace, name: StrPath) -> list[KeptPlaylist]:
    """By its path, or by its file's name alone if only one has that. The files stay."""
    with ws.lock("playlists"):
        kept, text = playlists.kept(ws.db), os.fspath(name)
        found = [one for one in kept if one.path in (text, _full(text))] or [
            one for one in kept if text in (Path(one.path).name, Path(one.path).stem)
        ]
        if len({one.path for one in found}) != 1:
            cause = "Several kept playlists have the name" if found else "No playlist is kept as"
            raise NotFoundError(f"{cause} {printable(text)}. `graphtag playlist list` shows their paths.")
        with ws.db.transaction() as tx:
            playlists.drop(tx, found)
    return found


def refuse_kept(ws: Workspace, file: Path) -> None:
    """Whatever was written there, the next update would replace."""
    if any(Path(_full(file)) in files_of(kept) for kept in playlists.kept(ws.db)):
        raise InputError(
            f"{printable(str(file))} is a kept playlist. Give it a new question with --keep, or first "
            "run `graphtag playlist drop`."
        )


def _make_folder(folder: Path) -> None:
    if folder.is_file() or folder.suffix.lower() in ENDINGS:
        raise InputError(
            f"Name a folder for the playlists, or a Rekordbox .xml, not {printable(folder.name)}."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _shares_files(old: KeptPlaylist, new: KeptPlaylist) -> bool:
    return old.path == new.path and (old.each == new.each or not is_folder(new))


def _full(path: StrPath) -> str:
    return real_path(Path(path).expanduser())


def _lasting(ws: Workspace, question: Question) -> Question:
    """The question with its songs named by id and its paths in full, so that it means the same later."""
    changes: dict[str, Any] = {"where": replace(question.where, among=_selection(ws, question.where.among))}
    if isinstance(question, SimilarQuestion | RadioQuestion):
        changes["seeds"] = _selection(ws, question.seeds)
    if isinstance(question, PathQuestion):
        ends = {"start": question.start, "end": question.end}
        changes |= {name: selection.song(ws, song).id for name, song in ends.items() if song is not None}
    return replace(question, **changes)


def _selection(ws: Workspace, songs: Songs | None) -> Selection | None:
    if songs is None:
        return None
    which = songs if isinstance(songs, Selection) else Selection(songs=songs)  # type: ignore[arg-type]
    return replace(
        which,
        songs=None if which.songs is None else tuple(selection.select(ws, which.songs)),
        folder=which.folder and _full(which.folder),
        playlist=which.playlist and _full(which.playlist),
    )
