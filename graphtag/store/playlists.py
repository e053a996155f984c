"""Kept playlists: a node each, with its question as JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

from graphtag.errors import FormatError
from graphtag.names import decode_path, encode_path, printable
from graphtag.results import (
    Filter,
    KeptPlaylist,
    PathQuestion,
    Question,
    RadioQuestion,
    Selection,
    SimilarQuestion,
    SuggestQuestion,
)
from graphtag.store.connection import Runner, Transaction, cypher

COMMANDS: Mapping[type[Question], str] = {
    Question: "find",
    SimilarQuestion: "similar",
    RadioQuestion: "radio",
    PathQuestion: "path",
    SuggestQuestion: "suggest",
}
_READERS = {"where": Filter, "among": Selection, "seeds": Selection}


def kept(db: Runner) -> list[KeptPlaylist]:
    return sorted((_playlist(row["playlist"]) for row in db.run(cypher("playlists.all"))), key=_name)


def save(tx: Transaction, playlist: KeptPlaylist) -> None:
    """In its question, songs must be ids and selections `Selection`s."""
    values = {
        **vars(playlist),
        "name": _name(playlist),
        "path": encode_path(playlist.path),
        "command": COMMANDS[type(playlist.question)],
        "question": json.dumps(asdict(playlist.question), default=str),
        "files": list(playlist.files),
    }
    tx.run(cypher("playlists.save"), playlist=values)


def drop(tx: Transaction, playlists: Sequence[KeptPlaylist]) -> None:
    tx.run(cypher("playlists.drop"), names=[_name(playlist) for playlist in playlists])


def _name(playlist: KeptPlaylist) -> str:
    """A folder can hold the playlists of both kinds of label."""
    return printable(playlist.path) + (f" ({playlist.each})" if playlist.each else "")


def _playlist(node: Mapping[str, Any]) -> KeptPlaylist:
    try:
        (make,) = (question for question, command in COMMANDS.items() if command == node["command"])
        question = make(**_fields(json.loads(node["question"])))
        rest = {name: node[name] for name in ("each", "paths", "root", "songs", "files") if name in node}
        return KeptPlaylist(decode_path(node["path"]), question, **rest)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise FormatError(
            f"The kept playlist {node.get('name')!r} cannot be read ({error}). Remove its :KeptPlaylist node "
            "with `graphtag query`, and keep it again."
        ) from error


def _fields(values: Mapping[str, Any]) -> dict[str, Any]:
    def read(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _READERS[name](**_fields(value))
        if name == "day" and value:
            return date.fromisoformat(value)
        return tuple(value) if isinstance(value, list) else value

    return {name: read(name, value) for name, value in values.items()}
