"""Songs like one song, or on a path to another, and keeping them as a playlist."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StringConstraints

from graphtag import settings, trust
from graphtag.errors import InputError
from graphtag.export.kept_playlists import file_names
from graphtag.library import Library
from graphtag.names import printable
from graphtag.results import PathQuestion, Question, SimilarQuestion
from graphtag.web.common import Id, Ids, Json, Lib, labelled_cards, song_by_id

routes = APIRouter(prefix="/api")

_FOLDER = "Playlists"


class Mix(BaseModel):
    """Songs like `start`; or with an `end`, or if they are to `blend` in key and tempo, a path from it."""

    start: Id
    end: Id | None = None
    blend: bool = False
    count: Annotated[int, Field(ge=2, le=100)] = 20

    def question(self, library: Library) -> Question:
        start, end = song_by_id(library, self.start), self.end and song_by_id(library, self.end)
        if end or self.blend:
            return PathQuestion(start=start, end=end or None, mix=self.blend, count=self.count)
        return SimilarQuestion(seeds=[start], count=self.count)


class Keeping(BaseModel):
    mix: Mix
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


@routes.post("/mix")
def mix(library: Lib, wanted: Mix) -> list[Json]:
    return labelled_cards(library, [one.song.id for one in library.ask(wanted.question(library))])


@routes.post("/playlists/download")
def download(library: Lib, ids: Ids) -> Response:
    songs = [song_by_id(library, id) for id in ids]
    return Response(library.format_playlist(songs, paths="absolute"), media_type="audio/x-mpegurl")


@routes.get("/playlists")
def kept(library: Lib) -> Any:
    return [{"path": printable(one.path), "songs": one.songs} for one in library.playlists()]


@routes.post("/playlists")
def keep(library: Lib, keeping: Keeping) -> Json:
    """The page gives a name, never a path, and cannot replace a file."""
    folder = _home(library).resolve() / _FOLDER
    file = folder / next(file_names(keeping.name, settings.load(library.folder).profile.ending))
    if folder.is_symlink():
        raise InputError(f"{printable(str(folder))} is a link, and the page writes through none.")
    if file.exists() or file.is_symlink():
        raise InputError(f"{printable(str(file))} exists already. Choose another name.")
    folder.mkdir(exist_ok=True)
    return {"path": printable(library.keep_playlist(file, keeping.mix.question(library)).path)}


def _home(library: Library) -> Path:
    """Return the first music folder, where players look, or an untrusted library's own folder."""
    if not trust.is_trusted(library.folder):
        return library.folder
    music = (Path(source.path) for source in library.status().sources if source.kind == "music")
    return next((path for path in music if path.is_dir()), library.folder)
