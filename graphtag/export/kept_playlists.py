"""Keep playlists up to date with the library.

A kept playlist is stored with its question, the search that made it. `update` asks that again and rewrites
the file. With `each`, it is asked once for every genre or tag, to fill a folder or one Rekordbox XML.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from graphtag import selection
from graphtag.errors import GraphtagError, InputError, NotFoundError, one_of
from graphtag.export import playlist_files
from graphtag.export.playlist_files import Draft, Drafter
from graphtag.export.playlist_formats import is_titled
from graphtag.labels import crates
from graphtag.loaders.paths import real_path
from graphtag.loaders.scan import prefixes
from graphtag.loaders.sources.playlists import ENDINGS
from graphtag.names import KINDS, Kind, closure, label_key, printable
from graphtag.players import PathStyle
from graphtag.results import (
    Filter,
    KeptPlaylist,
    PathQuestion,
    Problem,
    Question,
    RadioQuestion,
    Refreshed,
    Selection,
    SimilarQuestion,
    Song,
    Songs,
    StrPath,
)
from graphtag.search.finding import SongReader
from graphtag.search.questions import answer
from graphtag.store import playlists
from graphtag.workspace import Workspace

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200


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
    playlist_files.check_name(file)
    _refuse_kept(ws, file)
    draft = Drafter(ws, paths, root).draft(file, {playlist_files.name_of(file): songs})
    if draft.ids:
        playlist_files.save(ws, draft, overwrite=overwrite)
    return len(draft.ids)


def keep(ws: Workspace, new: KeptPlaylist, *, overwrite: bool) -> KeptPlaylist:
    """Write the playlist now, and keep its question in place of any that the file had."""
    one_of("each", new.each, (None, *KINDS))
    new = replace(new, path=_full_path(new.path), question=_resolved(ws, new.question))
    if new.each == "tags" and new.question.where.only != "known" and crates.are_chosen(ws):
        from graphtag.inference.infer import renew

        renew(ws)  # Guesses from before the crates were chosen know nothing of them.
    with ws.lock("playlists"):
        others = playlists.kept(ws.db)
        replaced = [old for old in others if _shares_files(old, new)]
        new = replace(new, files=[name for old in replaced for name in old.files])
        if _is_folder(new):
            _make_folder(Path(new.path))
        else:
            playlist_files.check_name(Path(new.path))
        others = [old for old in others if old not in replaced]
        kept, _ = _write_files(SongReader(ws), new, others, overwrite=overwrite)
        with ws.db.transaction() as tx:
            playlists.drop(tx, replaced)
            playlists.save(tx, kept)
    return kept


def drop(ws: Workspace, name: StrPath) -> list[KeptPlaylist]:
    """Stop keeping a playlist, given by its path or by a file name that only it has. Its files stay."""
    with ws.lock("playlists"):
        kept, text = playlists.kept(ws.db), os.fspath(name)
        by_path = [old for old in kept if old.path in (text, _full_path(text))]
        matches = by_path or [old for old in kept if text in (Path(old.path).name, Path(old.path).stem)]
        if len({old.path for old in matches}) != 1:
            cause = "Several playlists are called" if matches else "`update` refreshes no playlist called"
            raise NotFoundError(f"{cause} {printable(text)}. `graphtag playlist list` shows their paths.")
        with ws.db.transaction() as tx:
            playlists.drop(tx, matches)
    return matches


def refresh(ws: Workspace, away: Sequence[str]) -> tuple[list[Refreshed], list[Problem]]:
    """Ask every question again, and write the files that differ, except in folders that are `away`."""
    reader, changed, problems = SongReader(ws), list[Refreshed](), list[Problem]()
    with ws.lock("playlists"):
        kept = playlists.kept(ws.db)
        for index, old in enumerate(kept):
            if (old.path + os.sep).startswith(prefixes(away)):
                continue
            ws.progress("Refreshing playlists", index, len(kept))
            try:
                kept[index], files = _write_files(reader, old, [*kept[:index], *kept[index + 1 :]])
            except (GraphtagError, OSError) as error:
                problems.append(Problem(old.path, str(error)))
                continue
            changed += files
            if kept[index] != old:
                with ws.db.transaction() as tx:
                    playlists.save(tx, kept[index])
    return changed, problems


def files_of(kept: KeptPlaylist) -> list[Path]:
    """Return the files that a kept playlist last wrote."""
    if not _is_folder(kept):
        return [Path(kept.path)]
    return [Path(kept.path, Path(name).name) for name in kept.files]


def inputs_of(kept: KeptPlaylist) -> list[Path]:
    """Return the owner's playlists that a kept playlist's question reads."""
    selections = (kept.question.where.among, getattr(kept.question, "seeds", None))
    return [Path(songs.playlist) for songs in selections if isinstance(songs, Selection) and songs.playlist]


def file_names(label: str, ending: str) -> Iterator[str]:
    """Yield portable file names for a label's playlist: `Jazz.m3u`, `Jazz (2).m3u` and so on."""
    stem = _NOT_IN_NAMES.sub("_", label.encode()[:_MAX_NAME_BYTES].decode(errors="ignore"))
    stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
    yield stem + ending
    yield from (f"{stem} ({number}){ending}" for number in count(2))


