"""Decode legacy text: tag text whose encoding the file does not state, or states wrongly.

Old taggers wrote the computer's code page, and others UTF-8, into tags that declare Latin-1 or no encoding.
Such text is kept as its bytes, in surrogate escapes, until it is shown. So it can be written back
unchanged, and is never confused with text that is declared as Unicode.
"""

import codecs
import re
from collections.abc import Iterable

from graphtag.loaders.text import UNDECODED

_CODE_PAGES = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)
# Signs that text is not cp1252: a word with no ASCII letter, Japanese lead bytes, a symbol inside a word.
_NOT_WESTERN = re.compile(
    rb"(?<![A-Za-z\x80-\xff])(?=[\x80-\xbf]*[\xc0-\xff])[\x80-\xff]{3,}(?![A-Za-z\x80-\xff])"
    rb"|[\x81-\x83\x88\x89\x8d\x8f\x90]|[\xa3\xa5\xaf\xb3\xb9][a-z]|[a-z][\xb1\xb6\xb9\xbf]"
)
_ESCAPES = {byte: 0xDC00 + byte for byte in range(128, 256)}
_SAMPLE_BYTES = 2000


class LegacyDecoder:
    """A function that decodes one file's legacy text, and returns other text as it is.

    Unless a `code_page` is given, one is detected from `texts`, the file's names and labels. It is kept in
    `detected`, which is None for Western text.
    """

    def __init__(self, texts: Iterable[str], code_page: str | None) -> None:
        self._code_page = code_page
        legacy = filter(None, map(_legacy_bytes, texts))
        sample = b" ".join(data for data in legacy if _decode_utf8(data) is None)
        self._is_foreign = bool(_NOT_WESTERN.search(sample))
        self.detected = _detect_code_page(sample) if self._is_foreign and not code_page else None

    def __call__(self, text: str) -> str:
        if (data := _legacy_bytes(text)) is None:
            return text
        if decoded := _decode_utf8(data):
            return decoded
        code_page = self._code_page or self.detected
        # A code page for Latin letters changes only a few, so its text may well look Western.
        if code_page and (self._is_foreign or _is_for_latin_letters(code_page)):
            return data.decode(code_page, "replace")
        if not self._is_foreign and _NOT_WESTERN.search(data):  # such as a comment beside plain names
            return data.decode(code_page or _detect_code_page(data) or "cp1252", "replace")
        return data.decode("cp1252", "replace")


def is_legacy(text: str) -> bool:
    """Return whether the text holds bytes that are still to be decoded."""
    return bool(UNDECODED.search(text))


def from_latin1(texts: Iterable[str]) -> tuple[str, ...]:
    """Mark as legacy text each text that may have been read as Latin-1."""
    return tuple(text.translate(_ESCAPES) if max(text, default="") <= "\xff" else text for text in texts)


def as_latin1(texts: Iterable[str]) -> tuple[str, ...]:
    """Return legacy text as a reader of Latin-1 sees it, and other text as it is."""
    return tuple(data.decode("latin-1") if (data := _legacy_bytes(text)) else text for text in texts)


def _legacy_bytes(text: str) -> bytes | None:
    return text.encode("utf-8", "surrogateescape") if is_legacy(text) else None


def _decode_utf8(data: bytes) -> str | None:
    """Return the data as UTF-8 text, or None if it is not that.

    ID3v1 cuts text off at 30 bytes, so a last character that is incomplete is dropped.
    """
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        start = data[: error.start]
        return start.decode("utf-8") if error.end == len(data) >= 28 and not start.isascii() else None


def _is_for_latin_letters(code_page: str) -> bool:
    return b"\xe9".decode(code_page, "replace") == "é"


def _detect_code_page(sample: bytes) -> str | None:
    import chardet

    encoding = chardet.detect(sample[:_SAMPLE_BYTES], include_encodings=_CODE_PAGES)["encoding"]
    name = codecs.lookup(encoding or "cp1252").name
    return None if name == "cp1252" else name
