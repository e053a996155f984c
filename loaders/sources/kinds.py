"""The kinds of label source. A new one is an entry here, and a module beside this one.

The module has `read(source, separators) -> Listing`. If a source is more than the one file at its path, it
also has `files(path)`, which lists them, or gives None if there is no telling a change without reading.
"""

from typing import NamedTuple


class SourceType(NamedTuple):
    module: str
    option: str  # of `graphtag ingest`
    metavar: str
    help: str
    # A program's own copy of the files' fields. Its playlists are tags only once the owner chooses them.
    collection: bool = False
    # It lists the files that happen to be there: a song that has left keeps its labels.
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
