"""The text of a field once labels are added to it. Nothing here touches a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graphtag.errors import WriteError
from graphtag.loaders.labels import MY_TAG_SEPARATOR, MY_TAGS, comment_tags, split_labels
from graphtag.loaders.tags.fields import genre_names
from graphtag.loaders.tags.metadata import MAX_FIELD_LENGTH
from graphtag.names import label_key
from graphtag.writing.slots import Texts


def key_set(names: Sequence[str]) -> set[str]:
    return set(map(label_key, names))


@dataclass(frozen=True)
class ListField:
    """A genre or mood field."""

    separators: Sequence[str]
    one_value: bool  # The format has no list of values.
    numbered: bool = False  # `17` means Rock.

    def labels(self, texts: Texts) -> list[str]:
        return split_labels(genre_names(texts) if self.numbered else texts, self.separators)

    def with_labels(self, texts: Texts, names: list[str], replace: bool) -> Texts | None:
        """The new text, or None if the old one will do. `Unknown` and the like make way."""
        new = _missing(names, self.labels, texts, replace)
        if new is None:
            return None
        kept = () if replace else tuple(text for text in texts if split_labels([text], self.separators))
        separator = next(iter(self.separators), "")
        result = (*kept, *new)
        if self.one_value or (len(kept) == 1 and separator and separator in kept[0]):
            if len(result) > 1 and not separator:
                raise WriteError("its format holds several labels only with a separator, and none is set")
            result = ((f"{separator} " if separator in ";," else separator).join(result),)
        _check(new, lambda name: self.labels((name,)), self.labels(result))
        if len("\n".join(result)) > MAX_FIELD_LENGTH:
            raise WriteError(f"a field would be longer than the limit of {MAX_FIELD_LENGTH:,} characters")
        return result


class CommentField:
    """A comment, which holds tags as Rekordbox writes them: `great intro /* Dark / Peak */`."""

    def labels(self, texts: Texts) -> list[str]:
        return comment_tags(texts)

    def with_labels(self, texts: Texts, names: list[str], replace: bool) -> Texts | None:
        """The new text, or None if the old one will do. `replace` replaces tags between /* and */ only."""
        prose = tuple(MY_TAGS.sub("", text).strip() for text in texts)
        if replace and key_set(self.labels(texts)) == key_set([*names, *self.labels(prose)]):
            return None
        first, *others = (prose if replace else texts) or ("",)
        new = _missing(names, self.labels, (first, *others), replace=False) or []
        if not (new or replace):
            return None
        blocks = list(MY_TAGS.finditer(first))
        if new and blocks:
            block = blocks[-1]
            first = first[: block.start()] + _block([block[1].strip(), *new]) + first[block.end() :]
        elif new:
            first = f"{first} {_block(new)}" if first else _block(new)
        result = tuple(filter(None, (first, *others)))
        _check(new, lambda name: self.labels((_block([name]),)), self.labels(result))
        return result


def _block(names: list[str]) -> str:
    return f"/* {MY_TAG_SEPARATOR.join(filter(None, names))} */"


def _missing(
    names: list[str], labels: Callable[[Texts], list[str]], texts: Texts, replace: bool
) -> list[str] | None:
    """The names to put in, or None if the field already says what it should."""
    present = key_set(labels(texts))
    if replace:
        return names if key_set(names) != present else None
    return [name for name in names if label_key(name) not in present] or None


def _check(names: list[str], alone: Callable[[str], list[str]], together: list[str]) -> None:
    present = key_set(together)
    for name in names:
        if alone(name) != [name] or label_key(name) not in present:
            raise WriteError(f"the label {name!r} would not read back as that one label; rename it")
