"""Split the text of a field, a table cell or a comment into labels.

Function        Text                         Labels
split_labels    Calm; Dark; calm             Calm, Dark
field_values    R&amp;B; Unknown             R&B
comment_tags    8A /* Dark / Peak */ #vinyl  Dark, Peak, vinyl
"""

import html
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from graphtag.errors import LimitError
from graphtag.names import MAX_LABEL_LENGTH, clean_label, label_key

MAX_LABELS_A_SONG = 1000
MY_TAGS = re.compile(r"/\*((?:(?!/\*).)*?)\*/", re.DOTALL)  # as Rekordbox writes them in a comment
MY_TAG_SEPARATOR = " / "
# A hashtag, but not the sharp of `F#m` or the fragment of a web address.
_HASHTAG = re.compile(r"(?<![^\s,;(\[])(?:#[^\s#,;()\[\]]+)+")
_ENTITY = re.compile(r"&(?:amp|apos|quot|#\d{2,5});", re.IGNORECASE)  # as in `R&amp;B`, from the web
_clean = lru_cache(maxsize=65536)(clean_label)  # A library repeats a few labels very often.


def split_labels(values: Iterable[str], separators: Sequence[str] = (";",)) -> list[str]:
    """Split values at the separators, line breaks and NULs, and return the distinct labels.

    Raises LimitError for a label that is too long, or for more labels than one song may have.
    """
    return unique_labels(_split(values, separators))


def field_values(values: Iterable[str], separators: Sequence[str] = (";",)) -> list[str]:
    """Return the distinct values of a genre or mood field.

    Unlike `split_labels`, it decodes HTML entities, and splits an over-long value at commas and slashes.
    """
    return list(_field_values(tuple(values), tuple(separators)))


@lru_cache(maxsize=4096)
def _field_values(values: tuple[str, ...], separators: tuple[str, ...]) -> list[str]:
    unescaped = (_ENTITY.sub(lambda entity: html.unescape(entity[0].lower()), value) for value in values)
    return unique_labels(
        part
        for value in _split(unescaped, separators)
        for part in (re.split("[,/]", value) if len(value) > MAX_LABEL_LENGTH else (value,))
    )


def unique_labels(values: Iterable[str]) -> list[str]:
    """Clean the values, and drop placeholders and repeats. Of several spellings, the first is kept."""
    labels: dict[str, str] = {}
    for value in dict.fromkeys(values):
        if name := _clean(value):
            labels.setdefault(label_key(name), name)
            if len(labels) > MAX_LABELS_A_SONG:
                raise LimitError(f"One song has more labels than the limit of {MAX_LABELS_A_SONG:,}.")
    return list(labels.values())


def comment_tags(comments: Iterable[str]) -> list[str]:
    """Return the Rekordbox My Tags and the hashtags in comments. Text beyond the limits is ignored."""
    tags: list[str] = []
    for comment in comments:
        for block in MY_TAGS.findall(comment):
            tags += block.split(MY_TAG_SEPARATOR)
        for run in _HASHTAG.findall(MY_TAGS.sub(" ", comment)):
            words = (word.rstrip(".!?:\"'") for word in run.split("#"))
            tags += (word for word in words if any(letter.isalpha() for letter in word))  # not `#1`
    return unique_labels([word for word in tags if _is_label(word)][:MAX_LABELS_A_SONG])


def _split(values: Iterable[str], separators: Sequence[str]) -> list[str]:
    text = "\n".join(values)
    for separator in filter(None, (*separators, "\0", "\r")):
        text = text.replace(separator, "\n")
    return text.split("\n")


def _is_label(value: str) -> bool:
    try:
        return len(value) <= 2 * MAX_LABEL_LENGTH and clean_label(value) is not None
    except LimitError:
        return False
