"""A scan: find what changed in the folders and label sources, and bring the graph up to date."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import psutil

from graphtag import settings, trust
from graphtag.errors import InputError, NotEnoughDataError
from graphtag.inference import linking, tempo
from graphtag.labels import derive, label_sources, naming, spare_copy
from graphtag.labels.recording import scanning
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.sync import sync_songs
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.reading import junk_reason, looks_joined
from graphtag.loaders.genres.taxonomy import read_taxonomy
from graphtag.loaders.paths import Resolver
from graphtag.names import Kind, label_key, printable
from graphtag.results import Ingested, Labelled, Reading, Source, StrPath
from graphtag.scanning import successors
from graphtag.scanning.encoders import choose, encode
from graphtag.scanning.folders import is_under, scan_folders
from graphtag.scanning.intake import Workers
from graphtag.store import features, library, songs, sources
from graphtag.workspace import Workspace, log

# What a scan tells the owner about the new values of genre and mood fields.


def readings(ws: Workspace, new_values: Mapping[tuple[Kind, str], int]) -> list[Reading]:
    """Return the values that were not simply taken as they stand, those with the most songs first."""
    vocabularies = derive.vocabularies(ws.db) if new_values else {}
    found = (_reading(vocabularies[kind], value, songs) for (kind, value), songs in new_values.items())
    return sorted(filter(None, found), key=lambda one: (one.kind, -one.songs, one.value))


def _reading(vocabulary: Vocabulary, value: str, songs: int) -> Reading | None:
    kind, found = vocabulary.kind, tuple(vocabulary.labels_in(value))
    if found and vocabulary.is_merged(value):
        return None
    if not found:
        return Reading(kind, value, "passed over", (), songs, junk_reason(value) or "not a genre")
    if len(found) > 1:
        return Reading(kind, value, "split", found, songs)
    if label_key(found[0]) != label_key(value):
        return Reading(kind, value, "respelled", found, songs)
    if kind == "genres" and looks_joined(value) and not vocabulary.is_owners(value):
        return Reading(kind, value, "left whole", found, songs, "no part of it is known as a genre")
    return None


_BATCH = 2000


def ingest(
    ws: Workspace,
    paths: Sequence[StrPath],
    given: Sequence[Source],
    *,
    tree_file: StrPath | None,
    fields: Sequence[str] | None,
    encoder: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> Ingested:
    # Whatever the owner named is read first, so that a mistake in it costs no time and changes nothing.
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    chosen = ws.settings if fields is None else replace(ws.settings, fields=fields)
    checked = label_sources.check(ws, given, chosen)
    tree = None if tree_file is None else read_taxonomy(os.fspath(tree_file))
    with ws.lock("ingest"):
        remembered = sources.remembered(ws.db) if ws.exists else []
        named = [Source("music", root) for root in _named_roots(paths, remembered)]
        if remembered and not named:
            trust.require(ws.folder, "scan the folders that it remembers unless you name them")
        allowed = remembered if trust.is_trusted(ws.folder) else []
        roots = [source.path for source in named or allowed if source.kind == "music"]
        if not roots:
            raise NotEnoughDataError("This library knows no folders yet. Name one: `graphtag ingest FOLDER`.")
        if remembered and not allowed:
            log.warning("Until you run `graphtag trust`, this library reads only what you name.")
        ws.create()
        encoders = choose(ws, encoder)
        if fields is not None:
            settings.save_fields(ws.folder, fields)
        _remember_folders(ws, remembered, named)
        label_sources.remember(ws, checked)
        if tree is not None:
            naming.replace_tree(ws, tree)
        with scanning(ws, "Scan") as scan:
            _follow_settings(ws)
            report, stamps = scan_folders(ws, roots, encoders, Workers(jobs or _cores(), scheduler))
            report.failed = [*encode(ws, encoders), *report.failed]
            successors.mark_guesses(ws)
            names = {source.name for source in (*allowed, *(one.source for one in checked))}
            to_read = [source for source in sources.remembered(ws.db) if source.name in names]
            label_sources.apply_all(ws, to_read, checked, stamps, report)
        spare_copy.restore_waiting(ws)
        report.withdrawn, report.readings = scan.withdrawn, readings(ws, scan.new_values)
        linking.link_all(ws)
        tempo.settle_octaves(ws)
        _sum_up(ws, report)
    return report


def _named_roots(paths: Sequence[StrPath], remembered: Sequence[Source]) -> list[str]:
    folders = [source.path for source in remembered if source.kind == "music"]
    roots = list(dict.fromkeys(map(Resolver().real_path, paths)))
    for root in roots:
        if not os.path.exists(root) and not is_under(root, folders):  # noqa: PTH110 - never raises
            raise InputError(
                f"{printable(root)} does not exist. Check the path, and that its drive is mounted."
            )
    return roots


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _remember_folders(ws: Workspace, remembered: Sequence[Source], named: Sequence[Source]) -> None:
    folders = [source.path for source in remembered if source.kind == "music"]
    new = [source for source in named if not is_under(source.path, folders)]
    if new:
        with ws.db.transaction() as tx:
            for source in new:
                sources.remember(tx, source)


def _follow_settings(ws: Workspace) -> None:
    """Read every song's stored fields again if the settings now make other labels of them."""
    chosen = ws.settings
    reading = repr((list(chosen.separators), sorted(chosen.fields)))
    if library.state(ws.db).get("reading") == reading:
        return
    ids = songs.ids(ws.db)
    for batch in ws.batches("Applying the settings", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            library.update(tx, reading=None)
            sync_songs(tx, batch, chosen, news=False)
    with ws.db.transaction() as tx:
        library.update(tx, reading=reading)


def _labelled(ws: Workspace, kind: Kind) -> Labelled:
    snapshot = label_snapshot(ws, kind)
    used = [name for name, members in snapshot.members.items() if len(members.given)]
    return Labelled(len(used), len(snapshot.songs_with(used)))


def _sum_up(ws: Workspace, report: Ingested) -> None:
    state = library.state(ws.db)
    report.songs = state["songs"]
    report.tags, report.genres = _labelled(ws, "tags"), _labelled(ws, "genres")
    has_labels = report.tags.songs + report.genres.songs > 0
    report.can_guess = report.songs > 1 if has_labels else features.uses_yamnet(ws.db, state)
