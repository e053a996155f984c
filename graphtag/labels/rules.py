"""The inputs that say what the owner wants: a decision, a merge, a kept name, a place in the tree.

Each function returns inputs for `derive.change`, and stores nothing. Commands and hand edits share them.
"""

from collections.abc import Collection, Iterable, Sequence

from graphtag.errors import InputError, NotFoundError
from graphtag.labels import derive
from graphtag.labels.resolve import decided_names
from graphtag.labels.statements import own_names
from graphtag.labels.vocabulary import Alias, Place, Vocabulary
from graphtag.names import SINGULAR, Kind, clean_label, label_key, printable
from graphtag.results import Annotation
from graphtag.store import inputs
from graphtag.store.connection import Runner
from graphtag.store.inputs import Action, Decided, Input, Inputs, SongInputs

OWN_TREE = Input("own_tree")
DECIDED = ("owner", "accepted")  # the sources of the edges that decisions make


def decided(db: Runner, decisions: Collection[tuple[str, Kind, str, Action]]) -> Inputs:
    """Decide each (song, kind, label, action), after all that has been said of the song so far."""
    songs, vocabularies = inputs.of_songs(db, {id for id, *_ in decisions}), derive.vocabularies(db)
    orders, found = {id: song.next_order() for id, song in songs.items()}, Inputs()
    for id, kind, label, action in (one for one in decisions if one[0] in songs):
        vocabulary = vocabularies[kind]
        for name in _names_for(label, songs[id], vocabulary) if action == "remove" else [label]:
            typed = action == "add" or vocabulary.is_owners(name)
            found |= inputs.decision(id, Decided(kind, name, orders[id], action, typed))
    return found


def _names_for(label: str, song: SongInputs, vocabulary: Vocabulary) -> set[str]:
    """A removal names what gives the label now, so that it takes no other label that is merged in later."""
    said = [name for words in song.words(vocabulary.kind) for name in own_names(words, vocabulary)]
    said += [
        name
        for one in song.decisions
        if one.kind == vocabulary.kind
        for name in decided_names(one.name, vocabulary, typed=one.typed)
    ]
    return {name for name in said if vocabulary.label(name) == vocabulary.label(label)} or {label}


def action_of(edge: Annotation) -> Action:
    """Return the decision with which the owner makes such an edge."""
    return "reject" if edge.rejected else "accept" if edge.source == "accepted" else "add"


def alias(kind: Kind, name: str, to: str, *, renamed: bool = False) -> Inputs:
    """Make a name mean another, or with `NO_LABEL` nothing."""
    return {Input("alias", kind, label_key(name)): Alias(spelling=name, name=to, renamed=renamed)}


def placed(kind: Kind, name: str, parents: Iterable[str], *, listed: bool) -> Inputs:
    return {
        Input("place", kind, label_key(name)): Place(name=name, parents=sorted({*parents}), listed=listed)
    }


def kept(vocabulary: Vocabulary, name: str) -> Inputs:
    """Make a name a label as it stands. A label that it was another spelling of stays one too."""
    twin = None if vocabulary.is_merged(name) else vocabulary.find(name)
    return (alias(vocabulary.kind, twin, twin) if twin else {}) | alias(vocabulary.kind, name, name)


def renamed(vocabulary: Vocabulary, label: str, to: str, parents: Sequence[str]) -> Inputs:
    """Give a label a name that no other has. It keeps its place."""
    kind = vocabulary.kind
    wanted = Inputs({Input("alias", kind, label_key(to)): None}) | alias(kind, label, to, renamed=True)
    return wanted | placed(kind, to, parents, listed=label in vocabulary.listed)


def existing(vocabulary: Vocabulary, labels: Collection[str], name: str) -> str:
    """Return the one of the labels that a name means, or raise NotFoundError."""
    if (label := name if name in labels else vocabulary.label(name)) in labels:
        return label
    raise NotFoundError(
        f"There is no {SINGULAR[vocabulary.kind]} {printable(name)!r}. See `graphtag label list`."
    )


def cleaned(text: str, kind: Kind) -> str:
    """Return typed text as a label's name, or raise InputError."""
    if name := clean_label(text):
        return name
    raise InputError(f"{printable(text)!r} is empty or a placeholder, and cannot be a {SINGULAR[kind]}.")
