"""Carry out `fill` after its scan: guess the missing genres, write them, and ask the owner for the rest.

The guessing is that of `infer`, and the planning and writing those of `write`. This module runs them in turn,
and counts by genre and artist what a plan changes.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from graphtag import selection
from graphtag.cache import digest
from graphtag.errors import InputError
from graphtag.inference import review
from graphtag.inference.infer import guess_unlabelled
from graphtag.inference.version import model_version
from graphtag.labels.decisions import decide
from graphtag.labels.recording import recording
from graphtag.loaders.paths import real_path
from graphtag.loaders.scan import is_under
from graphtag.results import Dialogue, Filled, FilledGenre, Ingested, Respelling, StrPath, Unfilled
from graphtag.scanning import lookup
from graphtag.scanning.absence import music_folders
from graphtag.store import artists, history, library, sources, writing
from graphtag.workspace import Workspace, log
from graphtag.writing import planning, runs
from graphtag.writing.choosing import GuessChooser, Scores, chooser_for
from graphtag.writing.outlook import expected_precision
from graphtag.writing.planning import GenreFields, PlannedEdit, WriteOptions


@dataclass(frozen=True)
class Scope:
    """The songs that a run is about, and those of their files that it may change. None stands for all."""

    ids: list[str] | None = None
    paths: Collection[str] | None = None


def fill_options(min_score: float | None = None, *, moods: bool = False) -> WriteOptions:
    """Return the options with which `fill` writes."""
    return WriteOptions(fill=True, kind=None if moods else "genres", min_score=min_score)


def fill(
    ws: Workspace,
    scan: Ingested,
    folders: Sequence[StrPath],
    options: WriteOptions,
    *,
    apply: bool,
    dialogue: Dialogue | None,
) -> Filled:
    """Do all that follows the `scan` of the folders. `Library.fill` describes the arguments."""
    if not scan.usable:
        return Filled(scan)
    scope = _scope(ws, folders, scan)
    if dialogue:
        _offer_lookup(ws, scope, dialogue)
    planned = plan(ws, scope, options)
    filled = summary(ws, scope, options, planned, scan)
    if not (dialogue.confirm(filled) if dialogue else apply):
        return filled
    done = carry_out(ws, planned, options)
    filled = summary(ws, scope, options, done, scan) if done else filled
    if dialogue and (decisions := _settle(ws, filled.left, dialogue)):
        # The new labels are written, and so are the guesses that they have made confident.
        planned = plan(ws, scope, options)
        if dialogue.confirm(summary(ws, scope, options, planned, scan)):
            done = [entry for entry in done if entry.edit.run] + carry_out(ws, planned, options, filled.run)
        filled = summary(ws, scope, options, done, scan)
        if filled.run:
            with ws.db.transaction() as tx:
                history.join_run(tx, decisions, filled.run)
    return filled


def plan(ws: Workspace, scope: Scope, options: WriteOptions) -> list[PlannedEdit]:
    """Guess the missing genres, and return the files that would be changed or refused.

    The plan is cached, and used again while neither the library nor one of its files has changed.
    """
    with ws.lock("ingest"):
        version = model_version(ws)
        key = digest(version, _key(ws, scope, options))
        cached: tuple[list[PlannedEdit], str] | None = ws.cache.get("fill_plan", key)
        if cached and cached[1] == _fingerprint(cached[0]):
            return cached[0]
        guess_unlabelled(ws, "genres", scope.ids)
        # Labels can change at any time, so each part of the key is from before the step that reads it.
        key = digest(version, _key(ws, scope, options))
        planned = planning.plan(ws, scope.ids, options)
        planned = [entry for entry in planned if scope.paths is None or entry.edit.path in scope.paths]
        ws.cache.put("fill_plan", key, (planned, _fingerprint(planned)))
    return planned


def carry_out(
    ws: Workspace, planned: Sequence[PlannedEdit], options: WriteOptions, run: int | None = None
) -> list[PlannedEdit]:
    """Write the files, and return the plan's entries with what became of each."""
    with ws.lock("ingest"):
        edits = {edit.path: edit for edit in runs.carry_out(ws, planned, options, run)}
    return [entry._replace(edit=edits[entry.edit.path]) for entry in planned if entry.edit.path in edits]


def summary(
    ws: Workspace, scope: Scope, options: WriteOptions, planned: Sequence[PlannedEdit], scan: Ingested
) -> Filled:
    """Sum up a plan, before or after it has been carried out."""
    edits = [entry.edit for entry in planned]
    key = digest(_key(ws, scope, options), [edit.path for edit in edits if not edit.problem])
    totals = ws.cache.fetch("fill_totals", key, lambda: _totals(ws, scope, options, planned))
    songs = scan.songs if scope.ids is None else len(scope.ids)
    run = next(filter(None, (edit.run for edit in edits)), None)
    return replace(totals, scan=scan, songs=songs, edits=edits, run=run)


def first_artists(ws: Workspace, ids: Sequence[str]) -> dict[str, str]:
    """Return the name of each song's first artist, for those that have one."""
    return {id: credit.artists[0] for id, credit in artists.credits(ws.db, ids).items() if credit.artists}


