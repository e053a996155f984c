"""The text of a field that lists certain labels. Nothing here touches a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from graphtag.errors import WriteError
from graphtag.labels.vocabulary import COMMENT, FILE
from graphtag.loaders.labels import MY_TAG_SEPARATOR, MY_TAGS, comment_tags, field_values
from graphtag.loaders.tags.codepages import is_legacy
from graphtag.loaders.tags.fields import genre_names
from graphtag.loaders.tags.metadata import MAX_FIELD_LENGTH
from graphtag.loaders.tags.slots import Texts

_WORD = re.compile(r"[^ ;,/]*[^\0-\x7f][^ ;,/]*")  # with a letter that code pages differ on


@dataclass(frozen=True)
class ListField:
    """A genre, mood or grouping field."""

    separators: Sequence[str]
    joins: bool | None  # whether several labels make one value; None follows the field's habit
    numbered: bool = False  # `17` means Rock.
    source: ClassVar = FILE

    def values(self, texts: Texts) -> list[str]:
        return field_values(genre_names(texts) if self.numbered else texts, self.separators) if texts else []

    editable = values

    def is_in_form(self, texts: Texts) -> bool:
        count = len(self.values(texts))
        return self.joins is None or count < 2 or len(texts) == (1 if self.joins else count)

    def listing(self, texts: Texts, values: Sequence[str], *, anew: bool) -> Texts:
        """The field with these values. Unless `anew`, what it has keeps its wording if it all stays."""
        old, result = self.values(texts), tuple(values)
        if not anew and list(values[: len(old)]) == old:
            result = (*(text for text in texts if self.values((text,))), *values[len(old) :])
        separator = next(iter(self.separators), "")
        is_habit = len(texts) == 1 and separator and separator in texts[0]
        if len(result) > 1 and (is_habit if self.joins is None else self.joins):
            if not separator:
                raise WriteError("its format holds several labels only with a separator, and none is set")
            result = ((f"{separator} " if separator in ";," else separator).join(result),)
        if len("\n".join(result)) > MAX_FIELD_LENGTH:
            raise WriteError(f"a field would be longer than the limit of {MAX_FIELD_LENGTH:,} characters")
        return result


@dataclass(frozen=True)
class CommentField:
    """A comment, which holds tags as Rekordbox writes them: `great intro /* Dark / Peak */`."""

    source: ClassVar = COMMENT

    def values(self, texts: Texts) -> list[str]:
        return comment_tags(texts)

    def editable(self, texts: Texts) -> list[str]:
        """Hashtags are part of the owner's prose."""
        return comment_tags(block[0] for text in texts[:1] for block in MY_TAGS.finditer(text))

    def is_in_form(self, texts: Texts) -> bool:
        return True

    def listing(self, texts: Texts, values: Sequence[str], *, anew: bool) -> Texts:
        """The comment with these values between /* and */."""
        first, *others = texts or ("",)
        old, blocks = self.editable(texts), list(MY_TAGS.finditer(first))
        if not blocks:
            first = f"{first} {_block(values)}" if first else _block(values)
        elif list(values[: len(old)]) == old:
            new = _block([blocks[-1][1].strip(), *values[len(old) :]])
            first = first[: blocks[-1].start()] + new + first[blocks[-1].end() :]
        else:
            before = MY_TAGS.sub("", first[: blocks[-1].start()])
            first = (before + _block(values) + first[blocks[-1].end() :]).strip()
        return tuple(filter(None, (first, *others)))


def as_stored(texts: Texts, shown: Texts, stored: Texts) -> Texts:
    """The texts, in which words that were read from an old code page get their stored bytes back.

    A word that is new and not ASCII needs Unicode, and then all the field is stored as it is shown.
    """
    if shown == stored:
        return texts
    read, raw = (_WORD.findall(" ".join(one)) for one in (shown, stored))
    words = dict(zip(read, raw, strict=True)) if len(read) == len(raw) else {}
    if all(is_legacy(words.get(word, "")) for word in _WORD.findall(" ".join(texts))):
        return tuple(_WORD.sub(lambda word: words[word[0]], text) for text in texts)
    if any(map(is_legacy, stored)) and "\ufffd" in "".join(texts):
        raise WriteError("a field is in an unknown code page; name that with the setting tag_encoding")
    return texts


def _block(names: Sequence[str]) -> str:
    return f"/* {MY_TAG_SEPARATOR.join(filter(None, names))} */" if names else ""
