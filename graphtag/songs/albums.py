"""Group songs into albums.

Songs are on one album if they have its title, apart from spelling and a disc number, and its artist: the
album artist, else the song's first artist, else its folder. "Various Artists" and the compilation flag
make a compilation. So do the songs of several artists in one folder whose track numbers fit together.
A folder alone makes no album, and neither does a title such as "Unknown Album". `releases.py` then
tells apart the albums that have both title and artist in common.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from statistics import mode

from graphtag.songs.artists import URL, VARIOUS_MBID, artist_key, is_various, name_key
from graphtag.songs.identities import main_artists
from graphtag.songs.releases import split_releases, track_key
from graphtag.store.artist_names import NOTHING_KNOWN, Known
from graphtag.store.artists import Album, AlbumTrack, Performer

Lineup = tuple[Performer, ...]  # an album's artists; none for a compilation

_LONGEST_TITLE = 500
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DISC_NUMBER = rf"\d{{1,2}}|(?<!\w)(?a:{'|'.join(_NUMBERS)})"
_DISC = rf"(?:cd|dis[ck]|disque)[\s._#-]*({_DISC_NUMBER})(?:\s*(?:of|/)\s*\d+)?(?![^\W_])"
_DISC_IN_TITLE = re.compile(
    rf"\s*[(\[]{_DISC}[^)\]]*[)\]]|[\s,:_\u2013-]+{_DISC}(?:\s*[:\u2013-].*)?$", re.IGNORECASE
)
_DISC_FOLDER = re.compile(rf"(.*[\s(\[_-])??{_DISC}", re.IGNORECASE)
_NO_ALBUM = re.compile(
    r"(unknown(album|dis[ck]|title)?\d*|(no|non|new)(album|title)(tracks?)?|album)?|none|null|na|\?+|-+|untitledalbum|downloads?"
    r"|unbekannt(esalbum)?\d*|(album)?(inconnu|desconocido|desconhecido|sconosciuto)\d*|onbekendalbum"
    r"|неизвест\w*|未知专辑|youtube|soundcloud|misc(ellaneous)?|mp3s?|mymusic|audiocd"
)
# Many artists have an album by one of these names, so sharing it shows nothing.
COMMON_TITLE = re.compile(
    r"(the)?(very)?(greatest|best|essential|ultimate|complete|definitive|platinum|gold)?(of)?"
    r"(hits|singles?|collection|anthology|live|unplugged|demos?|ep|remixes|bsides|rarities|untitled)?"
    r"(vol(ume)?)?(\d+|i+)?"
)


@lru_cache(maxsize=4096)
def split_disc(title: str) -> tuple[str, int | None]:
    """Split a title such as `The Wall CD2` or `Hits (Disc One)` into the album's title and the disc."""
    match = _DISC_IN_TITLE.search(title) if len(title) <= _LONGEST_TITLE else None
    if not match or not match.start():
        return title, None
    return title[: match.start()] + title[match.end() :], _disc_number(match[1] or match[2])


def album_folder(path: str) -> tuple[str, int | None]:
    """Return the folder of a file's album, which is the one above a folder like `CD2`, and the disc."""
    folder = os.path.dirname(path)  # noqa: PTH120 - pathlib is slow, over a whole library
    above, name = os.path.split(folder)
    match = _DISC_FOLDER.match(name)
    if not match:
        return folder, None
    title, disc = match.groups()
    return folder if title else above, _disc_number(disc)


@lru_cache(maxsize=4096)
def title_key(album: str | None) -> str | None:
    """Return the key that a title's discs and spellings share, or None for a placeholder."""
    if not album or URL.search(album):
        return None
    key = name_key(split_disc(album)[0])
    return None if _NO_ALBUM.fullmatch(key) else key


