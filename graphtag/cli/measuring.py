"""evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphtag.cli.options import Json, Method, OneKind, examples, opened, selects_by_option
from graphtag.cli.output import plain, print_json, print_table, say
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.evaluation.report import Estimate, Report
    from graphtag.results import Selection

app = typer.Typer()
_ROWS = 10


@app.command(
    epilog=examples("graphtag evaluate --report report.html", "graphtag evaluate --fold-column fold")
)
@selects_by_option
def evaluate(
    selection: "Selection | None",
    kind: OneKind = None,
    method: Method = "best",
    folds: Annotated[int, typer.Option(metavar="N", help="Folds, which keep artists and albums whole.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same numbers.")] = 0,
    fold_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the folds from this column of the labels table.")
    ] = None,
    table: Annotated[Path | None, typer.Option(help="The table with that column, if another.")] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Hide one song at a time, as Orio and Piva do.")
    ] = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also draw the results.")] = None,
    json: Json = False,
) -> None:
    """Measure how much of your library graphtag can fill, and how often it is right.

    It hides some labels and guesses them, and changes nothing. A selection such as --folder is a fixed
    test set, with all other songs to learn from.
    """
    from graphtag.results import Folds, as_json

    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("The report is a web page. Give it a name that ends in .html.")
    split = Folds(
        count=folds, seed=seed, column=fold_column, table=table, test=selection, leave_one_out=leave_one_out
    )
    with opened() as library:
        reports = library.evaluate(kind=kind, method=method, folds=split)
    if json:
        print_json({"kind": name, "method": method, **as_json(found)} for name, found in reports.items())
    else:
        _print(reports)
    if report is not None:
        from graphtag.atomic import drafted
        from graphtag.evaluation.html import render

        with drafted(report, overwrite=True) as draft:
            draft.write(render(reports).encode())
        say(f"Wrote {report}")


def _print(reports: dict[str, "Report"]) -> None:
    from graphtag.evaluation import words

    for kind, report in reports.items():
        print(kind.title(), *words.headlines(report, kind), sep="\n  ", end="\n\n")
    for kind, report in reports.items():
        if rows := words.filling_rows(report):
            columns = zip(["", *words.FILLING_HEADS], *rows, strict=True)
            heads, *cells = map(list, columns)
            print_table([kind.title(), *heads[1:]], cells)
            print(words.FILLING_NOTE, end="\n\n")
        print(f"{kind.title()} in detail", *map(plain, words.summary(report, kind)), sep="\n  ", end="\n\n")
        if report.measurable:
            _print_measures(kind, report)


def _print_measures(kind: str, report: "Report") -> None:
    from graphtag.evaluation.words import TITLES

    rows = [[TITLES[key], _range(m), _range(m.baseline)] for key, m in report.measures.items()]
    print_table([kind.title(), "graphtag (95% interval)", "Label frequency alone"], rows)
    print()
    labels = [
        [one.name, one.count, _range(one.auc), one.ap and f"{one.ap:.3f}", one.verdict]
        for one in report.labels
        if one.auc
    ]
    print_table(["Label", "Songs", "AUC", "AP", "Verdict"], labels[:_ROWS])
    if rest := len(report.labels) - len(labels[:_ROWS]):
        print(f"... and {rest:,} more, in --report and --json.")
    print()


def _range(estimate: "Estimate | None") -> str:
    return "" if estimate is None else f"{estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})"
