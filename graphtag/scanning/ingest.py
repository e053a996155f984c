"""Run a scan: find what changed in the folders and label sources, and bring the graph up to date."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphtag import settings, trust
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import linking, tempo
from graphtag.labels import derive, label_sources, naming, spare_copy
from graphtag.labels.recording import recording_scan
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.sync import sync_songs
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.reading import junk_reason, looks_joined
from graphtag.loaders.genres.taxonomy import read_taxonomy
from graphtag.loaders.paths import Resolver
from graphtag.loaders.scan import is_under, scan
from graphtag.loaders.workers import usable_cores
from graphtag.names import Kind, label_key, printable
from graphtag.results import ARTIST_GENRES, Ingested, Labelled, Reading, Source, StrPath
from graphtag.scanning import artist_tables, successors
from graphtag.scanning.absence import music_folders
from graphtag.scanning.encoders import choose, encode
from graphtag.scanning.folders import scan_folders
from graphtag.scanning.intake import Workers
from graphtag.scanning.lookup import look_up, switch_off, switch_on
from graphtag.store import features, library, songs, sources, styles
from graphtag.workspace import Workspace, log

_BATCH = 2000


def ingest(
    ws: Workspace,
    paths: Sequence[StrPath],
    given: Sequence[Source] = (),
    *,
    tree_file: StrPath | None = None,
    fields: Sequence[str] | None = None,
    encoder: str | None = None,
    lookup: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Ingested:
    """Scan music and label sources. `Library.ingest` describes the arguments."""
    if lookup is False:  # at once, so that it holds even if the scan fails, or waits for another
        switch_off(ws)
    # Whatever the user named is read first, so that a mistake in it costs no time and changes nothing.
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    scan_settings = ws.settings if fields is None else replace(ws.settings, fields=fields)
    checked = label_sources.check(ws, [s for s in given if s.kind != ARTIST_GENRES], scan_settings)
    tables = artist_tables.check(ws, [s for s in given if s.kind == ARTIST_GENRES])
    tree = None if tree_file is None else read_taxonomy(os.fspath(tree_file))
    with ws.lock("ingest"):
        remembered = sources.remembered(ws.db) if ws.exists else []
        known_folders = music_folders(remembered)
        named = _named_roots(paths, known_folders)
        if remembered and not named:
            trust.require(ws.folder, "scan the folders that it remembers unless you name them")
        allowed = remembered if trust.is_trusted(ws.folder) else []
        roots = named or music_folders(allowed)
        if not roots:
            raise NotEnoughDataError(
                "This library knows no folders yet. Name one, as in `graphtag fill FOLDER` or `graphtag "
                "ingest FOLDER`."
            )
        if remembered and not allowed:
            log.warning(
                "Until you run `graphtag trust`, this library reads only the folders and sources that you "
                "name in the command."
            )
        if not ws.exists:  # Neo4j is sized when it starts, and there is no store yet to go by.
            ws.server.ensure(coming=len(scan(roots, exclude=ws.settings.exclude).files), progress=ws.progress)
        ws.create()
        encoders = choose(ws, encoder)
        if fields is not None:
            settings.save_fields(ws.folder, fields)
        _remember_folders(ws, [root for root in named if not is_under(root, known_folders)])
        label_sources.remember(ws, checked)
        artist_tables.remember(ws, tables)
        if lookup:
            switch_on(ws)
        if tree is not None:
            naming.replace_tree(ws, tree)
        with recording_scan(ws, "Withdraw labels in a scan") as recorded:
            _apply_settings(ws)
            report, stamps = scan_folders(ws, roots, encoders, Workers(jobs or usable_cores(), scheduler))
            report.failed = [*encode(ws, encoders), *report.failed]
            successors.recognise_copied_guesses(ws)
            names = {source.name for source in allowed} | {contents.source.name for contents in checked}
            names |= {table.source.name for table in tables}
            to_read = [source for source in sources.remembered(ws.db) if source.name in names]
            label_sources.apply_all(ws, to_read, checked, stamps, report)
        spare_copy.restore_waiting(ws)
        report.withdrawn, report.readings = recorded.withdrawn, _readings(ws, recorded.new_values)
        linking.link_all(ws)
        tempo.correct_octaves(ws)
        report.skipped = [*report.skipped, *artist_tables.apply_all(ws, to_read, tables)]
        report.looked_up = look_up(ws, asked=bool(lookup))
        _add_totals(ws, report)
    return report


def _named_roots(paths: Sequence[StrPath], known_folders: Sequence[str]) -> list[str]:
    """Return the real paths without repeats. Each must exist, or lie in a known folder that may be away."""
    roots = list(dict.fromkeys(map(Resolver().real_path, paths)))
    for root in roots:
        if not os.path.exists(root) and not is_under(root, known_folders):  # noqa: PTH110 - never raises
            raise InputError(
                f"{printable(root)} does not exist. Check the path, and that its drive is mounted."
            )
    return roots


def _remember_folders(ws: Workspace, folders: Sequence[str]) -> None:
    if folders:
        with ws.db.transaction() as tx:
            for folder in folders:
                sources.remember(tx, Source("music", folder))


def _apply_settings(ws: Workspace) -> None:
    """Derive every song's labels from its stored fields again if `separators` or `fields` changed."""
    current = ws.settings
    key = repr((list(current.separators), sorted(current.fields)))
    if library.state(ws.db).get("reading") == key:
        return
    ids = songs.ids(ws.db)
    for batch in ws.batches("Applying the settings", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            library.update(tx, reading=None)  # An interrupted run starts again, whatever the settings.
            sync_songs(tx, batch, current, news=False)
    with ws.db.transaction() as tx:
        library.update(tx, reading=key)


def _readings(ws: Workspace, new_values: Mapping[tuple[Kind, str], int]) -> list[Reading]:
    """Report the new genre and mood values that were not taken literally, those with most songs first."""
    vocabularies = derive.vocabularies(ws.db) if new_values else {}
    readings = (_reading(vocabularies[kind], value, songs) for (kind, value), songs in new_values.items())
    return sorted(filter(None, readings), key=lambda reading: (reading.kind, -reading.songs, reading.value))


def _reading(vocabulary: Vocabulary, value: str, songs: int) -> Reading | None:
    """Describe how a field's value was read, or return None if there is nothing to tell."""
    kind, labels = vocabulary.kind, tuple(vocabulary.labels_in(value))
    if labels and vocabulary.is_merged(value):
        return None
    if not labels:
        return Reading(kind, value, "passed over", (), songs, junk_reason(value) or "not a genre")
    if len(labels) > 1:
        return Reading(kind, value, "split", labels, songs)
    if label_key(labels[0]) != label_key(value):
        return Reading(kind, value, "respelled", labels, songs)
    if kind == "genres" and looks_joined(value) and not vocabulary.is_owners(value):
        return Reading(kind, value, "left whole", labels, songs, "no part of it is known as a genre")
    return None


def _labelled(ws: Workspace, kind: Kind) -> Labelled:
    snapshot = label_snapshot(ws, kind)
    used = [name for name, members in snapshot.members.items() if len(members.given)]
    return Labelled(len(used), len(snapshot.songs_with(used)))


def _add_totals(ws: Workspace, report: Ingested) -> None:
    state = library.state(ws.db)
    report.songs = state["songs"]
    report.tags, report.genres = _labelled(ws, "tags"), _labelled(ws, "genres")
    report.artists, report.artists_known = styles.coverage(ws.db)
    has_labels = report.tags.songs + report.genres.songs > 0
    report.can_guess = (
        report.songs > 1 if has_labels else (report.artists_known > 0 or features.uses_yamnet(ws.db, state))
    )
