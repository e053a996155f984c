"""history."""

from datetime import datetime
from typing import Annotated

import typer

from graphtag.cli.options import Json, examples, group, opened
from graphtag.cli.output import plain, print_json, print_table, say

app = typer.Typer()
history = group("List the changes to labels and files, and undo them.", "graphtag history undo")
app.add_typer(history, name="history", invoke_without_command=True, no_args_is_help=False)

_SHOWN = 30


@history.callback()
def _list(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help=f"Not only the last {_SHOWN}.")] = False,
    json: Json = False,
) -> None:
    if context.invoked_subcommand:
        return
    with opened() as library:
        changes = library.history()
    if json:
        print_json(changes)
        return
    rows = [
        [
            change.id,
            f"{datetime.fromisoformat(change.time).astimezone():%Y-%m-%d %H:%M}",
            f"{change.songs:,}" if change.songs else "",
            change.summary + " (undone)" * change.undone,
        ]
        for change in (changes if everything else changes[-_SHOWN:])
    ]
    print_table(["Id", "When", "Songs", "Change"], rows)
    if not changes:
        say("Nothing has been changed yet.")
    elif len(rows) < len(changes):
        say(f"--all lists {len(changes) - len(rows):,} earlier ones too.")


@history.command(epilog=examples("graphtag history undo 12"))
def undo(
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the last that stands.")] = None,
    json: Json = False,
) -> None:
    """Undo one change whole, or say which later change is in the way."""
    with opened() as library:
        change = library.revert(id)
    if json:
        print_json([change])
    elif change:
        print(plain(f"Undid {change.id}: {change.summary}"))
