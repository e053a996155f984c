"""Plan a write from the graph. Only the files that have changed since their scan are opened."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import filterfalse
from typing import Literal, NamedTuple, get_args

from graphtag import keys, players
from graphtag.cache import digest
from graphtag.errors import GraphtagError, InputError, WriteError, one_of
from graphtag.labels import derive
from graphtag.labels.recording import recording_scan, store_hand_edits
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.loaders import examine
from graphtag.loaders.labels import field_values
from graphtag.loaders.tags.slots import Slots
from graphtag.names import KINDS, Kind, printable
from graphtag.players import TagField
from graphtag.results import FieldEdit, FileEdit
from graphtag.scanning import records
from graphtag.store import journal, labels, songs, writing
from graphtag.store.files import version as files_version
from graphtag.store.writing import SongFile
from graphtag.workspace import Workspace, log
from graphtag.writing import changes, moods
from graphtag.writing.choosing import GuessChooser, Scores, chooser_for
from graphtag.writing.targets import FieldStyle, TargetLabels, TargetNumber, TargetTags

_BATCH_SIZE = 10_000
_NUMBERS_MIN_SCORE = 0.5  # An estimate that scores less is more often wrong than right.


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """The options of a write. See `Library.write`."""

    kind: Kind | Literal["numbers"] | None = None
    own: bool = False
    tags_to: TagField | None = None
    replace: bool = False
    min_score: float | None = None
    by_album: bool = True
    numbers: bool = False
    camelot: bool = False
    fill: bool = False  # Write as `Library.fill` does. Of tags, it writes only moods.
    unattended: bool = False  # Nobody asked for this write, so it repeats no guess that was undone.
    busy: Container[str] = ()  # files that another program is still writing

    def __post_init__(self) -> None:
        one_of("tags_to", self.tags_to or "mood", get_args(TagField))
        one_of("kind", self.kind or "tags", (*KINDS, "numbers"))
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise InputError(f"The minimum score must be from 0 to 1, not {self.min_score}.")

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of label to write."""
        return [kind for kind in KINDS if self.kind in (None, kind)]


class PlannedEdit(NamedTuple):
    """What a write would do to one file, or why it is refused."""

    edit: FileEdit
    target: TargetTags
    file: SongFile


class GenreFields(NamedTuple):
    """What the songs' genre fields hold."""

    empty: set[str]  # the songs with a file whose field has no genre
    misspelled: set[str]  # those with a file that spells a genre otherwise than its label
    labels: dict[str, frozenset[str]]  # by song, the genres in its files, if there are any
    marked: dict[str, frozenset[str]]  # likewise, those that its files mark as guesses


def plan(ws: Workspace, ids: list[str] | None, options: WriteOptions) -> list[PlannedEdit]:
    """Return the files of these songs, or of all, that a write would change or refuse, sorted by path."""
    store_hand_edits(ws)
    with ThreadPoolExecutor() as threads:  # Neo4j gives a query only one core.
        make_chooser = partial(chooser_for, ws, ids=ids, by_album=options.by_album)
        choosers = list(threads.map(make_chooser, options.kinds))
    targets = _targets(ws, ids, choosers, options)
    files, gone, retagged = _current_files(ws, list(targets))
    if retagged:  # Reading those files again may have changed labels.
        for chooser in choosers:
            chooser.refresh(ws)
        targets = _targets(ws, ids, choosers, options)
        files, gone, _ = _current_files(ws, list(targets))
    if options.unattended:
        files = [f for f in files if not (f.is_track or f.path in gone or f.path in options.busy)]
    elif not options.fill:
        _warn_of_stale(ids, choosers)
    planned = _previews(ws, files, gone, targets, field_style(ws, options))
    return sorted(planned, key=lambda entry: entry.edit.path)


