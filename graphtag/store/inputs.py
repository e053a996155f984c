"""Store the inputs from which labels are derived, as keys and values that the history can copy.

| `Input.type` | Its key                 | Its value                                             |
|--------------|-------------------------|-------------------------------------------------------|
| statement    | song, source (`name`)   | the tags and genres that the source gives the song    |
| decision     | song, kind, name, order | the `action`, and whether the owner `typed` the name  |
| alias, place | kind, `label_key`       | see `labels.vocabulary.Rules`                         |
| own_tree     | kind                    | empty, while the owner's tree replaces the built-in   |
| refusal      | kind, a proposal's id   | the tidying proposal                                  |
| source       | its name                | the `Source`                                          |
| song         | song                    | the song with its files and features, once it is gone |
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from graphtag.names import KINDS, Kind
from graphtag.store import library, songs, sources
from graphtag.store.connection import Runner, Transaction, cypher

Action = Literal["add", "accept", "reject", "remove"]
InputType = Literal["statement", "decision", "alias", "place", "own_tree", "refusal", "source", "song"]
RULES: tuple[InputType, ...] = ("alias", "place", "own_tree", "refusal")
Value = Mapping[str, Any] | None  # None for an input that does not exist


class Input(NamedTuple):
    """The key of one input. The fields that its type does not use keep their defaults."""

    type: InputType
    kind: Kind = "genres"
    name: str = ""
    song: str = ""
    order: int = 0


Inputs = dict[Input, Value]
Difference = dict[Input, tuple[Value, Value]]  # each input's value before and after


class SourceValues(NamedTuple):
    """The tags, or the genres, that one source gives one song.

    All that is stated or decided about a song is numbered in order. `since` and `dropped` hold such numbers.
    """

    source: str
    values: list[str]  # the source's own, without what graphtag wrote
    since: Mapping[str, int]  # when it began to give each name, by `spelling_key`; 0 if not listed
    dropped: Mapping[str, int]  # when it stopped, for the genres of files and collections
    echoes: Mapping[str, list[str]]  # each name that graphtag wrote, with the own names that it replaced
    shown: list[str]  # the values as the source has them now


class StoredDecision(NamedTuple):
    """One decision of the owner's about one of a song's labels."""

    kind: Kind
    name: str
    order: int
    action: Action
    typed: bool  # The name is the owner's own, and is never split.


class SongInputs(NamedTuple):
    """The statements and decisions about one song."""

    statements: dict[str, Mapping[str, Any]]  # by source
    decisions: list[StoredDecision]
    edges: list[str]  # the song's `label_edges`; see `labels.derived_edges`

    def words(self, kind: Kind) -> list[SourceValues]:
        """Return each source's tags, or each source's genres."""
        return [source_values(statement, kind) for statement in self.statements.values()]

    def next_order(self) -> int:
        """Return an order number that is higher than any in the song's statements and decisions."""
        orders = [made.order for made in self.decisions]
        for kind in KINDS:
            for source in self.words(kind):
                orders += [*source.since.values(), *source.dropped.values()]
        return max([0, *orders]) + 1


class NameCounts(NamedTuple):
    """The number of statements that have each name, stored so that a vocabulary need not read them all."""

    typed: Counter[str]
    values: Counter[str]  # of fields


class Names(NamedTuple):
    """The stored data from which a kind's vocabulary is built."""

    rules: str  # {type: {key: value}}, as JSON
    stated: NameCounts
    decided: list[tuple[str, bool]]  # each name in a decision, and whether it was typed


def source_values(statement: Mapping[str, Any], kind: Kind) -> SourceValues:
    """Read one kind's values and notes from a statement's properties."""
    notes = json.loads(statement.get(f"{kind}_notes") or "{}")
    values = statement.get(kind, [])
    since, dropped, echoes = (notes.get(name, {}) for name in ("since", "dropped", "echoes"))
    return SourceValues(statement["source"], values, since, dropped, echoes, notes.get("shown", values))


def statement_properties(given: SourceValues, kind: Kind) -> dict[str, Any]:
    """Return one kind's values and notes as a statement's properties. Empty notes are left out."""
    notes = {name: getattr(given, name) for name in ("since", "dropped", "echoes") if getattr(given, name)}
    if given.shown != given.values:
        notes["shown"] = given.shown
    properties: dict[str, Any] = {kind: given.values}
    if notes:
        properties[f"{kind}_notes"] = json.dumps(notes, sort_keys=True)
    return properties


def decision(song: str, decided: StoredDecision) -> Inputs:
    """Return a decision about a song as a key and its value."""
    key = Input("decision", decided.kind, decided.name, song, decided.order)
    return {key: {"action": decided.action, "typed": decided.typed}}


def of_songs(db: Runner, ids: Collection[str]) -> dict[str, SongInputs]:
    """Return the inputs of those songs that exist."""
    rows = db.collect(cypher("inputs.of_songs"), ids=list(ids)) if ids else ()
    by_song = {}
    for id, statements, decisions, edges in rows:
        by_source = {statement["source"]: statement for statement in statements}
        by_song[id] = SongInputs(by_source, list(map(StoredDecision._make, decisions)), edges)
    return by_song


def flatten(by_song: Mapping[str, SongInputs]) -> Inputs:
    """Return the songs' statements and decisions as keys and values."""
    values: Inputs = {}
    for id, song in by_song.items():
        for source, statement in song.statements.items():
            values[Input("statement", name=source, song=id)] = statement
        for decided in song.decisions:
            values |= decision(id, decided)
    return values


