"""What a write would do, worked out from the graph. Only files that changed since their scan are opened."""

from collections.abc import Container, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, NamedTuple, get_args

from graphtag import keys, players, selection
from graphtag.errors import GraphtagError, InputError, WriteError, one_of
from graphtag.labels import derive
from graphtag.labels.recording import scanning
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.loaders.audio.identity import audio_id, full_digest
from graphtag.loaders.tags.slots import Slots
from graphtag.names import KINDS, Kind, printable
from graphtag.players import TagField
from graphtag.results import FieldEdit, FileEdit, Songs
from graphtag.scanning import records
from graphtag.store import journal, labels, songs, writing
from graphtag.store.writing import SongFile
from graphtag.workspace import Workspace, log
from graphtag.writing import changes
from graphtag.writing.choosing import Chooser, Scores, chooser_for
from graphtag.writing.targets import FieldStyle, Number, TargetTags

_BATCH = 10_000
_ID_LENGTH = 12
_NUMBERS_MIN_SCORE = 0.5  # An estimate that scores less is more often wrong than right.


@dataclass(frozen=True, kw_only=True)
class Options:
    kind: Kind | Literal["numbers"] | None = None
    own: bool = False
    tags_to: TagField | None = None
    replace: bool = False
    min_score: float | None = None
    by_album: bool = True
    numbers: bool = False
    camelot: bool = False
    unattended: bool = False  # Nobody asked for this very write, so it repeats none that was taken back.
    busy: Container[str] = ()  # files that another program is still writing

    def __post_init__(self) -> None:
        one_of("tags_to", self.tags_to or "mood", get_args(TagField))
        one_of("kind", self.kind or "tags", (*KINDS, "numbers"))
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise InputError(f"The lowest score must be from 0 to 1, not {self.min_score}.")

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in KINDS if self.kind in (None, kind)]


class Planned(NamedTuple):
    edit: FileEdit
    wish: TargetTags
    file: SongFile


def style_of(ws: Workspace, options: Options) -> FieldStyle:
    settings = ws.settings
    return FieldStyle(
        own=options.own,
        replace=options.replace,
        tags_to=options.tags_to or settings.profile.tags_to,
        joins=None if settings.player == players.DEFAULT else settings.profile.joins,
        separators=settings.separators,
        scanned=settings.fields,
        vocabularies=derive.vocabularies(ws.db),
    )


def plan(ws: Workspace, which: Songs | None, options: Options) -> list[Planned]:
    """The files that would change or are refused, by path."""
    ids = None if which is None else selection.select(ws, which)
    with ThreadPoolExecutor() as threads:  # Neo4j gives a query only one core.
        choosers = list(
            threads.map(partial(chooser_for, ws, ids=ids, by_album=options.by_album), options.kinds)
        )
    wishes = _wishes(ws, ids, choosers, options)
    files, gone, retagged = _current_files(ws, list(wishes))
    if retagged:
        for chooser in choosers:
            chooser.refresh(ws)
        wishes = _wishes(ws, ids, choosers, options)
        files, gone, _ = _current_files(ws, list(wishes))
    if not options.unattended:
        _warn_of_stale(ids, choosers)
    else:
        files = [
            file for file in files if not (file.is_track or file.path in gone or file.path in options.busy)
        ]
    planned = _previews(ws, files, gone, wishes, style_of(ws, options))
    return sorted(planned, key=lambda one: one.edit.path)


def holds(path: str, song: str) -> bool:
    """Whether the file holds this song's audio. An id from someone else's library can be any text."""
    try:
        return song == audio_id(path) or song == full_digest(path)[:_ID_LENGTH]
    except (GraphtagError, ValueError):
        return False


def other_audio(path: str) -> str:
    changed = f"{printable(path)} is gone, holds other audio or has just changed. Run `graphtag ingest`."
    return changes.unreadable(path) or changed


def changed(files: Iterable[SongFile]) -> set[str]:
    """The paths of the files that are gone or have changed since they were read."""
    return records.changed(file._asdict() for file in files if not file.is_track)


def catch_up(ws: Workspace, files: Sequence[SongFile]) -> tuple[set[str], bool]:
    """Read retagged files again. Returns the paths that have lost their song, and whether any was read."""
    paths = changed(files)
    retagged = sorted(file.path for file in files if file.path in paths and holds(file.path, file.song))
    if retagged:
        with scanning(ws, "Read retagged files"):
            for batch in ws.batches("Reading retagged files", retagged, len(retagged), 500):
                records.reread(ws, batch)
    return paths.difference(retagged), bool(retagged)


