"""update, and the playlists that it keeps."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graphtag.cli.find import Top
from graphtag.cli.listing import Minutes, Overwrite, Paths, Root, filters_songs
from graphtag.cli.options import Json, examples, group, opened
from graphtag.cli.output import count, plain, print_json, print_table, say, say_problems
from graphtag.errors import GraphtagError

if TYPE_CHECKING:
    from graphtag.results import Filter, KeptPlaylist, Problem, Updated

app = typer.Typer()
playlist = group("The playlists that `update` keeps current. Add one with --keep.", "graphtag playlist list")
_NAMED = 5  # playlists in a summary


@app.command(epilog=examples("graphtag update", "graphtag update --watch"))
def update(
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on, and update whenever the music changes.")
    ] = False,
    json: Json = False,
) -> None:
    """Scan, guess and refresh the kept playlists. With the setting update_writes, also write to files."""
    with opened() as library:
        if not watch:
            updated = library.update()
            _report(updated, json)
            if updated.problems:
                raise GraphtagError(
                    f"{count(len(updated.problems), 'kept playlist')} could not be refreshed."
                )
            return
        away = None
        with suppress(KeyboardInterrupt):
            for updated in library.watch():
                if updated.changed or updated.problems or _newly_failed(updated) or updated.away != away:
                    say(f"{datetime.now():%Y-%m-%d %H:%M:%S}")
                    _report(updated, json)
                if away is None:
                    say("Watching for changes. Stop with Ctrl+C.")
                away = updated.away


def _report(updated: "Updated", json: bool) -> None:
    from graphtag.results import Problem

    if json:
        print_json([updated])
    else:
        print("\n".join(_summary(updated)) or "Nothing changed.")
    sys.stdout.flush()
    for folder in updated.away:
        say(f"{plain(folder)} is empty or not there, so its songs were left as they are.")
    say_problems("Could not be analysed:", _newly_failed(updated))
    say_problems("Passed over:", updated.scan.skipped)
    say_problems("Not written:", [Problem(e.path, e.problem) for e in updated.written if e.problem])
    say_problems("Not refreshed:", updated.problems)


def _newly_failed(updated: "Updated") -> Sequence["Problem"]:
    return updated.scan.failed[: len(updated.scan.failed) - updated.scan.failed_before]


def _summary(updated: "Updated") -> Iterator[str]:
    scan = updated.scan
    files = {name: getattr(scan, name) for name in ("added", "moved", "retagged", "returned", "reanalysed")}
    files |= {"duplicated": scan.duplicates, "gone": updated.gone}
    if counts := [f"{number:,} {name}" for name, number in files.items() if number]:
        yield f"Files: {', '.join(counts)}. The library has {count(scan.songs, 'song')}."
    if scan.withdrawn:
        yield f"Withdrew {count(scan.withdrawn, 'label')} that files or sources no longer give."
    if updated.guessed:
        yield f"Guessed labels for {count(updated.guessed, 'song')}."
    if written := sum(edit.problem is None for edit in updated.written):
        yield f"Wrote labels to {count(written, 'file')}. To take it back: graphtag undo"
    if updated.waiting:
        yield f"Left {count(len(updated.waiting), 'file')} that just changed for a later update to write."
    if changed := updated.playlists:
        names = [
            f"{plain(Path(one.path).name)} ({'removed' if one.songs is None else count(one.songs, 'song')})"
            for one in changed[:_NAMED]
        ]
        more = f" and {len(changed) - _NAMED:,} more" * (len(changed) > _NAMED)
        yield f"Refreshed {', '.join(names)}{more}."


app.add_typer(playlist, name="playlist")


@playlist.command("list", epilog=examples("graphtag playlist list"))
def list_playlists(json: Json = False) -> None:
    """List the kept playlists and their questions."""
    from graphtag.results import as_json
    from graphtag.store.playlists import COMMANDS

    with opened() as library:
        kept = library.playlists()
    if json:
        print_json({**as_json(one), "command": COMMANDS[type(one.question)]} for one in kept)
    else:
        rows = [[one.path, one.songs, _question(one, COMMANDS[type(one.question)])] for one in kept]
        print_table(["Playlist", "Songs", "Question"], rows)
    if not kept:
        say("No playlist is kept. Add --m3u FILE --keep to find, similar, radio, path or suggest.")


@playlist.command(epilog=examples("graphtag playlist drop ~/Music/radio.m3u8"))
def drop(
    paths: Annotated[list[str], typer.Argument(metavar="PLAYLIST", help="Its path, or its name.")],
) -> None:
    """Stop keeping playlists current. Their files stay."""
    with opened() as library:
        for path in paths:
            say(f"{plain(library.drop_playlist(path)[0].path)} is no longer kept. It stays as it is.")


@playlist.command(
    epilog=examples(
        "graphtag playlist each genres ~/Music/Genres", "graphtag playlist each tags crates.xml --only known"
    )
)
@filters_songs
def each(
    kind: Annotated[Literal["genres", "tags"], typer.Argument(help="Moods and crates are tags.")],
    place: Annotated[Path, typer.Argument(metavar="FOLDER", help="Or FILE.xml, for Rekordbox.")],
    where: "Filter",
    top: Top = None,
    minutes: Minutes = None,
    paths: Paths = None,
    root: Root = None,
    overwrite: Overwrite = False,
) -> None:
    """Keep a playlist for each genre or tag, also for those that come later."""
    from graphtag.results import Question

    question = Question(where=where, count=top, minutes=minutes)
    with opened() as library:
        kept = library.keep_playlist(place, question, each=kind, paths=paths, root=root, overwrite=overwrite)
    lists = f" in {count(len(kept.files), 'playlist')}" * bool(kept.files)
    say(f"Wrote {count(kept.songs, 'song')}{lists} to {place}. `graphtag update` keeps them current.")


def _question(kept: "KeptPlaylist", command: str) -> str:
    return "; ".join([f"each of the {kept.each}" if kept.each else command, *_set_fields(kept.question)])


def _set_fields(values: Any) -> Iterator[str]:
    """What differs from the default, as in `genres Jazz, Blues` or `year 1950-1959`."""
    for field in fields(values):
        value, name = getattr(values, field.name), field.name.replace("_", " ")
        if is_dataclass(value):
            yield from _set_fields(value)
        elif value != field.default:
            yield name if value is True else f"{name} {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ("," if isinstance(value[0], str) else "-").join(map(_text, value)) if value else ""
    return f"{value:g}".replace("inf", "") if isinstance(value, float) else str(value)
