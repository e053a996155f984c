"""Read users' text files, with a limit on their size and a guess at their encoding.

The `kind` of a file, such as "playlist", names it in messages.
"""

import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphtag.errors import InputError, LimitError
from graphtag.names import printable

UNDECODED = re.compile("[\udc80-\udcff]")
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "gb18030", "cp949", "big5"),
)
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]+")


def read_text(path: str | Path, kind: str, limit: int, *, notice: bool = False) -> str:
    """Return a file's text. With `notice`, log a warning if its code page had to be guessed."""
    text, encoding = decode(read_bytes(path, kind, limit))
    if notice and not (encoding.startswith("utf") or text.isascii()):
        example = next(cell for cell in re.split(r"[,;\t\r\n]", text) if not cell.isascii())
        logging.getLogger("graphtag").warning(
            "The %s %s is not Unicode, and was read as %s: %r. If that is wrong, save it as UTF-8.",
            *(kind, printable(str(path)), encoding, example[-60:]),
        )
    return text


def read_bytes(path: str | Path, kind: str, limit: int) -> bytes:
    """Return the content of a file of at most `limit` bytes."""
    check_size(path, kind, limit)
    with _reading(path, kind), Path(path).open("rb") as file:
        data = file.read(limit + 1)
    _refuse_over(limit, len(data), path, kind)  # A pipe or a device has no size.
    return data


def check_size(path: str | Path, kind: str, limit: int) -> None:
    """Raise InputError if the file cannot be reached, and LimitError if it has more than `limit` bytes."""
    with _reading(path, kind):
        _refuse_over(limit, Path(path).stat().st_size, path, kind)


def decode(data: bytes) -> tuple[str, str]:
    """Return the text and its detected encoding, which is Unicode or a Windows code page.

    Bytes that do not decode become characters that match `UNDECODED`.
    """
    import chardet

    detected = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    encoding = detected["encoding"] or "utf-8"
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    return data.decode(encoding, errors), encoding


def at_line(path: str, line: int) -> str:
    """Return "path, line n", with which a message about a place in a file begins."""
    return f"{printable(str(path))}, line {line}"


def one_line(text: str) -> str:
    """Return the text as valid NFC Unicode on one line, with single spaces."""
    if "  " in text or not text.isprintable():
        text = _BLANKS.sub(" ", printable(text))
    return unicodedata.normalize("NFC", text.strip())


@contextmanager
def _reading(path: str | Path, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {printable(str(path))}: {error.strerror}.") from error


def _refuse_over(limit: int, size: int, path: str | Path, kind: str) -> None:
    if size > limit:
        raise LimitError(
            f"The {kind} {printable(str(path))} is larger than the limit of {limit // 10**6} MB."
        )
