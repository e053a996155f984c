"""The answer to a question about songs, as a table, JSON or a playlist."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from graphtag.cli.filters import filters_songs
from graphtag.cli.options import Json, shared
from graphtag.cli.output import count, print_json, print_table, say
from graphtag.errors import InputError
from graphtag.players import PathStyle

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Found, Match, Question, Song

Paths = Annotated[
    PathStyle | None,
    typer.Option(
        help="Name files in full, or from the playlist's or the music folder. Default: the player's way."
    ),
]
Root = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Where the player sees the music folder, as in a container."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a playlist that graphtag did not make.")
]
Minutes = Annotated[float | None, typer.Option(metavar="N", help="As many songs as last this long.")]


class Output(NamedTuple):
    json: bool
    camelot: bool
    playlist: Path | None
    keep: bool
    paths: PathStyle | None
    root: str | None
    overwrite: bool


def _output(
    json: Json = False,
    camelot: Annotated[bool, typer.Option("--camelot", help="Show keys as 8A, not Am.")] = False,
    m3u: Annotated[
        Path | None, typer.Option(metavar="FILE.m3u8", help="Write a playlist; - is standard output.")
    ] = None,
    rekordbox: Annotated[
        Path | None, typer.Option(metavar="FILE.xml", help="Write a playlist as Rekordbox XML.")
    ] = None,
    keep: Annotated[bool, typer.Option("--keep", help="Have `update` keep the playlist current.")] = False,
    paths: Paths = None,
    relative: Annotated[bool, typer.Option("--relative", help="Short for --paths playlist.")] = False,
    root: Root = None,
    overwrite: Overwrite = False,
) -> Output:
    playlist, paths = m3u or rekordbox, "playlist" if relative else paths
    to_a_file = playlist is not None and str(m3u) != "-"
    if m3u and to_a_file:
        from graphtag.loaders.sources.playlists import ENDINGS

        if m3u.suffix.lower() not in ENDINGS:
            raise InputError("Give the playlist a name that ends in .m3u8 or .m3u, or - for standard output.")
    for wrong, message in (
        (m3u and rekordbox, "Choose one of --m3u and --rekordbox."),
        (rekordbox and rekordbox.suffix.lower() != ".xml", "Give --rekordbox a name that ends in .xml."),
        (paths and not m3u, "--paths and --relative go with --m3u."),
        (root and not playlist, "--root goes with --m3u or --rekordbox."),
        (keep and not to_a_file, "--keep needs a file: add --m3u FILE or --rekordbox FILE."),
        (json and str(m3u) == "-", "--json does not go with --m3u -."),
    ):
        if wrong:
            raise InputError(message)
    return Output(json, camelot, playlist, keep, paths, root, overwrite)


def lists_songs(command: Callable[..., None]) -> Any:
    return shared("output", _output)(filters_songs(command))


def show(
    library: "Library",
    question: "Question",
    found: Sequence["Match | Found"],
    output: Output,
    heading: str,
    cell: Callable[[Any], str],
) -> None:
    """`heading` and `cell` make the table's last column."""
    songs = [one.song for one in found]
    if not found:
        say("No song matches.")
    if output.playlist is not None:
        _write_playlist(library, question, songs, output.playlist, output)
    if output.json:
        print_json(found)
    elif output.playlist is None:
        print_table(
            ["Id", "Song", "Length", "BPM", "Key", "Energy", heading],
            [[one.song.id, *_columns(one.song, output.camelot), cell(one)] for one in found],
        )
        if any(song.estimated for song in songs):
            say("~ marks graphtag's estimates.")


def _columns(song: "Song", in_camelot: bool) -> list[str]:
    from graphtag.keys import camelot

    minutes, seconds = divmod(round(song.duration), 60)
    values = {
        "bpm": song.bpm and round(song.bpm),
        "key": camelot(song.key) if song.key and in_camelot else song.key,
        "energy": song.energy,
    }
    shown = [f"{'~' * (name in song.estimated)}{value}" if value else "" for name, value in values.items()]
    return [song.name + " (missing)" * song.missing, f"{minutes}:{seconds:02}", *shown]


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
    if unnamed := len(songs) - missing - written:
        say(f"Left out {count(unnamed, 'track')} of cue albums, which the player cannot be sent to.")
    if written or output.keep:
        say(
            f"Wrote {count(written, 'song')} to {file}"
            + ". `graphtag update` keeps it current." * output.keep
        )