def group_albums(tracks: Iterable[AlbumTrack], known: Known = NOTHING_KNOWN) -> list[Album]:
    """Group tracks into albums. Tracks that share a `title_key` must all be given together."""
    by_folder: dict[tuple[str, str, str], list[AlbumTrack]] = defaultdict(list)
    for track in tracks:
        by_folder[track.title_key, track.folder, split_disc(track.album)[0]].append(track)
    by_owner: dict[tuple[str, ...], dict[AlbumTrack, Lineup | None]] = defaultdict(dict)
    for (title, folder, _), together in by_folder.items():
        for track, artists in _album_artists(together, known):
            owner = [folder] if artists is None else sorted(artist.key for artist in artists)
            by_owner[title, *owner][track] = artists
    albums, copies = [], Counter[str]()
    for _, lineups in sorted(by_owner.items()):
        for release in split_releases(list(lineups), is_compilation=() in lineups.values()):
            album = _album(release, [lineups[track] for track in release])
            copies[album.key] += 1
            number = copies[album.key]
            albums.append(album if number == 1 else album._replace(key=f"{album.key}\n{number}"))
    return albums


def _album_artists(tracks: Sequence[AlbumTrack], known: Known) -> Iterator[tuple[AlbumTrack, Lineup | None]]:
    """Yield each track of one title and folder with its album's artists: () if various, None if unknown."""
    undecided: list[tuple[AlbumTrack, Lineup | None]] = []
    for track in tracks:
        own, named = map(tuple, main_artists(track, known))
        if _is_by_various(track) or (track.compilation and not named):
            yield track, ()
        elif named and (not own or named[0].key != own[0].key):
            yield track, named
        else:  # Some taggers copy each song's artist to its album artist.
            undecided.append((track, named or own[:1] or None))
    keys = [artists[0].key for _, artists in undecided if artists]
    if len(set(keys)) > 1 and _is_one_release([track for track, _ in undecided], len(set(keys))):
        # The release is by an artist who has most of its tracks, and otherwise a compilation.
        key, count = Counter(keys).most_common(1)[0]
        lead = min(artists for _, artists in undecided if artists and artists[0].key == key)
        undecided = [(track, lead if count > len(undecided) / 2 else ()) for track, _ in undecided]
    elif any(map(_is_by_various, tracks)) and _is_one_release(tracks, 3):
        undecided = [(track, ()) for track, _ in undecided]
    yield from undecided


def _is_by_various(track: AlbumTrack) -> bool:
    return is_various(track.album_artist) or track.album_artist_mbids == VARIOUS_MBID


def _is_one_release(tracks: Sequence[AlbumTrack], artists: int) -> bool:
    """Return whether tracks by several artists are one release. Each must have a track number of its own."""
    if tracks[0].album_mbid and len({track.album_mbid for track in tracks}) == 1:
        return True
    # The encodings of a track count once.
    distinct = {(track.disc or 1, track.track, track.artist, track_key(track)): track for track in tracks}
    tracks = list(distinct.values())
    positions = {(track.disc or 1, track.track) for track in tracks if track.track}
    if len(positions) < len(tracks):
        return False
    mostly_there = len(tracks) >= max(4, max(number for _, number in positions) / 2)
    if COMMON_TITLE.fullmatch(tracks[0].title_key):
        return mostly_there and artists > len(tracks) / 2
    return mostly_there or artists >= 3


def _album(tracks: Sequence[AlbumTrack], lineups: Sequence[Lineup | None]) -> Album:
    """Describe an album. Its key has names and no ids, so that its node stays when its files get ids."""
    artists = min(lineup or () for lineup in lineups)
    names = "+".join(sorted(artist_key(artist.name) for artist in artists))
    # Neo4j indexes the key, so its parts are cut short.
    owner = tracks[0].folder[-1000:] if lineups[0] is None else names[:500]
    years = [track.year for track in tracks if track.year]
    return Album(  # Sorting makes a tie independent of the tracks' order.
        key=f"{tracks[0].title_key}\n{owner}",
        title=mode(sorted(split_disc(track.album)[0] for track in tracks)),
        year=mode(sorted(years)) if years else None,
        mbid=next((track.album_mbid for track in tracks if track.album_mbid), None),
        artists={artist.key: artist.name for artist in artists},
        tracks=tracks,
    )


def _disc_number(text: str) -> int:
    return int(text) if text.isdecimal() else _NUMBERS.index(text.casefold()) + 1
