"""The options and output that the commands which list songs share: filters, and a table, JSON or playlist."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from graphtag.cli.options import Json, option_group, probability
from graphtag.cli.output import count, print_json, print_table, say
from graphtag.cli.panels import Command, in_panel
from graphtag.errors import InputError
from graphtag.players import PathStyle

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Filter, Found, Match, Question, Song


_DECADE = re.compile(r"(\d\d)?(\d0)'?s")

Paths = Annotated[
    PathStyle | None,
    typer.Option(
        help="Write absolute paths, or paths relative to the playlist or to the music folder. Default: "
        "absolute, unless the setting `player` needs another."
    ),
]
Root = Annotated[
    str | None,
    typer.Option(
        metavar="PATH", help="The music folder's path as the player sees it, such as /music in a container."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a playlist that graphtag did not make.")
]
Minutes = Annotated[
    float | None, typer.Option(metavar="N", help="List enough songs to play for about N minutes.")
]
Top = Annotated[int | None, typer.Option("--top", "--limit", metavar="N", help="List at most N songs.")]


class Output(NamedTuple):
    """Where and how to list songs. The fields are the options of the same names."""

    json: bool
    camelot: bool
    playlist: Path | None  # from --m3u or --rekordbox
    keep: bool
    paths: PathStyle | None
    root: str | None
    overwrite: bool


def lists_songs(command: Command) -> Any:
    """Add the filter options, passed to the command as `where`, and the output options, as `output`."""
    command = option_group("output", _output, "Write a playlist")(filters_songs(command))
    return in_panel("Options", "camelot")(command)


def filters_songs(command: Command) -> Any:
    """Add the filter options, passed to the command as `where`."""
    return option_group("where", _filter, "Filter songs")(command)


def show_songs(
    library: "Library",
    question: "Question",
    matches: Sequence["Match | Found"],
    output: Output,
    heading: str,
    cell: Callable[[Any], str],
) -> None:
    """Print the matches or write them as a playlist. `heading` and `cell` make the table's last column."""
    songs = [match.song for match in matches]
    if not songs:
        say("No song matches.")
    if output.playlist is not None:
        _write_playlist(library, question, songs, output.playlist, output)
    if output.json:
        print_json(matches)
    elif output.playlist is None:
        rows = [[*_song_cells(match.song, output.camelot), cell(match)] for match in matches]
        print_table(["Id", "Song", "Length", "BPM", "Key", "Energy", heading], rows)
        if any(song.estimated for song in songs):
            say("~ marks a value that graphtag estimated from the sound.")


def format_score(score: float) -> str:
    """Format a score, rounded down so that 0.799 does not look as confident as 0.80."""
    return f"{int(score * 100 + 1e-6) / 100:.2f}"


def _repeated(option: str, help: str, metavar: str = "NAME") -> Any:
    return typer.Option(option, metavar=metavar, help=f"{help}; may be repeated.")


def _ranged(help: str) -> Any:
    return typer.Option(metavar="RANGE", help=help)


def _filter(
    tags: Annotated[
        list[str] | None, _repeated("--tag", "With this tag, whether you gave it or graphtag guessed it")
    ] = None,
    genres: Annotated[list[str] | None, _repeated("--genre", "In this genre or a subgenre")] = None,
    year: Annotated[str | None, _ranged("From these years, such as 1994, 1985-1995, 2010- or 1980s.")] = None,
    bpm: Annotated[str | None, _ranged("With this tempo, such as 120-128, 120- or -90.")] = None,
    keys: Annotated[
        list[str] | None, _repeated("--key", "In one of these keys, such as Am or 8A", "KEY")
    ] = None,
    mixes_with: Annotated[
        str | None, typer.Option(metavar="KEY", help="In this key or next to it on the Camelot wheel.")
    ] = None,
    energy: Annotated[
        str | None, _ranged("With this energy, on a scale of 1 to 10, such as 7- or 3-5.")
    ] = None,
    duration: Annotated[
        str | None, _ranged("Of this length, such as 3:00-5:30, or -200 for up to 200 seconds.")
    ] = None,
    any_tags: Annotated[list[str] | None, _repeated("--any-tag", "With one of these tags")] = None,
    any_genres: Annotated[list[str] | None, _repeated("--any-genre", "In one of these genres")] = None,
    not_tags: Annotated[list[str] | None, _repeated("--not-tag", "Without this tag")] = None,
    not_genres: Annotated[list[str] | None, _repeated("--not-genre", "Outside this genre")] = None,
    not_words: Annotated[
        list[str] | None, _repeated("--not-word", "Without this word in the artist, title or album")
    ] = None,
    min_score: Annotated[
        float | None,
        probability("Count every stored guess whose probability is at least X. Default: 0.5."),
    ] = None,
    only: Annotated[
        Literal["known", "guessed"] | None,
        typer.Option(help="Count only your labels (known), or only guesses. Default: both."),
    ] = None,
    speech: Annotated[bool, typer.Option("--speech", help="Include podcasts, audiobooks and skits.")] = False,
) -> "Filter":
    from graphtag.keys import mixing_keys
    from graphtag.results import Filter
    from graphtag.search.finding import require_key

    return Filter(
        tags=tuple(tags or ()),
        genres=tuple(genres or ()),
        any_tags=tuple(any_tags or ()),
        any_genres=tuple(any_genres or ()),
        not_tags=tuple(not_tags or ()),
        not_genres=tuple(not_genres or ()),
        not_words=" ".join(not_words or ()),
        year=_years(year),
        bpm=_range("--bpm", bpm, "120-128, 120- or -128"),
        keys=(*map(require_key, keys or ()), *(mixing_keys(require_key(mixes_with)) if mixes_with else ())),
        energy=_range("--energy", energy, "3-5, 7- or -4"),
        duration=_range("--duration", duration, "3:00-5:30 or -200"),
        min_score=min_score,
        only=only,
        speech=speech,
    )


