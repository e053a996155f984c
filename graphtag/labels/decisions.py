"""Store the owner's decisions on songs: add, accept, reject and remove labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain, filterfalse, product

from graphtag.cache import digest
from graphtag.engine.hierarchy import most_specific_names
from graphtag.errors import GraphtagError, InputError, LimitError, NotFoundError
from graphtag.labels import derive, rules
from graphtag.labels.recording import recording
from graphtag.labels.snapshot import label_snapshot
from graphtag.labels.vocabulary import NO_LABEL
from graphtag.loaders.labels import MAX_LABELS_A_SONG, split_labels
from graphtag.names import KINDS, SINGULAR, Kind, closure
from graphtag.results import Annotation, Decision, StoredGuess
from graphtag.store import artists, guesses, labels, songs
from graphtag.store.connection import Runner, Transaction
from graphtag.store.history import Effect
from graphtag.store.inputs import Action, Inputs
from graphtag.workspace import Workspace, log

_TYPO_RATIO = 0.9  # the similarity from which a new name may be a mistyped label
_MAX_NAMED = 5  # genres in a notice
Pair = tuple[str, str]  # a song's id and a label
Step = tuple[Action, Sequence[str]]  # what to do, and with which labels


class OutdatedError(GraphtagError):
    """What a decision was about has changed since it was shown."""


class OverrulingError(GraphtagError):
    """A decision on several songs would take the labels or rejections in `lost` from some of them."""

    def __init__(self, lost: Sequence[Annotation]) -> None:
        super().__init__("That would replace labels or rejections that some of these songs already have.")
        self.lost = lost


def decide(
    ws: Workspace,
    action: Action,
    ids: Sequence[str],
    names: Mapping[Kind, Sequence[str]],
    *,
    replace: bool = False,
) -> Decision:
    """Store a decision on the named labels for some songs, whole or not at all.

    With `replace`, the songs' other labels are removed first, for each kind of which a label is named.
    """
    if any(len(typed) > MAX_LABELS_A_SONG for typed in names.values()):
        raise LimitError(f"That is more labels than the limit of {MAX_LABELS_A_SONG:,} a song.")
    if not any(names.values()):
        raise InputError(f"Name a tag or a genre to {action}.")
    _refuse_empty(ids)
    effect, chosen = Effect(), dict[Kind, list[str]]()
    summary = _summary(ws, "set" if replace else action, ", ".join(chain(*names.values())), ids)
    with recording(ws, summary) as recorder, ws.db.transaction() as tx:
        for kind, typed in names.items():
            chosen[kind] = _typed_labels(ws, tx, kind, typed, must_exist=action != "add")
            if replace and typed:
                others = {(song, name) for song, name in _given(tx, kind, ids) if name not in chosen[kind]}
                effect.extend(_store(tx, kind, "remove", others))
            effect.extend(_store(tx, kind, action, set(product(ids, chosen[kind]))))
    if action == "add" and chosen.get("genres"):
        _report_unrelated(ws.db, ids, chosen["genres"])
    return _as_decision(effect, recorder.id)


def decide_guesses(
    ws: Workspace,
    action: Action,
    ids: Sequence[str],
    names: Mapping[Kind, Sequence[str]],
    model_version: str,
    min_score: float | None,
) -> Decision:
    """Accept or reject some songs' guesses, whole or not at all: those of the named labels, or the chosen.

    Only those that reach `min_score` count, or with None the confident ones. A notice says what was left.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"The minimum score must be from 0 to 1, not {min_score}.")
    _refuse_empty(ids)
    kinds = [kind for kind in KINDS if names[kind]] or KINDS
    candidates = {kind: _open_guesses(ws, kind, ids, names[kind], model_version) for kind in kinds}
    if not any(candidates.values()):
        raise NotFoundError(
            f"These songs have no current guesses to {action}. Run `graphtag infer --all` first, or label "
            "them yourself with `graphtag label add`."
        )

    def is_certain_enough(guess: StoredGuess) -> bool:
        return guess.confident if min_score is None else guess.score >= min_score

    taken = {kind: _most_specific(ws, kind, filter(is_certain_enough, candidates[kind])) for kind in kinds}
    effect = Effect()
    with recording(ws, _summary(ws, action, "the guesses", ids)) as recorder, ws.db.transaction() as tx:
        for kind, pairs in taken.items():
            effect.extend(_store(tx, kind, action, pairs))
    _report_left(list(filterfalse(is_certain_enough, chain(*candidates.values()))))
    return _as_decision(effect, recorder.id)


