"""Compute one song's labels by replaying its statements and decisions in order."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from graphtag.labels.vocabulary import FILE, Vocabulary, source_kind, spelling_key
from graphtag.loaders.sources.kinds import SOURCE_TYPES
from graphtag.store.inputs import Action, SourceValues, StoredDecision


class Edge(NamedTuple):
    """A label that a source gives a song, or one that the owner has rejected."""

    label: str
    source: str
    rejected: bool = False


class _Event(NamedTuple):
    """A step of the replay. A source can "give" a name or "replace" it; the other actions are decisions."""

    order: int
    by_owner: bool  # A decision sorts after the statement that it was made on, if their order is the same.
    action: Action | Literal["give", "replace"]
    name: str  # as it was spelled
    source: str


def resolve(
    statements: Iterable[SourceValues], decisions: Iterable[StoredDecision], vocabulary: Vocabulary
) -> set[Edge]:
    """Return a song's edges of one kind, from what its sources state and what the owner has decided.

    The later event wins, except that no source can overrule a rejection. For example:

        event                           genres          rejected
        the file gives Techno           Techno
        the owner rejects Electronic                    Electronic      Techno is under Electronic.
        a table gives Trance                            Electronic      So is Trance.
        the owner adds House            House                           The owner can lift a rejection.
    """
    events = sorted([*_statement_events(statements, vocabulary), *_decision_events(decisions, vocabulary)])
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


def holds_genre_field(source: str) -> bool:
    """Return whether a source is the audio files, or a program that keeps its own copy of their fields."""
    source_type = SOURCE_TYPES.get(source_kind(source))
    return source == FILE or bool(source_type and source_type.collection)


def decided_names(name: str, vocabulary: Vocabulary, *, typed: bool) -> list[str]:
    """Return the names that a decision is about.

    A decision on a field's value, such as `Warmup/Closing`, covers both parts once that value is split.
    A name that the owner `typed` is never split.
    """
    parts = [] if typed else vocabulary.read(name)
    return parts or vocabulary.read(name, "owner")


def _statement_events(statements: Iterable[SourceValues], vocabulary: Vocabulary) -> Iterator[_Event]:
    """Yield a "give" for each name in a statement, and a "replace" for each genre that it gave up.

    A genre that a file has replaced by another is outdated in a DJ program's copy too, and the reverse.
    A field that was only emptied replaces nothing.
    """
    for statement in statements:
        names = [name for value in statement.values for name in vocabulary.read(value, statement.source)]
        for name in names:
            since = statement.since.get(spelling_key(vocabulary.kind, name), 0) if statement.since else 0
            yield _Event(since, False, "give", name, statement.source)
        for name, order in statement.dropped.items():
            if names and vocabulary.label(name) not in map(vocabulary.label, names):
                yield _Event(order, False, "replace", name, statement.source)


def _decision_events(decisions: Iterable[StoredDecision], vocabulary: Vocabulary) -> Iterator[_Event]:
    for decision in decisions:
        source = "accepted" if decision.action == "accept" else "owner"
        for name in decided_names(decision.name, vocabulary, typed=decision.typed):
            yield _Event(decision.order, True, decision.action, name, source)


def _was_merged_with_a_given_label(name: str, events: Iterable[_Event], vocabulary: Vocabulary) -> bool:
    """Return whether a rejected name has since been merged with a label that the song was given.

    Such a rejection is ignored: a song that is Hip-Hop but not Rap stays Hip-Hop when Rap is merged into it.
    """
    rejected, *merged_into = vocabulary.lineage(name)
    if not merged_into:
        return False
    last_action = {e.name: e.action for e in events if e.action in ("give", "add", "accept", "remove")}
    lineages = (vocabulary.lineage(other) for other, action in last_action.items() if action != "remove")
    return any(lineage[-1] == merged_into[-1] and rejected not in lineage for lineage in lineages)
