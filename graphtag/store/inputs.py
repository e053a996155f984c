"""The inputs from which labels are derived, stored as keys and values that the history can copy.

| `Input.type` | Its key                 | Its value                                             |
|--------------|-------------------------|-------------------------------------------------------|
| statement    | song, source (`name`)   | what that source says of the song; see `Words`        |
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
    type: InputType
    kind: Kind = "genres"
    name: str = ""
    song: str = ""
    order: int = 0


Inputs = dict[Input, Value]
Difference = dict[Input, tuple[Value, Value]]  # each input's value before and after


class Words(NamedTuple):
    """What one source says of one song's tags, or of its genres.

    All that is said of a song is numbered in order, and `since` and `dropped` hold such numbers.
    """

    source: str
    values: list[str]  # the source's own, without what graphtag wrote
    since: Mapping[str, int]  # when it began to give each name, by `spelling_key`; 0 if not listed
    dropped: Mapping[str, int]  # when it stopped, for the genres of files and collections
    echoes: Mapping[str, list[str]]  # each name that graphtag wrote, with the own names that it replaced
    shown: list[str]  # the values as they stand in the source


class Decided(NamedTuple):
    kind: Kind
    name: str
    order: int
    action: Action
    typed: bool  # The name is the owner's own, and is never split.


class SongInputs(NamedTuple):
    statements: dict[str, Mapping[str, Any]]  # by source
    decisions: list[Decided]
    edges: list[str]  # see `labels.derived_edges`

    def words(self, kind: Kind) -> list[Words]:
        return [words(statement, kind) for statement in self.statements.values()]

    def next_order(self) -> int:
        """Return a number that is higher than that of anything said of the song so far."""
        said = (
            n for kind in KINDS for w in self.words(kind) for n in (*w.since.values(), *w.dropped.values())
        )
        return max([0, *said, *(one.order for one in self.decisions)]) + 1


def words(statement: Mapping[str, Any], kind: Kind) -> Words:
    notes = json.loads(text) if (text := statement.get(f"{kind}_notes")) else {}
    values = statement.get(kind, [])
    since, dropped, echoes = (notes.get(name, {}) for name in ("since", "dropped", "echoes"))
    return Words(statement["source"], values, since, dropped, echoes, notes.get("shown", values))


def word_properties(said: Words, kind: Kind) -> dict[str, Any]:
    """Return the properties of a statement from which `words` reads these again."""
    notes: dict[str, Any] = {name: v for name in ("since", "dropped", "echoes") if (v := getattr(said, name))}
    notes |= {} if said.shown == said.values else {"shown": said.shown}
    return {kind: said.values} | ({f"{kind}_notes": json.dumps(notes, sort_keys=True)} if notes else {})


def decision(song: str, one: Decided) -> Inputs:
    return {
        Input("decision", one.kind, one.name, song, one.order): {"action": one.action, "typed": one.typed}
    }


def of_songs(db: Runner, ids: Collection[str]) -> dict[str, SongInputs]:
    """Return the inputs of those songs that exist."""
    rows = db.run(cypher("inputs.of_songs"), ids=list(ids))[0]["songs"] if ids else ()
    return {
        id: SongInputs({one["source"]: one for one in statements}, list(map(Decided._make, decided)), edges)
        for id, statements, decided, edges in rows
    }


def said_of(found: Mapping[str, SongInputs]) -> Inputs:
    """Return the songs' statements and decisions under their keys."""
    said: Inputs = {}
    for id, song in found.items():
        said |= {Input("statement", name=source, song=id): one for source, one in song.statements.items()}
        for one in song.decisions:
            said |= decision(id, one)
    return said


def statements_by(db: Runner, source: str) -> dict[str, Mapping[str, Any]]:
    """Return a source's statement on each song."""
    return dict(db.run(cypher("inputs.statements_by"), source=source)[0]["statements"])


def whole_songs(db: Runner, ids: Collection[str]) -> Inputs:
    rows = db.run(cypher("inputs.whole_songs"), ids=sorted(ids)) if ids else ()
    return {Input("song", song=row["id"]): dict(row) for row in rows}


