"""Normalise names of labels and files, put counts in words, and define the kinds of label and the genre tree.

Every layer uses these, so the module imports nothing of graphtag but its errors.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from graphtag.errors import LimitError

Kind = Literal["tags", "genres"]
KINDS: tuple[Kind, Kind] = ("tags", "genres")
SINGULAR: dict[Kind, str] = {"tags": "tag", "genres": "genre"}
Tree = dict[str, tuple[str, ...]]  # each genre with its parents; a top-level genre has none

MAX_LABEL_LENGTH = 200
PLACEHOLDERS = frozenset({"", "unknown", "unknowngenre", "<unknown>", "other", "none", "n/a", "(none)", "?"})
_JOINERS = re.compile(r"[\s_\-\u2010-\u2015]+")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff\u200b]+")
# NTFS allows lone surrogates in names. Those left out here stand for undecodable bytes (`surrogateescape`).
_SURROGATE = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")


@lru_cache(maxsize=65536)
def label_key(name: str) -> str:
    """Return the key that a label's spellings share, such as `Hip-Hop`, `hip hop` and `HIPHOP`."""
    return _JOINERS.sub("", unicodedata.normalize("NFKC", name).casefold())


def clean_label(value: str) -> str | None:
    """Return the value as a label on one line, or None if it is empty or a placeholder such as `Unknown`."""
    name = unicodedata.normalize("NFC", _BLANKS.sub(" ", printable(value)).strip())
    if len(name) > MAX_LABEL_LENGTH:
        raise LimitError(
            f"The label {name[:40]!r}... has {len(name)} characters; the limit is {MAX_LABEL_LENGTH}."
        )
    return None if label_key(name) in PLACEHOLDERS else name


def printable(text: str) -> str:
    r"""Return valid Unicode, with an undecodable byte as `\xe9` and a lone surrogate as `\ud83c`."""
    if text.isascii():
        return text
    text = _SURROGATE.sub(lambda match: ascii(match[0])[1:-1], text)
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in `1 song` or `1,200 songs`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def encode_path(path: str | os.PathLike[str]) -> bytes:
    """Return the bytes under which a path is stored, which are the same on every system."""
    with suppress(UnicodeEncodeError):
        return os.fspath(path).encode(sys.getfilesystemencoding(), "surrogateescape")
    return os.fsencode(path)  # a lone surrogate, on Windows


def decode_path(stored: bytes | str) -> str:
    """Invert `encode_path`. On Windows, `os.fsdecode` fails on a name from Linux that is not UTF-8."""
    try:
        return os.fsdecode(stored)
    except UnicodeDecodeError as error:
        return error.object.decode("utf-8", "surrogateescape")


def closure(names: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    """Return the names and all that `links` lead to from them. With a `Tree`, that adds their ancestors."""
    reached, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += links.get(name, ())
    return reached