def guesses_to_write(ws: Workspace, chooser: GuessChooser, options: WriteOptions) -> dict[str, Scores]:
    """Return each song's guesses of the chooser's kind that a write with these options puts in its files."""
    if options.fill and chooser.kind == "tags":
        return dict(moods.best(ws))
    guesses = chooser.guesses(options.min_score)
    if options.fill:
        unlabelled = {id: scores for id, scores in guesses.items() if id not in chooser.given}
        return unlabelled if chooser.is_multilabel else {id: _best(one) for id, one in unlabelled.items()}
    unwanted = set[str]()  # of the zero-shot model's tags, which the owner has never used
    if chooser.kind == "tags" and options.kind is None:
        unwanted = chooser.zero_shot_labels
    elif chooser.kind == "tags" and _tags_field(ws, options) == "mood":
        unwanted = set(filterfalse(moods.is_mood, chooser.zero_shot_labels))
    if not unwanted:
        return dict(guesses)
    wanted = {id: {n: s for n, s in scores.items() if n not in unwanted} for id, scores in guesses.items()}
    return {id: scores for id, scores in wanted.items() if scores}


def genre_fields(ws: Workspace, ids: Iterable[str] | None) -> GenreFields:
    """Return what the last scan saw in the genre fields of these songs, or of all."""
    vocabulary, fields = derive.vocabularies(ws.db)["genres"], GenreFields(set(), set(), {}, {})
    read, wanted = genre_reader(ws), None if ids is None else set(ids)
    groups = ws.cache.fetch("genre_fields", digest(files_version(ws.db)), lambda: writing.genre_fields(ws.db))
    for texts, marks, all_songs in groups:
        names = read(texts)
        labels = frozenset(vocabulary.find(name) or name for name in names)
        of_songs = all_songs if wanted is None else wanted.intersection(all_songs)
        if not names:
            fields.empty.update(of_songs)
            continue
        if labels != set(names):
            fields.misspelled.update(of_songs)
        fields.labels.update({id: labels.union(fields.labels.get(id, ())) for id in of_songs})
        if marked := frozenset(vocabulary.find(name) or name for name in read(marks)):
            fields.marked.update({id: marked.union(fields.marked.get(id, ())) for id in of_songs})
    return fields


def genre_reader(ws: Workspace) -> Callable[[tuple[str, ...]], list[str]]:
    """Return a function from a genre field's values to the names in them, without junk."""
    vocabulary, separators = derive.vocabularies(ws.db)["genres"], ws.settings.separators
    return cache(
        lambda texts: [name for one in field_values(texts, separators) for name in vocabulary.read(one)]
    )


def field_style(ws: Workspace, options: WriteOptions) -> FieldStyle:
    """Return the style that follows from the options, the settings and the library's labels."""
    settings = ws.settings
    return FieldStyle(
        own=options.own,
        fill=options.fill,
        replace=options.replace,
        tags_to=_tags_field(ws, options),
        joins=None if settings.player == players.DEFAULT else settings.player_profile.joins,
        separators=settings.separators,
        scanned=settings.fields,
        vocabularies=derive.vocabularies(ws.db),
    )


def holds_song(path: str, song: str) -> bool:
    """Return whether the file can be read, and holds this song's audio."""
    try:
        return examine.holds_song(path, song)
    except (GraphtagError, ValueError):
        return False


def lost_song_message(path: str) -> str:
    """Return the message for a file that no longer holds its song."""
    message = f"{printable(path)} is gone, holds other audio or has just changed. Run `graphtag ingest`."
    return changes.read_error(path) or message


def changed_paths(files: Iterable[SongFile]) -> set[str]:
    """Return the paths of the files that are gone or have changed since they were read."""
    return records.changed_paths(file._asdict() for file in files if not file.is_track)


def reread_retagged(ws: Workspace, files: Sequence[SongFile]) -> tuple[set[str], bool]:
    """Read retagged files again. Return the paths that have lost their song, and whether any was read."""
    paths = changed_paths(files)
    retagged = sorted(file.path for file in files if file.path in paths and holds_song(file.path, file.song))
    if retagged:
        with recording_scan(ws, "Withdraw labels of retagged files"):
            for batch in ws.batches("Reading retagged files", retagged, len(retagged), 500):
                records.reread(ws, batch)
    return paths.difference(retagged), bool(retagged)


