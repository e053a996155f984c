"""The commands `query`, `db`, `export`, `import` and `trust`."""

import json as jsonlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, examples, group, opened, selects_by_option
from graphtag.cli.output import count, plain, print_json, print_table, say
from graphtag.cli.serve import Open, offer
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.results import Selection
    from graphtag.server.home import Address


# query and db.

MAX_QUERY_BYTES = 1_000_000

app = typer.Typer()
db = group("Start, stop and browse the library's own Neo4j.", "graphtag db browser")
app.add_typer(db, name="db")


@app.command(epilog=examples("graphtag query 'MATCH (s:Song {artist: $a}) RETURN s.title' --param a=Can"))
def query(
    cypher: Annotated[str, typer.Argument(help="The query, or a .cypher file. It may also write.")],
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter: JSON, or else text.")
    ] = None,
    json: Json = False,
) -> None:
    """Run Cypher on the library."""
    parameters = dict(map(_parameter, param or ()))
    if cypher.lower().endswith(".cypher") and ("(" not in cypher or os.path.isfile(cypher)):  # noqa: PTH113
        from graphtag.loaders.text import read_text

        cypher = read_text(cypher, "query", MAX_QUERY_BYTES)
    with opened() as library:
        rows = library.query(cypher, **parameters)
    if json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), [[_brief(value) for value in row.values()] for row in rows])
    else:
        say("Done. The query returned no rows.")


@db.command(epilog=examples("graphtag db start"))
def start(json: Json = False) -> None:
    """Start Neo4j, and keep it running until `db stop`."""
    _start()
    status(json)


@db.command(epilog=examples("graphtag db stop"))
def stop() -> None:
    """Stop Neo4j. The next command that needs it starts it again."""
    with opened() as library:
        stopped = library.server.stop()
    print("Stopped." if stopped else "The library's own Neo4j was not running.")


@db.command(epilog=examples("graphtag db reset"))
def reset() -> None:
    """Check the library's own database and, if it is damaged, set it aside for an empty one."""
    _refuse_other_server()
    with opened() as library:
        kept = library.reset_database()
    if kept is None:
        print("Neo4j's check found no damage. Nothing was changed.")
    else:
        print(f"The damaged database is kept in {plain(str(kept))}")
        say("Next: graphtag import BACKUP, or graphtag ingest FOLDER, which also brings your decisions back.")


@db.command(epilog=examples("graphtag db status"))
def status(json: Json = False) -> None:
    """Say whether and where the library's own Neo4j runs."""
    with opened() as library:
        found, password_file = library.server.status(), library.server.password_file
    if os.environ.get("NEO4J_URI"):
        say("NEO4J_URI is set, so other commands use that server and not this one.")
    if json:
        print_json([{**vars(found), "username": "neo4j", "password_file": str(password_file)}])
    elif found.running:
        until = "`graphtag db stop`" if found.pinned else "it has been idle for half an hour"
        print(f"Running at {found.uri} (process {found.pid}) until {until}.")
        print(f"User neo4j; the password is in {plain(str(password_file))}")
    else:
        print("Not running.")


@db.command(epilog=examples("graphtag db browser"))
def browser(launch: Open = True) -> None:
    """Open Neo4j Browser on the library, and keep Neo4j running until `db stop`."""
    from graphtag.server.home import browser_url
    from graphtag.store.connection import CYPHER, first_example

    address = _start()
    offer(browser_url(address, first_example()), launch)
    if sys.stdout.isatty():  # A password does not belong in a log.
        print(f"User: {address.username}\nPassword: {address.password}")
    else:
        status()
    say(f"More queries to try: {CYPHER.resolve() / 'examples'}")


def _refuse_other_server() -> None:
    if os.environ.get("NEO4J_URI"):
        raise InputError(
            "NEO4J_URI is set, so graphtag runs no Neo4j of its own. Use that server's Browser "
            "(usually on port 7474), or unset NEO4J_URI."
        )


def _start() -> "Address":
    _refuse_other_server()
    with opened() as library:
        return library.start_server()


def _parameter(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"A parameter is NAME=VALUE, not {text!r}.")
    try:
        return name, jsonlib.loads(value)
    except ValueError:
        return name, value


def _brief(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        return f"<{len(value)} bytes>"
    if isinstance(value, dict):
        return {key: _brief(item) for key, item in value.items()}
    return [_brief(item) for item in value] if isinstance(value, list) else value


# export, import and trust.


@app.command(epilog=examples("graphtag export labels.csv", "graphtag export library.graphtag"))
@selects_by_option
def export(
    selection: "Selection | None",
    file: Annotated[
        Path, typer.Argument(help="Ending in .csv, .jsonl, .graphml, or .graphtag for a backup.")
    ],
    format: Annotated[
        Literal["csv", "jsonl", "graphml", "backup"] | None, typer.Option(help="If the ending does not tell.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write out labels and guesses, the graph, or a backup of the whole library."""
    with opened() as library:
        library.export(file, format, songs=selection, overwrite=overwrite)
    say(f"Wrote {file}")


@app.command("import", epilog=examples("graphtag import library.graphtag --library restored"))
def restore(
    backup: Annotated[Path, typer.Argument(help="A backup made by `export`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a library that has songs.")] = False,
) -> None:
    """Restore a backup whole. It needs no audio."""
    with opened() as library:
        songs = library.restore(backup, replace=replace)
    print(f"Restored {count(songs, 'song')}.")


@app.command(epilog=examples("graphtag trust --library restored"))
def trust() -> None:
    """Allow a copied or imported library to use the folders, model and settings stored in it."""
    with opened() as library:
        library.trust()
    print("This library may now use the folders, sources, model, playlists and settings that it remembers.")
