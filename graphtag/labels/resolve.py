"""The one function that gives a song its labels: replay all that was said of it, in order."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from graphtag.labels.vocabulary import FILE, Vocabulary, spelling_key
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.store.inputs import Action, Decided, Words


class Edge(NamedTuple):
    """A label that a source gives a song, or one that the owner has rejected."""

    label: str
    source: str
    rejected: bool = False


class _Event(NamedTuple):
    order: int
    by_owner: bool  # A decision follows the words that it was made on, if their order is the same.
    action: Action | Literal["give", "replace"]
    name: str  # as it was spelled
    source: str


def resolve(said: Iterable[Words], decided: Iterable[Decided], vocabulary: Vocabulary) -> set[Edge]:
    """Return a song's edges of one kind, from what its sources say and what the owner has decided.

    The later word counts, except that no source can overrule a rejection. For example, a file says Techno,
    the owner rejects Electronic and then adds House. The rejection takes Techno away, since that is under
    Electronic, and adding House lifts it. So the song is House. Without the rejection it is both.
    """
    events = sorted([*_words(said, vocabulary), *_decisions(decided, vocabulary)])
    label_of, ancestry, key = vocabulary.label, vocabulary.ancestry, partial(spelling_key, vocabulary.kind)
    given: set[tuple[str, str]] = set()  # each name with its source
    rejected: set[str] = set()
    for _, _, action, name, source in events:
        label = label_of(name)
        match action:
            case "give" if not rejected or rejected.isdisjoint(ancestry(label)):
                given.add((name, source))
            case "replace":
                copies = {(other, by) for other, by in given if holds_genre_field(by)}
                given -= {(other, by) for other, by in copies if label_of(other) == label}
            case "add" | "accept":
                given.add((name, source))
                rejected -= ancestry(label)
            case "reject" if not _was_merged_with_a_given_label(name, events, vocabulary):
                given -= {(other, by) for other, by in given if label in ancestry(label_of(other))}
                rejected.add(label)
            case "remove":
                given -= {(other, by) for other, by in given if key(other) == key(name)}
                rejected.discard(label)
    edges = {Edge(label_of(name), source) for name, source in given}
    return edges | {Edge(label, "owner", rejected=True) for label in rejected}


def _was_merged_with_a_given_label(name: str, events: Iterable[_Event], vocabulary: Vocabulary) -> bool:
    """A song that is Hip-Hop but not Rap stays Hip-Hop when Rap is merged into that."""
    rejected, *merged_into = vocabulary.lineage(name)
    if not merged_into:
        return False
    last_said = {one.name: one.action for one in events if one.action in ("give", "add", "accept", "remove")}
    others = (vocabulary.lineage(other) for other, action in last_said.items() if action != "remove")
    return any(other[-1] == merged_into[-1] and rejected not in other for other in others)


def holds_genre_field(source: str) -> bool:
    """Return whether a source is the audio files, or a program that keeps its own copy of their fields."""
    kind = SOURCE_TYPES.get(source.partition(":")[0])
    return source == FILE or bool(kind and kind.collection)


def _words(said: Iterable[Words], vocabulary: Vocabulary) -> Iterator[_Event]:
    """A source gives its names. A genre that it has replaced by another is outdated in its copies too."""
    for words in said:
        names = [name for value in words.values for name in vocabulary.read(value, words.source)]
        for name in names:
            since = words.since.get(spelling_key(vocabulary.kind, name), 0) if words.since else 0
            yield _Event(since, False, "give", name, words.source)
        for name, order in words.dropped.items() if names else ():
            if vocabulary.label(name) not in map(vocabulary.label, names):
                yield _Event(order, False, "replace", name, words.source)


def _decisions(decided: Iterable[Decided], vocabulary: Vocabulary) -> Iterator[_Event]:
    for one in decided:
        for name in decided_names(one.name, vocabulary, typed=one.typed):
            yield _Event(one.order, True, one.action, name, "accepted" if one.action == "accept" else "owner")


def decided_names(name: str, vocabulary: Vocabulary, *, typed: bool) -> list[str]:
    """Return the names that a decision is about. It follows a field's value that is split later on."""
    return (not typed and vocabulary.read(name)) or vocabulary.read(name, "owner")
