"""The owner's decisions on songs: add, accept, reject and remove labels."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Literal

from graphtag import selection
from graphtag.engine.hierarchy import most_specific_names
from graphtag.errors import InputError, LimitError, NotFoundError
from graphtag.history.recording import recording
from graphtag.kinds import KINDS, SINGULAR, Kind
from graphtag.labels.snapshot import current_basis, label_snapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.labels import MAX_LABELS_A_SONG, split_labels
from graphtag.names import printable
from graphtag.results import Decision, Said, Songs
from graphtag.store import guesses, labels, tree
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

Action = Literal["add", "accept", "reject", "remove"]
Pair = tuple[str, str]  # a song's id and a label


def decide(ws: Workspace, action: Action, which: Songs, names: Mapping[Kind, Sequence[str]]) -> Decision:
    """Store a decision whole or not at all. With no names, accept or reject the songs' answers."""
    if any(len(given) > MAX_LABELS_A_SONG for given in names.values()):
        raise LimitError(f"That is more labels than the limit of {MAX_LABELS_A_SONG:,} a song.")
    named = any(names.values())
    if not named and action in ("add", "remove"):
        raise InputError(f"Name a tag or a genre to {action}.")
    ids = selection.select(ws, which)
    if not ids:
        raise NotFoundError("No song is selected, so nothing was changed. `graphtag find` shows a selection.")
    answers = {} if named else {kind: _answers(ws, kind, ids) for kind in KINDS}
    if not named and not any(answers.values()):
        raise NotFoundError(
            f"These songs have no current guesses to {action}. Run `graphtag infer --all`, or where it "
            "is not sure, `graphtag label add`."
        )
    added, removed = list[Said](), list[Said]()
    summary = f"{action.capitalize()} {', '.join(chain(*names.values())) or 'the guesses'}"
    with recording(ws, summary) as recorder, ws.db.transaction() as tx:
        for kind in KINDS:
            if pairs := named_pairs(ws, tx, kind, action, ids, names[kind]) if named else answers[kind]:
                new, gone = store_pairs(tx, kind, action, pairs)
                added, removed = added + new, removed + gone
    return Decision(added, removed, recorder.id)


def named_pairs(
    ws: Workspace, tx: Transaction, kind: Kind, action: Action, ids: Sequence[str], typed: Sequence[str]
) -> set[Pair]:
    if not typed:
        return set()
    vocabulary = Vocabulary(tx, kind)
    texts = []
    for text in typed:
        parts = [text] if vocabulary.own(text) else split_labels([text], ws.settings.separators)
        if not parts:
            raise InputError(
                f"{printable(text)!r} is empty or a placeholder, and cannot be a {SINGULAR[kind]}."
            )
        texts += parts
    names = [vocabulary.ensure(text) if action == "add" else vocabulary.require(text) for text in texts]
    return {(id, name) for id in ids for name in names}


def _answers(ws: Workspace, kind: Kind, ids: Sequence[str]) -> set[Pair]:
    """The stored answers, without the genres that only stand above others.

    Each decision makes all other guesses stale, so a stale one counts unless its own song has labels or
    rejections, which it may contradict.
    """
    said = label_snapshot(ws, kind)
    stored = guesses.of_songs(ws.db, kind, ids, current_basis(ws, said))
    decided = {one.song for one in labels.of_songs(ws.db, kind, ids)}
    chosen: dict[str, list[str]] = {}
    for guess in stored:
        if guess.chosen and not (guess.stale and guess.song in decided):
            chosen.setdefault(guess.song, []).append(guess.name)
    return {(song, name) for song, names in chosen.items() for name in most_specific_names(names, said.tree)}


def store_pairs(
    tx: Transaction, kind: Kind, action: Action, pairs: set[Pair]
) -> tuple[list[Said], list[Said]]:
    """Returns the edges that were added and removed."""
    before = _touched(tx, kind, action, pairs)
    source = "accepted" if action == "accept" else "owner"
    after = {Said(id, kind, name, source, action == "reject") for id, name in pairs if action != "remove"}
    if action in ("add", "accept"):
        after |= {said for said in before if not said.rejected}
    added, removed = (sorted(part, key=repr) for part in (after - before, before - after))
    labels.say(tx, kind, added, removed)
    if removed:
        labels.sweep(tx, kind)
    return added, removed


def _touched(tx: Transaction, kind: Kind, action: Action, pairs: set[Pair]) -> set[Said]:
    """The edges to these labels, and those up or down the tree that the decision contradicts."""
    edges = labels.of_songs(tx, kind, sorted({id for id, _ in pairs}))
    parents = tree.read(tx) if kind == "genres" and edges and action != "remove" else {}
    above = cache(lambda name: tree.closure([name], parents))
    if action == "reject":
        clashing = {e for e in edges if not e.rejected and any((e.song, n) in pairs for n in above(e.name))}
    else:
        implied = {(id, other) for id, name in pairs for other in above(name)}
        clashing = {e for e in edges if e.rejected and (e.song, e.name) in implied}
    return clashing | {e for e in edges if (e.song, e.name) in pairs}
