"""Change inputs, and derive the labels of the songs concerned again. Labels change in no other way.

After every transaction, each song's edges are `resolve` of its inputs, and the Tag and Genre nodes are the
labels that have songs, those in the owner's tree, those that the starter guesses, and their ancestors.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from graphtag.errors import LimitError
from graphtag.labels import recorder
from graphtag.labels.resolve import resolve
from graphtag.labels.vocabulary import VERSION, Rules, Vocabulary, is_field
from graphtag.names import KINDS, Kind, Tree, closure
from graphtag.results import Annotation
from graphtag.store import guesses, inputs, labels, library, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Difference, Inputs, SongInputs, Stated
from graphtag.workspace import Workspace

MAX_LABELS = 20_000
_BATCH = 5000
_MOST_DELETED = 20_000  # guesses, with their labels
_MOST_GUESSES_KEPT = 5000  # songs; for more, guessing again is cheaper than the history
Vocabularies = Mapping[Kind, Vocabulary]
Renames = Mapping[tuple[Kind, str], str]


def change(tx: Transaction, wanted: Inputs, *, also: Collection[str] = ()) -> Effect:
    """Give inputs these values, or delete them with None. The songs in `also` are derived again too."""
    found = inputs.read(tx, wanted)
    return apply(tx, {key: (found[key], new) for key, new in wanted.items() if found[key] != new}, also=also)


def apply(tx: Transaction, changes: Difference, *, also: Collection[str] = ()) -> Effect:
    """Do as `change` does, for a caller that knows the inputs' present values."""
    effect = Effect(changes)
    if not changes and not also:
        return effect
    old = vocabularies(tx)
    inputs.write(tx, changes)
    _count_values(tx, changes)
    new = vocabularies(tx)
    for kind in KINDS:
        _keep_guesses(tx, effect, kind, {key.song for key in changes if key[:2] == ("decision", kind)})
    _follow(tx, old, new, {*also, *(key.song for key in changes if key.song)}, effect)
    recorder.record(tx, effect, new)
    return effect


def vocabularies(db: Runner) -> dict[Kind, Vocabulary]:
    """Return the library's vocabulary of each kind."""
    found = {}
    for kind, names in inputs.names(db).items():
        typed = frozenset([*names.stated.typed, *(name for name, typed in names.decided if typed)])
        values = frozenset([*names.stated.values, *(name for name, typed in names.decided if not typed)])
        found[kind] = _vocabulary(kind, names.rules, typed, values)
    return found


@lru_cache(8)
def _vocabulary(kind: Kind, rules: str, typed: frozenset[str], values: frozenset[str]) -> Vocabulary:
    by_type = json.loads(rules)
    own = Rules(by_type.get("alias", {}), by_type.get("place", {}), "own_tree" in by_type)
    return Vocabulary(kind, own, typed, values)


def edges_of(id: str, song: SongInputs, vocabulary: Vocabularies) -> set[Annotation]:
    """Return the edges that a song's inputs give it."""
    return {
        Annotation(id, kind, *edge)
        for kind in KINDS
        for edge in resolve(song.words(kind), (d for d in song.decisions if d.kind == kind), vocabulary[kind])
    }


def check_size(vocabulary: Vocabulary) -> None:
    """Raise LimitError if a vocabulary has more labels than a library may."""
    if (size := len(vocabulary.tree)) > MAX_LABELS:
        raise LimitError(
            f"That makes {size:,} {vocabulary.kind}, and a library holds at most {MAX_LABELS:,}."
        )


def _count_values(tx: Transaction, changes: Difference) -> None:
    """Keep the counts of the names in statements current. A name leaves the vocabulary at 0."""
    statements = [(key.name, *pair) for key, pair in changes.items() if key.type == "statement"]
    for kind, before in inputs.stated(tx).items() if statements else ():
        typed, values = before.typed.copy(), before.values.copy()
        for source, old, new in statements:
            counts = values if is_field(kind, source) else typed
            counts.subtract(old[kind] if old else ())
            counts.update(new[kind] if new else ())
        if (after := Stated(+typed, +values)) != before:
            inputs.save_stated(tx, kind, after)


def count_afresh(db: Runner, kind: Kind) -> Stated:
    """Count the names in all statements."""
    counts = Stated(Counter(), Counter())
    for source, value, statements in inputs.count_stated(db, kind):
        (counts.values if is_field(kind, source) else counts.typed)[value] += statements
    return counts


def recount(tx: Transaction) -> None:
    """Bring the vocabularies in line with the statements, after songs were deleted by hand."""
    old = vocabularies(tx)
    for kind in KINDS:
        inputs.save_stated(tx, kind, count_afresh(tx, kind))
    _follow(tx, old, vocabularies(tx), set(), Effect())


def derive_all(ws: Workspace) -> None:
    """Derive every song's labels again, if they were last derived by another version of the rules."""
    if library.state(ws.db).get("labels_version") == VERSION:
        return
    ids = songs.ids(ws.db)
    for batch in ws.batches("Reading the labels again", ids, len(ids), _BATCH):
        with recorder.running(None), ws.db.transaction() as tx:
            apply(tx, {}, also=batch)
    with ws.db.transaction() as tx:
        library.update(tx, labels_version=VERSION)


