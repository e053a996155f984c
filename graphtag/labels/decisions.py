"""The owner's decisions on songs: add, accept, reject and remove labels."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

from graphtag.cache import digest
from graphtag.engine.hierarchy import most_specific_names
from graphtag.errors import GraphtagError, InputError, LimitError, NotFoundError
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.vocabulary import NO_LABEL
from graphtag.loaders.labels import MAX_LABELS_A_SONG, split_labels
from graphtag.names import KINDS, Kind
from graphtag.results import Annotation, Decision
from graphtag.store import guesses, labels, songs
from graphtag.store.connection import Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Action, Inputs
from graphtag.workspace import Workspace

Pair = tuple[str, str]  # a song's id and a label


def decide(
    ws: Workspace, action: Action, ids: Sequence[str], names: Mapping[Kind, Sequence[str]]
) -> Decision:
    """Store a decision on the named labels for some songs, whole or not at all."""
    if any(len(given) > MAX_LABELS_A_SONG for given in names.values()):
        raise LimitError(f"That is more labels than the limit of {MAX_LABELS_A_SONG:,} a song.")
    if not any(names.values()):
        raise InputError(f"Name a tag or a genre to {action}.")
    _refuse_empty(ids)
    effect, summary = Effect(), f"{action.capitalize()} {', '.join(chain(*names.values()))}"
    with recording(ws, summary) as recorder, ws.db.transaction() as tx:
        for kind, typed in names.items():
            meant = meant_labels(ws, tx, kind, typed, must_exist=action != "add")
            effect.extend(store_pairs(tx, kind, action, {(id, label) for id in ids for label in meant}))
    return _as_decision(effect, recorder.id)


def decide_guesses(ws: Workspace, action: Action, ids: Sequence[str], model_version: str) -> Decision:
    """Accept or reject the chosen guesses of some songs, whole or not at all."""
    _refuse_empty(ids)
    chosen = {kind: _chosen_guesses(ws, kind, ids, model_version) for kind in KINDS}
    if not any(chosen.values()):
        raise NotFoundError(
            f"These songs have no current guesses to {action}. Run `graphtag infer --all`, or where it "
            "is not sure, `graphtag label add`."
        )
    effect = Effect()
    with recording(ws, f"{action.capitalize()} the guesses") as recorder, ws.db.transaction() as tx:
        for kind, pairs in chosen.items():
            effect.extend(store_pairs(tx, kind, action, pairs))
    return _as_decision(effect, recorder.id)


def confirm(ws: Workspace, ids: Sequence[str], kind: Kind, name: str) -> Decision:
    """Confirm a label, by a decision that stands beside whatever gave it."""
    with recording(ws, f"Confirm {name}"):
        first, second = decide(ws, "add", ids, {kind: [name]}), decide(ws, "accept", ids, {kind: [name]})
    return Decision(
        [*first.added, *second.added], [*first.removed, *second.removed], first.change or second.change
    )


def _refuse_empty(ids: Sequence[str]) -> None:
    if not ids:
        raise NotFoundError("No song is selected, so nothing was changed. `graphtag find` shows a selection.")


def _as_decision(effect: Effect, change: int | None) -> Decision:
    return Decision(sorted(effect.added, key=repr), sorted(effect.removed, key=repr), change)


def meant_labels(
    ws: Workspace, tx: Transaction, kind: Kind, typed: Sequence[str], *, must_exist: bool
) -> list[str]:
    """Return the labels that the owner means by what they typed. A new one is spelled as it was typed."""
    if not typed:
        return []
    vocabulary, nodes, names = derive.vocabularies(tx)[kind], labels.nodes(tx, kind), list[str]()
    for text in typed:
        is_label = vocabulary.label(text) in nodes
        names += (not is_label and split_labels([text], ws.settings.separators)) or [
            rules.cleaned(text, kind)
        ]
    if must_exist:
        return [rules.existing(vocabulary, nodes, name) for name in names]
    return [vocabulary.find(name) or name for name in names]


def store_pairs(tx: Transaction, kind: Kind, action: Action, pairs: Collection[Pair]) -> Effect:
    """Store a decision for each song and label, unless it is so already."""
    if not pairs:
        return Effect()
    vocabulary, wanted = derive.vocabularies(tx)[kind], Inputs()
    edges = labels.of_songs(tx, kind, sorted({id for id, _ in pairs}))
    if action == "remove":
        pairs = {*pairs} & {(edge.song, edge.name) for edge in edges}
    else:
        own = (edge for edge in edges if edge.source in rules.DECIDED and rules.action_of(edge) == action)
        pairs = {*pairs} - {(edge.song, edge.name) for edge in own}
    for name in {name for _, name in pairs if action == "add" and vocabulary.label(name) == NO_LABEL}:
        wanted |= rules.kept(vocabulary, name)  # The owner can name what they once called junk.
    decisions = [(id, kind, name, action) for id, name in pairs]
    return derive.change(tx, wanted | rules.decided(tx, decisions))


def _chosen_guesses(ws: Workspace, kind: Kind, ids: Sequence[str], model_version: str) -> set[Pair]:
    """Return the chosen guesses, without the genres that only stand above others.

    Each decision makes all other guesses stale, so a stale one counts unless its own song has labels or
    rejections, which it may contradict.
    """
    said = label_snapshot(ws, kind)
    stored = guesses.of_songs(ws.db, kind, ids, model_version)
    decided = {one.song for one in labels.of_songs(ws.db, kind, ids)}
    chosen: dict[str, list[str]] = {}
    for guess in stored:
        if guess.chosen and not (guess.stale and guess.song in decided):
            chosen.setdefault(guess.song, []).append(guess.name)
    return {(song, name) for song, names in chosen.items() for name in most_specific_names(names, said.tree)}


# Decisions from a view that may be out of date. Each names the versions of the songs that it was made on.

Step = tuple[Action, Sequence[str]]  # what to do, and with which labels


class OutdatedError(GraphtagError):
    """What a decision was about has changed since it was shown."""


class OverrulingError(GraphtagError):
    """A decision on several songs would take these labels or rejections from some of them."""

    def __init__(self, lost: Sequence[Annotation]) -> None:
        super().__init__("That would overrule what was said of some of these songs.")
        self.lost = lost


def song_version(said: Iterable[Annotation]) -> str:
    """Changes with a song's labels and rejections."""
    return digest(sorted({(one.kind, one.name, one.rejected) for one in said}))[:12]


