"""What this user has allowed a library to use: folders, tables, a model, playlists to keep.

A library that was begun here may use everything. Its permits are signed with a key that never leaves the
user's account, for one folder, so they neither come along with a library nor can be made up by its sender.
"""

import hmac
import logging
import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

from graphtag.atomic import drafted
from graphtag.errors import InputError
from graphtag.names import printable

FILE = "permits"
EVERYTHING = "*"
_OWN_FOLDERS = ("neo4j", "cache", "replaced")


def allows(folder: Path, thing: str = EVERYTHING) -> bool:
    """Whether the library in `folder` may use `thing`, which is a kind and a name, as in `model:NAME`."""
    if not (folder / FILE).exists():
        return not (folder / "neo4j" / "data").exists()
    granted = set((folder / FILE).read_text("ascii", "replace").split())
    return not granted.isdisjoint([*_seals(folder, EVERYTHING), *_seals(folder, thing)])


def check(folder: Path, thing: str) -> bool:
    """`allows`, with a notice to the user where it does not."""
    if not (allowed := allows(folder, thing)):
        logging.getLogger("graphtag").warning(
            "Left out %s, which was chosen elsewhere. Name it again, or allow all that this library "
            "remembers with `graphtag trust`.",
            printable(thing),
        )
    return allowed


def grant(folder: Path, *things: str) -> None:
    """Note what the user has just named."""
    if new := [thing for thing in things if not allows(folder, thing)]:
        _add(folder, new)


def settle(folder: Path) -> None:
    """Put down what holds now, before the library gets or loses its database."""
    if not (folder / FILE).exists():
        _add(folder, [EVERYTHING] if allows(folder) else [])


def revoke(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    refuse_links(folder)
    with drafted(folder / FILE, overwrite=True, private=True):
        pass


def refuse_links(folder: Path) -> None:
    """Whatever graphtag or Neo4j wrote through a stranger's link would land outside the library."""
    if allows(folder):
        return
    inside = folder.resolve()
    for path in [*folder.iterdir(), *(path for own in _OWN_FOLDERS for path in (folder / own).rglob("*"))]:
        if not Path(os.path.realpath(path)).is_relative_to(inside):
            raise InputError(
                f"{printable(str(path))} is a link that leads out of the library, which was not begun here. "
                "Remove the link or, if you made it, run `graphtag trust`."
            )


def sign(message: bytes) -> str:
    """What only this user on this computer can make of `message`."""
    return hmac.new(_key(), message, "sha256").hexdigest()


def _seals(folder: Path, thing: str) -> list[str]:
    """A folder keeps its number when it is moved, and its path on a disk that has no lasting numbers."""
    return [sign(ascii((place, thing)).encode()) for place in (folder.resolve(), folder.stat().st_ino)]


def _add(folder: Path, things: list[str]) -> None:
    if (folder / FILE).is_symlink():
        (folder / FILE).unlink()
    with (folder / FILE).open("a", encoding="ascii") as file:
        file.writelines(f"\n{seal}" for thing in things for seal in _seals(folder, thing))


def _key() -> bytes:
    path = platformdirs.user_data_path("graphtag") / "key"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with drafted(path, overwrite=True, private=True) as file:
                    file.write(secrets.token_bytes(32))
    return path.read_bytes()
