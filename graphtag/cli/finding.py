"""similar, path and find, which print a table, JSON or a playlist."""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from graphtag.cli.options import SONG_HELP, Json, examples, opened, selects_by_option, shared
from graphtag.cli.output import count, print_json, print_table, say
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Filter, Found, Match, Selection, Song

app = typer.Typer()
_ROWS = 100


class _Output(NamedTuple):
    json: bool
    playlist: Path | None
    relative: bool
    overwrite: bool


def _output(
    json: Json = False,
    m3u: Annotated[
        Path | None, typer.Option(metavar="FILE.m3u8", help="Write a playlist; - is standard output.")
    ] = None,
    relative: Annotated[
        bool, typer.Option("--relative", help="With paths relative to the playlist.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a playlist that graphtag did not make.")
    ] = False,
) -> _Output:
    if m3u is not None and str(m3u) != "-":
        from graphtag.loaders.sources.playlists import ENDINGS

        if m3u.suffix.lower() not in ENDINGS:
            raise InputError("Give the playlist a name that ends in .m3u8, or - for standard output.")
    if (relative and m3u is None) or (json and str(m3u) == "-"):
        raise InputError("--relative goes with --m3u, and --json does not go with --m3u -.")
    return _Output(json, m3u, relative, overwrite)


def _names(option: str, help: str) -> Any:
    return typer.Option(option, metavar="NAME", help=f"{help}; may be repeated.")


def _filter(
    tags: Annotated[list[str] | None, _names("--tag", "With this tag, known or guessed")] = None,
    genres: Annotated[list[str] | None, _names("--genre", "In this genre or one under it")] = None,
    not_tags: Annotated[list[str] | None, _names("--not-tag", "Without this tag")] = None,
    not_genres: Annotated[list[str] | None, _names("--not-genre", "Outside this genre")] = None,
    not_words: Annotated[list[str] | None, _names("--not-word", "Without this word in its names")] = None,
    bpm: Annotated[str | None, typer.Option(metavar="RANGE", help="Tempo, as 120-128, 120- or -90.")] = None,
    duration: Annotated[
        str | None, typer.Option(metavar="RANGE", help="Length, as 3:00-5:30 or -200.")
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="Count any stored guess that reaches this, not only graphtag's answers."
        ),
    ] = None,
    only: Annotated[Literal["known", "guessed"] | None, typer.Option(help="Count only such labels.")] = None,
) -> "Filter":
    from graphtag.results import Filter

    return Filter(
        tags=tuple(tags or ()),
        genres=tuple(genres or ()),
        not_tags=tuple(not_tags or ()),
        not_genres=tuple(not_genres or ()),
        not_words=" ".join(not_words or ()),
        bpm=_range("--bpm", bpm),
        duration=_range("--duration", duration),
        min_score=min_score,
        only=only,
    )


def _lists_songs(command: Callable[..., None]) -> Any:
    return shared("output", _output)(shared("where", _filter)(command))


@app.command(epilog=examples('graphtag similar "so what" --by rhythm --m3u next.m3u8'))
@_lists_songs
def similar(
    songs: Annotated[list[str], typer.Argument(metavar="SONG", help=SONG_HELP)],
    where: "Filter",
    output: _Output,
    by: Annotated[Literal["overall", "timbre", "rhythm"], typer.Option(help="What to compare.")] = "overall",
    top: Annotated[int, typer.Option("--top", "--limit", metavar="N", help="How many songs.")] = 10,
    per_artist: Annotated[
        int, typer.Option(metavar="N", help="At most this many by one artist; 0 is no cap.")
    ] = 2,
) -> None:
    """List the songs that sound most like some others. It needs no labels."""
    with opened() as library:
        found = library.similar(*songs, by=by, count=top, per_artist=per_artist, where=where)
        _show(library, found, output, "Similarity", lambda match: f"{match.similarity:.2f}")


