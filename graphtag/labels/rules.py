"""Build the inputs that the owner can give: a decision, an alias, a place in the tree.

These functions store nothing. Commands and hand edits pass what they return to `derive.change`.
"""

from collections.abc import Collection, Iterable, Sequence

from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive
from graphtag.labels.resolve import decided_names
from graphtag.labels.statements import own_names
from graphtag.labels.vocabulary import Alias, Place, Vocabulary, is_field
from graphtag.names import SINGULAR, Kind, clean_label, label_key, printable
from graphtag.results import Annotation
from graphtag.store import inputs
from graphtag.store.connection import Runner
from graphtag.store.inputs import Action, Input, Inputs, SongInputs, StoredDecision

OWN_TREE = Input("own_tree")
DECISION_SOURCES = ("owner", "accepted")  # the sources of the edges that decisions make

SongDecision = tuple[str, Kind, str, Action]  # a song's id, a kind, a label, and what to do with it


def decided(db: Runner, decisions: Collection[SongDecision], copied: Iterable[Annotation] = ()) -> Inputs:
    """Return the inputs for some decisions, each ordered after all that its song has so far.

    `copied` are the edges that the decisions stand in for. A field's name among them does not count as typed,
    so it keeps its place in the tree.
    """
    from_fields = {e.name for e in copied if e.source not in DECISION_SOURCES and is_field(e.kind, e.source)}
    songs, vocabularies = inputs.of_songs(db, {id for id, *_ in decisions}), derive.vocabularies(db)
    orders, new_inputs = {id: song.next_order() for id, song in songs.items()}, Inputs()
    for id, kind, label, action in decisions:
        if id not in songs:
            continue
        vocabulary = vocabularies[kind]
        names = _names_to_remove(label, songs[id], vocabulary) if action == "remove" else {label}
        for name in names:
            typed = name not in from_fields and (action == "add" or vocabulary.is_owners(name))
            new_inputs |= inputs.decision(id, StoredDecision(kind, name, orders[id], action, typed))
    return new_inputs


def alias(kind: Kind, name: str, to: str, *, renamed: bool = False) -> Inputs:
    """Return the rule that makes a name mean another, or with `NO_LABEL` nothing."""
    return {Input("alias", kind, label_key(name)): Alias(spelling=name, name=to, renamed=renamed)}


def placed(kind: Kind, name: str, parents: Iterable[str], *, listed: bool) -> Inputs:
    """Return the rule that gives a label these parents. With `listed`, it is in the owner's tree."""
    place = Place(name=name, parents=sorted(set(parents)), listed=listed)
    return {Input("place", kind, label_key(name)): place}


def kept(vocabulary: Vocabulary, name: str) -> Inputs:
    """Return the rules that make a name a label exactly as it is spelled.

    If `DnB` was read as Drum & Bass, the library then has both.
    """
    twin = None if vocabulary.is_merged(name) else vocabulary.find(name)
    return (alias(vocabulary.kind, twin, twin) if twin else {}) | alias(vocabulary.kind, name, name)


def renamed(vocabulary: Vocabulary, label: str, to: str, parents: Sequence[str]) -> Inputs:
    """Return the rules that give a label a name that no other has, and keep it under its parents."""
    kind = vocabulary.kind
    aliases = Inputs({Input("alias", kind, label_key(to)): None}) | alias(kind, label, to, renamed=True)
    return aliases | placed(kind, to, parents, listed=label in vocabulary.listed)


def action_of(edge: Annotation) -> Action:
    """Return the decision with which the owner makes such an edge."""
    if edge.rejected:
        return "reject"
    return "accept" if edge.source == "accepted" else "add"


def existing(vocabulary: Vocabulary, labels: Collection[str], name: str) -> str:
    """Return the one of the labels that a name means, or raise NotFoundError."""
    label = name if name in labels else vocabulary.label(name)
    if label in labels:
        return label
    raise NotFoundError(
        f"There is no {SINGULAR[vocabulary.kind]} {printable(name)!r}. See `graphtag label list`."
    )


def named(vocabulary: Vocabulary, labels: Collection[str], text: str) -> list[str]:
    """Return the labels that a text means, which are several for a field's value such as `R&B/Soul`."""
    parts = [] if text in labels or vocabulary.label(text) in labels else vocabulary.labels_in(text)
    return parts if parts and set(parts).issubset(labels) else [existing(vocabulary, labels, text)]


def cleaned(text: str, kind: Kind) -> str:
    """Return typed text as a label's name, or raise InputError."""
    if name := clean_label(text):
        return name
    raise InputError(f"{printable(text)!r} is empty or a placeholder, and cannot be a {SINGULAR[kind]}.")


def _names_to_remove(label: str, song: SongInputs, vocabulary: Vocabulary) -> set[str]:
    """Return the names that give a song a label now.

    A removal is stored for these and not for the label, so that it spares a name that is merged in later.
    """
    names = [name for statement in song.words(vocabulary.kind) for name in own_names(statement, vocabulary)]
    for decision in song.decisions:
        if decision.kind == vocabulary.kind:
            names += decided_names(decision.name, vocabulary, typed=decision.typed)
    return {name for name in names if vocabulary.label(name) == vocabulary.label(label)} or {label}
