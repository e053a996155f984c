"""Write to one file and undo it, without a library."""

from typing import NamedTuple

from mutagen.id3 import ID3

from graphtag.loaders.tags.metadata import read_metadata
from graphtag.loaders.tags.slots import Slots
from graphtag.writing import changes
from graphtag.writing.targets import FieldStyle, TargetLabels, TargetTags


class AppliedChange(NamedTuple):
    """A write to one file, with what the journal would keep of it."""

    path: str
    change: changes.FileChange
    patch: bytes

    def undo(self, *, exact=True):
        """Undo the write, by its undo patch if `exact`. Return the fields restored, and those left."""
        done = changes.revert(self.path, self.change, self.patch if exact else None)
        return [edit.field for edit in done.restored], list(done.left)


def guessed(*names, **more):
    return TargetLabels(guesses=names, **more)


def given(*names, **more):
    return TargetLabels(given=names, **more)


def prepare(path, genres=None, tags=None, *, bpm=None, key=None, **style):
    return changes.prepare(str(path), TargetTags(genres, tags, bpm, key), FieldStyle(**style))


def previewed(path, genres=None, tags=None):
    """Return the edits as they are planned, from a scan's snapshot of the file."""
    return changes.preview(Slots.from_json(read(path).slots), TargetTags(genres, tags), FieldStyle())


def write(path, *labels, **options):
    prepared = prepare(path, *labels, **options)
    patches = []
    changes.apply(prepared, patches.append)
    return AppliedChange(str(path), changes.FileChange.from_json(prepared.change.to_json()), *patches)


def read(path):
    return read_metadata(str(path))


def id3_frames(path):
    """Return an ID3 tag's frames with their encodings, whatever their order and the tag's padding."""
    return sorted(map(repr, ID3(path, translate=False, load_v1=False).values()))
