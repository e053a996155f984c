"""Where a library is, and the few settings in its `graphtag.toml`."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import platformdirs

from graphtag import players
from graphtag.atomic import drafted
from graphtag.errors import InputError, one_of
from graphtag.results import StrPath

FILE = "graphtag.toml"
FIELDS = ("genre", "mood", "comment")


@dataclass(frozen=True)
class Settings:
    separators: Sequence[str] = (";",)  # between the labels in one field or cell
    exclude: Sequence[str] = ()  # globs of paths that scans pass over
    fields: Sequence[str] = ("genre", "mood")  # the files' own fields that count as labels
    tag_encoding: str = ""  # the code page of old tags that claim to be Latin-1; by default it is detected
    player: str = players.DEFAULT  # picks the fields that `write` uses, and the paths in playlists
    music_folder: str = ""  # the player's, on this machine; by default the one that holds all scanned folders
    player_root: str = ""  # where the player sees that folder, as in a container
    min_score: float = 0.8  # the probability from which a guess is confident
    update_writes: bool = False  # `update` also writes confident guesses to the files

    @property
    def profile(self) -> players.Player:
        return players.PLAYERS[self.player]

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(field.default, tuple):
                if not isinstance(value, list | tuple) or not all(isinstance(v, str) and v for v in value):
                    raise InputError(f'{field.name} must be a list of texts, as in {field.name} = ["..."].')
            elif field.name == "min_score":
                if type(value) not in (int, float) or not 0.5 <= value <= 1:
                    raise InputError("min_score must be a number from 0.5 to 1, as in min_score = 0.9.")
            elif type(value) is not type(field.default):
                wanted = "true or false" if isinstance(field.default, bool) else "a text in quotes"
                raise InputError(f"{field.name} must be {wanted}.")
        try:
            b"a".decode(self.tag_encoding or "ascii", "replace")
        except LookupError:
            raise InputError(f"{self.tag_encoding!r} is no encoding. Try one such as cp1251.") from None
        one_of("player", self.player, list(players.PLAYERS))
        if unknown := [name for name in self.fields if name not in FIELDS]:
            raise InputError(f"{unknown[0]!r} is not a field. Choose from {', '.join(FIELDS)}.")


def library_folder(given: StrPath | None) -> Path:
    folder = (
        given or os.environ.get("GRAPHTAG_LIBRARY") or platformdirs.user_data_path("graphtag") / "library"
    )
    return Path(folder).expanduser().absolute()


def load(folder: Path) -> Settings:
    try:
        values = tomllib.loads(_text(folder))
        allowed = [field.name for field in fields(Settings)]
        if unknown := [key for key in values if key not in allowed]:
            raise InputError(f"{unknown[0]!r} is not a setting. There are {', '.join(allowed)}.")
        return Settings(**values)
    except ValueError as error:
        raise InputError(f"{folder / FILE} cannot be used: {error}") from error


def save_fields(folder: Path, names: Sequence[str]) -> None:
    """Change which fields count, and keep the rest of the file as the owner wrote it."""
    import tomlkit

    document = tomlkit.parse(_text(folder))
    document["fields"] = list(Settings(fields=names).fields)
    with drafted(folder / FILE, overwrite=True) as file:
        file.write(tomlkit.dumps(document).encode())


def _text(folder: Path) -> str:
    return (folder / FILE).read_text("utf-8-sig") if (folder / FILE).exists() else ""
