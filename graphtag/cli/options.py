"""Options and helpers that several commands share: the library, `--json`, and the selection of songs."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graphtag.cli.panels import Command, group_with_panels, in_panel

if TYPE_CHECKING:
    from graphtag import Library
    from graphtag.results import Selection

LIBRARY: ContextVar[Path | None] = ContextVar("library", default=None)  # the value of --library

Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON, one object per line.")]
Method = Annotated[
    Literal["best", "papers", "printed"],
    typer.Option(
        help="How to guess. best is graphtag's method. papers follows Orio and Piva for tags and "
        "Brecheisen et al. for genres, and printed follows their equations exactly as published."
    ),
]
OneKind = Annotated[
    Literal["tags", "genres"] | None, typer.Option(help="Use only tags, or only genres. Default: both.")
]
SONG_HELP = "A song's id (or the start of it), its file, or words from its artist and title."


def group(
    help: str,
    example: str,
    panels: Mapping[str, Sequence[str]] | None = None,
    *,
    add_completion: bool = False,
) -> typer.Typer:
    """Return a group of commands whose plain-text help lists them in `panels`, and ends in an example."""
    return typer.Typer(
        cls=group_with_panels(panels or {}),
        help=help,
        epilog=examples(example),
        add_completion=add_completion,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def examples(*lines: str) -> str:
    """Return the epilog of a command's help. Its backspace character stops Click from rewrapping it."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def probability(help: str) -> Any:
    """Return an option that takes a number from 0 to 1."""
    return typer.Option(metavar="X", min=0, max=1, help=help)


@contextmanager
def open_library() -> Iterator["Library"]:
    """Open the library that `--library` names, showing its progress and notices on standard error."""
    from graphtag import Library
    from graphtag.cli.output import reporting

    with reporting() as progress, Library(LIBRARY.get(), progress=progress) as library:
        yield library


def option_group(
    name: str, build: Callable[..., object], heading: str, *, without: str = ""
) -> Callable[[Command], Any]:
    """Return a decorator that adds the parameters of `build` to a command, as options under a heading.

    When the command runs, their values go to `build`, and the command gets the result as its parameter
    `name`. Typer has no such groups, so the decorator rewrites the signature that Typer reads.
    """
    added = [p for p in inspect.signature(build).parameters.values() if p.name != without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**options: Any) -> None:
            built = build(**{p.name: options.pop(p.name) for p in added})
            command(**options, **{name: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added)]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return in_panel(heading, *(p.name for p in added if p.name != "json"))(wrapper)

    return decorate


def _selection(
    folder: Annotated[
        str | None, typer.Option(metavar="PATH", help="Select the songs under this folder.")
    ] = None,
    playlist: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Select the songs in this M3U playlist.")
    ] = None,
    album: Annotated[str | None, typer.Option(metavar="NAME", help="Select this album's songs.")] = None,
    artist: Annotated[str | None, typer.Option(metavar="NAME", help="Select this artist's songs.")] = None,
    with_tag: Annotated[
        str | None, typer.Option(metavar="NAME", help="Select the songs that you labelled with this tag.")
    ] = None,
    with_genre: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Select the songs that you labelled with this genre or a subgenre."
        ),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Select the most recently added batch of songs.")
    ] = False,
    songs: Annotated[list[str] | None, typer.Argument(metavar="SONG", help=SONG_HELP)] = None,
) -> "Selection | None":
    """Return the selection that the options describe, or None if none of them was given."""
    from graphtag.results import Selection

    selection = Selection(
        songs=songs or None,
        folder=folder,
        playlist=playlist,
        album=album,
        artist=artist,
        tag=with_tag,
        genre=with_genre,
        new=new,
    )
    return None if selection == Selection() else selection


selects_songs = option_group("selection", _selection, "Select songs")
# For commands whose positional arguments mean something else.
selects_by_option = option_group("selection", _selection, "Select songs", without="songs")
