"""All that a worker does with one file."""

from collections.abc import Container
from typing import TYPE_CHECKING, NamedTuple

from graphtag.errors import AudioError
from graphtag.loaders.features import layout

if TYPE_CHECKING:
    from graphtag.loaders.tags.metadata import Fields


class Sound(NamedTuple):
    duration: float
    bpm: float | None
    features: dict[str, bytes]


class Examined(NamedTuple):
    id: str
    fields: "Fields"
    sound: Sound | None


class Unusable(NamedTuple):
    """A file that will fail again until it changes, unlike one that could not be read just now."""

    reason: str


def examine(path: str, *, analysed: Container[str] = ()) -> Examined | Unusable:
    """A file's id and fields, and unless its id is among the `analysed`, its packed features."""
    # Only workers pay for these imports.
    from graphtag.loaders.audio.identity import audio_id
    from graphtag.loaders.features.analysis import analyse
    from graphtag.loaders.tags.metadata import read_fields

    fields = read_fields(path)
    try:
        id = audio_id(path)
        if id in analysed:
            return Examined(id, fields, None)
        analysis = analyse(path)
    except AudioError as error:
        return Unusable(str(error))
    packed = {name: layout.pack(name, array) for name, array in analysis.features.items()}
    return Examined(id, fields, Sound(analysis.duration, analysis.bpm, packed))


def whole_digest(path: str) -> str:
    from graphtag.loaders.audio.identity import full_digest

    return full_digest(path)