def _write_files(
    reader: SongReader, kept: KeptPlaylist, others: Sequence[KeptPlaylist], *, overwrite: bool = False
) -> tuple[KeptPlaylist, list[Refreshed]]:
    """Delete the obsolete files and write those that differ. Return the playlist and the changes.

    Deleting comes first, since on macOS an obsolete `jazz.m3u` and a new `Jazz.m3u` are one file.
    """
    taken = {_file_key(file) for other in others for file in files_of(other)}
    drafts, changed = dict(_drafts(reader, kept, taken)), []
    for file in files_of(kept):
        if file not in drafts and _file_key(file) not in taken and playlist_files.is_graphtags(file):
            file.unlink()
            changed.append(Refreshed(str(file), None))
    for file, draft in drafts.items():
        if not draft.is_saved():
            playlist_files.save(reader.ws, draft, overwrite=overwrite)
            changed.append(Refreshed(str(file), len(draft.ids)))
    songs = {id for draft in drafts.values() for id in draft.ids}
    files = [file.name for file in drafts] if _is_folder(kept) else []
    return replace(kept, songs=len(songs), files=files), changed


def _drafts(reader: SongReader, kept: KeptPlaylist, taken: set[str]) -> Iterator[tuple[Path, Draft]]:
    """Ask a playlist's question, and yield each of its files with the content that it should have.

    `taken` has the `_file_key` of each file of the other kept playlists.
    """
    path, drafter = Path(kept.path), Drafter(reader.ws, kept.paths, kept.root)
    if kept.each is None:
        songs = [match.song for match in answer(reader, kept.question)]
        yield path, drafter.draft(path, {playlist_files.name_of(path): songs})
    elif not _is_folder(kept):
        by_label = _songs_by_label(reader, kept.each, kept.question)
        as_crates, whole = kept.each == "tags", not _can_omit_labelled(kept.question)
        yield path, drafter.draft_xml(path, by_label, as_crates=as_crates, whole=whole)
    else:
        ending = reader.ws.settings.player_profile.ending
        own, taken = set(map(_file_key, files_of(kept))), set(taken)
        for label, songs in _songs_by_label(reader, kept.each, kept.question).items():
            file = next(path / n for n in file_names(label, ending) if _is_free(path / n, own, taken))
            taken.add(_file_key(file))
            yield file, drafter.draft(file, {label: songs}, titled=True)


