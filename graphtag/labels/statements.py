"""Turn the values in a source into its statement: the source's own values, and since when it has had them.

A value that only repeats what graphtag wrote is an *echo*. It is set apart, and gives no label for as long
as the source repeats it. Otherwise a guess that was written to a file would come back as a label.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from graphtag.labels.resolve import holds_genre_field
from graphtag.labels.vocabulary import COMMENT, FILE, Vocabulary, spelling_key
from graphtag.names import label_key
from graphtag.store.inputs import SourceValues

_JOINERS = re.compile("[/,;|]")  # what programs put between the values of a field


class WrittenNames(NamedTuple):
    """The names that graphtag wrote and that a source can have copied for a song."""

    guesses: Collection[str] = ()
    labels: Mapping[str, list[str]] = {}  # each with the source's own names for it at the time


def revised(
    old: SourceValues,
    shown: Sequence[str],
    vocabulary: Vocabulary,
    written: WrittenNames,
    own: Collection[str],
    order: int,
) -> SourceValues:
    """Return a source's statement once it shows these values.

    `own` are names that are known to be the source's own. `order` numbers the names that are new. It is 0
    for a change that must overrule nothing, such as graphtag's own edit of a file.

    For example, a file has `Rap`, which is merged into Hip-Hop, and graphtag writes `Hip-Hop; Trap` with
    Trap as a guess. The statement is still `Rap`:

        >>> old = SourceValues("file", ["Rap"], since={}, dropped={}, echoes={}, shown=["Rap"])
        >>> written = WrittenNames(guesses=["Trap"], labels={"Hip-Hop": ["Rap"]})
        >>> new = revised(old, ["Hip-Hop", "Trap"], Vocabulary("genres"), written, own=["Rap"], order=0)
        >>> new.values, new.echoes
        (['Rap'], {'Hip-Hop': ['Rap'], 'Trap': []})
    """
    key = partial(spelling_key, vocabulary.kind)
    guesses = {part for guess in written.guesses for part in (guess, *_JOINERS.split(guess)) if part.strip()}
    ours = {**written.labels, **{guess: list[str]() for guess in guesses}}
    own_keys = set(map(key, own))
    originals = {key(name): names for name, names in ours.items() if key(name) not in own_keys}
    originals |= {key(name): names for name, names in old.echoes.items()}

    def original_names(name: str) -> list[str] | None:
        """Return the source's own names that an echo has replaced, or None if the name is no echo."""
        if not originals or key(name) in originals or key(name) in own_keys:
            return originals.get(key(name))
        return _unglued(name, ours | {piece: [piece] for piece in own}, originals.keys(), vocabulary)

    values, echoes = list[str](), dict[str, list[str]]()
    for value in shown:
        names = [value] if not originals or key(value) in originals else vocabulary.split(value, old.source)
        echoed = {name: replaced for name in names if (replaced := original_names(name)) is not None}
        values += [part for name in names for part in echoed.get(name, [name])] if echoed else [value]
        echoes |= echoed
    new = old._replace(values=list(dict.fromkeys(values)), echoes=echoes, shown=list(shown))
    return _numbered(old, new, vocabulary, order) if order or old.values else new


def own_names(statement: SourceValues, vocabulary: Vocabulary) -> list[str]:
    """Return the names in a source's own values, junk included."""
    return [name for value in statement.values for name in vocabulary.split(value, statement.source)]


def _unglued(
    text: str, originals: Mapping[str, list[str]], echo_keys: Collection[str], vocabulary: Vocabulary
) -> list[str] | None:
    """Return the source's own names in a text that glues known names together, one of them an echo.

    A program may join the file's `Deep House` and the guess `Tech House` into `Deep House Tech House`.
    That gives `["Deep House"]`. A text with anything else in it gives None.
    """
    rest, pieces = label_key(text), list[str]()
    for piece in sorted(originals, key=len, reverse=True):
        if label_key(piece) in rest:
            rest = rest.replace(label_key(piece), "")
            pieces.append(piece)
    has_echo = any(spelling_key(vocabulary.kind, piece) in echo_keys for piece in pieces)
    if _JOINERS.sub("", rest) or not has_echo:
        return None
    return [name for piece in pieces for name in originals[piece]]


def _numbered(old: SourceValues, new: SourceValues, vocabulary: Vocabulary, order: int) -> SourceValues:
    """Give `order` to the names that came and went.

    A name that returns keeps its old number, except in a file, or in a collection that had another genre
    meanwhile. So a table that is half saved during a scan brings back no label that the owner has removed.
    """
    key = partial(spelling_key, vocabulary.kind)
    before = {key(name): name for name in own_names(old, vocabulary)}
    after = {key(name) for name in own_names(new, vocabulary)}
    came, went = after - before.keys(), before.keys() - after
    is_genre_field = vocabulary.kind == "genres" and holds_genre_field(old.source)
    renumber = order and (old.source in (FILE, COMMENT) or (is_genre_field and before))
    since = dict.fromkeys(went, 0) | dict(old.since)
    since |= {name: order for name in came if renumber or name not in since}
    dropped = {name: when for name, when in old.dropped.items() if key(name) not in after}
    if is_genre_field and order:
        dropped |= {before[name]: order for name in went}
    return new._replace(since=since, dropped=dropped)
