"""write and undo."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, OneKind, examples, opened, selects_songs
from graphtag.cli.output import count, plain, print_json, print_table, say
from graphtag.errors import WriteError

if TYPE_CHECKING:
    from graphtag.results import FileEdit, Selection

app = typer.Typer()


@app.command(epilog=examples("graphtag write", "graphtag write --apply --tags-to comment"))
@selects_songs
def write(
    selection: "Selection | None",
    apply: Annotated[
        bool, typer.Option("--apply", help="Change the files. Without it, only show how.")
    ] = False,
    kind: OneKind = None,
    own: Annotated[bool, typer.Option("--own", help="Also write your own labels.")] = False,
    tags_to: Annotated[
        Literal["mood", "comment"],
        typer.Option(help="The field for tags. DJ software shows only the comment."),
    ] = "mood",
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a field's labels, not add to them.")
    ] = False,
    json: Json = False,
) -> None:
    """Put confident guesses in the audio files. `undo` takes them out again."""
    with opened() as library:
        edits = library.write(selection, apply=apply, kind=kind, own=own, tags_to=tags_to, replace=replace)
    files = count(sum(edit.problem is None for edit in edits), "file")
    if not edits:
        summary = (
            "Nothing to write: no confident guess is missing from its file. --own writes your own labels."
        )
    elif apply:
        summary = f"Changed {files}. To take it back: graphtag undo"
    else:
        summary = f"Nothing was changed. With --apply, {files} would be."
    _report(edits, summary, json, fails=apply)


@app.command(epilog=examples("graphtag undo", "graphtag undo --list"))
def undo(
    run: Annotated[int | None, typer.Argument(metavar="RUN", help="Its number. Default: the last.")] = None,
    list_runs: Annotated[bool, typer.Option("--list", help="List the runs instead.")] = False,
    json: Json = False,
) -> None:
    """Take back a run of `write`. A field that has changed since is left alone."""
    if list_runs:
        with opened() as library:
            runs = library.runs()
        rows = [[one.run, one.time, one.files, one.standing] for one in runs]
        return print_json(runs) if json else print_table(["Run", "Time", "Files", "Not undone"], rows)
    with opened() as library:
        edits = library.undo(run)
    return _report(
        edits, f"Restored {count(sum(bool(edit.edits) for edit in edits), 'file')}.", json, fails=True
    )


def _report(edits: Sequence["FileEdit"], summary: str, json: bool, *, fails: bool) -> None:
    if json:
        print_json(edits)
    else:
        print_table(
            ["File", "Field", "Before", "After"],
            [[e.path, f.field, "; ".join(f.before), "; ".join(f.after)] for e in edits for f in e.edits],
        )
    problems = [edit.problem for edit in edits if edit.problem]
    for problem in problems:
        say(plain(problem))
    say(summary)
    if problems and fails:
        raise WriteError(f"{count(len(problems), 'file')} could not be done in full, for the reasons above.")
