"""The label sources of `ingest`, and `crates`."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphtag.cli.options import Json, examples, opened, shared
from graphtag.cli.output import count, print_json, print_table, say
from graphtag.errors import InputError
from graphtag.loaders.sources.kinds import SOURCE_TYPES

if TYPE_CHECKING:
    from graphtag.results import Source

app = typer.Typer()


def _sources(
    *,
    path_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column of paths.")
    ] = None,
    tag_columns: Annotated[
        bool, typer.Option("--tag-columns", help="Each of the table's columns of 0 and 1 is a tag.")
    ] = False,
    **paths: list[Path] | None,
) -> list["Source"]:
    from graphtag.results import Source

    if (path_column or tag_columns) and not paths["table"]:
        raise InputError("--path-column and --tag-columns describe a table. Name it with --labels.")
    return [
        Source(kind, str(path), path_column, tag_columns) if kind == "table" else Source(kind, str(path))
        for kind in SOURCE_TYPES
        for path in paths[kind.replace("-", "_")] or ()
    ]


def _with_an_option_a_kind(build: Any) -> Any:
    """Spell out `**paths` in the signature, from which Typer makes the options."""
    options = [
        inspect.Parameter(
            kind.replace("-", "_"),
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                list[Path] | None, typer.Option(one.option, metavar=one.metavar, help=one.help)
            ],
        )
        for kind, one in SOURCE_TYPES.items()
    ]
    *of_tables, _ = inspect.signature(build).parameters.values()
    build.__signature__ = inspect.Signature([options[0], *of_tables, *options[1:]])
    return build


reads_sources = shared("sources", _with_an_option_a_kind(_sources))


@app.command(epilog=examples("graphtag crates", 'graphtag crates --use "Peak Time" --use "Moods/*"'))
def crates(
    use: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Make this one a tag. * stands for any text.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Withdraw this one's tag.")] = None,
    json: Json = False,
) -> None:
    """List your collections' playlists and crates, and choose which are tags."""
    with opened() as library:
        found = library.choose_crates(use or (), drop=drop or ()) if use or drop else library.crates()
    if json:
        return print_json(found)
    if not found:
        return say(
            "No label source has a playlist. Add a collection, as with `graphtag ingest --rekordbox XML`."
        )
    tags = [crate for crate in found if crate.is_tag]
    print_table(
        ["Name", "Folder", "From", "Tracks", "In the library", "Tag"],
        [
            [c.name, c.folder, c.source.partition(":")[0], c.tracks, c.songs, "yes" * c.is_tag]
            for c in (tags if use or drop else found)
        ],
    )
    advice = "Next: graphtag infer --all" if use or drop else "Choose with --use NAME and --drop NAME."
    return say(f"Tags: {len(tags):,} of {count(len(found), 'playlist')}. {advice}")