@app.command(epilog=examples('graphtag path "so what" "windowlicker" --length 12 --m3u set.m3u8'))
@_lists_songs
def path(
    start: Annotated[str, typer.Argument(metavar="FROM", help=SONG_HELP)],
    end: Annotated[str, typer.Argument(metavar="TO")],
    where: "Filter",
    output: _Output,
    length: Annotated[int, typer.Option(metavar="N", help="How many songs, both ends included.")] = 10,
) -> None:
    """Move smoothly from one song to another, with no repeats."""
    with opened() as library:
        found = library.path(start, end, length=length, where=where)
        _show(
            library, found, output, "Like the last", lambda m: "" if m is found[0] else f"{m.similarity:.2f}"
        )


@app.command(epilog=examples("graphtag find --genre Electronic --tag dark --not-tag vocal --bpm 120-128"))
@selects_by_option
@_lists_songs
def find(
    selection: "Selection | None",
    where: "Filter",
    output: _Output,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD", help="Words in the artist, title or album.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "--top", metavar="N", help="Only the best N.")
    ] = None,
) -> None:
    """Select songs by labels, tempo, length and words, best first."""
    from dataclasses import replace

    cut = limit is None and not output.json and output.playlist is None
    with opened() as library:
        wanted = replace(where, words=" ".join(words or ()), among=selection)
        found = library.find(wanted, limit=_ROWS + 1 if cut else limit)
        _show(library, found[:_ROWS] if cut else found, output, "Labels", _labels)
    if cut and len(found) > _ROWS:
        say("... and more. --limit sets how many; --json and --m3u have them all.")
    if any(label.status == "stale" for one in found for label in one.labels):
        say("Stale guesses were made before the labels last changed. Renew them: graphtag infer --all")


def _labels(found: "Found") -> str:
    return ", ".join(
        f"{one.name} ({one.status}{'' if one.status == 'known' else f' {one.score:.2f}'})"
        for one in found.labels
    )


def _show(
    library: "Library",
    found: Sequence["Match | Found"],
    output: _Output,
    heading: str,
    cell: Callable[[Any], str],
) -> None:
    if output.playlist is not None:
        _write_playlist(library, [one.song for one in found], output.playlist, output)
    if output.json:
        print_json(found)
    elif output.playlist is None:
        print_table(
            ["Id", "Song", "Length", "BPM", heading],
            [[one.song.id, *_columns(one.song), cell(one)] for one in found],
        )
    if not found:
        say("No song matches.")


def _columns(song: "Song") -> list[object]:
    minutes, seconds = divmod(round(song.duration), 60)
    return [song.name + " (missing)" * song.missing, f"{minutes}:{seconds:02}", song.bpm and round(song.bpm)]


def _write_playlist(library: "Library", songs: Sequence["Song"], file: Path, output: _Output) -> None:
    from graphtag.playlists.saving import formatted

    if missing := sum(song.missing for song in songs):
        say(f"Left out {count(missing, 'song')} whose files are missing.")
    if str(file) == "-":
        sys.stdout.buffer.write(formatted(songs, "." if output.relative else None))
    elif written := library.write_playlist(file, songs, relative=output.relative, overwrite=output.overwrite):
        say(f"Wrote {count(written, 'song')} to {file}")


def _range(option: str, text: str | None) -> tuple[float, float] | None:
    """`A-B`, with either end open. One number alone stands for those that round to it."""
    if text is None:
        return None

    def number(part: str) -> float:
        return float(sum(float(digits) * 60**place for place, digits in enumerate(reversed(part.split(":")))))

    low, dash, high = text.replace("..", "-").strip().partition("-")
    try:
        if not dash:
            return number(low) - 0.5, number(low) + 0.5
        ends = number(low or "0"), number(high) if high else math.inf
    except ValueError:
        raise InputError(f"{option} takes a range such as 120-128, 120- or -128, not {text!r}.") from None
    return min(ends), max(ends)
