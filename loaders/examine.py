"""All that a worker does with one file."""

import hashlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from graphtag.errors import AudioError, InputError
from graphtag.loaders.features.listening import Sound

if TYPE_CHECKING:
    from graphtag.loaders.tags.cuesheets import CueAlbum
    from graphtag.loaders.tags.metadata import Fields

Listen = Callable[[str, Sequence[float] | None], Sound]
_MAY_BE_VIDEO = (".mp4", ".webm")


class Track(NamedTuple):
    """One song of a file. Only the tracks of a cue album have more than an id and a sound."""

    id: str
    sound: Sound | None
    span: tuple[float, float] | None = None
    track: int | None = None
    title: str | None = None
    artist: str | None = None


class Examined(NamedTuple):
    id: str  # of the file's audio, and so of its song unless it has `tracks`
    fields: "Fields"
    sound: Sound | None
    opening: str | None = None  # These two are `identity.extent`.
    length: int = 0
    tracks: tuple[Track, ...] = ()

    @property
    def songs(self) -> tuple[Track, ...]:
        return self.tracks or (Track(self.id, self.sound),)


class Unusable(NamedTuple):
    """A file that will fail again until it changes, unlike one that could not be read just now."""

    reason: str
    is_video: bool = False


def examine(
    path: str, *, listen: Listen, analysed: Container[str] = (), code_page: str | None = None
) -> Examined | Unusable:
    """A file's id and fields, and the sound of those of its songs that are not among the `analysed`."""
    # Only workers pay for these imports.
    from graphtag.loaders.audio.completeness import incompleteness
    from graphtag.loaders.audio.identity import audio_id, extent
    from graphtag.loaders.audio.payload import untagged
    from graphtag.loaders.tags.containers import is_video
    from graphtag.loaders.tags.metadata import read_fields

    try:
        if path.lower().endswith(_MAY_BE_VIDEO) and is_video(path):
            return Unusable("It is a video.", is_video=True)
        fields, id = read_fields(path, code_page), audio_id(path)
        tracks = tuple(_tracks(path, id, fields.cue, listen, analysed)) if fields.cue else ()
        sound = None if tracks or id in analysed else listen(path, None)
        return Examined(id, fields, sound, *extent(path), tracks)
    except AudioError as error:
        with suppress(AudioError), untagged(path) as file:
            if unfinished := incompleteness(file):
                return Unusable(f"{unfinished.capitalize()}.")
        return Unusable(str(error))
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error


def track_id(audio_id: str, span: Sequence[float], *, is_last: bool) -> str:
    """From the file's audio and the track's ends in CD frames. Stored labels hang on it: it must not change.

    The last track's end is left out, since FFmpeg's releases may differ on a file's duration.
    """
    frames = [str(round(75 * seconds)) for seconds in (span[:1] if is_last else span)]
    return hashlib.sha256(":".join([audio_id, *frames]).encode()).hexdigest()[:12]


def holds_song(path: str, song_id: str, span: Sequence[float] | None) -> bool:
    """Check that a file, or its `span` of a cue album, has the audio that the song's id was made from."""
    from graphtag.loaders.audio.identity import audio_id

    if span:
        album = audio_id(path)
        return song_id in (track_id(album, span, is_last=False), track_id(album, span, is_last=True))
    # A song whose id another had taken goes by its full digest.
    return audio_id(path) == song_id or whole_digest(path).startswith(song_id)


def whole_digest(path: str) -> str:
    from graphtag.loaders.audio.identity import full_digest

    return full_digest(path)


def _tracks(
    path: str, audio_id: str, album: "CueAlbum", listen: Listen, analysed: Container[str]
) -> Iterator[Track]:
    for (number, _, title, artist), span in zip(album.tracks, album.spans, strict=True):
        id = track_id(audio_id, span, is_last=number == album.tracks[-1].number)
        with suppress(AudioError):  # A silent track, as before a hidden one, is no song.
            sound = None if id in analysed else listen(path, span)
            yield Track(id, sound, span, number, title or f"Track {number}", artist or None)
