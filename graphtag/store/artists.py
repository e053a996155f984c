"""Artist and Album nodes, and the edges that join songs to them.

graphtag's own have the second labels GraphtagArtist and GraphtagAlbum. Others are the owner's.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graphtag.store import library
from graphtag.store.connection import Runner, Transaction, cypher


class Credit(NamedTuple):
    """Who made a song and where it belongs. Each artist has one name, however the song's file spells it."""

    artists: tuple[str, ...] = ()  # the main ones, in the order of the credit
    guests: tuple[str, ...] = ()
    album: str | None = None  # a key that the album's songs share, and no others
    year: int | None = None
    folder: str | None = None  # the discs of an album (CD1, CD2) have one folder
    missing: bool = True


class Performer(NamedTuple):
    key: str
    name: str
    featured: bool


class AlbumTrack(NamedTuple):
    """What the rule for albums needs to know of a song."""

    id: str
    title_key: str
    album: str
    folder: str
    artist: str | None = None
    album_artist: str | None = None
    disc: int | None = None
    track: int | None = None
    year: int | None = None
    compilation: bool | None = None


class Album(NamedTuple):
    key: str
    title: str
    year: int | None
    artists: Mapping[str, str]  # names by key; none for a compilation
    tracks: Sequence[AlbumTrack]


def credits(
    db: Runner, ids: Sequence[str] | None = None, *, by: Literal["name", "key"] = "name"
) -> dict[str, Credit]:
    """By id, of these songs or of all. An artist's key stays when its name changes."""
    (row,) = db.run(cypher("artists.credits"), ids=ids, by=by)
    found = {}
    for id, performers, *rest in row["songs"]:
        performers.sort()
        main = tuple(name for _, name, featured in performers if not featured)
        found[id] = Credit(main, tuple(name for _, name, featured in performers if featured), *rest)
    return found


def related(db: Runner, id: str) -> list[str]:
    """Return the songs that share a performer or an album with this one."""
    return list(db.run(cypher("artists.related"), id=id)[0]["ids"])


def songs_by(db: Runner, *, key: str, name: str) -> list[str]:
    """The songs on which the artist with this key plays, or whose whole credit is this name."""
    return list(db.run(cypher("artists.songs_by"), key=key, name=name)[0]["ids"])


def songs_on(db: Runner, *, key: str | None, title: str) -> list[str]:
    """The songs of the albums with this title key, or whose album field is this title."""
    return list(db.run(cypher("artists.songs_on"), key=key, title=title)[0]["ids"])


def album_of(db: Runner, id: str) -> list[str]:
    """The songs of a song's album in playing order, or the song alone."""
    return [row["id"] for row in db.run(cypher("artists.album_of"), id=id)] or [id]


def credit(tx: Transaction, performers: Mapping[str, Sequence[Performer]]) -> None:
    """Replace the songs' edges to artists."""
    (row,) = tx.run(cypher("artists.uncredit"), ids=list(performers))
    names = {one.key: one.name for song in performers.values() for one in song}
    _create_artists(tx, names)
    rows = [[id, place, *one] for id, song in performers.items() for place, one in enumerate(song)]
    tx.run(cypher("artists.credit"), rows=rows)
    _tidy_artists(tx, [*row["keys"], *names])


def album_tracks(db: Runner, title_keys: Sequence[str]) -> list[AlbumTrack]:
    return [AlbumTrack(*song) for song in db.run(cypher("artists.album_tracks"), keys=title_keys)[0]["songs"]]


def save_other_albums(tx: Transaction, tracks: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """Store how songs stand on albums other than their first, where `album_tracks` finds them."""
    if tracks:
        tx.run(cypher("artists.save_other_albums"), rows=list(map(list, tracks.items())))


def save_albums(tx: Transaction, albums: Sequence[Album], titles: Sequence[str], ids: Sequence[str]) -> None:
    """Store all the albums that have these title keys. The songs in `ids` may have left one of them."""
    keys: dict[str, list[str]] = {id: [] for id in ids}
    for album in albums:
        for track in album.tracks:
            keys.setdefault(track.id, []).append(album.key)
    (left,) = tx.run(cypher("artists.leave_albums"), rows=list(map(list, keys.items())), titles=titles)
    names = {key: name for album in albums for key, name in album.artists.items()}
    _create_artists(tx, names)
    rows = [
        {
            **album._asdict(),
            "artists": list(album.artists),
            "tracks": [[t.id, t.disc, t.track] for t in album.tracks],
        }
        for album in albums
    ]
    tx.run(cypher("artists.save_albums"), albums=rows, labels=_labels(tx, "Album"))
    if left["keys"]:
        library.touch(tx, "names")
        (row,) = tx.run(cypher("artists.delete_empty_albums"), keys=left["keys"])
        _tidy_artists(tx, row["artists"])


def sweep(tx: Transaction) -> None:
    """Delete the albums and artists that have no songs any more."""
    tx.run(cypher("artists.sweep"))


def _create_artists(tx: Transaction, names: Mapping[str, str]) -> None:
    if names:
        tx.run(cypher("artists.create"), rows=list(map(list, names.items())), labels=_labels(tx, "Artist"))


def _tidy_artists(tx: Transaction, keys: Iterable[str]) -> None:
    tx.run(cypher("artists.tidy"), keys=sorted(set(keys)))


def _labels(tx: Transaction, public: str) -> list[str]:
    """The public label, unless the owner has a constraint on it, which our nodes could break."""
    return [] if tx.run(cypher("artists.constraints"), label=public) else [public]
