"""What the library holds: its status, its labels, and all that is said of a song."""

from collections.abc import Iterator, Sequence

from graphtag.kinds import KINDS, Kind
from graphtag.labels.snapshot import current_basis, label_snapshot
from graphtag.results import Coverage, Details, Label, Members, Problem, Song, Status
from graphtag.store import artists, features, files, guesses, labels, library, songs, sources
from graphtag.workspace import Workspace

_START = "Add music: graphtag ingest FOLDER"


def status(ws: Workspace) -> Status:
    if not ws.exists:
        none = Coverage(0, 0, 0, 0, 0)
        return Status(str(ws.folder), None, library.FORMAT, 0, 0, 0, 0, 0, none, none, [], [], None, [_START])
    state = library.state(ws.db)
    result = Status(
        folder=str(ws.folder),
        database=ws.db.uri,
        format=state["format"],
        **library.counts(ws.db),
        outdated=len(features.outdated(ws.db, yamnet=False)),
        tags=_coverage(ws, "tags"),
        genres=_coverage(ws, "genres"),
        failed=[Problem(*failure) for failure in files.failures(ws.db)],
        sources=sources.remembered(ws.db),
        encoder=features.encoder_in_use(ws.db, state),
        advice=[],
    )
    result.advice.extend(_advice(result))
    return result


def label_list(ws: Workspace, kind: Kind | None) -> list[Label]:
    found = []
    for each in [kind] if kind else KINDS:
        said = label_snapshot(ws, each)
        guessed = guesses.counts(ws.db, each, current_basis(ws, said))
        merged: dict[str, list[str]] = {}
        for old, name in said.aliases.items():
            merged.setdefault(name, []).append(old)
        for name in sorted(said.tree, key=str.casefold):
            given, rejected = said.songs_with(said.family(name)), said.songs_with([name], rejected=True)
            counts = len(given), guessed.get(name, 0), len(rejected)
            found.append(Label(each, name, *counts, tuple(said.tree[name]), tuple(merged.get(name, ()))))
    return found


def members(ws: Workspace, kind: Kind) -> list[Members]:
    said = label_snapshot(ws, kind)
    guessed = guesses.answers(ws.db, kind, current_basis(ws, said))
    return [
        Members(name, said.songs_with([name]).astype(str).tolist(), guessed.get(name, []))
        for name in said.tree
    ]


def album(ws: Workspace, song: Song) -> list[Song]:
    ids = artists.album_of(ws.db, song.id)
    found = songs.by_id(ws.db, ids)
    return [found[id] for id in ids if id in found]


def details(ws: Workspace, ids: Sequence[str]) -> list[Details]:
    found = {id: Details(song, [], []) for id, song in songs.by_id(ws.db, ids).items()}
    for kind in KINDS:
        for said in labels.of_songs(ws.db, kind, ids):
            found[said.song].labels.append(said)
        for guess in guesses.of_songs(ws.db, kind, ids, current_basis(ws, label_snapshot(ws, kind))):
            found[guess.song].guesses.append(guess)
    return list(found.values())


def _coverage(ws: Workspace, kind: Kind) -> Coverage:
    said = label_snapshot(ws, kind)
    used = [name for name, members in said.members.items() if len(members.given)]
    counts = guesses.coverage(ws.db, kind, current_basis(ws, said))
    return Coverage(len(used), len(said.songs_with(used)), **counts)


def _advice(status: Status) -> Iterator[str]:
    kinds = [kind for kind in (status.tags, status.genres) if kind.labelled]
    if not status.songs:
        yield _START
    elif not kinds:
        yield "Label some songs by ear: graphtag serve"
        yield "Or read a table of labels: graphtag ingest --labels labels.csv"
    if status.outdated:
        yield "Bring songs from an earlier release up to date: graphtag ingest"
    if status.missing:
        yield "Find moved files with graphtag ingest FOLDER, or remove their songs: graphtag prune"
    if any(k.stale or k.labelled + k.guessed < status.songs for k in kinds):
        yield "Guess the rest: graphtag infer --all"
    elif any(kind.guessed for kind in kinds):
        yield "Review the guesses: graphtag serve"
    if any(kind.labels > 1 for kind in kinds):
        yield "See how often graphtag is right here: graphtag evaluate"
    if any(kind.confident for kind in kinds):
        yield "Put confident guesses in the files: graphtag write"
