"""What commands share: the library, `--json`, labels, and the one way to select songs."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from graphtag import Library
    from graphtag.results import Selection

LIBRARY: ContextVar[Path | None] = ContextVar("library", default=None)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Method = Annotated[
    Literal["best", "papers", "printed"],
    typer.Option(help="graphtag's own method, the two papers', or those exactly as printed."),
]
OneKind = Annotated[Literal["tags", "genres"] | None, typer.Option(help="Only this kind of label.")]
SONG_HELP = "An id or its start, a file's path, or words from artist and title."
SongArguments = Annotated[list[str] | None, typer.Argument(metavar="SONG", help=SONG_HELP)]


def group(help: str, example: str, *, add_completion: bool = False, **options: Any) -> typer.Typer:
    return typer.Typer(
        help=help,
        epilog=examples(example),
        add_completion=add_completion,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        **options,
    )


def examples(*lines: str) -> str:
    """The end of a command's help. The `\\b` keeps its lines as they are."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def hoist_library(arguments: list[str]) -> list[str]:
    """Move `--library` in front of the command, so that it may stand anywhere."""
    for index, argument in enumerate(arguments):
        if argument == "--":
            break
        if argument.partition("=")[0] == "--library":
            end = index + (1 if "=" in argument else 2)
            if end <= len(arguments):
                return [*arguments[index:end], *arguments[:index], *arguments[end:]]
    return arguments


@contextmanager
def opened() -> Iterator["Library"]:
    """The library, with its progress and notices shown on standard error."""
    from graphtag import Library
    from graphtag.cli.output import reporting

    with reporting() as progress, Library(LIBRARY.get(), progress=progress) as library:
        yield library


def _selection(
    folder: Annotated[
        str | None, typer.Option(metavar="PATH", help="Select the songs under this folder.")
    ] = None,
    playlist: Annotated[Path | None, typer.Option(help="Select the songs in this M3U playlist.")] = None,
    album: Annotated[str | None, typer.Option(metavar="NAME", help="Select this album's songs.")] = None,
    artist: Annotated[str | None, typer.Option(metavar="NAME", help="Select this artist's songs.")] = None,
    with_tag: Annotated[
        str | None, typer.Option(metavar="NAME", help="Select the songs given this tag.")
    ] = None,
    with_genre: Annotated[
        str | None, typer.Option(metavar="NAME", help="Select the songs given this genre or one under it.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Select the songs that were added last.")] = False,
    songs: SongArguments = None,
) -> "Selection | None":
    from graphtag.results import Selection

    chosen = Selection(
        songs=songs or None,
        folder=folder,
        playlist=playlist,
        album=album,
        artist=artist,
        tag=with_tag,
        genre=with_genre,
        new=new,
    )
    return None if chosen == Selection() else chosen


def shared(name: str, build: Callable[..., object], *, but: str = "") -> Callable[[Callable[..., None]], Any]:
    """Give a command the options of `build`, and pass it what `build` makes of them as `name`."""
    extra = [p for p in inspect.signature(build).parameters.values() if p.name != but]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**options: Any) -> None:
            built = build(**{p.name: options.pop(p.name) for p in extra})
            command(**options, **{name: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *extra)]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapper

    return decorate


selects_songs = shared("selection", _selection)
selects_by_option = shared("selection", _selection, but="songs")
