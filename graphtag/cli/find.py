"""The commands that list songs: `find`, `similar`, `radio`, `path` and `suggest`.

Each turns its options into a `Question`, which a kept playlist can store and ask again.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from graphtag.cli.listing import Minutes, Output, Top, format_score, lists_songs, show_songs
from graphtag.cli.options import SONG_HELP, OneKind, examples, open_library, selects_by_option, selects_songs
from graphtag.cli.output import say
from graphtag.errors import InputError
from graphtag.names import SINGULAR

if TYPE_CHECKING:
    from graphtag.results import Filter, Found, Match, Question, Selection

app = typer.Typer()
_MAX_ROWS = 100


@app.command(
    epilog=examples(
        "graphtag find --genre Electronic --tag dark --not-tag vocal --bpm 120-128",
        "graphtag find --any-genre Jazz --any-genre Blues --year 1950s --m3u fifties.m3u8 --keep",
    )
)
@selects_by_option
@lists_songs
def find(
    selection: "Selection | None",
    where: "Filter",
    output: Output,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD", help="Words in the artist, title or album.")
    ] = None,
    top: Top = None,
    minutes: Minutes = None,
) -> None:
    """Search for songs by label, year, tempo, key, energy, length or words, best match first."""
    from graphtag.results import Question

    where = replace(where, words=" ".join(words or ()), among=selection)
    question = Question(where=where, count=top, minutes=minutes)
    capped = not (top or minutes or output.json or output.playlist)
    with open_library() as library:
        if output.playlist:
            matches = library.ask(question)
        else:
            matches = library.find(where, limit=_MAX_ROWS + 1 if capped else top, minutes=minutes)
        show_songs(
            library, question, matches[:_MAX_ROWS] if capped else matches, output, "Labels", _labels_cell
        )
    if capped and len(matches) > _MAX_ROWS:
        say("... and more. Show more with --limit N, or get them all with --json or --m3u.")
    if any(label.status == "stale" for match in matches for label in getattr(match, "labels", ())):
        say("Some guesses are out of date, since the library has changed. Refresh them: graphtag infer --all")


@app.command(
    epilog=examples(
        'graphtag similar "so what" --by rhythm --m3u next.m3u8',
        'graphtag similar --album "Kind of Blue" --minutes 60',
    )
)
@selects_songs
@lists_songs
def similar(
    selection: "Selection | None",
    where: "Filter",
    output: Output,
    by: Annotated[
        Literal["overall", "timbre", "rhythm"],
        typer.Option(help="Compare the overall sound, or only timbre or rhythm."),
    ] = "overall",
    top: Top = None,
    minutes: Minutes = None,
    per_artist: Annotated[
        int, typer.Option(metavar="N", help="List at most N songs by one artist. 0 means no limit.")
    ] = 2,
) -> None:
    """List songs that sound like a song, album, artist or playlist.

    It lists 10 unless you give --limit or --minutes, and it needs no labels.
    """
    from graphtag.results import SimilarQuestion

    question = SimilarQuestion(
        seeds=selection or (), by=by, per_artist=per_artist, where=where, count=top, minutes=minutes
    )
    with open_library() as library:
        matches = library.ask(question)
        show_songs(library, question, matches, output, "Similarity", lambda match: f"{match.similarity:.2f}")


@app.command(epilog=examples("graphtag radio --artist Portishead --minutes 120 --m3u radio.m3u8 --keep"))
@selects_songs
@lists_songs
def radio(
    selection: "Selection | None", where: "Filter", output: Output, top: Top = None, minutes: Minutes = None
) -> None:
    """Make a playlist that changes every day, in which each song sounds like the one before.

    It has 30 songs unless you give --limit or --minutes, and spaces out each artist's songs. If you select
    songs, it stays close to their sound.
    """
    from graphtag.results import RadioQuestion

    _show_sequence(RadioQuestion(seeds=selection, where=where, count=top, minutes=minutes), output)


@app.command(
    epilog=examples(
        'graphtag path "so what" "windowlicker" --length 12 --m3u journey.m3u8',
        'graphtag path "strings of life" --mix --rising --minutes 60 --rekordbox set.xml',
    )
)
@lists_songs
def path(
    start: Annotated[str, typer.Argument(metavar="FROM", help=SONG_HELP)],
    where: "Filter",
    output: Output,
    end: Annotated[
        str | None, typer.Argument(metavar="TO", help="The last song. Default: graphtag chooses it.")
    ] = None,
    length: Annotated[
        int | None, typer.Option(metavar="N", help="How many songs, both ends included. Default: 10.")
    ] = None,
    minutes: Minutes = None,
    mix: Annotated[
        bool,
        typer.Option(
            "--mix",
            help="Make a DJ set: each song has a key that mixes with the one before, and nearly its tempo.",
        ),
    ] = False,
    tempo_step: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            help="The largest change of tempo between two songs. It implies --mix. Default: 4.",
        ),
    ] = None,
    rising: Annotated[bool, typer.Option("--rising", help="Make the energy rise from start to end.")] = False,
    falling: Annotated[
        bool, typer.Option("--falling", help="Make the energy fall from start to end.")
    ] = False,
) -> None:
    """Make a playlist that leads gradually from one song to another, or a DJ set with --mix."""
    from graphtag.results import PathQuestion

    if rising and falling:
        raise InputError("Choose one of --rising and --falling.")
    question = PathQuestion(start=start, end=end, where=where, count=length, minutes=minutes, mix=mix)
    if tempo_step is not None:
        question = replace(question, mix=True, tempo_step=tempo_step)
    if rising or falling:
        question = replace(question, trend="rising" if rising else "falling")
    _show_sequence(question, output)


@app.command(
    epilog=examples(
        'graphtag suggest "peak time" --new', 'graphtag suggest "peak time" --bpm 124-132 --m3u maybe.m3u8'
    )
)
@selects_by_option
@lists_songs
def suggest(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="A tag, such as a crate's name, or a genre.")],
    selection: "Selection | None",
    where: "Filter",
    output: Output,
    kind: OneKind = None,
    top: Top = None,
    minutes: Minutes = None,
) -> None:
    """List songs that probably belong in a crate, tag or genre and are not in it yet.

    It lists the 20 likeliest unless you give --limit or --minutes. With --m3u FILE --keep or --rekordbox
    FILE --keep, `graphtag update` refreshes the list as new music arrives.
    """
    from graphtag.results import SuggestQuestion

    def score(match: "Found") -> str:
        return format_score(match.score) + (" confident" if match.score >= min_score else "")

    where = replace(where, among=selection)
    question = SuggestQuestion(label=label, kind=kind, where=where, count=top, minutes=minutes)
    with open_library() as library:
        matches, min_score = library.ask(question), library.settings.min_score
        show_songs(library, question, matches, output, "Score", score)
    if matches and not output.json:
        (suggested,) = cast("Found", matches[0]).labels
        option = f'--{SINGULAR[suggested.kind]} "{suggested.name}"'
        say(
            f"Add the right ones with `graphtag label add ID... {option}`, and rule out the wrong ones with "
            "`label reject`."
        )


def _show_sequence(question: "Question", output: Output) -> None:
    """List songs in playing order, each with its similarity to the one before."""

    def similarity(match: "Match") -> str:
        return "" if match is matches[0] else f"{match.similarity:.2f}"

    with open_library() as library:
        matches = library.ask(question)
        show_songs(library, question, matches, output, "Similarity to previous", similarity)


def _labels_cell(match: "Found") -> str:
    """Return the labels by which a song was found, as in `Jazz (known), calm (guessed 0.91)`."""
    cells = []
    for label in match.labels:
        status = "known" if label.status == "known" else f"guessed {format_score(label.score)}"
        age = ", out of date" if label.status == "stale" else ""
        cells.append(f"{label.name} ({status}{age})")
    return ", ".join(cells)