def confirm(ws: Workspace, ids: Sequence[str], kind: Kind, name: str) -> Decision:
    """Add and accept a label as one change, so that the songs keep it whatever their sources do."""
    _refuse_empty(ids)
    with recording(ws, _summary(ws, "confirm", name, ids)) as recorder, ws.db.transaction() as tx:
        pairs = set(product(ids, _typed_labels(ws, tx, kind, [name], must_exist=False)))
        effect = _store(tx, kind, "add", pairs)
        effect.extend(_store(tx, kind, "accept", pairs))
    return _as_decision(effect, recorder.id)


def decide_as_seen(
    ws: Workspace, kind: Kind, steps: Sequence[Step], versions: Mapping[str, str], *, overrule: bool
) -> dict[str, set[Annotation]]:
    """Store decisions made on a page that may be out of date, and return the songs' annotations after them.

    This is optimistic locking: `versions` has the `song_version` in which each song was shown, and nothing is
    stored if one has changed. Songs that have left the library are passed over.
    """
    with ws.db.transaction() as tx:
        annotations, lost = _annotations_if_unchanged(tx, versions), list[Annotation]()
        for action, names in steps:
            # The zero-shot model's guesses need not be labels yet.
            chosen = _typed_labels(ws, tx, kind, names, must_exist=action == "remove")
            effect = _store(tx, kind, action, set(product(annotations, chosen)))
            for edge in effect.added | effect.removed:
                if edge.song in annotations:
                    annotations[edge.song] ^= {edge}
            lost += sorted((edge for edge in effect.removed if edge.song in annotations), key=repr)
        if lost and len(annotations) > 1 and not overrule:
            raise OverrulingError(lost)
    return annotations


def labels_meant(ws: Workspace, kind: Kind, typed: Sequence[str]) -> list[str]:
    """Return the labels that adding these names would store: Country for `Oldies`, once that is merged."""
    return _typed_labels(ws, ws.db, kind, typed, must_exist=False)


def song_version(annotations: Iterable[Annotation]) -> str:
    """Return a digest of a song's labels and rejections."""
    return digest(sorted({(edge.kind, edge.name, edge.rejected) for edge in annotations}))[:12]


def _refuse_empty(ids: Sequence[str]) -> None:
    if not ids:
        raise NotFoundError(
            "No song is selected, so nothing was changed. Try the same options with `graphtag find` to see "
            "what they select."
        )


def _summary(ws: Workspace, verb: str, what: str, ids: Sequence[str]) -> str:
    """Return a decision's line in the history. It names the song, or an artist that all the songs share."""
    if len(ids) == 1:
        subjects = [song.name for song in songs.by_id(ws.db, ids).values()]
    else:
        lineups = [credit.artists + credit.guests for credit in artists.credits(ws.db, ids).values()]
        shared = (name for first in lineups[:1] for name in first if all(name in other for other in lineups))
        subjects = [f"songs by {name}" for name in shared]
    whose = f" {'from' if verb == 'remove' else 'for'} {subjects[0]}" if subjects else ""
    return f"{verb.capitalize()} {what}{whose}"


def _as_decision(effect: Effect, change: int | None) -> Decision:
    return Decision(sorted(effect.added, key=repr), sorted(effect.removed, key=repr), change)


def _typed_labels(
    ws: Workspace, db: Runner, kind: Kind, typed: Sequence[str], *, must_exist: bool
) -> list[str]:
    """Return the labels that the owner means by what they typed. A new one is spelled as it was typed.

    A text such as `calm; dark` is two labels, unless the library has one of that name.
    """
    if not typed:
        return []
    vocabulary, nodes, names = derive.vocabularies(db)[kind], labels.nodes(db, kind), list[str]()
    for text in typed:
        parts = [] if vocabulary.label(text) in nodes else split_labels([text], ws.settings.separators)
        names += parts or [rules.cleaned(text, kind)]
    if must_exist:
        return [label for name in names for label in rules.named(vocabulary, nodes, name)]
    for name in names:
        if vocabulary.label(name) not in nodes and (alike := get_close_matches(name, nodes, 1, _TYPO_RATIO)):
            log.warning("%r is a new %s. Did you mean %r?", name, SINGULAR[kind], alike[0])
    return [vocabulary.find(name) or name for name in names]


def _given(db: Runner, kind: Kind, ids: Sequence[str]) -> set[Pair]:
    """Return the labels that the songs have, from any source."""
    return {(edge.song, edge.name) for edge in labels.of_songs(db, kind, ids) if not edge.rejected}