def _years(text: str | None) -> tuple[float, float] | None:
    """Parse a range of years, or a decade such as `1980s`. `30s` to `90s` are in the 20th century."""
    if text and (decade := _DECADE.fullmatch(text.strip())):
        century = decade[1] or ("19" if decade[2] >= "30" else "20")
        first = int(century + decade[2])
        return first, first + 9
    return _range("--year", text, "1985-1995, 2010- or 1980s")


def _range(option: str, text: str | None, examples: str) -> tuple[float, float] | None:
    """Parse `A-B`, where either end may be left out. A single number stands for those that round to it."""
    if text is None:
        return None

    def number(part: str) -> float:  # 3:30 is 210.
        return float(sum(float(digits) * 60**place for place, digits in enumerate(reversed(part.split(":")))))

    low, dash, high = text.replace("..", "-").strip().partition("-")
    try:
        if not dash:
            return number(low) - 0.5, number(low) + 0.5
        ends = number(low or "0"), number(high) if high else math.inf
    except ValueError:
        raise InputError(f"{option} takes a range such as {examples}, not {text!r}.") from None
    return min(ends), max(ends)


def _output(
    json: Json = False,
    camelot: Annotated[
        bool, typer.Option("--camelot", help="Show keys in Camelot notation (8A, not Am).")
    ] = False,
    m3u: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.m3u8", help="Write an M3U playlist to this file, or with - to standard output."
        ),
    ] = None,
    rekordbox: Annotated[
        Path | None, typer.Option(metavar="FILE.xml", help="Write a playlist as Rekordbox XML.")
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Refresh this playlist at every `graphtag update`.")
    ] = False,
    paths: Paths = None,
    relative: Annotated[bool, typer.Option("--relative", help="Short for --paths playlist.")] = False,
    root: Root = None,
    overwrite: Overwrite = False,
) -> Output:
    """Return the output options as one value, refusing those that do not go together."""
    playlist = m3u or rekordbox
    paths = "playlist" if relative else paths
    to_a_file = playlist is not None and str(m3u) != "-"
    if m3u and to_a_file:
        from graphtag.loaders.sources.playlists import ENDINGS

        if m3u.suffix.lower() not in ENDINGS:
            raise InputError("Give the playlist a name that ends in .m3u8 or .m3u, or - for standard output.")
    for wrong, message in (
        (m3u and rekordbox, "Choose one of --m3u and --rekordbox."),
        (rekordbox and rekordbox.suffix.lower() != ".xml", "Give --rekordbox a name that ends in .xml."),
        (paths and not m3u, "--paths and --relative work only with --m3u."),
        (root and not playlist, "--root works only with --m3u or --rekordbox."),
        (keep and not to_a_file, "--keep needs a file: add --m3u FILE or --rekordbox FILE."),
        (json and str(m3u) == "-", "--json and `--m3u -` both print to standard output. Choose one."),
    ):
        if wrong:
            raise InputError(message)
    return Output(json, camelot, playlist, keep, paths, root, overwrite)


def _song_cells(song: "Song", in_camelot: bool) -> list[str]:
    from graphtag.keys import camelot

    def marked(attribute: str, value: object) -> str:
        if not value:
            return ""
        return f"~{value}" if attribute in song.estimated else str(value)

    minutes, seconds = divmod(round(song.duration), 60)
    name = f"{song.name} (missing)" if song.missing else song.name
    bpm = marked("bpm", song.bpm and round(song.bpm))
    key = marked("key", camelot(song.key) if song.key and in_camelot else song.key)
    return [song.id, name, f"{minutes}:{seconds:02}", bpm, key, marked("energy", song.energy)]


def _write_playlist(
    library: "Library", question: "Question", songs: Sequence["Song"], file: Path, output: Output
) -> None:
    style: dict[str, Any] = {"paths": output.paths, "root": output.root}
    if missing := sum(song.missing for song in songs):
        say(f"Left out {count(missing, 'song')} whose files are missing.")
    if str(file) == "-":
        sys.stdout.buffer.write(library.format_playlist(songs, **style))
        return
    if output.keep:
        written = library.keep_playlist(file, question, overwrite=output.overwrite, **style).songs
    else:
        written = library.write_playlist(file, songs, overwrite=output.overwrite, **style)
    if cue_tracks := len(songs) - missing - written:
        say(
            f"Left out {count(cue_tracks, 'track')} from cue sheets, since the player cannot play part of a "
            "file."
        )
    if output.keep:
        say(f"Wrote {count(written, 'song')} to {file}. `graphtag update` will refresh it.")
    elif written:
        say(f"Wrote {count(written, 'song')} to {file}")
