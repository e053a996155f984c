"""infer and explain."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import SONG_HELP, Json, Method, OneKind, examples, opened, selects_by_option
from graphtag.cli.output import count, plain, print_json, print_table, say, score, scores
from graphtag.errors import InputError, NotFoundError
from graphtag.evaluation.report import Estimate, share_right
from graphtag.kinds import KINDS, SINGULAR, Kind

if TYPE_CHECKING:
    from graphtag.results import Explanation, Guess, Selection

app = typer.Typer()
_ROWS, _IN_A_CELL = 50, 3


@app.command(epilog=examples('graphtag infer --song "blue in green"', "graphtag infer --all --json"))
@selects_by_option
def infer(
    selection: "Selection | None",
    song: Annotated[str | None, typer.Option("--song", metavar="SONG", help=SONG_HELP)] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every song that lacks tags or genres, or may lack further ones.")
    ] = False,
    by: Annotated[Literal["song", "album"], typer.Option(help="One guess a song, or one an album.")] = "song",
    method: Method = "best",
    top: Annotated[
        int | None,
        typer.Option(metavar="N", help="The N best; 0 prints all, unrounded. Default: the best few."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Store nothing.")] = False,
    json: Json = False,
) -> None:
    """Guess tags and genres, and store the guesses in the graph."""
    if (song is not None) == (every or selection is not None or by == "album"):
        raise InputError("Give either --song SONG, or --all or a selection such as --folder.")
    with opened() as library:
        if song is not None:
            guesses = [library.infer(song, method=method, top=top, dry_run=dry_run)]
        else:
            guesses = library.infer_all(selection, method=method, top=top, dry_run=dry_run, by=by)
        matched = bool(guesses) or selection is None or bool(library.details(selection))
        right = library.expected_right(guesses) if song is None and not json else {}
        min_score = library.settings.min_score
    if not matched:
        raise NotFoundError("No song matches.")
    if not guesses:
        say(
            "These songs all have labels already. `graphtag infer --song SONG` gives a second opinion on one."
        )
    elif json:
        print_json(guesses)
    elif song is not None:
        _print_one(guesses[0])
    else:
        guesses.sort(key=lambda g: [not getattr(g, kind) or kind in g.further for kind in reversed(KINDS)])
        _print_many(guesses, by, top)
    if guesses and not json:
        _say_how_to_read(guesses, min_score)
        if song is None:
            _sum_up(guesses, right, stored=not dry_run)


@app.command(epilog=examples('graphtag explain "blue in green" Jazz'))
def explain(
    song: Annotated[str, typer.Argument(metavar="SONG", help=SONG_HELP)],
    label: Annotated[
        str | None, typer.Argument(metavar="LABEL", help="A tag or genre. Default: the best of each.")
    ] = None,
    kind: OneKind = None,
    method: Method = "best",
    json: Json = False,
) -> None:
    """Show the labelled songs and the paths behind a guess."""
    with opened() as library:
        explanations = library.explain(song, label, kind=kind, method=method)
    if json:
        return print_json(explanations)
    print(f"{explanations[0].song.id}  {plain(explanations[0].song.name)}")
    for explanation in explanations:
        _print_explanation(explanation)
    return None


def _print_one(guess: "Guess") -> None:
    print(f"{guess.song.id}  {plain(guess.song.name)}")
    for kind in reversed(KINDS):
        if getattr(guess, kind):
            print()
            rows = [[g.name, score(g)] for g in getattr(guess, kind)]
            print_table(
                [SINGULAR[kind].title(), "Score (not sure)" if kind in guess.unsure else "Score"], rows
            )


def _print_many(guesses: Sequence["Guess"], by: str, top: int | None) -> None:
    kinds = [kind for kind in reversed(KINDS) if any(getattr(guess, kind) for guess in guesses)]

    def cell(guess: "Guess", kind: Kind) -> str:
        shown = scores(getattr(guess, kind)[: _IN_A_CELL if top is None else None])
        return f"not sure ({shown})" if kind in guess.unsure else "+ " * (kind in guess.further) + shown

    def name(guess: "Guess") -> str:
        if guess.songs is None:
            return guess.song.name
        return f"{guess.song.album or guess.song.folder} ({count(len(guess.songs), 'song')})"

    rows = [[g.song.id, name(g), *(cell(g, kind) for kind in kinds)] for g in guesses[:_ROWS]]
    print_table(["Id", by.title(), *(kind.title() for kind in kinds)], rows)
    if len(guesses) > _ROWS:
        say(f"... and {len(guesses) - _ROWS:,} more. --json prints them all; `graphtag find` selects.")


def _say_how_to_read(guesses: Sequence["Guess"], min_score: float) -> None:
    say("")
    shown = [scored for guess in guesses for scored in (*guess.genres, *guess.tags)]
    if any(scored.confident for scored in shown):
        say(f"* confident: the probability is at least {min_score:g}, the setting min_score.")
    if any(scored.method == "starter" for scored in shown):
        say("Labels that you have not used come from the starter, a pretrained model.")
    if any(guess.further for guess in guesses):
        say("+ further labels for a song that has some.")
    if any(guess.unsure for guess in guesses):
        say("not sure: the song is unlike anything that you have labelled.")
    if kinds := " and ".join(sorted({kind for guess in guesses for kind in guess.uncalibrated})):
        say(
            f"The scores of {kinds} have not been checked on your library. The default method checks them "
            "once about 30 songs by 10 artists are labelled."
        )
    say(f"Why? graphtag explain {guesses[0].song.id}")


def _sum_up(guesses: Sequence["Guess"], right: Mapping[Kind, Estimate], *, stored: bool) -> None:
    say("")
    for kind in reversed(KINDS):
        guessed = confident = 0
        for guess in (one for one in guesses if getattr(one, kind) and kind not in one.further):
            songs = len(guess.songs) if guess.songs else 1
            guessed += songs
            confident += songs * any(scored.confident for scored in getattr(guess, kind))
        if guessed:
            line = f"Guessed {kind} for {count(guessed, 'song')} that had none, {confident:,} confidently."
            say(f"{line} {share_right(*astuple(right[kind]))}" if kind in right else line)
    if stored:
        say("Next: graphtag write shows what would go into the files; graphtag serve lets you review by ear")


def _print_explanation(explanation: "Explanation") -> None:
    doubt = "  (not sure: unlike anything labelled)" * explanation.unsure
    print(f"\n{SINGULAR[explanation.kind].title()}: {plain(scores([explanation.label]))}{doubt}")
    for reason in explanation.reasons:
        print(f"  {plain(reason.text)}.")
    if len(explanation.route) > 1:
        print("Down the tree:", " > ".join(plain(scores([step])) for step in explanation.route))
    if rows := [[f"{one.share:.0%}", one.song.id, one.song.name] for one in explanation.witnesses]:
        print_table(["Support", "Id", f"Labelled {explanation.label.name}"], rows)
    if explanation.paths:
        print(f"Paths from this song to songs that are {plain(explanation.label.name)}:")
    for path, steps in zip(explanation.paths, explanation.steps, strict=True):
        print("".join(f"  -{step}-> {plain(song.name)}" for song, step in zip(path, steps, strict=True)))
