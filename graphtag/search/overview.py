"""What the library holds: its status, its labels, its albums, and all that is said of a song."""

from collections.abc import Iterator, Sequence

from graphtag.cache import digest
from graphtag.engine.neighbours import NEAREST
from graphtag.inference.version import model_version
from graphtag.labels.snapshot import label_snapshot
from graphtag.names import KINDS, Kind
from graphtag.results import Coverage, Details, Label, Members, Problem, Song, Status
from graphtag.store import artists, edges, features, files, guesses, labels, library, songs, sources
from graphtag.store.connection import cypher
from graphtag.workspace import Workspace

# The state of a library in a few counts, and the commands worth running next.

_START = "Add music: graphtag ingest FOLDER"
_WORTH_EVALUATING = 20  # labelled songs


def status(ws: Workspace) -> Status:
    if not ws.exists:
        return Status(folder=str(ws.folder), database=None, format=library.FORMAT, advice=[_START])
    state = library.state(ws.db)
    missing, duplicated = songs.counts(ws.db)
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
    )
    result.advice.extend(_advice(result, has_starter=features.uses_yamnet(ws.db, state)))
    linked = state.get("linked_songs", 0)
    if min(edges.total(ws.db, by) for by in edges.ASPECTS) < linked * min(NEAREST, linked - 1):
        result.advice.insert(0, "Some similarity edges were deleted. Rebuild them: graphtag ingest")
    if absent := state.get("yamnet_absent"):
        result.advice.append(absent)
    return result


def _coverage(ws: Workspace, kind: Kind) -> Coverage:
    """Counting the guesses reads every one of them, so the counts are kept until the database changes."""
    _, bookmark = ws.db.run_with_bookmark(cypher("library.state"))
    snapshot = label_snapshot(ws, kind)
    version = model_version(ws)
    counts = ws.cache.fetch(
        f"{kind}_coverage", digest(bookmark, version), lambda: guesses.coverage(ws.db, kind, version)
    )
    used = [name for name, members in snapshot.members.items() if len(members.given)]
    return Coverage(len(used), len(snapshot.songs_with(used)), **counts)


def _advice(status: Status, *, has_starter: bool) -> Iterator[str]:
    kinds = [kind for kind in (status.tags, status.genres) if kind.labelled or kind.guessed or kind.stale]
    if not status.songs:
        yield _START
    elif not (status.tags.labelled or status.genres.labelled):
        if has_starter and not kinds:
            yield "Get first guesses from the sound alone: graphtag infer --all"
        yield "Label some songs by ear: graphtag serve"
        yield "Or read a table of labels: graphtag ingest --labels labels.csv"
    if status.outdated:
        yield "Bring songs from an earlier release up to date: graphtag ingest"
    if status.missing:
        yield "Find moved files with graphtag ingest FOLDER, or remove their songs: graphtag prune"
    if any(kind.stale or (kind.labelled and kind.labelled + kind.guessed < status.songs) for kind in kinds):
        yield "Guess the rest: graphtag infer --all"
    elif any(kind.guessed and kind.labelled for kind in kinds):
        yield "Review the guesses: graphtag serve"
    if any(kind.labels > 1 and kind.labelled >= _WORTH_EVALUATING for kind in kinds):
        yield "See how often graphtag is right here: graphtag evaluate"
    if any(kind.confident for kind in kinds):
        yield "Put confident guesses in the files: graphtag write"


# What the library holds: its labels, its albums, and all that is said of a song.


def label_list(ws: Workspace, kind: Kind | None) -> list[Label]:
    found = []
    for each in [kind] if kind else KINDS:
        snapshot = label_snapshot(ws, each)
        guessed = guesses.counts(ws.db, each, model_version(ws))
        merged: dict[str, list[str]] = {}
        for old, name in snapshot.aliases.items():
            merged.setdefault(name, []).append(old)
        for name in sorted(snapshot.tree, key=str.casefold):
            given, rejected = (
                snapshot.songs_with(snapshot.family(name)),
                snapshot.songs_with([name], rejected=True),
            )
            counts = len(given), guessed.get(name, 0), len(rejected)
            found.append(Label(each, name, *counts, tuple(snapshot.tree[name]), tuple(merged.get(name, ()))))
    return found


def members(ws: Workspace, kind: Kind) -> list[Members]:
    snapshot = label_snapshot(ws, kind)
    guessed = guesses.answers(ws.db, kind, model_version(ws))
    return [
        Members(name, snapshot.songs_with([name]).astype(str).tolist(), guessed.get(name, []))
        for name in snapshot.tree
    ]


def album(ws: Workspace, song: Song) -> list[Song]:
    ids = artists.album_of(ws.db, song.id)
    found = songs.by_id(ws.db, ids)
    return [found[id] for id in ids if id in found]


def details(ws: Workspace, ids: Sequence[str]) -> list[Details]:
    found = {id: Details(song, [], []) for id, song in songs.by_id(ws.db, ids).items()}
    for kind in KINDS:
        for label in labels.of_songs(ws.db, kind, ids):
            found[label.song].labels.append(label)
        for guess in guesses.of_songs(ws.db, kind, ids, model_version(ws)):
            found[guess.song].guesses.append(guess)
    return list(found.values())
