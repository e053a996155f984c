"""Turns the values in a source into its statement: the source's own words, and since when it has said them.

Every value passes through `revised`, which sets apart whatever graphtag itself wrote. Such an *echo* gives
no label, for as long as the source repeats it.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from graphtag.labels.resolve import holds_genre_field
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary, spelling_key
from graphtag.names import label_key
from graphtag.store.inputs import Words

_JOINERS = re.compile("[/,;|]")  # what programs put between the values of a field


class Written(NamedTuple):
    """What graphtag wrote that a source can have copied for a song."""

    guesses: Collection[str] = ()
    labels: Mapping[str, list[str]] = {}  # each with the source's own names for it at the time


def revised(
    old: Words,
    shown: Sequence[str],
    vocabulary: Vocabulary,
    written: Written,
    own: Collection[str],
    order: int,
) -> Words:
    """Return what a source says once it shows these values.

    `own` are names that are known to be the source's own. `order` numbers what is new. It is 0 for a change
    that is no news, such as graphtag's own edit of a file.

    For example, a file says `Rap`, which is merged into Hip-Hop, and graphtag writes `Hip-Hop; Trap` with
    Trap as a guess. The file's own word is still `Rap`.
    """
    key = partial(spelling_key, vocabulary.kind)
    parts = {part for guess in written.guesses for part in (guess, *_JOINERS.split(guess)) if part.strip()}
    ours = {**written.labels, **{part: list[str]() for part in parts}}
    own_keys = set(map(key, own))
    meanings = {key(name): names for name, names in ours.items() if key(name) not in own_keys}
    meanings |= {key(name): names for name, names in old.echoes.items()}

    def stands_for(name: str) -> list[str] | None:
        if key(name) in meanings or key(name) in own_keys:
            return meanings.get(key(name))
        return _unglued(name, {**ours, **{one: [one] for one in own}}, meanings.keys(), vocabulary)

    values, echoes = list[str](), dict[str, list[str]]()
    for value in shown:
        names = [value] if not meanings or key(value) in meanings else vocabulary.split(value, old.source)
        found = {name: meant for name in names if meanings and (meant := stands_for(name)) is not None}
        values += [one for name in names for one in found.get(name, [name])] if found else [value]
        echoes |= found
    new = old._replace(values=list(dict.fromkeys(values)), echoes=echoes, shown=list(shown))
    return _timed(old, new, vocabulary, order) if order or old.values else new


def own_names(words: Words, vocabulary: Vocabulary) -> list[str]:
    """Return the names in a source's own values, junk included."""
    return [name for value in words.values for name in vocabulary.split(value, words.source)]


def _unglued(
    text: str, pieces: Mapping[str, list[str]], written: Collection[str], vocabulary: Vocabulary
) -> list[str] | None:
    """If a text is only known names in a row, as in `Deep House Tech House`, return the source's own ones."""
    rest, found = label_key(text), list[str]()
    for piece in sorted(pieces, key=len, reverse=True):
        if label_key(piece) in rest:
            rest = rest.replace(label_key(piece), "")
            found.append(piece)
    if _JOINERS.sub("", rest) or not any(spelling_key(vocabulary.kind, one) in written for one in found):
        return None
    return [name for piece in found for name in pieces[piece]]


def _timed(old: Words, new: Words, vocabulary: Vocabulary, order: int) -> Words:
    """Number the names that came and went.

    A name that returns is news only in a file, or in a collection that had another genre meanwhile. So a
    table that is half saved during a scan brings back no label that the owner has removed.
    """
    key = partial(spelling_key, vocabulary.kind)
    before, after = ({key(name): name for name in own_names(one, vocabulary)} for one in (old, new))
    is_genre_field = vocabulary.kind == "genres" and holds_genre_field(old.source)
    returns_are_news = order and (old.source in (FILE, COMMENT) or (is_genre_field and before))
    since = dict.fromkeys(before.keys() - after.keys(), 0) | dict(old.since)
    since |= {name: order for name in after.keys() - before.keys() if returns_are_news or name not in since}
    dropped = {name: when for name, when in old.dropped.items() if key(name) not in after}
    if is_genre_field and order:
        dropped |= {before[name]: order for name in before.keys() - after.keys()}
    return new._replace(since=since, dropped=dropped)
