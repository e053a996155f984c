"""Where a library is, and the few settings in its `graphtag.toml`."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import platformdirs

from graphtag.errors import InputError
from graphtag.results import StrPath

FILE = "graphtag.toml"
FIELDS = ("genre", "mood", "comment")


@dataclass(frozen=True)
class Settings:
    separators: Sequence[str] = (";",)  # between the labels in one field or cell
    exclude: Sequence[str] = ()  # globs of paths that scans pass over
    fields: Sequence[str] = ("genre", "mood")  # the files' own fields that count as labels

    def __post_init__(self) -> None:
        for field in fields(self):
            values = getattr(self, field.name)
            if not isinstance(values, list | tuple) or not all(isinstance(v, str) and v for v in values):
                raise InputError(f'{field.name} must be a list of texts, as in {field.name} = ["..."].')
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
    draft = folder / f"{FILE}.new"
    draft.write_text(tomlkit.dumps(document), "utf-8")
    draft.replace(folder / FILE)


def _text(folder: Path) -> str:
    return (folder / FILE).read_text("utf-8-sig") if (folder / FILE).exists() else ""