def _totals(ws: Workspace, scope: Scope, options: WriteOptions, planned: Sequence[PlannedEdit]) -> Filled:
    chooser = chooser_for(ws, "genres", scope.ids, by_album=options.by_album)
    guesses = planning.guesses_to_write(ws, chooser, options)
    changes = _changes(ws, planned)
    genres = changes.genres
    fields = planning.genre_fields(ws, scope.ids)
    left = fields.empty - genres.keys() - guesses.keys() - chooser.given.keys()
    guessed = {id: guesses[id] for id in genres if id in guesses}
    right, low, high = expected_precision(ws, "genres", guessed)
    artist_of = defaultdict(str, first_artists(ws, sorted(left.union(genres, changes.corrected))))
    return Filled(
        Ingested(),
        empty=len(fields.empty.union(genres)),
        guessed=len(guessed),
        labelled=len(genres) - len(guessed),
        corrected=dict(Counter(artist_of[id] for id in sorted(changes.corrected)).most_common()),
        differing=len(_differing(ws, fields, chooser, guesses) - changes.corrected),
        right=right,
        low=low,
        high=high,
        genres=_by_genre(genres, artist_of),
        spellings=[Respelling(old, new, files) for (old, new), files in changes.spellings.most_common()],
        moods=dict(Counter(name for names in changes.moods.values() for name in names).most_common()),
        left=_by_artist(left, artist_of),
    )


def _differing(
    ws: Workspace, fields: GenreFields, chooser: GuessChooser, guesses: Mapping[str, Scores]
) -> set[str]:
    """Return the songs whose files lack a genre that the owner gave, or hold a rejected or removed one."""
    is_scanned, differing = "genre" in ws.settings.fields, set()
    for id, in_files in fields.labels.items():
        given = chooser.given.get(id, ())
        removed = is_scanned and in_files.difference(given, fields.marked.get(id, ()), guesses.get(id, ()))
        if removed or not in_files.issuperset(given) or in_files.intersection(chooser.rejected.get(id, ())):
            differing.add(id)
    return differing


def _key(ws: Workspace, scope: Scope, options: WriteOptions) -> str:
    """Return a cache key that changes with anything in the library that a plan is made from."""
    state, foreign_writes = library.stamped_state(ws.db)
    paths = scope.paths and sorted(scope.paths)
    return digest(sorted(state.items()), foreign_writes, ws.settings, options, scope.ids, paths)


def _fingerprint(planned: Iterable[PlannedEdit]) -> str:
    """Return a hash of the status of a plan's files and their folders, permissions included."""
    files = [entry.edit.path for entry in planned]
    statuses = []
    for path in (*files, *sorted(set(map(os.path.dirname, files)))):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - pathlib takes twice as long
            statuses.append((status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest(statuses)


def _scope(ws: Workspace, folders: Sequence[StrPath], scan: Ingested) -> Scope:
    """Return what lies in the folders, which the `scan` has read. A song's copies elsewhere are left out."""
    roots = [real_path(folder) for folder in folders]
    covers_all = all(is_under(known, roots) for known in music_folders(sources.remembered(ws.db)))
    # A forgotten folder's files stay in the library, and then the scan has found fewer than there are.
    if not roots or (covers_all and scan.usable == writing.count_files(ws.db)):
        return Scope()
    songs_at = selection.files_under(ws, folders)
    return Scope(sorted({id for ids in songs_at.values() for id in ids}), songs_at.keys())


def _offer_lookup(ws: Workspace, scope: Scope, dialogue: Dialogue) -> None:
    """Offer the look-up if it could help, and the owner has not yet chosen."""
    status = lookup.status(ws)
    if status.on or status.declined or not status.pending or not planning.genre_fields(ws, scope.ids).empty:
        return
    if dialogue.offer_lookup(status):
        lookup.switch_on(ws)
        lookup.look_up(ws, asked=True)
    else:
        lookup.switch_off(ws)


def _settle(ws: Workspace, left: Sequence[Unfilled], dialogue: Dialogue) -> int | None:
    """Store the genres that the owner gives the remaining artists, and return their entry in the history."""
    named = [(one.artist, one.songs) for one in left if one.artist]
    answers = list(dialogue.settle(review.as_undecided(ws, "genres", named), len(named))) if named else []
    with recording(ws, "Give artists their genres") as recorder:
        for artist, genre in answers:
            try:
                decide(ws, "add", artist.songs, {"genres": [genre]})
            except InputError as error:
                log.warning("%s gets no genre. %s", artist.name, error)
    return recorder.id


@dataclass
class _Changes:
    """A plan's edits, sorted by what they do."""

    genres: dict[str, Sequence[str]] = field(default_factory=dict)  # by song, for fields that had none
    moods: dict[str, Sequence[str]] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)  # the number of files


def _changes(ws: Workspace, planned: Iterable[PlannedEdit]) -> _Changes:
    changes, genres_in = _Changes(), planning.genre_reader(ws)
    for file, target, _ in planned:
        for edit in () if file.problem else file.edits:
            if edit.field != "genre":
                if target.tags and (names := target.tags.given or target.tags.guesses):
                    changes.moods[file.id] = names
            elif edit.cause == "respelling":
                changes.spellings["; ".join(edit.before), "; ".join(edit.after)] += 1
            elif genres_in(edit.before):
                changes.corrected.add(file.id)
            else:
                changes.genres[file.id] = genres_in(edit.after)
    return changes


def _by_genre(genres: Mapping[str, Sequence[str]], artist_of: Mapping[str, str]) -> list[FilledGenre]:
    counts = defaultdict[str, Counter[str]](Counter)
    for id, names in genres.items():
        for name in names:
            counts[name][artist_of[id]] += 1
    filled = (FilledGenre(name, songs.total(), dict(songs.most_common())) for name, songs in counts.items())
    return sorted(filled, key=lambda genre: (-genre.songs, genre.name))


def _by_artist(ids: Iterable[str], artist_of: Mapping[str, str]) -> list[Unfilled]:
    songs = defaultdict[str, list[str]](list)
    for id in sorted(ids):
        songs[artist_of[id]].append(id)
    return sorted(map(Unfilled, songs, songs.values()), key=lambda one: (-len(one.songs), one.artist))
