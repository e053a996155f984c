"""The commands `write`, `undo` and `history`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, examples, group, open_library, probability, selects_songs
from graphtag.cli.output import count, escape, output_width, print_json, print_results, print_table, say
from graphtag.cli.panels import ADVANCED, in_panel
from graphtag.errors import NotFoundError, WriteError
from graphtag.evaluation.report import share_right
from graphtag.names import SINGULAR
from graphtag.players import TagField

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Change, FileEdit, Filling, Selection


app = typer.Typer()
history = group(
    "List the changes made to labels and files. `history undo` reverses one.", "graphtag history undo"
)
app.add_typer(history, name="history", invoke_without_command=True, no_args_is_help=False)

_PREVIEWED_SCORES = (0.9, 0.7, 0.5, 0)  # the values of --min-score whose effect a preview shows
_MAX_FILES = 50
_MAX_CHANGES = 30


@app.command(
    epilog=examples(
        "graphtag write", "graphtag write --min-score 0.7 --apply", "graphtag write --own --numbers --apply"
    )
)
@selects_songs
@in_panel(ADVANCED, "kind", "camelot", "tags_to", "replace", "by_song")
def write(
    selection: "Selection | None",
    apply: Annotated[
        bool, typer.Option("--apply", help="Change the files. Without it, you get only a preview.")
    ] = False,
    min_score: Annotated[
        float | None,
        probability(
            "Write the guesses whose probability is at least X, from 0 to 1. Default: the setting "
            "min_score, 0.8 unless you changed it.",
        ),
    ] = None,
    kind: Annotated[
        Literal["tags", "genres", "numbers"] | None,
        typer.Option(
            help="Write only tags, only genres, or only numbers (BPM and key). Default: tags and genres."
        ),
    ] = None,
    own: Annotated[
        bool,
        typer.Option(
            "--own",
            help="Also write your own labels, and remove junk and the labels that you rejected, removed or "
            "merged.",
        ),
    ] = False,
    numbers: Annotated[bool, typer.Option("--numbers", help="Also fill empty BPM and key fields.")] = False,
    camelot: Annotated[
        bool,
        typer.Option("--camelot", help="Write keys in Camelot notation (8A, not Am). It implies --numbers."),
    ] = False,
    tags_to: Annotated[
        TagField | None,
        typer.Option(
            help="The field to write tags to. Default: mood, unless the setting `player` needs another."
        ),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Replace what a field holds. Without it, guesses are added to the field."
        ),
    ] = False,
    by_song: Annotated[
        bool, typer.Option("--by-song", help="Let the songs of an album get different genres.")
    ] = False,
    json: Json = False,
) -> None:
    """Write stored guesses, your labels, or BPM and key to the audio files.

    It writes the confident guesses that `infer` or `update` has stored, and shows only a preview unless you
    give --apply. `graphtag undo` restores the files. If you only want empty genres filled, use `fill`.
    """
    with open_library() as library:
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
        names, fillings = {} if json else _song_names(library, edits), []
        if kind != "numbers" and not (edits and (apply or json)):
            scores = [min_score, *(s for s in _PREVIEWED_SCORES if min_score is None or s < min_score)]
            fillings = library.filling(selection, min_scores=scores, kind=kind, by_album=not by_song)
    files = count(sum(edit.problem is None for edit in edits), "file")
    if not edits:
        summary = _why_nothing(fillings, own=own)
    elif apply:
        summary = f"Changed {files}."
        if any(edit.run for edit in edits):
            summary += " To undo: graphtag undo"
    else:
        summary = f"Nothing was changed. To change {files}, add --apply."
    lines = [summary, *_filling_lines(fillings, are_written=not edits)]
    _report(edits, names, "\n".join(lines), json, fails=apply)


@app.command(epilog=examples("graphtag undo", "graphtag undo --list"))
def undo(
    run: Annotated[
        str | None,
        typer.Argument(metavar="RUN", help="The run's id from --list, as w2 or 2. Default: the last run."),
    ] = None,
    list_runs: Annotated[bool, typer.Option("--list", help="List the runs, and undo nothing.")] = False,
    json: Json = False,
) -> None:
    """Restore the files that a run of `fill` or `write` changed.

    A field that has been edited since is left as it is. To undo a change to labels, use `history undo`.
    """
    from graphtag.history import count_restored
    from graphtag.store.journal import as_change

    if list_runs:
        with open_library() as library:
            runs = library.runs()
        rows = [_change_row(as_change(one)) for one in runs]
        print_results(runs, ["Id", "When", "Files", "Change"], rows, json=json)
    else:
        with open_library() as library:
            edits = library.undo(run)
            names = {} if json else _song_names(library, edits)
        _report(edits, names, f"Restored {count(count_restored(edits), 'file')}.", json, fails=True)


@history.callback()
def _list_changes(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List all changes, not only the last {_MAX_CHANGES}.")
    ] = False,
    json: Json = False,
) -> None:
    if context.invoked_subcommand:
        return
    with open_library() as library:
        changes = library.history()
    if json:
        print_json(changes)
        return
    rows = list(map(_change_row, changes if everything else changes[-_MAX_CHANGES:]))
    print_table(["Id", "When", "Songs", "Change"], rows)
    if not changes:
        say("Nothing has been changed yet.")
    elif len(rows) < len(changes):
        say(f"Add --all to list {count(len(changes) - len(rows), 'earlier change')} too.")


@history.command("undo", epilog=examples("graphtag history undo 12"))
def undo_change(
    id: Annotated[
        str | None,
        typer.Argument(
            metavar="ID",
            help="The change's id, from `history`. Default: the last change that is not undone.",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Undo one change to labels, or one run that wrote to files.

    With no ID it undoes the last of either kind, so it may restore audio files. If a later change must be
    undone first, the error names it.
    """
    with open_library() as library:
        change = library.revert(id)
    if json:
        print_json([change])
    else:
        restored = f". Restored {count(change.standing, 'file')}." if change.standing else ""
        print(escape(f"Undid {change.id}: {change.summary}{restored}"))


