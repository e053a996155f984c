"""Summarise a library: its status, its labels, an album, and the annotations and guesses of songs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphtag import trust
from graphtag.cache import digest
from graphtag.engine.neighbours import NEAREST
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.names import KINDS, Kind
from graphtag.results import Coverage, Details, Label, Members, Problem, Song, Status
from graphtag.store import artists, edges, features, files, guesses, labels, library, songs, sources, styles
from graphtag.store.connection import cypher
from graphtag.workspace import Workspace

_START = "Scan your music and fill its empty genres: graphtag fill FOLDER"
_WORTH_EVALUATING = 20  # labelled songs


def status(ws: Workspace) -> Status:
    """Count what the library holds, and advise which commands to run next."""
    if not ws.exists:
        return Status(folder=str(ws.folder), database=None, format=library.FORMAT, advice=[_START])
    state = library.state(ws.db)
    missing, duplicated = songs.counts(ws.db)
    artist_count, artists_known = styles.coverage(ws.db)
    result = Status(
        folder=str(ws.folder),
        database=ws.db.uri,
        format=state["format"],
        songs=state["songs"],
        missing=missing,
        duplicated=duplicated,
        outdated=len(features.outdated(ws.db, yamnet=False)),
        tags=_coverage(ws, "tags"),
        genres=_coverage(ws, "genres"),
        failed=[Problem(*failure) for failure in files.failures(ws.db)],
        sources=sources.remembered(ws.db),
        encoder=features.encoder_in_use(ws.db, state),
        artists=artist_count,
        artists_known=artists_known,
        lookup=bool(trust.lookup_choice(ws.folder)),
    )
    unwritten = bool(result.genres.confident) and guesses.any_unwritten(ws.db, model_version(ws))
    result.advice.extend(_advice(result, has_yamnet=features.uses_yamnet(ws.db, state), unwritten=unwritten))
    linked = state.get("linked_songs", 0)
    if min(edges.total(ws.db, by) for by in edges.ASPECTS) < linked * min(NEAREST, linked - 1):
        result.advice.insert(0, "Some similarity edges were deleted. Rebuild them: graphtag ingest")
    if absent := state.get("yamnet_absent"):
        result.advice.append(absent)
    return result


def _coverage(ws: Workspace, kind: Kind) -> Coverage:
    """Count a kind's labels and guesses. That reads every guess, so it is cached until the next write."""
    _, bookmark = ws.db.run_with_bookmark(cypher("library.state"))
    snapshot, version = label_snapshot(ws, kind), model_version(ws)
    counts = ws.cache.fetch(
        f"{kind}_coverage", digest(bookmark, version), lambda: guesses.coverage(ws.db, kind, version)
    )
    used = [name for name, members in snapshot.members.items() if len(members.given)]
    return Coverage(len(used), len(snapshot.songs_with(used)), **counts)


def _advice(status: Status, *, has_yamnet: bool, unwritten: bool) -> Iterator[str]:
    """Yield the commands that are worth running next, the most basic first."""
    kinds = [kind for kind in (status.tags, status.genres) if kind.labelled or kind.guessed or kind.stale]
    if not status.songs:
        yield _START
    elif not (status.tags.labelled or status.genres.labelled):
        if (has_yamnet or status.artists_known) and not kinds:
            yield "Fill empty genres, even without labels: graphtag fill"
        yield "Label some songs by ear: graphtag serve"
        yield "Or read a table of labels: graphtag ingest --labels labels.csv"
    if status.outdated:
        yield "Bring songs from an earlier release up to date: graphtag ingest"
    if status.missing:
        yield "Find moved files with graphtag ingest FOLDER, or remove their songs: graphtag prune"
    if unwritten or 0 < status.genres.labelled < status.songs - status.genres.guessed:
        yield "Fill the empty genres in your files: graphtag fill"
    if status.tags.labelled and any(source.crates for source in status.sources):
        yield "Find more songs for a crate: graphtag suggest CRATE"
        yield "After adding music, refresh the guesses and playlists: graphtag update"
    if any(kind.stale or (kind.labelled and kind.labelled + kind.guessed < status.songs) for kind in kinds):
        yield "Guess the missing tags and genres, without changing any file: graphtag infer --all"
    elif any(kind.guessed and kind.labelled for kind in kinds):
        yield "Review the guesses: graphtag serve"
    if any(kind.labels > 1 and kind.labelled >= _WORTH_EVALUATING for kind in kinds):
        yield "See how often graphtag is right here: graphtag evaluate"
    if status.tags.confident:
        yield "Write the confident tags to your files: graphtag write --kind tags"


def label_list(ws: Workspace, kind: Kind | None) -> list[Label]:
    """List the labels of one kind or of both, by name, with their numbers of songs."""
    listed = []
    for each in [kind] if kind else KINDS:
        snapshot = label_snapshot(ws, each)
        guessed = guesses.chosen_counts(ws.db, each, model_version(ws))
        merged = defaultdict(list)
        for old, name in snapshot.aliases.items():
            merged[name].append(old)
        for name in sorted(snapshot.tree, key=str.casefold):
            known = len(snapshot.songs_with(snapshot.family(name)))
            rejected = len(snapshot.songs_with([name], rejected=True))
            parents, old_names = tuple(snapshot.tree[name]), tuple(merged[name])
            listed.append(Label(each, name, known, guessed.get(name, 0), rejected, parents, old_names))
    return listed


def members(ws: Workspace, kind: Kind) -> list[Members]:
    """List each label with the ids of the songs that have it, and of those for which it is chosen."""
    snapshot = label_snapshot(ws, kind)
    guessed = guesses.chosen_songs(ws.db, kind, model_version(ws))
    return [
        Members(name, snapshot.songs_with([name]).astype(str).tolist(), guessed.get(name, []))
        for name in snapshot.tree
    ]


def album(ws: Workspace, song: Song) -> list[Song]:
    """Return the songs of a song's album in playing order."""
    ids = artists.album_of(ws.db, song.id)
    by_id = songs.by_id(ws.db, ids)
    return [by_id[id] for id in ids if id in by_id]


def details(ws: Workspace, ids: Sequence[str]) -> list[Details]:
    """Return songs with their annotations and stored guesses."""
    by_id = {id: Details(song, [], []) for id, song in songs.by_id(ws.db, ids).items()}
    for kind in KINDS:
        for label in labels.of_songs(ws.db, kind, ids):
            by_id[label.song].labels.append(label)
        for guess in guesses.of_songs(ws.db, kind, ids, model_version(ws)):
            by_id[guess.song].guesses.append(guess)
    return list(by_id.values())
