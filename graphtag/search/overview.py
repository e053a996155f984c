"""What the library holds: its labels, its albums, and all that is said of a song."""

from collections.abc import Sequence

from graphtag.inference.version import model_version
from graphtag.kinds import KINDS, Kind
from graphtag.labels.snapshot import label_snapshot
from graphtag.results import Details, Label, Members, Song
from graphtag.store import artists, guesses, labels, songs
from graphtag.workspace import Workspace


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
