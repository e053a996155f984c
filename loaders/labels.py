"""From the text of a field, a cell or a comment to labels."""

import html
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from graphtag.errors import LimitError
from graphtag.names import MAX_LABEL_LENGTH, clean_label, label_key

MAX_LABELS_A_SONG = 1000
MY_TAGS = re.compile(r"/\*((?:(?!/\*).)*?)\*/", re.DOTALL)
MY_TAG_SEPARATOR = " / "
# Not the sharp of `F#m`, the fragment of an address, or the number in `#1 hit`.
_HASHTAG = re.compile(r"(?<![^\s,;(\[])(?:#[^\s#,;()\[\]]+)+")
_ENTITY = re.compile(r"&(?:amp|apos|quot|#\d{2,5});", re.IGNORECASE)  # as in `R&amp;B`, from the web
_clean = lru_cache(maxsize=65536)(clean_label)  # A library repeats a few labels very often.


def split_labels(values: Iterable[str], separators: Sequence[str] = (";",)) -> list[str]:
    """The labels in the values, each as first spelled. A line break or a NUL always separates.

    Raises LimitError for a label that is too long, or for more than one song may have.
    """
    return unique_labels(_separated(values, separators))


def field_values(values: Iterable[str], separators: Sequence[str] = (";",)) -> list[str]:
    """As `split_labels`, for a genre or mood field: a list that is too long for one label is cut up."""
    plain = (_ENTITY.sub(lambda entity: html.unescape(entity[0].lower()), value) for value in values)
    return unique_labels(
        part
        for value in _separated(plain, separators)
        for part in (re.split("[,/]", value) if len(value) > MAX_LABEL_LENGTH else (value,))
    )


def _separated(values: Iterable[str], separators: Sequence[str]) -> list[str]:
    text = "\n".join(values)
    for separator in filter(None, (*separators, "\0", "\r")):
        text = text.replace(separator, "\n")
    return text.split("\n")


def unique_labels(values: Iterable[str]) -> list[str]:
    """The values that are labels, cleaned, each as first spelled."""
    labels: dict[str, str] = {}
    for value in dict.fromkeys(values):
        if name := _clean(value):
            labels.setdefault(label_key(name), name)
            if len(labels) > MAX_LABELS_A_SONG:
                raise LimitError(f"One song has more labels than the limit of {MAX_LABELS_A_SONG:,}.")
    return list(labels.values())


def comment_tags(comments: Iterable[str]) -> list[str]:
    """Rekordbox My Tags (`/* Dark / Peak */`) and `#hashtags`. What is past the limits is prose."""
    found: list[str] = []
    for comment in comments:
        for block in MY_TAGS.findall(comment):
            found += block.split(MY_TAG_SEPARATOR)
        for run in _HASHTAG.findall(MY_TAGS.sub(" ", comment)):
            words = (word.rstrip(".!?:\"'") for word in run.split("#"))
            found += (word for word in words if any(letter.isalpha() for letter in word))
    return unique_labels([word for word in found if _fits(word)][:MAX_LABELS_A_SONG])


def _fits(value: str) -> bool:
    try:
        return len(value) <= 2 * MAX_LABEL_LENGTH and clean_label(value) is not None
    except LimitError:
        return False
