"""Routes that list similar songs or a path between songs, and download or keep them as a playlist."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, StringConstraints

from graphtag import trust
from graphtag.errors import InputError
from graphtag.export.kept_playlists import file_names
from graphtag.library import Library
from graphtag.names import printable
from graphtag.results import PathQuestion, Question, SimilarQuestion
from graphtag.web.common import Id, Ids, Json, Lib, labelled_cards, song_by_id

routes = APIRouter(prefix="/api")

_FOLDER = "Playlists"


class MixRequest(BaseModel):
    """Songs like `start`, or a path from it if there is an `end` or they must `blend` in key and tempo."""

    start: Id
    end: Id | None = None
    blend: bool = False
    count: Annotated[int, Field(ge=2, le=100)] = 20

    def question(self, library: Library) -> Question:
        start = song_by_id(library, self.start)
        end = song_by_id(library, self.end) if self.end else None
        if end or self.blend:
            return PathQuestion(start=start, end=end, mix=self.blend, count=self.count)
        return SimilarQuestion(seeds=[start], count=self.count)


class KeepRequest(BaseModel):
    mix: MixRequest
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


@routes.post("/mix")
def mix(library: Lib, request: MixRequest) -> list[Json]:
    return labelled_cards(library, [match.song.id for match in library.ask(request.question(library))])


@routes.post("/playlists/download")
def download(library: Lib, ids: Ids) -> Response:
    songs = [song_by_id(library, id) for id in ids]
    return Response(library.format_playlist(songs, paths="absolute"), media_type="audio/x-mpegurl")


@routes.get("/playlists")
def kept(library: Lib) -> Any:
    return [{"path": printable(playlist.path), "songs": playlist.songs} for playlist in library.playlists()]


@routes.post("/playlists")
def keep(library: Lib, request: KeepRequest) -> Json:
    """Keep a mix as a playlist. For safety, the page gives a name and not a path, and replaces no file."""
    folder = _playlists_parent(library).resolve() / _FOLDER
    file = folder / next(file_names(request.name, library.settings.player_profile.ending))
    if folder.is_symlink():
        raise InputError(f"{printable(str(folder))} is a link, and the page writes through none.")
    if file.exists() or file.is_symlink():
        raise InputError(f"{printable(str(file))} exists already. Choose another name.")
    folder.mkdir(exist_ok=True)
    return {"path": printable(library.keep_playlist(file, request.mix.question(library)).path)}


def _playlists_parent(library: Library) -> Path:
    """Return the first music folder, where players look, or an untrusted library's own folder."""
    if not trust.is_trusted(library.folder):
        return library.folder
    music = (Path(source.path) for source in library.status().sources if source.kind == "music")
    return next((path for path in music if path.is_dir()), library.folder)
