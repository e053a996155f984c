"""How a playlist names a file, so that its player finds it."""

import os
import re
from functools import cache
from urllib.parse import quote

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_WINDOWS_ROOT = re.compile(r"[a-z]:|\\\\", re.IGNORECASE)


class Locator:
    """Names files from the folder `start`, or in full without one. A `root` stands in for `start`.

    With `inside`, only files under `start` are named from it; other files are named in full.
    """

    def __init__(self, start: str | None = None, *, root: str | None = None, inside: bool = False) -> None:
        self._start, self._root, self._inside = start, root, inside
        self._folder = cache(self._relative_folder)

    def relative(self, path: str) -> str | None:
        """The path from `start`, with `/` between its parts. None if it is to be named in full."""
        folder, name = os.path.split(path)
        prefix = self._folder(folder)
        return None if prefix is None or self._root else prefix + name

    def full(self, path: str) -> str:
        """The whole path, as the player sees it. Under a root that is an address, it is one too."""
        folder, name = os.path.split(path)
        prefix = self._folder(folder)
        if not self._root or prefix is None:
            return path
        root = self._root.rstrip("/\\")
        if _ADDRESS.match(self._root):
            return f"{root}/{quote(os.fsencode(prefix + name))}"
        joined = f"{root}/{prefix}{name}"
        return joined.replace("/", "\\") if _WINDOWS_ROOT.match(root) else joined

    def uri(self, path: str, host: str = "") -> str:
        """The whole path as an address, which can hold any name."""
        full = self.full(path)
        if _ADDRESS.match(full):
            return full
        if _WINDOWS_ROOT.match(full):
            full = full.replace("\\", "/")
        return f"file://{host}{'/' * (not full.startswith('/'))}{quote(os.fsencode(full), safe='/:')}"

    def _relative_folder(self, folder: str) -> str | None:
        if self._start is None or os.path.splitdrive(self._start)[0] != os.path.splitdrive(folder)[0]:
            return None
        prefix = f"{os.path.relpath(folder, self._start).replace(os.sep, '/')}/".removeprefix("./")
        return None if self._inside and prefix.startswith("../") else prefix
