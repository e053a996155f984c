"""Reads the queries in `cypher/`."""

import re
from functools import cache
from pathlib import Path

CYPHER = next(folder / "cypher" for folder in Path(__file__).parents if (folder / "cypher").is_dir())
_TWINS = {
    "genres": {
        "Tag": "Genre",
        "HAS_TAG": "IN_GENRE",
        "REJECTED_TAG": "REJECTED_GENRE",
        "INFERRED_TAG": "INFERRED_GENRE",
    },
    "rejected": {"HAS_TAG": "REJECTED_TAG"},
    "rhythm": {"SIMILAR_TIMBRE": "SIMILAR_RHYTHM"},
}


@cache
def cypher(name: str, *twins: str) -> str:
    """The query `subject.name`; with `twins` such as "genres" or "rhythm", the same query for those."""
    subject, _, section = name.partition(".")
    words = re.split(r"(\w+)", _sections(subject)[section])
    for twin in twins:
        words = [_TWINS.get(twin, {}).get(word, word) for word in words]
    return "".join(words)


def schema() -> list[str]:
    """The statements that prepare an empty database."""
    return (CYPHER / "schema.cypher").read_text("utf-8").split(";")[:-1]


def first_example() -> str:
    """The query that Neo4j Browser opens with."""
    return min((CYPHER / "examples").glob("*.cypher")).read_text("utf-8").strip()


@cache
def _sections(subject: str) -> dict[str, str]:
    text = (CYPHER / "store" / f"{subject}.cypher").read_text("utf-8")
    _, *parts = re.split(r"^// name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))
