"""Learn a music library's own tags and genres, and label the rest of it. Start with `Library`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphtag.errors import GraphtagError

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Filter, Folds, Selection, Source

__all__ = ["Filter", "Folds", "GraphtagError", "Library", "Selection", "Source"]

# A checkout without symbolic links, as git makes on Windows, has `loaders` next to this folder.
if not os.path.isdir(f"{__path__[0]}/loaders"):  # noqa: PTH112
    __path__.append(os.path.dirname(__path__[0]))  # noqa: PTH120


def __getattr__(name: str) -> Any:
    """Import on first use, so that workers and `graphtag --help` do not load the database driver."""
    if name not in __all__:
        raise AttributeError(f"module 'graphtag' has no attribute {name!r}")
    return getattr(import_module("graphtag.library" if name == "Library" else "graphtag.results"), name)
