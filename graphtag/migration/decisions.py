"""The spare copy of decisions that format 2 kept."""

import json
import os

from graphtag.labels import derive, rules, spare_copy
from graphtag.migration.edges import Converter, as_inputs
from graphtag.migration.names import Fact
from graphtag.results import Said
from graphtag.store.inputs import Inputs
from graphtag.workspace import Workspace


def convert_spare_copy(ws: Workspace) -> None:
    """Start a new file, in which whatever the database had lost of the old one goes on waiting."""
    now = spare_copy.position(ws)
    with spare_copy.opened(ws) as file:
        then = spare_copy.Position(*(file.execute("SELECT * FROM position").fetchone() or now))
        is_replaced = now.restored not in (None, then.restored) or (
            then.id != now.id and "NEO4J_URI" in os.environ
        )
        query = "SELECT type, kind, label, song, other, value FROM facts WHERE waiting OR step > ?"
        rows = [] if is_replaced else file.execute(query, [now.step if then.id == now.id else -1])
        lost = _inputs(ws, {Fact(*key): json.loads(value) for *key, value in rows})
        spare_copy.add_lost(file, lost)
        file.execute("DELETE FROM position")
        file.execute("DROP TABLE facts")
    spare_copy.restore_waiting(ws)


def _inputs(ws: Workspace, facts: dict[Fact, dict[str, str] | None]) -> Inputs:
    vocabularies, found = derive.vocabularies(ws.db), Inputs()
    held = {fact: value for fact, value in facts.items() if value is not None}
    for fact, value in held.items():
        if fact.type in ("given", "rejected") and fact.other in rules.DECIDED:
            edge = Said(fact.song, fact.kind, fact.label, fact.other, fact.type == "rejected")
            found |= as_inputs(fact.song, (), {}, Converter(vocabularies[fact.kind]).behind(edge, value))
        elif fact.type == "alias":
            found |= rules.alias(fact.kind, value["spelling"], value["name"], renamed="lost" not in value)
        elif fact.type == "own_tree":
            found[rules.OWN_TREE] = {}
        elif fact.type == "parent" or (fact.type == "label" and value.get("origin") == "tree"):
            parents = [link.other for link in held if (link.type, link.label) == ("parent", fact.label)]
            found |= rules.placed(fact.kind, fact.label, parents, listed=True)
    return found
