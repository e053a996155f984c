"""The two kinds of label, when two spellings are one name, and a genre tree as plain data."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from graphtag.errors import LimitError

# The two kinds of label.

Kind = Literal["tags", "genres"]
KINDS: tuple[Kind, Kind] = ("tags", "genres")
SINGULAR: dict[Kind, str] = {"tags": "tag", "genres": "genre"}


# When two spellings are one label, and when a value is no label at all.

MAX_LABEL_LENGTH = 200
PLACEHOLDERS = frozenset({"", "unknown", "unknowngenre", "<unknown>", "other", "none", "n/a", "(none)", "?"})
_JOINERS = re.compile(r"[\s_\-\u2010-\u2015]+")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff\u200b]+")
_HALF_PAIR = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")  # NTFS allows them. The rest stand for bytes.


@lru_cache(maxsize=65536)
def label_key(name: str) -> str:
    """What spellings of one label share: `Hip-Hop`, `hip hop` and `HIPHOP` have one key."""
    return _JOINERS.sub("", unicodedata.normalize("NFKC", name).casefold())


def clean_label(value: str) -> str | None:
    """The value as a label on one line, or None if it is empty or a placeholder such as `Unknown`."""
    name = unicodedata.normalize("NFC", _BLANKS.sub(" ", printable(value)).strip())
    if len(name) > MAX_LABEL_LENGTH:
        raise LimitError(
            f"The label {name[:40]!r}... has {len(name)} characters; the limit is {MAX_LABEL_LENGTH}."
        )
    return None if label_key(name) in PLACEHOLDERS else name


def printable(text: str) -> str:
    r"""The text as valid Unicode: a file name's undecodable byte shows as `\xe9`, half a pair as `\ud83c`."""
    if text.isascii():
        return text
    text = _HALF_PAIR.sub(lambda half: ascii(half[0])[1:-1], text)
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def encode_path(path: str | os.PathLike[str]) -> bytes:
    """Return the bytes under which a path is stored, which are the same on every system."""
    with suppress(UnicodeEncodeError):
        return os.fspath(path).encode(sys.getfilesystemencoding(), "surrogateescape")
    return os.fsencode(path)  # half a pair, on Windows


def decode_path(stored: bytes | str) -> str:
    """Invert `encode_path`. On Windows, `os.fsdecode` fails on a name from Linux that is not UTF-8."""
    try:
        return os.fsdecode(stored)
    except UnicodeDecodeError as error:
        return error.object.decode("utf-8", "surrogateescape")


# A genre tree as plain data: each genre with its parents. Top-level genres have none.

Tree = dict[str, tuple[str, ...]]


def closure(names: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    """Return the names and all that the links lead to from them."""
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += links.get(name, ())
    return found
