"""Decide who the artists in a credit are, from what all the library's songs say of their names.

A song mentions every name that its fields may hold, and the facts about a name sum up its mentions. Mentions
depend on the fields alone, never on an earlier decision, so the order of scanning cannot matter.
"""

from collections.abc import Iterable, Iterator, Sequence

from graphtag.songs.artists import (
    Phrase,
    artist_key,
    main_phrases,
    name_keys,
    parse_credit,
    song_phrases,
    split_phrase,
)
from graphtag.store.artist_names import NO_FACTS, Known, Mention, NameFacts
from graphtag.store.artists import AlbumTrack, Performer, mbid_key


def song_artists(track: AlbumTrack, known: Known) -> list[Performer]:
    """Return a song's main artists, and then its guests."""
    return _identify(song_phrases(_credit(track), track.title, _album_credit(track)), track, known)


def main_artists(track: AlbumTrack, known: Known) -> tuple[list[Performer], list[Performer]]:
    """Return the main artists in a track's artist field, and those in its album artist field."""
    own, of_album = main_phrases(_credit(track)), main_phrases(_album_credit(track))
    return _identify(own, track, known), _identify(of_album, track, known)


def mentions(track: AlbumTrack) -> set[Mention]:
    """Return what a track says of each name on which its artists, or its album's, depend."""
    credit, album_credit = _credit(track), _album_credit(track)
    phrases = {*credit, *album_credit, *song_phrases(credit, track.title, album_credit)}
    return {mention for phrase in phrases for mention in _mentions_in(phrase, track)}


def _credit(track: AlbumTrack) -> Sequence[Phrase]:
    return parse_credit(track.artist, track.artists, track.artist_mbids)


def _album_credit(track: AlbumTrack) -> Sequence[Phrase]:
    return parse_credit(track.album_artist, None, track.album_artist_mbids)


def _mentions_in(phrase: Phrase, track: AlbumTrack) -> Iterator[Mention]:
    # Guests are split at every comma, so they are no evidence that `Earth`, `Wind` and `Fire` are artists.
    with_songs = (
        set() if phrase.featured and not phrase.is_one_artist else set(map(artist_key, split_phrase(phrase)))
    )
    place = (phrase.mbid, track.title_key, track.folder) if phrase.mbid else None
    for key in name_keys(phrase):
        yield Mention(key, key in with_songs, phrase.is_one_artist, place)


def _identify(phrases: Iterable[Phrase], track: AlbumTrack, known: Known) -> list[Performer]:
    """Return the artists in some phrases, each once. An artist's key is its id, or else its name's key."""
    by_key: dict[str, Performer] = {}
    for phrase in phrases:
        for name in split_phrase(phrase, known):
            mbid = phrase.mbid or _implied_mbid(known.get(artist_key(name), NO_FACTS), track)
            key = mbid_key(mbid) if mbid else artist_key(name)
            by_key.setdefault(key, Performer(key, name, phrase.featured))
    return list(by_key.values())


def _implied_mbid(facts: NameFacts, track: AlbumTrack) -> str | None:
    """Return the id for a name that a track gives without one, or None if that is in doubt.

    It is the name's only id in the library, or else its only one under this album title or in this folder.
    """
    on_album = {id for id, title, _ in facts.places if title and title == track.title_key}
    in_folder = {id for id, _, folder in facts.places if folder == track.folder}
    candidates = (set(facts.mbids), on_album, on_album & in_folder, in_folder)
    return next((ids.pop() for ids in candidates if len(ids) == 1), None)