def _follow(tx: Transaction, old: Vocabularies, new: Vocabularies, ids: set[str], effect: Effect) -> None:
    """Derive again these songs, and those to which a name now means something else."""
    renames: dict[tuple[Kind, str], str] = {}
    for kind in (kind for kind in KINDS if new[kind] is not old[kind]):
        if len(new[kind].tree) > len(old[kind].tree):
            check_size(new[kind])
        names = _changed_names(old[kind], new[kind])
        ids |= inputs.songs_naming(tx, kind, names)
        if any(old[kind].tree.get(name, above) != above for name, above in new[kind].tree.items()):
            ids |= inputs.songs_rejecting(tx, kind)
        renames |= {(kind, name): to for name, to in _rename_nodes(tx, old[kind], new[kind], names).items()}
    ordered = sorted(ids)
    for start in range(0, len(ordered), _BATCH):
        effect.extend(_relabel(tx, ordered[start : start + _BATCH], new, renames))
    for kind in KINDS:
        sync_nodes(tx, new[kind], effect=effect)
    library.touch(tx, "labels")


def _changed_names(old: Vocabulary, new: Vocabulary) -> set[str]:
    """Return the names that were in use before, and that now give other labels."""

    def meaning(name: str, vocabulary: Vocabulary) -> object:
        parts = vocabulary.read(name) if name in old.values else []
        return parts, [(vocabulary.label(one), vocabulary.lineage(one)) for one in (name, *parts)]

    kept = {name for name in (*old.typed, *old.values) if name in new.typed or name in new.values}
    return {name for name in kept if meaning(name, old) != meaning(name, new)}


def _rename_nodes(tx: Transaction, old: Vocabulary, new: Vocabulary, names: set[str]) -> dict[str, str]:
    """Rename the node of a label that has only changed its name, so that it keeps the owner's properties."""
    nodes, renames = labels.nodes(tx, new.kind), dict[str, str]()
    parts = (part for name in names for part in (name, *old.read(name)))
    for name in sorted({*nodes, *parts, *new.tree.keys() - old.tree.keys()}):
        before, after = name if name in nodes else old.label(name), new.label(name)
        is_free = after and after not in nodes and after not in renames.values()
        if is_free and before in nodes and before not in new.tree:
            renames.setdefault(before, after)
    labels.rename_nodes(tx, new.kind, renames)
    return renames


def _relabel(tx: Transaction, ids: Collection[str], vocabulary: Vocabularies, renames: Renames) -> Effect:
    """Store what `resolve` gives for some songs."""
    effect, changed = Effect(), dict[str, set[Annotation]]()
    gone, made = set[Annotation](), set[Annotation]()
    for id, song in inputs.of_songs(tx, ids).items():
        before, after = labels.derived_edges(id, song.edges), edges_of(id, song, vocabulary)
        if before != after:
            changed[id] = after
            effect.added |= after - before
            effect.removed |= before - after
            stored = {
                replace(e, name=renames[e.kind, e.name]) if (e.kind, e.name) in renames else e for e in before
            }
            gone |= stored - after
            made |= after - stored
    labels.delete_edges(tx, gone)
    labels.create_edges(tx, sorted(made, key=repr))
    labels.note_edges(tx, changed)
    for kind in KINDS:
        decided = defaultdict[str, list[str]](list)
        for edge in (edge for edge in made if edge.kind == kind):
            decided[edge.song].append(edge.name)
        _keep_guesses(tx, effect, kind, decided)
        guesses.drop_decided(tx, kind, decided)
    return effect


def _keep_guesses(tx: Transaction, effect: Effect, kind: Kind, ids: Collection[str]) -> None:
    """Note the guesses that songs have before a change spoils them, so that its undo can give them back."""
    if 0 < len(ids) <= _MOST_GUESSES_KEPT and recorder.is_owners_change():
        effect.extend(Effect(guesses={kind: guesses.whole(tx, kind, ids)}))


def sync_nodes(
    tx: Transaction, vocabulary: Vocabulary, guessed: Iterable[str] = (), effect: Effect | None = None
) -> None:
    """Make, place and delete a kind's nodes. `guessed` are labels that guesses are about to be stored for.

    A node that was made or renamed by hand is left for `hand_edits` to notice.
    """
    kind, nodes = vocabulary.kind, labels.nodes(tx, vocabulary.kind)
    ours = {name: node for name, node in nodes.items() if node.derived and node.derived[0] == name}
    needed = needed_nodes(tx, vocabulary, ours, guessed)
    outdated = {
        name: parents
        for name, parents in sorted(needed.items())
        if name not in nodes or (name in ours and ours[name].derived != [name, *parents])
    }
    labels.save_nodes(tx, kind, outdated)
    if unused := ours.keys() - needed.keys():
        _keep_guesses(tx, effect or Effect(), kind, guesses.songs_of(tx, kind, unused))
        labels.delete_nodes(tx, kind, unused)
    if outdated or unused:
        library.touch(tx, "labels")


def needed_nodes(
    db: Runner, vocabulary: Vocabulary, nodes: Mapping[str, labels.Node], guessed: Iterable[str] = ()
) -> Tree:
    """Return the labels that should have a node, with their parents.

    Labels with more guesses than one transaction can delete stay until `infer` has removed those.
    """
    wanted = {*guessed, *vocabulary.listed, *(name for name, node in nodes.items() if node.has_songs)}
    spare = nodes.keys() - closure(wanted, vocabulary.tree)
    wanted.update(
        name for name in guesses.by_starter(db, vocabulary.kind, spare) if vocabulary.label(name) == name
    )
    sizes = guesses.count_all(db, vocabulary.kind, spare - wanted)
    totals = accumulate(size for size, _ in sizes)
    wanted.update(name for (_, name), total in zip(sizes, totals, strict=True) if total > _MOST_DELETED)
    tree = vocabulary.tree if wanted <= vocabulary.tree.keys() else vocabulary.tree_with(wanted)
    return {name: tree[name] for name in closure(wanted, tree)}
