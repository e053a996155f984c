"""Decide which artist on MusicBrainz each of the library's artists is, or that this is in doubt.

| An artist                                                            | Is                               |
|----------------------------------------------------------------------|----------------------------------|
| has an id in its files                                               | the artist with that id          |
| has a name or alias that nobody else has, there or in the library    | that artist                      |
| has albums there, and all of them credit one artist under its name   | that artist                      |
| none of these                                                        | nobody                           |

The search's own ranking is ignored, since its best match is often a namesake. A name is searched for without
its article, so that a search for `The Eagles` also finds `Eagles`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from graphtag.loaders import musicbrainz
from graphtag.loaders.musicbrainz import MAX_TEXT_LENGTH, AlbumQuery, Client, ReleaseGroup
from graphtag.songs.albums import COMMON_TITLE, title_key
from graphtag.songs.artists import artist_key, without_article
from graphtag.store.styles import Artist

Albums = Mapping[str, Sequence[tuple[str, str | None]]]  # each title and id, by the artist's key
_ALBUMS_AN_ARTIST = 3


def identify(
    client: Client, artists: Sequence[Artist], albums: Albums, namesakes: Collection[str]
) -> dict[str, musicbrainz.Artist]:
    """Return MusicBrainz's record for each of the artists that is not in doubt, by key.

    `namesakes` are the keys of the artists that share their name with another in the library.
    """
    ids = {artist.key: artist.mbid for artist in artists if artist.mbid}
    by_name = [a for a in artists if a.key not in ids and 0 < len(a.name.strip()) <= MAX_TEXT_LENGTH]
    records: dict[str, musicbrainz.Artist] = {}
    names = [without_article(artist.name) for artist in by_name]
    for artist, results in zip(by_name, client.artists_called(names), strict=True):
        matches = {record.id: record for record in results.items if _is_called(artist, record.names)}
        records |= matches
        if len(matches) == 1 and results.complete and artist.key not in namesakes:
            (ids[artist.key],) = matches
    ids |= _ids_by_album(client, [artist for artist in by_name if artist.key not in ids], albums)
    missing = sorted(set(ids.values()) - records.keys())
    records |= {record.id: record for record in client.artists_with_ids(missing)}
    return {key: records[id] for key, id in ids.items() if id in records}


def _ids_by_album(client: Client, artists: Sequence[Artist], albums: Albums) -> dict[str, str]:
    """Return the ids of the artists whose albums all point to one artist of that name."""
    searches = [
        (artist, query)
        for artist in artists
        for query in list(_album_queries(artist, albums))[:_ALBUMS_AN_ARTIST]
    ]
    credited = defaultdict[str, set[str]](set)
    for (artist, query), results in zip(searches, client.albums([q for _, q in searches]), strict=True):
        credited[artist.key].update(
            credit.artist.id
            for album in results.items
            if results.complete and _is_album(query, album)
            for credit in album.credits
            if _is_called(artist, [credit.name or "", *credit.artist.names])
        )
    return {key: ids.pop() for key, ids in credited.items() if len(ids) == 1}


def _album_queries(artist: Artist, albums: Albums) -> Iterator[AlbumQuery]:
    """Yield the albums that could tell an artist from a namesake, which `Greatest Hits` cannot."""
    for title, release in albums[artist.key]:
        key = title_key(title)
        is_telling = key and key != artist_key(artist.name) and not COMMON_TITLE.fullmatch(key)
        if release or (is_telling and len(title) <= MAX_TEXT_LENGTH):
            yield AlbumQuery(title, without_article(artist.name), release)


def _is_album(query: AlbumQuery, album: ReleaseGroup) -> bool:
    if query.release:
        return any(release.id == query.release for release in album.releases)
    return title_key(album.title[:MAX_TEXT_LENGTH]) == title_key(query.title)


def _is_called(artist: Artist, names: Sequence[str]) -> bool:
    return any(artist_key(name) == artist_key(artist.name) for name in names if len(name) <= MAX_TEXT_LENGTH)