def _wishes(
    ws: Workspace, ids: list[str] | None, choosers: Sequence[Chooser], options: Options
) -> dict[str, TargetTags]:
    guesses = {chooser.kind: dict(chooser.guesses(options.min_score)) for chooser in choosers}
    if options.unattended:
        _drop_written(ws, guesses)
    with_numbers = options.numbers or options.kind == "numbers"
    if options.own or with_numbers:
        wanted = songs.ids(ws.db) if ids is None else ids
    else:
        marked = writing.marked(ws.db) if ids is None else ids
        decided = (id for id in marked for one in choosers if id in one.given or id in one.rejected)
        some = {*decided, *(id for found in guesses.values() for id in found)}
        wanted = list(some if ids is None else some.intersection(ids))
    numbers = _numbers(ws, wanted, options) if with_numbers else {}
    on_album = next((chooser.album_genres() for chooser in choosers if chooser.kind == "genres"), {})
    in_copies = _only_in_files(ws) if options.own else {}
    wishes = {}
    for id in sorted(wanted):
        by_kind = {
            one.kind: one.labels(id, guesses[one.kind].get(id), in_copies.get((id, one.kind), ()))
            for one in choosers
        }
        new = guesses["genres"].get(id, ()) if id in on_album else ()
        album = tuple(name for name in new if name not in on_album[id])
        wishes[id] = TargetTags(
            by_kind.get("genres"),
            by_kind.get("tags"),
            numbers.get((id, "bpm")),
            numbers.get((id, "key")),
            album,
        )
    return wishes


def _only_in_files(ws: Workspace) -> dict[tuple[str, Kind], tuple[str, ...]]:
    """For the songs that have several files, return the labels that nothing but those files gives."""
    sources: dict[tuple[str, Kind], dict[str, set[str]]] = {}
    for edge in labels.of_all_kinds(ws.db, songs.duplicated(ws.db)):
        sources.setdefault((edge.song, edge.kind), {}).setdefault(edge.name, set()).add(edge.source)
    return {key: tuple(name for name in its if its[name] <= {FILE, COMMENT}) for key, its in sources.items()}


def _drop_written(ws: Workspace, guesses: dict[Kind, dict[str, Scores]]) -> None:
    """Leave out the songs whose guesses were written before, be they in the file still or taken out."""
    ids = sorted({id for found in guesses.values() for id in found})
    for batch in ws.batches("Planning", ids, len(ids), _BATCH):
        for id, earlier in journal.own_records(ws.db, batch).items():
            last = max(earlier, key=lambda record: record.since)
            for kind, found in guesses.items():
                undone = {name for record in earlier if record.until for name in getattr(record, kind)}
                scores = {name: score for name, score in found.pop(id, {}).items() if name not in undone}
                if scores.keys() - getattr(last, kind):
                    found[id] = scores


def _numbers(ws: Workspace, ids: Sequence[str], options: Options) -> dict[tuple[str, str], Number]:
    min_score = _NUMBERS_MIN_SCORE if options.min_score is None else options.min_score
    found = {}
    for batch in ws.batches("Planning", ids, len(ids), _BATCH):
        for id, name, value, estimated in writing.numbers(ws.db, batch, min_score, own=options.own):
            text = str(round(value)) if name == "bpm" else keys.camelot(value) if options.camelot else value
            found[id, name] = Number(text, estimated)
    return found


def _current_files(ws: Workspace, ids: Sequence[str]) -> tuple[list[SongFile], set[str], bool]:
    batches = ws.batches("Planning", ids, len(ids), _BATCH)
    files = [file for batch in batches for file in writing.files(ws.db, batch)]
    return files, *catch_up(ws, files)


def _previews(
    ws: Workspace, files: Sequence[SongFile], gone: set[str], wishes: dict[str, TargetTags], style: FieldStyle
) -> Iterator[Planned]:
    code_page = ws.settings.tag_encoding

    parsed = cache(Slots.from_json)

    @cache
    def preview(snapshot: str, wish: TargetTags) -> list[FieldEdit] | None:
        return changes.preview(parsed(snapshot), wish, style)

    def edits(file: SongFile, wish: TargetTags) -> list[FieldEdit] | None:
        if file.slots and not file.is_track:
            with changes.refusing(file.path):
                return preview(file.slots, wish)
        if file.is_track:
            raise WriteError(f"{printable(file.path)} was not changed: its songs are tracks of a cue sheet.")
        with changes.opened(file.path, code_page) as opened:
            return changes.preview(opened.slots, wish, style)

    by_path = {file.path: file for file in files if _says_something(file, wishes[file.song], style)}
    for file in by_path.values():
        wish = wishes[file.song]
        try:
            if file.path in gone:
                raise WriteError(other_audio(file.path))
            if (found := edits(file, wish)) is not None:
                changes.check_access(file.path)
                yield Planned(FileEdit(file.song, file.path, list(found)), wish, file)
        except WriteError as error:
            yield Planned(FileEdit(file.song, file.path, [], str(error)), wish, file)


def _says_something(file: SongFile, wish: TargetTags, style: FieldStyle) -> bool:
    """A cue track is refused only if there was something to write for it."""
    labels = [one for one in (wish.genres, wish.tags) if one]
    return not file.is_track or any(one.guesses or (style.own and one.given) for one in labels)


def _warn_of_stale(ids: Sequence[str] | None, choosers: Sequence[Chooser]) -> None:
    stale = {id for chooser in choosers for id in chooser.stale}
    if count := len(stale if ids is None else stale.intersection(ids)):
        log.warning("The stale guesses of %d songs were left out. Renew them: graphtag infer --all", count)
