"""The commands `update` and `playlist`, which keep the library and its playlists current."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graphtag.cli.listing import Minutes, Overwrite, Paths, Root, Top, filters_songs
from graphtag.cli.options import Json, examples, group, open_library
from graphtag.cli.output import (
    count,
    escape,
    nonzero_counts,
    print_json,
    print_results,
    say,
    say_problems,
)
from graphtag.errors import GraphtagError

if TYPE_CHECKING:
    from graphtag.library import Library
    from graphtag.results import Filter, KeptPlaylist, Problem, Updated

app = typer.Typer()
playlist = group(
    "Manage the playlists that `update` refreshes. To add one, give --m3u FILE --keep to find, similar, "
    "radio, path or suggest.",
    "graphtag playlist list",
)
app.add_typer(playlist, name="playlist")

_MAX_NAMED_PLAYLISTS = 5


@app.command(epilog=examples("graphtag update", "graphtag update --watch"))
def update(
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep running, and update whenever the music changes.")
    ] = False,
    json: Json = False,
) -> None:
    """Scan for new music, guess its labels, and refresh the playlists made with --keep.

    It changes no audio file, unless you set update_writes = true in the library's graphtag.toml.
    """
    with open_library() as library:
        if watch:
            with suppress(KeyboardInterrupt):
                _watch(library, json)
            return
        updated = library.update()
        _report(updated, json)
    if updated.problems:
        raise GraphtagError(f"{count(len(updated.problems), 'playlist')} could not be refreshed.")


@playlist.command("list", epilog=examples("graphtag playlist list"))
def list_playlists(json: Json = False) -> None:
    """List the playlists that `update` refreshes, with the search behind each."""
    from graphtag.results import as_json
    from graphtag.store.playlists import COMMANDS

    with open_library() as library:
        playlists = [(kept, COMMANDS[type(kept.question)]) for kept in library.playlists()]
    objects = ({**as_json(kept), "command": command} for kept, command in playlists)
    rows = [[kept.path, kept.songs, _question_text(kept, command)] for kept, command in playlists]
    print_results(objects, ["Playlist", "Songs", "Search"], rows, json=json)
    if not playlists:
        say(
            "`update` has no playlists to refresh. To make one, add --m3u FILE --keep to find, similar, "
            "radio, path or suggest."
        )


@playlist.command(epilog=examples("graphtag playlist drop ~/Music/radio.m3u8"))
def drop(
    paths: Annotated[list[str], typer.Argument(metavar="PLAYLIST", help="The playlist's path or name.")],
) -> None:
    """Stop refreshing a playlist. Its file is not deleted."""
    with open_library() as library:
        for path in paths:
            say(
                f"{escape(library.drop_playlist(path)[0].path)} will no longer be refreshed. It was not "
                "deleted."
            )


@playlist.command(
    epilog=examples(
        "graphtag playlist each genres ~/Music/Genres", "graphtag playlist each tags crates.xml --only known"
    )
)
@filters_songs
def each(
    kind: Annotated[
        Literal["genres", "tags"],
        typer.Argument(
            metavar="genres|tags", help="Make one for each genre, or for each tag. Moods and crates are tags."
        ),
    ],
    place: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="The folder for the playlists, or one FILE.xml for Rekordbox."),
    ],
    where: "Filter",
    top: Top = None,
    minutes: Minutes = None,
    paths: Paths = None,
    root: Root = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a playlist for each genre or tag. `update` refreshes them, and adds any for new labels."""
    from graphtag.results import Question

    question = Question(where=where, count=top, minutes=minutes)
    with open_library() as library:
        kept = library.keep_playlist(place, question, each=kind, paths=paths, root=root, overwrite=overwrite)
    lists = f" in {count(len(kept.files), 'playlist')}" if kept.files else ""
    say(f"Wrote {count(kept.songs, 'song')}{lists} to {place}. `graphtag update` will refresh them.")


