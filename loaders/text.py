"""Read the text files that people bring, up to a limit."""

import json
import re
import unicodedata
from pathlib import Path

from graphtag.errors import InputError, LimitError
from graphtag.names import printable

UNDECODED = re.compile("[\udc80-\udcff]")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]+")


def read_bytes(path: str | Path, kind: str, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes. `kind` names it in messages."""
    try:
        with Path(path).open("rb") as file:
            too_large = Path(path).stat().st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {printable(str(path))}: {error.strerror}.") from error
    if too_large or len(data) > limit:
        raise LimitError(
            f"The {kind} {printable(str(path))} is larger than the limit of {limit // 10**6} MB."
        )
    return data


def read_text(path: str | Path, kind: str, limit: int) -> str:
    """A Unicode text file. Other bytes come through as they do in file names, and match UNDECODED."""
    data = read_bytes(path, kind, limit)
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError as error:
        raise InputError(f"The {kind} {printable(str(path))} is not text. Save it as UTF-8.") from error


def at_line(path: str, line: int) -> str:
    """How a message about a place in a file begins."""
    return f"{printable(str(path))}, line {line}"


def one_line(text: str) -> str:
    """Valid Unicode on one line, with single spaces."""
    if "  " in text or not text.isprintable():
        text = _BLANKS.sub(" ", printable(text))
    return unicodedata.normalize("NFC", text.strip())
