"""The one rule for what an album is.

Songs are on one album if they have its title, apart from spelling and a disc number, and its artist: the
album artist, else the song's first artist, else its folder. "Various Artists" and the compilation flag
make a compilation. So do the songs of several artists in one folder whose track numbers fit together.
A folder alone makes no album, and neither does a title such as "Unknown Album".
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from graphtag.songs.artists import ADDRESS, artist_key, is_various, name_key, performers
from graphtag.store.artists import Album, AlbumTrack

Item = TypeVar("Item", int, str)

_LONGEST_TITLE = 500
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DISC_NUMBER = rf"\d{{1,2}}|(?<!\w)(?a:{'|'.join(_NUMBERS)})"
_DISC = rf"(?:cd|dis[ck]|disque)[\s._#-]*({_DISC_NUMBER})(?:\s*(?:of|/)\s*\d+)?(?![^\W_])"
_DISC_IN_TITLE = re.compile(
    rf"\s*[(\[]{_DISC}[^)\]]*[)\]]|[\s,:_\u2013-]+{_DISC}(?:\s*[:\u2013-].*)?$", re.IGNORECASE
)
_DISC_FOLDER = re.compile(rf"(?:.*[\s(\[_-])?{_DISC}", re.IGNORECASE)
_NO_ALBUM = re.compile(
    r"(unknown(album|dis[ck]|title)?\d*|(no|non|new)(album|title)(tracks?)?|album)?|none|null|na|\?+|-+|untitledalbum|downloads?"
    r"|unbekannt(esalbum)?\d*|(album)?(inconnu|desconocido|desconhecido|sconosciuto)\d*|onbekendalbum"
    r"|неизвест\w*|未知专辑|youtube|soundcloud|misc(ellaneous)?|mp3s?|mymusic|audiocd"
)
# Many artists have an album by one of these names, so sharing it shows nothing.
_COMMON_TITLE = re.compile(
    r"(the)?(very)?(greatest|best|essential|ultimate|complete|definitive|platinum|gold)?(of)?"
    r"(hits|singles?|collection|anthology|live|unplugged|demos?|ep|remixes|bsides|rarities|untitled)?"
    r"(vol(ume)?)?(\d+|i+)?"
)


@lru_cache(maxsize=4096)
def split_disc(title: str) -> tuple[str, int | None]:
    """An album's title without its disc, and the disc's number: `The Wall CD2`, `Hits (Disc One)`."""
    found = _DISC_IN_TITLE.search(title) if len(title) <= _LONGEST_TITLE else None
    if not found or not found.start():
        return title, None
    return title[: found.start()] + title[found.end() :], _disc_number(found[1] or found[2])


def album_folder(path: str) -> tuple[str, int | None]:
    """A file's folder or, if that is a disc's (`CD2`), the folder above it; and the disc's number."""
    folder = os.path.dirname(path)  # noqa: PTH120 - pathlib is slow, over a whole library
    above, name = os.path.split(folder)
    found = _DISC_FOLDER.match(name)
    if not found:
        return folder, None
    is_only_disc = name[:2].lower() in ("cd", "di")
    return above if is_only_disc else folder, _disc_number(found[1])


@lru_cache(maxsize=4096)
def title_key(album: str | None) -> str | None:
    """What the discs and spellings of an album's title share. None if it names no album."""
    if not album or ADDRESS.search(album):
        return None
    key = name_key(split_disc(album)[0])
    return None if _NO_ALBUM.fullmatch(key) else key


def group_albums(tracks: Iterable[AlbumTrack]) -> list[Album]:
    """The albums that the tracks make. Tracks that share a `title_key` must all be given together."""
    by_folder: dict[tuple[str, str, str], list[AlbumTrack]] = defaultdict(list)
    for track in tracks:
        by_folder[track.title_key, track.folder, split_disc(track.album)[0]].append(track)
    albums: dict[str, list[tuple[AlbumTrack, tuple[str, ...]]]] = defaultdict(list)
    for (title, folder, _), together in by_folder.items():
        for track, artists in _album_artists(together):
            owner = "+".join(sorted(map(artist_key, artists or ())))[:500]
            albums[f"{title}\n{folder[-1000:] if artists is None else owner}"].append((track, artists or ()))
    return [_album(key, members) for key, members in albums.items()]


def _album_artists(tracks: Sequence[AlbumTrack]) -> Iterator[tuple[AlbumTrack, tuple[str, ...] | None]]:
    """For tracks of one title and folder, their album's artists: () for a compilation, None if unknown."""
    loose: list[tuple[AlbumTrack, tuple[str, ...] | None]] = []
    for track in tracks:
        named, own = performers(track.album_artist).main, performers(track.artist).main
        if is_various(track.album_artist) or (track.compilation and not named):
            yield track, ()
        elif named and (not own or artist_key(named[0]) != artist_key(own[0])):
            yield track, named
        else:  # Some taggers copy each song's artist to its album artist.
            loose.append((track, named or own[:1] or None))
    keys = [artist_key(artists[0]) for _, artists in loose if artists]
    if len(set(keys)) > 1 and _is_one_release([track for track, _ in loose], len(set(keys))):
        key, count = Counter(keys).most_common(1)[0]
        lead = next(artists for _, artists in loose if artists and artist_key(artists[0]) == key)
        loose = [(track, lead if count > len(loose) / 2 else ()) for track, _ in loose]
    elif any(is_various(track.album_artist) for track in tracks) and _is_one_release(tracks, 3):
        loose = [(track, ()) for track, _ in loose]
    yield from loose


def _is_one_release(tracks: Sequence[AlbumTrack], artists: int) -> bool:
    """Whether songs by several artists are one release: no track number is missing or taken twice."""
    places = {(track.disc or 1, track.track) for track in tracks if track.track}
    if len(places) < len(tracks):
        return False
    mostly_there = len(tracks) >= max(4, max(number for _, number in places) / 2)
    if _COMMON_TITLE.fullmatch(tracks[0].title_key):
        return mostly_there and artists > len(tracks) / 2
    return mostly_there or artists >= 3


def _album(key: str, members: Sequence[tuple[AlbumTrack, tuple[str, ...]]]) -> Album:
    tracks = [track for track, _ in members]
    return Album(
        key=key,
        title=_commonest(split_disc(track.album)[0] for track in tracks) or "",
        year=_commonest(track.year for track in tracks if track.year),
        artists={artist_key(name): name for name in min(artists for _, artists in members)},
        tracks=tracks,
    )


def _commonest(items: Iterable[Item]) -> Item | None:
    return next((item for item, _ in Counter(sorted(items)).most_common(1)), None)


def _disc_number(text: str) -> int:
    return int(text) if text.isdecimal() else _NUMBERS.index(text.casefold()) + 1