def owners(db: Runner) -> Inputs:
    """Return all that only the owner can say again: the decisions, and the rules about names."""
    found = rules(db)
    for id, *decided in db.run(cypher("inputs.decisions"))[0]["decisions"]:
        found |= decision(id, Decided(*decided))
    return found


def read(db: Runner, keys: Collection[Input]) -> Inputs:
    """Return the present value of each key."""
    types = {key.type for key in keys}
    found = said_of(of_songs(db, {key.song for key in keys if key.type in ("statement", "decision")}))
    found |= whole_songs(db, {key.song for key in keys if key.type == "song"})
    found |= rules(db) if types.intersection(RULES) else {}
    for source in sources.remembered(db) if "source" in types else ():
        found[Input("source", name=source.name)] = sources.as_value(source)
    return {key: found.get(key) for key in keys}


def write(tx: Transaction, changes: Difference) -> None:
    """Store inputs and nothing else. `labels.derive` calls this, and then brings the labels in line."""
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


def _write_decisions(tx: Transaction, changes: Difference) -> None:
    gone, made = [], defaultdict[tuple[Any, ...], list[list[Any]]](list)
    for key, (old, new) in changes.items():
        if old is not None:
            gone.append([key.song, key.kind, key.name, key.order])
        if new is not None:
            made[key.kind, key.name, new["action"], new["typed"]].append([key.song, key.order])
    if gone:
        tx.run(cypher("inputs.delete_decisions"), rows=gone)
    if made:
        tx.run(cypher("inputs.create_decisions"), rows=[[*what, who] for what, who in made.items()])


class Stated(NamedTuple):
    """How many statements have each name. It is stored, which spares reading them all for a vocabulary."""

    typed: Counter[str]
    values: Counter[str]  # of fields


class Names(NamedTuple):
    """What a kind's vocabulary is made from."""

    rules: str  # {type: {key: value}}, as JSON
    stated: Stated
    decided: list[tuple[str, bool]]  # each name in a decision, and whether it was typed


def names(db: Runner) -> dict[Kind, Names]:
    return {
        kind: Names(own_rules or "{}", Stated(*map(Counter, json.loads(counts or "[{}, {}]"))), decided)
        for kind, own_rules, counts, decided in db.run(cypher("inputs.names"), kinds=list(KINDS))
    }


def stated(db: Runner) -> dict[Kind, Stated]:
    return {kind: found.stated for kind, found in names(db).items()}


def rules(db: Runner) -> Inputs:
    return {
        Input(type, kind, name): value
        for kind, stored in names(db).items()
        for type, values in json.loads(stored.rules).items()
        for name, value in values.items()
    }


def _write_rules(tx: Transaction, wanted: Inputs) -> None:
    merged = rules(tx) | wanted if wanted else {}
    for kind in {key.kind for key in wanted}:
        by_type: dict[str, dict[str, Value]] = defaultdict(dict)
        for key, value in merged.items():
            if key.kind == kind and value is not None:
                by_type[key.type][key.name] = value
        _save_names(tx, kind, rules=by_type)


def save_stated(tx: Transaction, kind: Kind, counts: Stated) -> None:
    _save_names(tx, kind, stated=counts)


def _save_names(tx: Transaction, kind: Kind, **parts: object) -> None:
    texts = {name: json.dumps(part, sort_keys=True) for name, part in parts.items()}
    tx.run(cypher("inputs.save_names"), kind=kind, texts=texts)


def count_stated(db: Runner, kind: Kind) -> Iterable[tuple[str, str, int]]:
    """Count afresh, for each source and value, the statements that have it."""
    return [tuple(row) for row in db.run(cypher("inputs.count_stated"), kind=kind)[0]["rows"]]


def songs_naming(db: Runner, kind: Kind, wanted: Collection[str]) -> set[str]:
    """Return the songs that have any of these names in a statement or a decision."""
    rows = db.run(cypher("inputs.songs_naming"), kind=kind, names=list(wanted)) if wanted else ()
    return {id for row in rows for id in row["ids"]}


def songs_rejecting(db: Runner, kind: Kind) -> set[str]:
    return set(db.run(cypher("inputs.songs_rejecting"), kind=kind)[0]["ids"])