def _songs_by_label(reader: SongReader, kind: Kind, question: Question) -> dict[str, list[Song]]:
    """Ask the question once for each label, and return the results that have any song to play.

    Genres and a DJ's crates take only confident guesses, as files do. Once the owner has tags, the zero-shot
    model's get no playlists.
    """
    labels = reader.labels(kind)[0]
    names = labels.columns if kind == "tags" and labels.columns else sorted(labels.tree)
    if question.where.min_score is None and (kind == "genres" or crates.are_chosen(reader.ws)):
        question = replace(question, where=replace(question.where, min_score=reader.ws.settings.min_score))
    by_label = {}
    for name in names:
        if _is_sole_root(name, labels.tree):  # Its playlist would be the whole library.
            continue
        where = replace(question.where, **{kind: (name, *getattr(question.where, kind))})  # type: ignore[arg-type]
        songs = [match.song for match in answer(reader, replace(question, where=where))]
        if any(not song.missing for song in songs):
            by_label[name] = songs
    return by_label


def _can_omit_labelled(question: Question) -> bool:
    """Return whether a question can leave out a song that the owner gave the label."""
    where = replace(question.where, min_score=None, speech=False)
    return replace(question, where=where) not in (Question(), Question(where=Filter(only="known")))


def _is_sole_root(name: str, tree: Mapping[str, Sequence[str]]) -> bool:
    """Return whether a genre is an ancestor of all the others."""
    return not tree[name] and len(tree) > 1 and all(name in closure([other], tree) for other in tree)


def _is_free(file: Path, own: set[str], taken: set[str]) -> bool:
    """Return whether a label's playlist may be written to a file, given the folder's `own` files.

    Only a label's playlist has a title, which tells one that was dropped from a saved search.
    """
    if _file_key(file) in taken:
        return False
    if _file_key(file) in own and playlist_files.is_graphtags(file):
        return True
    return not os.path.lexists(file) or is_titled(file)


def _file_key(file: Path) -> str:
    """Return a key that paths share if some system could take them for one file."""
    return label_key(str(file))


def _is_folder(kept: KeptPlaylist) -> bool:
    return kept.each is not None and not playlist_files.is_xml(Path(kept.path))


def _refuse_kept(ws: Workspace, file: Path) -> None:
    """Refuse to write to a kept playlist's file, which the next update would replace."""
    if any(Path(_full_path(file)) in files_of(kept) for kept in playlists.kept(ws.db)):
        raise InputError(
            f"{printable(str(file))} is a playlist that `update` refreshes. Add --keep to replace its "
            "search, or first run `graphtag playlist drop`."
        )


def _make_folder(folder: Path) -> None:
    if folder.is_file() or folder.suffix.lower() in ENDINGS:
        raise InputError(
            f"Name a folder for the playlists, or a Rekordbox .xml, not {printable(folder.name)}."
        )
    folder.mkdir(parents=True, exist_ok=True)


def _shares_files(old: KeptPlaylist, new: KeptPlaylist) -> bool:
    return old.path == new.path and (old.each == new.each or not _is_folder(new))


def _full_path(path: StrPath) -> str:
    return real_path(Path(path).expanduser())


def _resolved(ws: Workspace, question: Question) -> Question:
    """Return the question with songs named by id and paths in full, so that it means the same later."""
    among = _resolved_selection(ws, question.where.among)
    changes: dict[str, Any] = {"where": replace(question.where, among=among)}
    if isinstance(question, SimilarQuestion | RadioQuestion):
        changes["seeds"] = _resolved_selection(ws, question.seeds)
    if isinstance(question, PathQuestion):
        ends = {"start": question.start, "end": question.end}
        changes |= {name: selection.song(ws, song).id for name, song in ends.items() if song is not None}
    return replace(question, **changes)


def _resolved_selection(ws: Workspace, songs: Songs | None) -> Selection | None:
    if songs is None:
        return None
    which = songs if isinstance(songs, Selection) else Selection(songs=songs)  # type: ignore[arg-type]
    return replace(
        which,
        songs=None if which.songs is None else tuple(selection.select(ws, which.songs)),
        folder=which.folder and _full_path(which.folder),
        playlist=which.playlist and _full_path(which.playlist),
    )
