"""Ask the kept playlists' questions again, and write the files whose answers have changed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from graphtag.errors import GraphtagError
from graphtag.loaders.scan import prefixes
from graphtag.names import label_key
from graphtag.playlists import each, saving
from graphtag.playlists.saving import Draft, Drafter
from graphtag.results import (
    KeptPlaylist,
    Problem,
    Refreshed,
    Selection,
)
from graphtag.search.questions import answer
from graphtag.search.reading import Reader
from graphtag.store import playlists
from graphtag.workspace import Workspace


def refresh(ws: Workspace, away: Sequence[str]) -> tuple[list[Refreshed], list[Problem]]:
    """Ask every question again, and write the files that differ. Those in a folder that is `away` wait."""
    reader, changed, problems = Reader(ws), list[Refreshed](), list[Problem]()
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
    reader: Reader, kept: KeptPlaylist, others: Sequence[KeptPlaylist], *, overwrite: bool = False
) -> tuple[KeptPlaylist, list[Refreshed]]:
    drafts, changed = dict(_drafts(reader, kept, others)), []
    for file, draft in drafts.items():
        if not draft.is_saved():
            saving.save(reader.ws, draft, overwrite=overwrite)
            changed.append(Refreshed(str(file), draft.songs))
    for file in files_of(kept):
        if file not in drafts and saving.is_graphtags(file):
            file.unlink()
            changed.append(Refreshed(str(file), None))
    songs = {song.id for draft in drafts.values() for listed in draft.lists.values() for song in listed}
    files = [file.name for file in drafts] if is_folder(kept) else []
    return replace(kept, songs=len(songs), files=files), changed


def _drafts(
    reader: Reader, kept: KeptPlaylist, others: Sequence[KeptPlaylist]
) -> Iterator[tuple[Path, Draft]]:
    path, drafter = Path(kept.path), Drafter(reader.ws, kept.paths, kept.root)
    if kept.each is None:
        songs = [found.song for found in answer(reader, kept.question)]
        yield path, drafter.draft(path, {saving.name_of(path): songs})
    elif not is_folder(kept):
        yield path, drafter.draft(path, each.answers_by_label(reader, kept.each, kept.question))
    else:
        ending = reader.ws.settings.profile.ending
        taken = {label_key(str(file)) for other in others for file in files_of(other)}
        for label, songs in each.answers_by_label(reader, kept.each, kept.question).items():
            file = next(path / n for n in each.file_names(label, ending) if _is_free(path / n, taken))
            taken.add(label_key(str(file)))
            yield file, drafter.draft(file, {label: songs}, titled=file.stem != label)


def _is_free(file: Path, taken: set[str]) -> bool:
    """The owner's own `Jazz.m3u8` stays, and so does another kept playlist's file."""
    return label_key(str(file)) not in taken and (not os.path.lexists(file) or saving.is_graphtags(file))


def is_folder(kept: KeptPlaylist) -> bool:
    return kept.each is not None and not saving.is_xml(Path(kept.path))