def decide_as_seen(
    ws: Workspace, kind: Kind, steps: Sequence[Step], versions: Mapping[str, str], *, overrule: bool
) -> dict[str, set[Annotation]]:
    """Returns all that is then said of each song. Those that have left the library are passed over."""
    with ws.db.transaction() as tx:
        said, lost = _unchanged(tx, versions), list[Annotation]()
        for action, names in steps:
            # The starter's guesses need not be labels yet.
            meant = meant_labels(ws, tx, kind, names, must_exist=action == "remove")
            effect = store_pairs(tx, kind, action, {(id, label) for id in said for label in meant})
            for one in (edge for edge in effect.added | effect.removed if edge.song in said):
                said[one.song] ^= {one}
            lost += sorted((edge for edge in effect.removed if edge.song in said), key=repr)
        if lost and len(said) > 1 and not overrule:
            raise OverrulingError(lost)
    return said


def _unchanged(tx: Transaction, versions: Mapping[str, str]) -> dict[str, set[Annotation]]:
    present = songs.by_id(tx, list(versions))
    if not present:
        raise OutdatedError("That is no longer in the library.")
    said = {id: set[Annotation]() for id in present}
    for one in labels.of_all_kinds(tx, list(present)):
        said[one.song].add(one)
    if changed := [song for id, song in present.items() if song_version(said[id]) != versions[id]]:
        others = f" and {len(changed) - 1:,} more" * (len(changed) > 1)
        raise OutdatedError(f"The labels of {changed[0].title}{others} have just changed. Look again.")
    return said
