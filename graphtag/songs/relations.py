"""Link songs to their artists and albums, and keep those edges right as other songs come and go.

A new song by `Bicep` can split an old one's credit `Bicep, Four Tet`, and a second `Nirvana` can move songs
that have no id. So whenever the facts about a name change, the songs that mention it are linked again.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from graphtag.songs.albums import group_albums
from graphtag.songs.identities import mentions, song_artists
from graphtag.store import artist_names, artists, library, songs
from graphtag.store.artist_names import Known
from graphtag.store.artists import TRACK_FIELDS, AlbumTrack
from graphtag.store.connection import Transaction

Properties = Mapping[str, Any]  # a song's


def relate(
    tx: Transaction,
    described: Sequence[Properties],
    *,
    retagged: Collection[str],
    former_titles: Iterable[str],
) -> None:
    """Link newly described songs to their artists and albums, and also the songs that depend on them.

    Edges to artists that were edited by hand stay, except those of the `retagged` ids. `former_titles` are
    the title keys of the albums that the songs were on.
    """
    tracks = {song["id"]: _tracks(song) for song in described}
    dependents = _update_names(tx, tracks)
    linked = tracks | dependents
    if _update_artists(tx, [first for first, *_ in linked.values()], retagged) & dependents.keys():
        library.touch(tx, "names")
    titles = {*former_titles, *(track.title_key for of_song in linked.values() for track in of_song)}
    if keys := sorted(titles - {""}):
        on_albums = artists.album_tracks(tx, keys)
        artists.save_albums(tx, group_albums(on_albums, _known(tx, on_albums)), keys, list(tracks))


@contextmanager
def removing(tx: Transaction, ids: Sequence[str]) -> Iterator[None]:
    """Surround the removal of songs, and afterwards link the rest as if those had never been there."""
    titles = {key for song in songs.properties(tx, ids) for key in title_keys(song)}
    dependents = _update_names(tx, dict.fromkeys(ids, ()))
    artists.save_lineups(tx, dict.fromkeys(ids, ()))
    yield
    relate(tx, songs.properties(tx, list(dependents)), retagged=(), former_titles=titles)


def title_keys(song: Properties) -> set[str]:
    """Return the title keys of all the albums that a song is on."""
    return {key for track in (song, *other_albums(song)) if (key := track.get("album_key"))}


def other_albums(song: Properties) -> list[Properties]:
    """Return a song's tracks on the albums after its first."""
    return list(json.loads(song.get("other_albums") or "[]"))


def _tracks(song: Properties) -> list[AlbumTrack]:
    """Return a song as a track of each of its albums. The first is there even if it has no album."""
    rows = (
        [track.get("album_key") or "", *map(track.get, TRACK_FIELDS)] for track in (song, *other_albums(song))
    )
    return [AlbumTrack._make([song["id"], *row]) for row in rows]


def _update_names(tx: Transaction, tracks: Mapping[str, Sequence[AlbumTrack]]) -> dict[str, list[AlbumTrack]]:
    """Store what songs say of names, and return the tracks of the other songs that this may affect, by id."""
    by_song = {id: {m for track in of_song for m in mentions(track)} for id, of_song in tracks.items()}
    changed = artist_names.save_mentions(tx, by_song)
    if not changed:
        return {}
    only_ids = {facts.mbids[0]: key for key, facts in sorted(changed.items()) if len(facts.mbids) == 1}
    if artists.assign_mbids(tx, only_ids):
        library.touch(tx, "names")
    others = [id for id in artist_names.songs_mentioning(tx, changed) if id not in tracks]
    return {song["id"]: _tracks(song) for song in songs.properties(tx, others)}


def _update_artists(tx: Transaction, tracks: Sequence[AlbumTrack], retagged: Collection[str]) -> set[str]:
    """Link songs to their artists, and return the ids of those whose edges have changed."""
    known, stored = _known(tx, tracks), artists.lineups(tx, [track.id for track in tracks])
    lineups = {track.id: song_artists(track, known) for track in tracks}
    changed = {
        id: lineup
        for id, lineup in lineups.items()
        if id in retagged or not (stored[id].is_edited or lineup == stored[id].performers)
    }
    if changed:
        artists.save_lineups(tx, changed)
    return set(changed)


def _known(tx: Transaction, tracks: Iterable[AlbumTrack]) -> Known:
    return artist_names.facts(tx, {mention.key for track in tracks for mention in mentions(track)})