def _store(tx: Transaction, kind: Kind, action: Action, pairs: set[Pair]) -> Effect:
    """Store a decision for each song and label, unless it is in force already."""
    if not pairs:
        return Effect()
    vocabulary, new_rules = derive.vocabularies(tx)[kind], Inputs()
    edges = labels.of_songs(tx, kind, sorted({id for id, _ in pairs}))
    if action == "remove":
        pairs = pairs & {(edge.song, edge.name) for edge in edges}
    else:
        alike = (
            edge
            for edge in edges
            if edge.source in rules.DECISION_SOURCES and rules.action_of(edge) == action
        )
        pairs = pairs - {(edge.song, edge.name) for edge in alike}
    for name in {name for _, name in pairs if action == "add" and vocabulary.label(name) == NO_LABEL}:
        new_rules |= rules.kept(vocabulary, name)  # The owner can add what they once called junk.
    return derive.change(tx, new_rules | rules.decided(tx, [(id, kind, name, action) for id, name in pairs]))


def _open_guesses(
    ws: Workspace, kind: Kind, ids: Sequence[str], names: Sequence[str], model_version: str
) -> list[StoredGuess]:
    """Return the songs' guesses of the named labels, or with no names the chosen ones and their ancestors.

    Each decision makes all other guesses stale, so a stale one counts unless its own song has labels or
    rejections, which it may contradict.
    """
    annotated = {edge.song for edge in labels.of_songs(ws.db, kind, ids)}
    stored = guesses.of_songs(ws.db, kind, ids, model_version)
    usable = [guess for guess in stored if not (guess.stale and guess.song in annotated)]
    if named := _typed_labels(ws, ws.db, kind, names, must_exist=True):
        return [guess for guess in usable if guess.name in named]
    tree = label_snapshot(ws, kind).tree
    chosen = {(guess.song, name) for guess in usable if guess.chosen for name in closure([guess.name], tree)}
    return [guess for guess in usable if guess.confident or (guess.song, guess.name) in chosen]


def _most_specific(ws: Workspace, kind: Kind, taken: Iterable[StoredGuess]) -> set[Pair]:
    """Return the guesses as pairs, without the genres that are only ancestors of others."""
    tree, by_song = label_snapshot(ws, kind).tree, defaultdict[str, list[str]](list)
    for guess in taken:
        by_song[guess.song].append(guess.name)
    return {(song, name) for song, names in by_song.items() for name in most_specific_names(names, tree)}


def _report_left(left: Sequence[StoredGuess]) -> None:
    """Warn that some guesses were too uncertain to take, if there are any."""
    if left:
        log.warning(
            "Skipped the less certain guesses for %s of the songs (%s in all). `graphtag label show` lists "
            "them, and --min-score X accepts those that score X or more.",
            *(f"{len({guess.song for guess in left}):,}", f"{len(left):,}"),
        )


def _report_unrelated(db: Runner, ids: Sequence[str], added: Sequence[str]) -> None:
    """Warn of the songs' genres that are neither above nor below the added ones, if there are any."""
    vocabulary = derive.vocabularies(db)["genres"]
    new = set(map(vocabulary.label, added))
    counts = Counter(name for _, name in _given(db, "genres", ids))
    others = sorted(counts.keys() - closure(new, vocabulary.tree), key=lambda name: (-counts[name], name))
    unrelated = [name for name in others if new.isdisjoint(vocabulary.ancestry(name))]
    if unrelated:
        more = f" and {len(unrelated) - _MAX_NAMED:,} more" if len(unrelated) > _MAX_NAMED else ""
        log.warning(
            "Adding a genre keeps the old ones, so %s %s. To take them all off, run the command again "
            "with --replace. `graphtag label remove` takes off one.",
            "the song still has" if len(ids) == 1 else "some or all of the songs still have",
            ", ".join(unrelated[:_MAX_NAMED]) + more,
        )


def _annotations_if_unchanged(tx: Transaction, versions: Mapping[str, str]) -> dict[str, set[Annotation]]:
    """Return the songs' annotations, or raise OutdatedError if a song no longer has its version."""
    present = songs.by_id(tx, list(versions))
    if not present:
        raise OutdatedError("That is no longer in the library.")
    annotations = {id: set[Annotation]() for id in present}
    for edge in labels.of_all_kinds(tx, list(present)):
        annotations[edge.song].add(edge)
    if changed := [song for id, song in present.items() if song_version(annotations[id]) != versions[id]]:
        others = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
        raise OutdatedError(f"The labels of {changed[0].title}{others} have just changed. Look again.")
    return annotations