def _best(scores: Scores) -> Scores:
    name = max(scores, key=scores.__getitem__)
    return {name: scores[name]}


def _tags_field(ws: Workspace, options: WriteOptions) -> TagField:
    return options.tags_to or ws.settings.player_profile.tags_to


def _targets(
    ws: Workspace, ids: list[str] | None, choosers: Sequence[GuessChooser], options: WriteOptions
) -> dict[str, TargetTags]:
    """Return the target of each song whose files may have to change."""
    guesses = {chooser.kind: guesses_to_write(ws, chooser, options) for chooser in choosers}
    if options.unattended:
        _drop_written(ws, guesses)
    with_numbers = options.numbers or options.kind == "numbers"
    if options.own or with_numbers:
        candidates = songs.ids(ws.db) if ids is None else ids
    else:
        # A file changes only if it gets a guess, or has one that the owner has decided on since.
        marked = writing.marked(ws.db) if ids is None else ids
        decided = {id for id in marked for c in choosers if id in c.given or id in c.rejected}
        affected = decided.union(*guesses.values())
        if options.fill:
            affected = _to_fill(ws, ids, choosers, decided, guesses)
        candidates = list(affected if ids is None else affected.intersection(ids))
    numbers = _numbers(ws, candidates, options) if with_numbers else {}
    on_album = next((chooser.album_genres() for chooser in choosers if chooser.kind == "genres"), {})
    in_files = _only_in_files(ws) if options.own else {}
    targets = {}
    for id in sorted(candidates):
        by_kind = {
            c.kind: c.target(id, guesses[c.kind].get(id), in_files.get((id, c.kind), ())) for c in choosers
        }
        if options.fill:
            by_kind = {kind: _for_filling(kind, labels) for kind, labels in by_kind.items()}
        genres = guesses["genres"].get(id, ()) if id in on_album else ()
        new_to_album = tuple(name for name in genres if name not in on_album[id])
        bpm, key = numbers.get((id, "bpm")), numbers.get((id, "key"))
        targets[id] = TargetTags(by_kind.get("genres"), by_kind.get("tags"), bpm, key, new_to_album)
    return targets


def _to_fill(
    ws: Workspace,
    ids: list[str] | None,
    choosers: Sequence[GuessChooser],
    decided: set[str],
    guesses: Mapping[Kind, Mapping[str, Scores]],
) -> set[str]:
    """Return the songs whose files `fill` may change.

    They have an empty genre field and a genre to put in it, a misspelled genre, or moods to write. Or they
    are among the `decided`, whose files hold a guess that the owner may have overruled.
    """
    fields = genre_fields(ws, ids)
    affected = decided | fields.misspelled
    for chooser in choosers:
        with_labels = {*chooser.given, *guesses[chooser.kind]}
        affected |= with_labels & fields.empty if chooser.kind == "genres" else with_labels
    return affected


def _for_filling(kind: Kind, labels: TargetLabels) -> TargetLabels:
    """Return labels as `fill` writes them: no guess replaces an earlier one, and tags are a few moods."""
    given = moods.among(labels.given) if kind == "tags" else labels.given
    return labels._replace(given=given, may_stay=None if labels.guesses else labels.may_stay)


def _only_in_files(ws: Workspace) -> dict[tuple[str, Kind], tuple[str, ...]]:
    """Return, for the songs that have several files, the labels whose only source is those files."""
    sources: dict[tuple[str, Kind], dict[str, set[str]]] = {}
    for edge in labels.of_all_kinds(ws.db, songs.duplicated(ws.db)):
        sources.setdefault((edge.song, edge.kind), {}).setdefault(edge.name, set()).add(edge.source)
    return {
        key: tuple(name for name in by_label if by_label[name] <= {FILE, COMMENT})
        for key, by_label in sources.items()
    }


