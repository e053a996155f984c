"""The commands `write`, `undo` and `history`."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, examples, group, opened, selects_songs
from graphtag.cli.output import count, plain, print_json, print_table, say
from graphtag.errors import WriteError
from graphtag.evaluation.report import share_right
from graphtag.players import TagField

if TYPE_CHECKING:
    from graphtag.results import FileEdit, Filling, Selection


# write and undo.

app = typer.Typer()
_LOWER_SCORES = (0.9, 0.7, 0.5, 0)
_LISTED = 50


@app.command(
    epilog=examples(
        "graphtag write", "graphtag write --min-score 0.7 --apply", "graphtag write --own --numbers --apply"
    )
)
@selects_songs
def write(
    selection: "Selection | None",
    apply: Annotated[
        bool, typer.Option("--apply", help="Change the files. Without it, only show how.")
    ] = False,
    min_score: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="Write the guesses that score X or more. Default: the confident ones."
        ),
    ] = None,
    kind: Annotated[
        Literal["tags", "genres", "numbers"] | None, typer.Option(help="Only tags, genres, or BPM and key.")
    ] = None,
    own: Annotated[
        bool,
        typer.Option("--own", help="Also make the fields say what you say, in your spelling, and no more."),
    ] = False,
    numbers: Annotated[bool, typer.Option("--numbers", help="Also fill empty BPM and key fields.")] = False,
    camelot: Annotated[bool, typer.Option("--camelot", help="Write keys as 8A, not as Am.")] = False,
    tags_to: Annotated[
        TagField | None, typer.Option(help="The field for tags. Default: the one that your `player` shows.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take out of a field all that is not a label of the song.")
    ] = False,
    by_song: Annotated[
        bool, typer.Option("--by-song", help="Let the songs of an album get different genres.")
    ] = False,
    json: Json = False,
) -> None:
    """Put confident guesses in the audio files. `undo` takes them out again."""
    with opened() as library:
        edits = library.write(
            selection,
            apply=apply,
            kind=kind,
            own=own,
            tags_to=tags_to,
            replace=replace,
            min_score=min_score,
            by_album=not by_song,
            numbers=numbers or camelot,
            camelot=camelot,
        )
        fillings = []
        if kind != "numbers" and not (edits and (apply or json)):
            scores = [
                min_score,
                *(score for score in _LOWER_SCORES if min_score is None or score < min_score),
            ]
            fillings = library.filling(selection, min_scores=scores, kind=kind, by_album=not by_song)
    files = count(sum(edit.problem is None for edit in edits), "file")
    if not edits:
        summary = _why_nothing(fillings, own=own)
    elif apply:
        summary = f"Changed {files}." + " To take it back: graphtag undo" * any(edit.run for edit in edits)
    else:
        summary = f"Nothing was changed. With --apply, {files} would be."
    _report(edits, "\n".join([*_outlook(fillings), summary]), json, fails=apply)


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


def _outlook(fillings: Sequence["Filling"]) -> Iterator[str]:
    """A line for the choice that was made, and for each lower score that would fill more songs."""
    for kind, (chosen, *lower) in ((kind, list(some)) for kind, some in groupby(fillings, lambda f: f.kind)):
        most = chosen.filled
        if most or any(one.filled for one in lower):
            yield f"Of {count(chosen.unlabelled, 'song')} without {kind}:"
            yield _filling(chosen)
        for one in lower:
            if one.filled > most:
                most = one.filled
                yield _filling(one)


def _filling(one: "Filling") -> str:
    option = "confident guesses" if one.min_score is None else f"--min-score {one.min_score:g}"
    line = f"  {option + ':':<19}{one.filled:,} filled."
    if one.right is not None and one.low is not None and one.high is not None:
        line += f" {share_right(one.right, one.low, one.high)}"
    if one.by_starter:
        line += f" {one.by_starter:,} get only labels that you have not used yet."
    return line


def _why_nothing(fillings: Sequence["Filling"], *, own: bool) -> str:
    chosen = [next(some) for _, some in groupby(fillings, lambda f: f.kind)]
    if not fillings:
        advice = "No BPM or key field is empty where graphtag has a likely number. --min-score 0 takes any."
    elif max(one.filled for one in fillings) > max(one.filled for one in chosen):
        advice = "Take a lower --min-score, or label more songs for surer guesses: graphtag serve"
    elif any(one.filled for one in chosen):
        advice = "The files already hold these guesses."
    elif any(one.unlabelled for one in chosen):
        advice = (
            "The unlabelled songs have no current answers. Run `graphtag infer --all`; where it is not sure, "
            "label a few such songs: graphtag serve"
        )
    else:
        advice = "Every song has its labels."
    more = "" if own or not fillings else "\n--own writes your own labels, and --numbers fills BPM and key."
    return f"Nothing to write. {advice}{more}"


def _report(edits: Sequence["FileEdit"], summary: str, json: bool, *, fails: bool) -> None:
    problems = [edit.problem for edit in edits if edit.problem]
    if json:
        print_json(edits)
    else:
        _print_edits([edit for edit in edits if edit.edits and (edit.run or not edit.problem)])
    for problem in problems[:_LISTED]:
        say(plain(problem))
    if len(problems) > _LISTED:
        say(f"And {count(len(problems) - _LISTED, 'more file')}; --json lists them all.")
    say(summary)
    if problems and fails:
        raise WriteError(f"{count(len(problems), 'file')} could not be done in full, for the reasons above.")


def _print_edits(edits: Sequence["FileEdit"]) -> None:
    """A terminal gets the first few files, each by as much of its path's end as leaves room for the rest."""
    fits = sys.stdout.isatty() or "COLUMNS" in os.environ
    room = max(20, shutil.get_terminal_size().columns * 2 // 5) if fits else sys.maxsize
    rows = [
        [
            path if len(path) <= room else f"...{path[3 - room :]}",
            f.field,
            "; ".join(f.before),
            "; ".join(f.after),
        ]
        for edit in (edits[:_LISTED] if sys.stdout.isatty() else edits)
        for path in [edit.path]
        for f in edit.edits
    ]
    print_table(["File", "Field", "Before", "After"], rows)
    if sys.stdout.isatty() and len(edits) > _LISTED:
        say(f"And {count(len(edits) - _LISTED, 'more file')}; `| more` or --json lists them all.")


# history.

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
def undo_change(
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
