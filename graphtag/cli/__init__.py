"""The command line: a thin layer over `graphtag.Library`, with a module a subject.

These modules import little until a command runs, so that `--help` and completion answer at once.
"""

import errno
import gc
import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from graphtag.cli import database, find, infer, ingest, label, serve, update, write
from graphtag.cli.options import LIBRARY, group, hoist_library
from graphtag.errors import GraphtagError

app = group(
    "Learn your own tags and genres from the songs you have labelled, and label the rest.",
    "graphtag ingest ~/Music && graphtag infer --all",
    add_completion=True,
)
for commands in (
    ingest,
    ingest,
    infer,
    infer,
    label,
    find,
    write,
    write,
    database,
    update,
    serve,
    database,
):
    app.add_typer(commands.app)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"graphtag {version('graphtag')}")
        raise typer.Exit


@app.callback()
def _options(
    library: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="The library, with any command. Default: GRAPHTAG_LIBRARY, else one in your data directory.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    LIBRARY.set(library)


def _arguments() -> list[str]:
    arguments = hoist_library(sys.argv[1:])
    if sys.platform == "win32":  # cmd.exe leaves `~` to the program. Click would also glob "Album [2001]".
        return [os.path.expanduser(a) if re.match(r"~([/\\]|$)", a) else a for a in arguments]  # noqa: PTH111
    return arguments


def _is_closed_pipe(error: Exception) -> bool:
    """Whether the output's reader has gone, as after `| head`. Windows calls that an invalid argument."""
    code = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
    return isinstance(error, OSError) and error.errno == code and error.filename is None


def main() -> None:
    """Run a command. Whatever goes wrong is said in one place, without a traceback."""
    gc.set_threshold(200_000)  # A large library is many small objects, and next to no cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # Its idle threads would spin, and slow Neo4j.
    # Into a pipe or file, Windows would write a code page that lacks most of the world's letters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app(_arguments(), prog_name="graphtag")
        finally:
            if "soxr" not in sys.modules:  # It would report its frozen objects as leaks.
                gc.freeze()  # Or Python looks through them all as it ends.
            sys.stdout.flush()
    except (GraphtagError, OSError) as error:
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        from graphtag.cli.output import say

        say(f"Error: {error}")
        sys.exit(1)