def _drop_written(ws: Workspace, guesses: dict[Kind, dict[str, Scores]]) -> None:
    """Remove from `guesses` what an unattended write must not repeat.

    That is each guess whose write was undone. A song goes altogether if it has no guess that is new since
    its last write.
    """
    ids = sorted({id for by_song in guesses.values() for id in by_song})
    for batch in ws.batches("Planning", ids, len(ids), _BATCH_SIZE):
        for id, earlier in journal.own_records(ws.db, batch).items():
            last = max(earlier, key=lambda record: record.since)
            for kind, by_song in guesses.items():
                undone = {name for record in earlier if record.until for name in getattr(record, kind)}
                scores = {name: score for name, score in by_song.pop(id, {}).items() if name not in undone}
                if scores.keys() - getattr(last, kind):
                    by_song[id] = scores


def _numbers(ws: Workspace, ids: Sequence[str], options: WriteOptions) -> dict[tuple[str, str], TargetNumber]:
    """Return the BPMs and keys to write, by song and name."""
    min_score = _NUMBERS_MIN_SCORE if options.min_score is None else options.min_score
    numbers = {}
    for batch in ws.batches("Planning", ids, len(ids), _BATCH_SIZE):
        for id, name, value, estimated in writing.numbers(ws.db, batch, min_score, own=options.own):
            if name == "bpm":
                value = str(round(value))
            elif options.camelot:
                value = keys.camelot(value)
            numbers[id, name] = TargetNumber(value, estimated)
    return numbers


def _current_files(ws: Workspace, ids: Sequence[str]) -> tuple[list[SongFile], set[str], bool]:
    """Return the songs' files, the paths that have lost their song, and whether any had to be read again."""
    batches = ws.batches("Planning", ids, len(ids), _BATCH_SIZE)
    files = [file for batch in batches for file in writing.files(ws.db, batch)]
    return files, *reread_retagged(ws, files)


def _previews(
    ws: Workspace,
    files: Sequence[SongFile],
    gone: set[str],
    targets: dict[str, TargetTags],
    style: FieldStyle,
) -> Iterator[PlannedEdit]:
    """Yield the edits, or the refusal, of each file that does not hold its target."""
    code_page = ws.settings.tag_encoding
    parsed = cache(Slots.from_json)  # Many files have the same snapshot.

    @cache
    def preview(snapshot: str, target: TargetTags) -> list[FieldEdit] | None:
        return changes.preview(parsed(snapshot), target, style)

    def edits(file: SongFile, target: TargetTags) -> list[FieldEdit] | None:
        if file.path in gone:
            raise WriteError(lost_song_message(file.path))
        if file.is_track:
            raise WriteError(f"{printable(file.path)} was not changed: its songs are tracks of a cue sheet.")
        if file.slots:
            with changes.as_write_error(file.path):
                return preview(file.slots, target)
        with changes.opened(file.path, code_page) as opened:
            return changes.preview(opened.slots, target, style)

    # A cue album's file is refused once, and only if there was something to write for one of its tracks.
    by_path = {f.path: f for f in files if not f.is_track or _has_labels(targets[f.song], style)}
    for file in by_path.values():
        target = targets[file.song]
        try:
            if (shown := edits(file, target)) is not None:
                changes.check_access(file.path)
                yield PlannedEdit(FileEdit(file.song, file.path, list(shown)), target, file)
        except WriteError as error:
            yield PlannedEdit(FileEdit(file.song, file.path, [], str(error)), target, file)


def _has_labels(target: TargetTags, style: FieldStyle) -> bool:
    """Return whether there are any labels to write."""
    kinds = filter(None, (target.genres, target.tags))
    return any(labels.guesses or (style.own and labels.given) for labels in kinds)


def _warn_of_stale(ids: Sequence[str] | None, choosers: Sequence[GuessChooser]) -> None:
    stale = {id for chooser in choosers for id in chooser.stale}
    if count := len(stale if ids is None else stale.intersection(ids)):
        log.warning(
            "The guesses for %d songs are out of date, and were left out. Refresh them: graphtag infer --all",
            count,
        )
