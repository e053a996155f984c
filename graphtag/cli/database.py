"""The commands `query` and `db`, which give direct access to Neo4j."""

import json as jsonlib
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from graphtag.cli.options import Json, examples, group, open_library
from graphtag.cli.output import escape, print_json, print_table, say
from graphtag.cli.serve import Open, show_link
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.server.home import Address


MAX_QUERY_BYTES = 1_000_000

app = typer.Typer()
db = group("Start, stop and browse the library's own Neo4j.", "graphtag db browser")
app.add_typer(db, name="db")


@app.command(epilog=examples("graphtag query 'MATCH (s:Song {artist: $a}) RETURN s.title' --param a=Can"))
def query(
    cypher: Annotated[
        str,
        typer.Argument(
            metavar="CYPHER", help="The query, or a .cypher file. A query can also change the graph."
        ),
    ],
    param: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Set $NAME in the query; may be repeated. VALUE is read as JSON if it can be, else as text.",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Run a Cypher query on the library's Neo4j database."""
    parameters = dict(map(_parameter, param or ()))
    # A query can end in `.cypher` too, as a property's name. It then has a bracket, and is no file.
    if cypher.lower().endswith(".cypher") and ("(" not in cypher or os.path.isfile(cypher)):  # noqa: PTH113
        from graphtag.loaders.text import read_text

        cypher = read_text(cypher, "query", MAX_QUERY_BYTES)
    with open_library() as library:
        rows = library.query(cypher, **parameters)
    if json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), [[_without_bytes(value) for value in row.values()] for row in rows])
    else:
        say("Done. The query returned no rows.")


@db.command(epilog=examples("graphtag db start"))
def start(json: Json = False) -> None:
    """Start Neo4j, and keep it running until `db stop`."""
    _start_server()
    status(json)


@db.command(epilog=examples("graphtag db stop"))
def stop() -> None:
    """Stop Neo4j. The next command that needs it starts it again."""
    with open_library() as library:
        stopped = library.server.stop()
    print("Stopped." if stopped else "The library's own Neo4j was not running.")


@db.command(epilog=examples("graphtag db reset"))
def reset() -> None:
    """Check the database for damage. If there is any, keep the damaged one and start an empty one."""
    _refuse_other_server()
    with open_library() as library:
        kept = library.reset_database()
    if kept is None:
        print("Neo4j's check found no damage. Nothing was changed.")
    else:
        print(f"The damaged database is kept in {escape(str(kept))}")
        say(
            "Next: restore a backup with `graphtag import BACKUP --replace`, or scan your music again with "
            "`graphtag ingest FOLDER`, which also restores the labels that you gave in graphtag."
        )


@db.command(epilog=examples("graphtag db status"))
def status(json: Json = False) -> None:
    """Show whether the library's own Neo4j is running, and at which address."""
    with open_library() as library:
        server = library.server.status()
        password_file = library.server.password_file
    if os.environ.get("NEO4J_URI"):
        say("NEO4J_URI is set, so other commands use that server and not this one.")
    if json:
        print_json([{**vars(server), "username": "neo4j", "password_file": str(password_file)}])
    elif server.running:
        until = "`graphtag db stop`" if server.pinned else "it has been idle for half an hour"
        print(f"Running at {server.uri} (process {server.pid}) until {until}.")
        print(f"User neo4j; the password is in {escape(str(password_file))}")
    else:
        print("Not running.")


@db.command(epilog=examples("graphtag db browser"))
def browser(launch: Open = True) -> None:
    """Open Neo4j Browser on the library, and keep Neo4j running until `db stop`."""
    from graphtag.server.home import browser_url
    from graphtag.store.connection import CYPHER, first_example

    address = _start_server()
    show_link(browser_url(address, first_example()), launch)
    if sys.stdout.isatty():  # A password does not belong in a log.
        print(f"User: {address.username}\nPassword: {address.password}")
    else:
        status()
    say(f"More queries to try: {CYPHER.resolve() / 'examples'}")


def _refuse_other_server() -> None:
    if os.environ.get("NEO4J_URI"):
        raise InputError(
            "NEO4J_URI is set, so graphtag runs no Neo4j of its own. Use that server's own tools, such as "
            "its Browser (usually on port 7474), or unset NEO4J_URI."
        )


def _start_server() -> "Address":
    _refuse_other_server()
    with open_library() as library:
        return library.start_server()


def _parameter(text: str) -> tuple[str, object]:
    """Parse `NAME=VALUE`, where the value is JSON or else plain text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--param takes NAME=VALUE, not {text!r}.")
    try:
        return name, jsonlib.loads(value)
    except ValueError:
        return name, value


def _without_bytes(value: object) -> object:
    """Return a query's value with each byte array, at any depth, replaced by its size."""
    if isinstance(value, bytes | bytearray):
        return f"<{len(value)} bytes>"
    if isinstance(value, dict):
        return {key: _without_bytes(item) for key, item in value.items()}
    return [_without_bytes(item) for item in value] if isinstance(value, list) else value
