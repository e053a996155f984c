"""The table of the types of label source. To add one, add an entry here and a module beside this one.

The module defines `read(source, separators) -> Listing`. If a source is more than the one file at its path,
the module also defines `files(path)`. That returns the files by which a scan can tell that the source has
changed, or None if only reading it can tell.
"""

from typing import NamedTuple


class SourceType(NamedTuple):
    """A type of label source: the module that reads it, and its option of `graphtag ingest`."""

    module: str
    option: str
    metavar: str
    help: str
    # It is a program's copy of the files' fields. Its playlists are tags only once the owner chooses them.
    collection: bool = False
    # It lists only the files that are on disk now, so a song that it no longer lists keeps its labels.
    on_disk: bool = False


SOURCE_TYPES = {
    "table": SourceType("tables", "--labels", "TABLE", "A table with path, and tags or genres."),
    "playlists": SourceType(
        "playlists", "--playlists", "PATH", "An M3U playlist, or a folder of them; its name is a tag."
    ),
    "genre-folders": SourceType(
        "folders", "--genre-folders", "FOLDER", "Each folder in this one is a genre.", on_disk=True
    ),
    "tag-folders": SourceType(
        "folders", "--tag-folders", "FOLDER", "Each folder in this one is a tag.", on_disk=True
    ),
    "rekordbox": SourceType("rekordbox", "--rekordbox", "XML", "A Rekordbox export.", collection=True),
    "traktor": SourceType("traktor", "--traktor", "NML", "Traktor's collection.nml.", collection=True),
    "serato": SourceType("serato", "--serato", "FOLDER", "A _Serato_ folder.", collection=True),
    "mixxx": SourceType("mixxx", "--mixxx", "FILE", "Mixxx's mixxxdb.sqlite.", collection=True),
    "itunes": SourceType("itunes", "--itunes", "XML", "An iTunes or Apple Music export.", collection=True),
}