def _watch(library: "Library", json: bool) -> None:
    """Update whenever the music changes. Report the first update, and later ones that have news."""
    away = None  # the folders that the last update found absent
    for updated in library.watch():
        if updated.changed or updated.problems or _newly_failed(updated) or updated.away != away:
            say(f"{datetime.now():%Y-%m-%d %H:%M:%S}")
            _report(updated, json)
        if away is None:
            say("Watching for changes. Press Ctrl-C to stop.")
        away = updated.away


def _report(updated: "Updated", json: bool) -> None:
    from graphtag.results import Problem

    if json:
        print_json([updated])
    else:
        print("\n".join(_summary(updated)) or "Nothing changed.")
    sys.stdout.flush()
    for folder in updated.away:
        say(f"{escape(folder)} is empty or not there, so its songs were left as they are.")
    say_problems("Could not be analysed:", _newly_failed(updated))
    say_problems("Skipped:", updated.scan.skipped)
    for notice in updated.scan.notices:
        say(notice)
    say_problems("Not written:", [Problem(e.path, e.problem) for e in updated.written if e.problem])
    say_problems("Not refreshed:", updated.problems)


def _newly_failed(updated: "Updated") -> Sequence["Problem"]:
    return updated.scan.failed[: len(updated.scan.failed) - updated.scan.failed_before]


def _summary(updated: "Updated") -> Iterator[str]:
    """Yield a line for each kind of change that an update made."""
    scan = updated.scan
    files = {name: getattr(scan, name) for name in ("added", "moved", "retagged", "returned", "reanalysed")}
    files |= {"duplicated": scan.duplicates, "gone": updated.gone}
    if counts := nonzero_counts(files):
        yield f"Files: {', '.join(counts)}. The library has {count(scan.songs, 'song')}."
    if scan.withdrawn:
        yield f"Removed {count(scan.withdrawn, 'label')} that the files or sources no longer give."
    if scan.looked_up:
        known = f"{scan.artists_known:,} of {scan.artists:,}"
        yield f"Looked up {count(scan.looked_up, 'artist')}. graphtag knows the kind of music of {known}."
    if updated.guessed:
        yield f"Guessed labels for {count(updated.guessed, 'song')}."
    if written := sum(edit.problem is None for edit in updated.written):
        yield f"Wrote labels to {count(written, 'file')}. To undo: graphtag undo"
    if updated.waiting:
        yield (
            f"Skipped {count(len(updated.waiting), 'file')} that may still be in use. A later update will "
            "try again."
        )
    names = []
    for kept in updated.playlists[:_MAX_NAMED_PLAYLISTS]:
        size = "removed" if kept.songs is None else count(kept.songs, "song")
        names.append(f"{escape(Path(kept.path).name)} ({size})")
    if names:
        rest = len(updated.playlists) - len(names)
        yield f"Refreshed {', '.join(names)}" + (f" and {rest:,} more." if rest else ".")


def _question_text(kept: "KeptPlaylist", command: str) -> str:
    return "; ".join([f"each of the {kept.each}" if kept.each else command, *_changed_fields(kept.question)])


def _changed_fields(values: Any) -> Iterator[str]:
    """Yield the fields of a dataclass that differ from their defaults, such as `year 1950-1959`."""
    for field in fields(values):
        value, name = getattr(values, field.name), field.name.replace("_", " ")
        if is_dataclass(value):
            yield from _changed_fields(value)
        elif value != field.default:
            yield name if value is True else f"{name} {_value_text(value)}"


def _value_text(value: Any) -> str:
    """Format a field: names as `Jazz,Blues`, a range as `120-128`, and an open range as `120-`."""
    if isinstance(value, tuple):
        separator = "," if value and isinstance(value[0], str) else "-"
        return separator.join(map(_value_text, value))
    return f"{value:g}".replace("inf", "") if isinstance(value, float) else str(value)
