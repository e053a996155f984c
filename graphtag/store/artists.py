"""Store artists and albums, and the edges that join songs to them.

graphtag's Artist and Album nodes have the second labels GraphtagArtist and GraphtagAlbum. Any others are the
owner's, and are left alone. An artist's key is made from its MusicBrainz id, or else from its name.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graphtag.store import artist_names, library, styles
from graphtag.store.connection import Runner, Transaction, cypher


class SongMetadata(NamedTuple):
    """A song's artists, album, year and folder. Each artist has one name, however a file spells it."""

    artists: tuple[str, ...] = ()  # the main ones, in the order of the credit
    guests: tuple[str, ...] = ()
    album: str | None = None  # a key that the album's songs share, and no others
    year: int | None = None
    folder: str | None = None  # the discs of an album (CD1, CD2) have one folder
    missing: bool = True


class Performer(NamedTuple):
    """An artist in one song's credit, under the name that the song's file gives."""

    key: str
    name: str
    featured: bool


class AlbumTrack(NamedTuple):
    """The fields of a song that decide who it is by, and which album it is on."""

    id: str
    title_key: str  # empty if it is on no album
    album: str
    folder: str
    artist: str | None = None
    album_artist: str | None = None
    disc: int | None = None
    track: int | None = None
    year: int | None = None
    compilation: bool | None = None
    title: str | None = None
    artists: str | None = None
    artist_mbids: str | None = None
    album_artist_mbids: str | None = None
    album_mbid: str | None = None


TRACK_FIELDS = AlbumTrack._fields[2:]  # those that are stored under their own names


class StoredLineup(NamedTuple):
    """A song's edges to artists."""

    performers: list[Performer]
    is_edited: bool  # An edge was added or deleted by hand.


class Album(NamedTuple):
    """An album with its artists and tracks, ready to be stored."""

    key: str
    title: str
    year: int | None
    mbid: str | None
    artists: Mapping[str, str]  # names by key; none for a compilation
    tracks: Sequence[AlbumTrack]


def mbid_key(mbid: str) -> str:
    """Return the key of the artist with this MusicBrainz id."""
    return f"mbid:{mbid}"


def credits(
    db: Runner, ids: Sequence[str] | None = None, *, by: Literal["name", "key"] = "name"
) -> dict[str, SongMetadata]:
    """Return the credits of these songs, or of all, by id.

    Artists are given by name or by key. An artist's key stays when its name changes.
    """
    by_song = {}
    for id, performers, *rest in db.collect(cypher("artists.credits"), ids=ids, by=by):
        performers.sort()
        main = tuple(name for _, name, featured in performers if not featured)
        guests = tuple(name for _, name, featured in performers if featured)
        by_song[id] = SongMetadata(main, guests, *rest)
    return by_song


def related(db: Runner, id: str) -> list[str]:
    """Return the songs that share a performer or an album with this one."""
    return db.collect(cypher("artists.related"), id=id)


def songs_by(db: Runner, *, key: str, name: str) -> list[str]:
    """Return the songs by any artist whose name has this key, or whose whole artist field is this name."""
    mbids = artist_names.facts(db, [key]).get(key, artist_names.NO_FACTS).mbids
    return db.collect(cypher("artists.songs_by"), keys=[key, *map(mbid_key, mbids)], name=name)


def songs_on(db: Runner, *, key: str | None, title: str) -> list[str]:
    """Return the songs of the albums with this title key, or whose album field is this title."""
    return db.collect(cypher("artists.songs_on"), key=key, title=title)


def album_of(db: Runner, id: str) -> list[str]:
    """Return the songs of a song's album in playing order, or the song alone if it has no album."""
    return [row["id"] for row in db.run(cypher("artists.album_of"), id=id)] or [id]


def lineups(db: Runner, ids: Sequence[str]) -> dict[str, StoredLineup]:
    """Return these songs' edges to artists, by id."""
    return {
        id: StoredLineup([Performer(*edge[1:]) for edge in sorted(edges)], is_edited)
        for id, edges, is_edited in db.collect(cypher("artists.lineups"), ids=ids)
    }


def assign_mbids(tx: Transaction, names: Mapping[str, str]) -> bool:
    """Give each id to the artist that has the name's key, unless another has it. Return whether any took one.

    This keeps the artist's node, with all that the owner has added to it. `names` has the keys by id.
    """
    rows = [[key, mbid_key(mbid), mbid] for mbid, key in names.items()]
    return bool(rows) and tx.number(cypher("artists.assign_mbids"), rows=rows) > 0


def save_lineups(tx: Transaction, performers: Mapping[str, Sequence[Performer]]) -> None:
    """Replace the songs' edges to artists, and delete any artist that is left unused."""
    counts = [[id, len(artists)] for id, artists in performers.items()]
    former = tx.collect(cypher("artists.clear_lineups"), rows=counts)
    names = {artist.key: artist.name for artists in performers.values() for artist in artists}
    _create_artists(tx, names)
    rows = [
        [id, place, *artist] for id, artists in performers.items() for place, artist in enumerate(artists)
    ]
    tx.run(cypher("artists.create_lineups"), rows=rows)
    _tidy_artists(tx, [*former, *names])


def album_tracks(db: Runner, title_keys: Sequence[str]) -> list[AlbumTrack]:
    """Return the tracks of every album that has one of these title keys."""
    rows = db.collect(cypher("artists.album_tracks"), keys=title_keys, names=TRACK_FIELDS)
    return [AlbumTrack(*row) for row in rows]


def save_other_albums(tx: Transaction, tracks: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """Store each song's tracks on albums other than its first, where `album_tracks` finds them."""
    if tracks:
        tx.run(cypher("artists.save_other_albums"), rows=list(map(list, tracks.items())))


def save_albums(tx: Transaction, albums: Sequence[Album], titles: Sequence[str], ids: Sequence[str]) -> None:
    """Store all the albums that have these title keys. The songs in `ids` may have left one of them."""
    keys: dict[str, list[str]] = {id: [] for id in ids}
    for album in albums:
        for track in album.tracks:
            keys.setdefault(track.id, []).append(album.key)
    left = tx.collect(cypher("artists.leave_albums"), rows=list(map(list, keys.items())), titles=titles)
    names = {key: name for album in albums for key, name in album.artists.items()}
    _create_artists(tx, names)
    rows = [
        {
            **album._asdict(),
            "artists": list(map(list, album.artists.items())),
            "tracks": [[track.id, track.disc, track.track] for track in album.tracks],
        }
        for album in albums
    ]
    changed = tx.collect(cypher("artists.save_albums"), albums=rows, labels=styles.public_labels(tx, "Album"))
    if left:
        library.touch(tx, "names")
        changed += tx.collect(cypher("artists.delete_empty_albums"), keys=left)
    if changed:
        _tidy_artists(tx, changed)


def sweep(tx: Transaction) -> None:
    """Delete the albums, artists and artists' names that have no songs any more."""
    if tx.number(cypher("artists.sweep")):
        styles.sweep(tx)


def _create_artists(tx: Transaction, names: Mapping[str, str]) -> None:
    if names:
        labels = styles.public_labels(tx, "Artist")
        tx.run(cypher("artists.create"), rows=list(map(list, names.items())), labels=labels)


def _tidy_artists(tx: Transaction, keys: Iterable[str]) -> None:
    """Name each artist by its commonest spelling, and delete those that have no edges but to styles."""
    if tx.number(cypher("artists.tidy"), keys=sorted(set(keys))):
        styles.sweep(tx)