def _change_row(change: "Change") -> list[object]:
    """Return an entry of the history as a table's row: its id, time, size and summary."""
    summary = change.summary
    if change.undone:
        summary += " (undone)"
    elif 0 < change.standing < change.songs:
        summary += f" ({count(change.standing, 'file')} left to undo)"
    when = f"{datetime.fromisoformat(change.time).astimezone():%Y-%m-%d %H:%M}"
    return [change.id, when, f"{change.songs:,}" if change.songs else "", summary]


def _filling_lines(fillings: Sequence["Filling"], *, are_written: bool) -> Iterator[str]:
    """Yield how many songs the chosen minimum score would fill, and each lower one that would fill more."""
    for kind, of_kind in groupby(fillings, lambda filling: filling.kind):
        chosen, *lower = of_kind
        most = chosen.filled
        if most or any(filling.filled for filling in lower):
            yield f"Of the {count(chosen.unlabelled, 'song')} that you have not given a {SINGULAR[kind]}:"
            yield _filling_line(chosen, "already filled" if are_written and most else "filled")
        for filling in lower:
            if filling.filled > most:
                most = filling.filled
                yield _filling_line(filling, "filled")


def _filling_line(filling: "Filling", state: str) -> str:
    option = "confident guesses" if filling.min_score is None else f"--min-score {filling.min_score:g}"
    right = share_right(filling.right, filling.low, filling.high)
    line = f"  {option + ':':<19}{filling.filled:,} {state}. {right}".rstrip()
    if filling.by_starter:
        line += (
            f" {filling.by_starter:,} get only labels from the pretrained model, which you have not used yet."
        )
    return line


def _why_nothing(fillings: Sequence["Filling"], *, own: bool) -> str:
    """Return why there is nothing to write, with advice. Each kind's first filling is the chosen one."""
    chosen = [next(of_kind) for _, of_kind in groupby(fillings, lambda f: f.kind)]
    if not fillings:
        advice = (
            "graphtag has no reliable estimate for any empty BPM or key field. --min-score 0 writes "
            "uncertain ones too."
        )
    elif any(filling.filled for filling in chosen):
        score = chosen[0].min_score
        guesses = "confident guesses" if score is None else f"guesses that score {score:g} or more"
        advice = f"The {guesses} are already in the files."
    elif any(filling.filled for filling in fillings):
        advice = "No guess is certain enough. Lower --min-score, or label more songs in `graphtag serve`."
    elif any(filling.unlabelled for filling in chosen):
        advice = (
            "The unlabelled songs have no up-to-date guesses. `graphtag fill` guesses and writes genres; "
            "for tags, run `graphtag infer --all` first. If it is not sure, label a few songs in `graphtag "
            "serve`."
        )
    else:
        advice = "Every song has its labels."
    more = "" if own or not fillings else "\n--own writes your own labels, and --numbers fills BPM and key."
    return f"Nothing to write. {advice}{more}"


def _song_names(library: "Library", edits: Sequence["FileEdit"]) -> dict[str, str]:
    """Return the artist and title of each edited song by its id, or none if some have since been pruned."""
    from graphtag.results import Filter, Selection

    edited = Selection(songs=[edit.id for edit in edits])
    try:
        found = library.find(Filter(among=edited, speech=True)) if edits else []
    except NotFoundError:
        return {}
    return {match.song.id: match.song.name for match in found}


def _report(
    edits: Sequence["FileEdit"], names: Mapping[str, str], summary: str, json: bool, *, fails: bool
) -> None:
    """Print a summary, the edits and their problems. With `fails`, a problem makes the command fail."""
    problems = [edit.problem for edit in edits if edit.problem]
    say(summary)
    if json:
        print_json(edits)
    else:
        _print_edits([edit for edit in edits if edit.edits and (edit.run or not edit.problem)], names)
    for problem in problems[:_MAX_FILES]:
        say(escape(problem))
    if len(problems) > _MAX_FILES:
        say(f"And {count(len(problems) - _MAX_FILES, 'more file')}; --json lists them all.")
    if problems and fails:
        raise WriteError(
            f"{count(len(problems), 'file')} could not be changed as asked, for the reasons above."
        )


def _print_edits(edits: Sequence["FileEdit"], names: Mapping[str, str]) -> None:
    """Print each changed field. A terminal gets only the first files, and has no room for their paths."""
    shown = edits[:_MAX_FILES] if sys.stdout.isatty() else edits
    header = ["Song", "Field", "Before", "After", *(["File"] if output_width() == sys.maxsize else [])]
    rows = [
        [names.get(edit.id, edit.path), e.field, "; ".join(e.before), "; ".join(e.after), edit.path]
        for edit in shown
        for e in edit.edits
    ]
    print_table(header, [row[: len(header)] for row in rows])
    if rest := len(edits) - len(shown):
        say(f"And {count(rest, 'more file')}; `| more` or --json lists them all.")