def statements_by(db: Runner, source: str) -> dict[str, Mapping[str, Any]]:
    """Return a source's statement on each song."""
    return dict(db.collect(cypher("inputs.statements_by"), source=source))


def owners_inputs(db: Runner) -> Inputs:
    """Return the inputs that no source could supply again: the decisions, and the rules about names."""
    values = rules(db)
    for id, *decided in db.collect(cypher("inputs.decisions")):
        values |= decision(id, StoredDecision(*decided))
    return values


def read(db: Runner, keys: Collection[Input]) -> Inputs:
    """Return the current value of each key."""
    types = {key.type for key in keys}
    values = flatten(of_songs(db, {key.song for key in keys if key.type in ("statement", "decision")}))
    values |= _song_values(db, {key.song for key in keys if key.type == "song"})
    if types.intersection(RULES):
        values |= rules(db)
    if "source" in types:
        for source in sources.remembered(db):
            values[Input("source", name=source.name)] = sources.as_value(source)
    return {key: values.get(key) for key in keys}


def write(tx: Transaction, changes: Difference) -> None:
    """Store the inputs alone. `labels.derive` calls this, and then updates the labels to match."""
    by_type: dict[InputType, Difference] = defaultdict(dict)
    for key, pair in changes.items():
        by_type[key.type][key] = pair
    if made := [new for _, new in by_type["song"].values() if new]:
        tx.run(cypher("inputs.create_songs"), rows=made)
    if rows := [[key.song, key.name, new] for key, (_, new) in by_type["statement"].items()]:
        tx.run(cypher("inputs.save_statements"), rows=rows)
    _write_decisions(tx, by_type["decision"])
    _write_rules(tx, {key: new for type in RULES for key, (_, new) in by_type[type].items()})
    for key, (_, new) in by_type["source"].items():
        if new is None:
            sources.forget(tx, key.name)
        else:
            sources.remember(tx, sources.from_value(new))
    if removed := [key.song for key, (_, new) in by_type["song"].items() if new is None]:
        songs.delete(tx, removed)
    if made or removed:
        library.touch(tx, "sound", "names")


def names(db: Runner) -> dict[Kind, Names]:
    """Return, for each kind, what its vocabulary is built from."""
    return {
        kind: Names(own_rules or "{}", NameCounts(*map(Counter, json.loads(counts or "[{}, {}]"))), decided)
        for kind, own_rules, counts, decided in db.run(cypher("inputs.names"), kinds=list(KINDS))
    }


def name_counts(db: Runner) -> dict[Kind, NameCounts]:
    """Return, for each kind, the stored counts of names."""
    return {kind: stored.stated for kind, stored in names(db).items()}


def rules(db: Runner) -> Inputs:
    """Return the rules about names, for both kinds."""
    return {
        Input(type, kind, name): value
        for kind, stored in names(db).items()
        for type, values in json.loads(stored.rules).items()
        for name, value in values.items()
    }


def save_name_counts(tx: Transaction, kind: Kind, counts: NameCounts) -> None:
    _save_names(tx, kind, stated=counts)


def recount_names(db: Runner, kind: Kind) -> Iterable[tuple[str, str, int]]:
    """Count the statements afresh, and return (source, value, number of statements)."""
    return [tuple(row) for row in db.collect(cypher("inputs.count_stated"), kind=kind)]


def songs_naming(db: Runner, kind: Kind, spellings: Collection[str]) -> set[str]:
    """Return the songs that have any of these names in a statement or a decision."""
    rows = db.run(cypher("inputs.songs_naming"), kind=kind, names=list(spellings)) if spellings else ()
    return {id for row in rows for id in row["ids"]}


def songs_rejecting(db: Runner, kind: Kind) -> set[str]:
    """Return the songs for which any label of this kind was rejected."""
    return set(db.collect(cypher("inputs.songs_rejecting"), kind=kind))


def _song_values(db: Runner, ids: Collection[str]) -> Inputs:
    """Return the songs with their files and features, from which a removal can be undone."""
    rows = db.run(cypher("inputs.whole_songs"), ids=sorted(ids)) if ids else ()
    return {Input("song", song=row["id"]): dict(row) for row in rows}


def _write_decisions(tx: Transaction, changes: Difference) -> None:
    deleted = []
    created = defaultdict(list)  # The songs that share a decision share its node.
    for key, (old, new) in changes.items():
        if old is not None:
            deleted.append([key.song, key.kind, key.name, key.order])
        if new is not None:
            created[key.kind, key.name, new["action"], new["typed"]].append([key.song, key.order])
    if deleted:
        tx.run(cypher("inputs.delete_decisions"), rows=deleted)
    if created:
        tx.run(cypher("inputs.create_decisions"), rows=[[*node, edges] for node, edges in created.items()])


def _write_rules(tx: Transaction, changed: Inputs) -> None:
    merged = rules(tx) | changed if changed else {}
    for kind in {key.kind for key in changed}:
        by_type: dict[str, dict[str, Value]] = defaultdict(dict)
        for key, value in merged.items():
            if key.kind == kind and value is not None:
                by_type[key.type][key.name] = value
        _save_names(tx, kind, rules=by_type)


def _save_names(tx: Transaction, kind: Kind, **parts: object) -> None:
    texts = {name: json.dumps(part, sort_keys=True) for name, part in parts.items()}
    tx.run(cypher("inputs.save_names"), kind=kind, texts=texts)
