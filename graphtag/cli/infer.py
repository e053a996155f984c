"""The commands `infer`, `explain` and `evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.listing import format_score
from graphtag.cli.options import SONG_HELP, Json, Method, OneKind, examples, open_library, selects_by_option
from graphtag.cli.output import count, escape, print_json, print_table, say
from graphtag.cli.panels import ADVANCED, in_panel
from graphtag.errors import InputError, NotFoundError
from graphtag.evaluation.report import Estimate, share_right
from graphtag.names import KINDS, SINGULAR, Kind

if TYPE_CHECKING:
    from graphtag.evaluation.report import Report
    from graphtag.results import Explanation, Guess, Scored, Selection


app = typer.Typer()
_MAX_GUESS_ROWS = 50
_MAX_LABEL_ROWS = 10
_LABELS_IN_A_CELL = 3


@app.command(epilog=examples('graphtag infer --song "blue in green"', "graphtag infer --all --json"))
@selects_by_option
@in_panel(ADVANCED, "method", "top")
def infer(
    selection: "Selection | None",
    song: Annotated[str | None, typer.Option("--song", metavar="SONG", help=SONG_HELP)] = None,
    every: Annotated[
        bool,
        typer.Option(
            "--all",
            help="Guess for the whole library: missing tags and genres, and further tags and subgenres for "
            "labelled songs.",
        ),
    ] = False,
    by: Annotated[
        Literal["song", "album"], typer.Option(help="Guess for each song, or for each album as a whole.")
    ] = "song",
    method: Method = "best",
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Show each song's N best tags and genres. 0 shows all, unrounded. Default: the best few.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the guesses without storing them.")
    ] = False,
    json: Json = False,
) -> None:
    """Guess tags and genres, and store the guesses in the library. No audio file is changed."""
    if (song is not None) == (every or selection is not None or by == "album"):
        raise InputError("Give either --song SONG, or --all or a selection such as --folder.")
    with open_library() as library:
        if song is not None:
            guesses = [library.infer(song, method=method, top=top, dry_run=dry_run)]
        else:
            guesses = library.infer_all(selection, method=method, top=top, dry_run=dry_run, by=by)
        matched = bool(guesses) or selection is None or bool(library.details(selection))
        precision = library.expected_right(guesses) if song is None and not json else {}
        min_score = library.settings.min_score
    if not matched:
        raise NotFoundError("No song matches.")
    if not guesses:
        say(
            "There are no guesses: these songs have labels already, or graphtag has nothing to guess them "
            "from. `graphtag infer --song SONG` gives a second opinion on a labelled song."
        )
    elif json:
        print_json(guesses)
    elif song is not None and not (guesses[0].genres or guesses[0].tags):
        say(f"graphtag has no guess for {guesses[0].song.name}. Label it, or some songs like it.")
    elif song is not None:
        _print_guess(guesses[0])
        _say_legend(guesses, min_score)
    else:
        # First the songs that had no genre, then those that had no tag, then those that get further labels.
        guesses.sort(key=lambda guess: [not _fills(guess, kind) for kind in reversed(KINDS)])
        _say_totals(guesses, precision)
        _print_guesses(guesses, by, top)
        _say_legend(guesses, min_score)
        if not dry_run:
            say("Next: `graphtag fill` writes genres to your files, and `graphtag write` writes tags too.")


@app.command(epilog=examples('graphtag explain "blue in green" Jazz'))
def explain(
    song: Annotated[str, typer.Argument(metavar="SONG", help=SONG_HELP)],
    label: Annotated[
        str | None,
        typer.Argument(
            metavar="LABEL", help="The tag or genre to explain. Default: the song's best genre and best tag."
        ),
    ] = None,
    kind: OneKind = None,
    method: Method = "best",
    json: Json = False,
) -> None:
    """Show why graphtag guesses a label for a song, and which labelled songs support it."""
    with open_library() as library:
        explanations = library.explain(song, label, kind=kind, method=method)
    if json:
        print_json(explanations)
    else:
        print(f"{explanations[0].song.id}  {escape(explanations[0].song.name)}")
        for explanation in sorted(explanations, key=lambda explanation: explanation.kind != "genres"):
            _print_explanation(explanation)


@app.command(
    epilog=examples("graphtag evaluate --report report.html", "graphtag evaluate --fold-column fold")
)
@selects_by_option
@in_panel(ADVANCED, "method", "folds", "seed", "fold_column", "table", "leave_one_out")
def evaluate(
    selection: "Selection | None",
    kind: OneKind = None,
    method: Method = "best",
    folds: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="The number of cross-validation folds. An artist's or album's songs stay in one fold.",
        ),
    ] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="The random seed for the folds.")] = 0,
    fold_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the folds from this column of the labels table.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The table that has --fold-column. Default: the library's labels table."
        ),
    ] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Hide one song at a time, as Orio and Piva do.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also save the results as a web page with charts."),
    ] = None,
    json: Json = False,
) -> None:
    """Measure how much of your library graphtag can fill, and how often it is right.

    It hides some of your labels, guesses them, and compares. Nothing is changed. If you select songs, as
    with --folder, it tests on those and learns from all the others.
    """
    from graphtag.results import Folds, as_json

    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("The report is a web page. Give it a name that ends in .html.")
    split = Folds(
        count=folds, seed=seed, column=fold_column, table=table, test=selection, leave_one_out=leave_one_out
    )
    with open_library() as library:
        reports = library.evaluate(kind=kind, method=method, folds=split)
    if json:
        print_json({"kind": name, "method": method, **as_json(result)} for name, result in reports.items())
    else:
        _print_reports(reports)
    if report is not None:
        from graphtag.atomic import atomic_write
        from graphtag.evaluation.html import render

        with atomic_write(report, overwrite=True) as draft:
            draft.write(render(reports).encode())
        say(f"Wrote {report}")


def _fills(guess: "Guess", kind: Kind) -> bool:
    """Return whether a guess has labels of a kind of which its song has none."""
    return bool(getattr(guess, kind)) and kind not in guess.further


def _score(label: "Scored") -> str:
    """Format a score, with a star if it is confident."""
    return format_score(label.score) + ("*" if label.confident else "")


def _name_and_score(label: "Scored") -> str:
    return f"{label.name} {_score(label)}"


def _print_guess(guess: "Guess") -> None:
    print(f"{guess.song.id}  {escape(guess.song.name)}")
    for kind in reversed(KINDS):
        if labels := getattr(guess, kind):
            print()
            header = [SINGULAR[kind].title(), "Score (not sure)" if kind in guess.unsure else "Score"]
            print_table(header, [[label.name, _score(label)] for label in labels])


def _print_guesses(guesses: Sequence["Guess"], by: str, top: int | None) -> None:
    kinds = [kind for kind in reversed(KINDS) if any(getattr(guess, kind) for guess in guesses)]

    def cell(guess: "Guess", kind: Kind) -> str:
        labels = getattr(guess, kind)[: _LABELS_IN_A_CELL if top is None else None]
        text = ", ".join(map(_name_and_score, labels))
        if kind in guess.unsure:
            return f"not sure ({text})"
        return f"+ {text}" if kind in guess.further else text

    def name(guess: "Guess") -> str:
        if guess.songs is None:
            return guess.song.name
        return f"{guess.song.album or guess.song.folder} ({count(len(guess.songs), 'song')})"

    rows = [[g.song.id, name(g), *(cell(g, kind) for kind in kinds)] for g in guesses[:_MAX_GUESS_ROWS]]
    print_table(["Id", by.title(), *(kind.title() for kind in kinds)], rows)
    if rest := len(guesses) - len(rows):
        say(f"... and {rest:,} more. --json prints them all; `graphtag find` searches them.")


def _say_legend(guesses: Sequence["Guess"], min_score: float) -> None:
    """Explain the marks that the printed guesses have."""
    say("")
    shown = [scored for guess in guesses for scored in (*guess.genres, *guess.tags)]
    if any(scored.confident for scored in shown):
        say(f"* confident: the probability is at least {min_score:g} (the setting min_score).")
    if any(scored.method == "starter" for scored in shown):
        say("Labels that you have not used yourself come from the pretrained model or the artists' styles.")
    if any(guess.further for guess in guesses):
        say("+ marks further labels for a song that already has some.")
    if any(guess.unsure for guess in guesses):
        say("not sure: the song is unlike anything that you have labelled.")
    if kinds := " and ".join(sorted({kind for guess in guesses for kind in guess.uncalibrated})):
        say(
            f"The scores of {kinds} have not been checked on your library. The default method checks them "
            "once about 30 songs by 10 artists are labelled."
        )
    say(f"To see the reasons for a guess: graphtag explain {guesses[0].song.id}")


def _say_totals(guesses: Sequence["Guess"], precision: Mapping[Kind, Estimate]) -> None:
    """Say how many unlabelled songs got a guess, and what share of the confident ones should be right."""
    for kind in reversed(KINDS):
        guessed = confident = 0
        for guess in guesses:
            if _fills(guess, kind):
                songs = len(guess.songs) if guess.songs else 1
                guessed += songs
                if any(label.confident for label in getattr(guess, kind)):
                    confident += songs
        if guessed:
            line = (
                f"Guessed {kind} for {count(guessed, 'song')} that had none; {confident:,} got a confident "
                "guess."
            )
            say(f"{line} {share_right(*astuple(precision[kind]))}" if kind in precision else line)


def _print_explanation(explanation: "Explanation") -> None:
    doubt = "  (not sure: unlike anything labelled)" if explanation.unsure else ""
    print(f"\n{SINGULAR[explanation.kind].title()}: {escape(_name_and_score(explanation.label))}{doubt}")
    for reason in explanation.reasons:
        print(f"  {escape(reason.text)}.")
    if len(explanation.route) > 1:
        print("Down the tree:", " > ".join(escape(_name_and_score(step)) for step in explanation.route))
    rows = [
        [f"{one.share:.0%}", one.song.id, one.song.name] for one in explanation.witnesses if one.share > 0.005
    ]
    labelled = f"songs labelled {escape(explanation.label.name)}"
    if rows:
        print(f"\nThe {labelled} that count most, with their shares of the evidence:")
        print_table(["Share", "Id", "Song"], rows)
    if explanation.paths:
        print(f"\nHow this song is linked to {labelled}, and by what:")
    for path, steps in zip(explanation.paths, explanation.steps, strict=True):
        links = (f"-{step}-> {song.name}" for song, step in zip(path, steps, strict=True))
        print("  this song", *map(escape, links))


def _print_reports(reports: dict[str, "Report"]) -> None:
    from graphtag.evaluation import summary

    for kind, report in reports.items():
        print(kind.title(), *summary.headlines(report, kind), sep="\n  ", end="\n\n")
    for kind, report in reports.items():
        if rows := summary.filling_rows(report):
            header, *transposed = zip([kind.title(), *summary.FILLING_HEADS], *rows, strict=True)
            print_table(header, transposed)
            print(summary.FILLING_NOTE, end="\n\n")
        print(
            f"{kind.title()} in detail", *map(escape, summary.summary(report, kind)), sep="\n  ", end="\n\n"
        )
        if report.measurable:
            _print_measures(kind, report)


def _print_measures(kind: str, report: "Report") -> None:
    from graphtag.evaluation.summary import TITLES

    rows = [
        [title, _with_interval(measure), _with_interval(measure.baseline)]
        for key, title in TITLES.items()
        if (measure := report.measures.get(key))
    ]
    print_table([kind.title(), "graphtag (95% interval)", "Commonest labels only"], rows)
    print()
    labels = [
        [label.name, label.count, _with_interval(label.auc), label.ap and f"{label.ap:.3f}", label.verdict]
        for label in report.labels
        if label.auc
    ][:_MAX_LABEL_ROWS]
    print_table(["Label", "Songs", "AUC", "AP", "Verdict"], labels)
    if rest := len(report.labels) - len(labels):
        print(f"... and {rest:,} more. --report and --json have them all.")
    print()


def _with_interval(estimate: Estimate | None) -> str:
    return "" if estimate is None else f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"
