"""The two kinds of label."""

from typing import Literal

Kind = Literal["tags", "genres"]
KINDS: tuple[Kind, Kind] = ("tags", "genres")
SINGULAR: dict[Kind, str] = {"tags": "tag", "genres": "genre"}
