"""Playlists that follow the library: `update` runs their queries again and rewrites their files."""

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
from graphtag.loaders.paths import real_path
from graphtag.loaders.scan import prefixes
from graphtag.loaders.sources.playlists import ENDINGS
from graphtag.names import KINDS, Kind, closure, label_key, printable
from graphtag.players import PathStyle
from graphtag.results import (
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

# One question, asked for every genre or tag.

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200


def answers_by_label(reader: SongReader, kind: Kind, question: Question) -> dict[str, list[Song]]:
    """For each label that leaves any song. A genre above all the others would list the whole library."""
    tree = reader.labels(kind)[0].tree
    found = {}
    for name in sorted(tree):
        if not _is_above_all(name, tree):
            where = replace(question.where, **{kind: (name, *getattr(question.where, kind))})  # type: ignore[arg-type]
            found[name] = [one.song for one in answer(reader, replace(question, where=where))]
    return {name: songs for name, songs in found.items() if any(not song.missing for song in songs)}


def file_names(label: str, ending: str) -> Iterator[str]:
    """Names that every system takes, for the label's playlist: the first choice, then the next."""
    stem = _NOT_IN_NAMES.sub("_", label.encode()[:_MAX_NAME_BYTES].decode(errors="ignore"))
    stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
    yield stem + ending
    yield from (f"{stem} ({number}){ending}" for number in count(2))


def _is_above_all(name: str, tree: Mapping[str, Sequence[str]]) -> bool:
    return not tree[name] and len(tree) > 1 and all(name in closure([other], tree) for other in tree)


# Ask the kept playlists' questions again, and write the files whose answers have changed.


def refresh(ws: Workspace, away: Sequence[str]) -> tuple[list[Refreshed], list[Problem]]:
    """Ask every question again, and write the files that differ. Those in a folder that is `away` wait."""
    reader, changed, problems = SongReader(ws), list[Refreshed](), list[Problem]()
    with ws.lock("playlists"):
        kept = playlists.kept(ws.db)
        for index, old in enumerate(kept):
            if (old.path + os.sep).startswith(prefixes(away)):
                continue
            ws.progress("Refreshing playlists", index, len(kept))
            try:
                kept[index], files = write_answer(reader, old, [*kept[:index], *kept[index + 1 :]])
            except (GraphtagError, OSError) as error:
                problems.append(Problem(old.path, str(error)))
                continue
            changed += files
            if kept[index] != old:
                with ws.db.transaction() as tx:
                    playlists.save(tx, kept[index])
    return changed, problems


def files_of(kept: KeptPlaylist) -> list[Path]:
    if not is_folder(kept):
        return [Path(kept.path)]
    return [Path(kept.path, Path(name).name) for name in kept.files]


def inputs_of(kept: KeptPlaylist) -> list[Path]:
    """The owner's playlists that its question reads."""
    selections = (kept.question.where.among, getattr(kept.question, "seeds", None))
    return [Path(one.playlist) for one in selections if isinstance(one, Selection) and one.playlist]


def write_answer(
    reader: SongReader, kept: KeptPlaylist, others: Sequence[KeptPlaylist], *, overwrite: bool = False
) -> tuple[KeptPlaylist, list[Refreshed]]:
    drafts, changed = dict(_drafts(reader, kept, others)), []
    for file, draft in drafts.items():
        if not draft.is_saved():
            playlist_files.save(reader.ws, draft, overwrite=overwrite)
            changed.append(Refreshed(str(file), draft.songs))
    for file in files_of(kept):
        if file not in drafts and playlist_files.is_graphtags(file):
            file.unlink()
            changed.append(Refreshed(str(file), None))
    songs = {song.id for draft in drafts.values() for listed in draft.lists.values() for song in listed}
    files = [file.name for file in drafts] if is_folder(kept) else []
    return replace(kept, songs=len(songs), files=files), changed


def _drafts(
    reader: SongReader, kept: KeptPlaylist, others: Sequence[KeptPlaylist]
) -> Iterator[tuple[Path, Draft]]:
    path, drafter = Path(kept.path), Drafter(reader.ws, kept.paths, kept.root)
    if kept.each is None:
        songs = [found.song for found in answer(reader, kept.question)]
        yield path, drafter.draft(path, {playlist_files.name_of(path): songs})
    elif not is_folder(kept):
        yield path, drafter.draft(path, answers_by_label(reader, kept.each, kept.question))
    else:
        ending = reader.ws.settings.profile.ending
        taken = {label_key(str(file)) for other in others for file in files_of(other)}
        for label, songs in answers_by_label(reader, kept.each, kept.question).items():
            file = next(path / n for n in file_names(label, ending) if _is_free(path / n, taken))
            taken.add(label_key(str(file)))
            yield file, drafter.draft(file, {label: songs}, titled=file.stem != label)


def _is_free(file: Path, taken: set[str]) -> bool:
    """The owner's own `Jazz.m3u8` stays, and so does another kept playlist's file."""
    return label_key(str(file)) not in taken and (
        not os.path.lexists(file) or playlist_files.is_graphtags(file)
    )


def is_folder(kept: KeptPlaylist) -> bool:
    return kept.each is not None and not playlist_files.is_xml(Path(kept.path))


# Keep a question for `update` to ask again, so that its playlist follows the library; and drop it.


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
    refuse_kept(ws, file)
    draft = playlist_files.Drafter(ws, paths, root).draft(file, {playlist_files.name_of(file): songs})
    if draft.songs:
        playlist_files.save(ws, draft, overwrite=overwrite)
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
            playlist_files.check_name(Path(wanted.path))
        others = [old for old in others if old not in replaced]
        kept, _ = write_answer(SongReader(ws), wanted, others, overwrite=overwrite)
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
