"""The commands `ingest`, `status`, `prune` and `crates`."""

import inspect
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphtag.cli.label import say_readings
from graphtag.cli.options import Json, examples, opened, selects_songs, shared
from graphtag.cli.output import count, plain, print_json, print_table, say, say_problems
from graphtag.errors import AudioError, InputError
from graphtag.loaders.sources.kinds import SOURCE_TYPES

if TYPE_CHECKING:
    from graphtag.results import Ingested, Selection, Source


# The label sources of `ingest`, and `crates`.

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


# ingest, status and prune.

_LISTED, _FEW = 20, 3


@app.command(epilog=examples("graphtag ingest ~/Music --labels labels.csv", "graphtag ingest"))
@reads_sources
def ingest(
    sources: "list[Source]",
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", help="Folders or files.")] = None,
    taxonomy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The genre tree: nested YAML, or an id/parent table.")
    ] = None,
    fields: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="The files' own fields that are labels: any of genre,mood,comment, or none. "
            "Default: genre,mood.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="yamnet (default), none, or a Hugging Face model to use beside it."
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Processes to use. Default: all cores.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Analyse on a Dask cluster.")
    ] = None,
    json: Json = False,
) -> None:
    """Listen to music and read its labels.

    Run again, it does only what changed. Folders, label sources, --fields and --encoder are remembered,
    so that with no PATH it rescans them all.
    """
    names = (
        None
        if fields is None
        else [name for name in fields.lower().replace(",", " ").split() if name != "none"]
    )
    with opened() as library:
        report = library.ingest(
            *paths or (),
            sources=sources,
            taxonomy=taxonomy,
            fields=names,
            encoder=encoder,
            jobs=jobs,
            scheduler=scheduler,
        )
    if json:
        print_json([report])
    _say_problems(report, sources_named=bool(sources))
    if not report.usable:
        raise AudioError(_nothing_read(report))
    if not json:
        _print_counts(report)
        say(_next_step(report))


@app.command(epilog=examples("graphtag status"))
def status(json: Json = False) -> None:
    """Show counts, coverage, failures and what to do next."""
    with opened() as library:
        found = library.status()
    if json:
        return print_json([found])
    notes = {
        "missing": found.missing,
        "with several copies": found.duplicated,
        "to analyse again": found.outdated,
    }
    print(f"Library: {plain(found.folder)}" + (f" (Neo4j at {found.database})" if found.database else ""))
    print(", ".join([count(found.songs, "song"), *(f"{n:,} {note}" for note, n in notes.items() if n)]))
    if found.encoder:
        print(f"Encoder: {plain(found.encoder)}")
    if found.songs:
        print()
        print_table(
            ["", "Labels", "Songs labelled", "Guessed", "Confident", "Stale"],
            [[kind, *vars(one).values()] for kind, one in (("Tags", found.tags), ("Genres", found.genres))],
        )
    if found.failed:
        print(f"\n{count(len(found.failed), 'file')} failed:")
        print_table(
            ["File", "Reason"], [[problem.path, problem.reason] for problem in found.failed[:_LISTED]]
        )
        if len(found.failed) > _LISTED:
            print(f"and {len(found.failed) - _LISTED:,} more; --json lists them all.")
    if found.advice:
        print("\nNext:", *found.advice, sep="\n  ")
    return None


@app.command(epilog=examples("graphtag prune", "graphtag prune --apply"))
@selects_songs
def prune(
    selection: "Selection | None",
    apply: Annotated[bool, typer.Option("--apply", "--yes", help="Remove them without asking.")] = False,
    offline: Annotated[
        bool,
        typer.Option(
            "--offline", help="Also songs that are excluded, half-copied, or on a drive that is away."
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Remove the songs whose files the last scan found gone.

    It first shows what would go, with the labels that would go too, and says why it keeps other songs.
    """
    with opened() as library:
        gone = library.prune(selection, offline=offline)
    if json:
        print_json(gone)
    else:
        rows = [[g.song.id, g.song.name, g.labels, g.song.path, g.heir and g.heir.path] for g in gone]
        print_table(["Id", "Song", "Labels", "File", "Labels pass to"], rows)
    lost = sum(one.labels for one in gone if not one.heir)
    what = f"{count(len(gone), 'song')} with {count(lost, 'label')}"
    if not gone:
        say("Nothing to remove. If files have gone since the last scan, run `graphtag ingest` first.")
    elif apply or (sys.stdin.isatty() and not json and typer.confirm(f"Remove {what}?", err=True)):
        with opened() as library:
            library.prune([one.song for one in gone], offline=offline, apply=True)
        say(f"Removed {what}. `graphtag history undo` brings them back.")
    else:
        say(f"Nothing was removed. With --apply, {what} would go.")


def _print_counts(report: "Ingested") -> None:
    counts = {
        "added": report.added,
        "unchanged": report.unchanged,
        "moved": report.moved,
        "read again": report.retagged,
        "returned": report.returned,
        "duplicated": report.duplicates,
        "analysed again": report.reanalysed,
        "missing": report.missing,
        "failed": len(report.failed),
        "passed over as video": report.videos,
    }
    files = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    print(f"Files: {files}. The library has {count(report.songs, 'song')}.")
    kinds = [(noun, one) for noun, one in (("genre", report.genres), ("tag", report.tags)) if one.labels]
    labels = ", ".join(f"{count(one.labels, noun)} on {count(one.songs, 'song')}" for noun, one in kinds)
    print(f"Labels: {labels or 'none'}.")
    if report.withdrawn:
        print(
            f"Withdrew {count(report.withdrawn, 'label')} that the files or sources no longer give. "
            "`graphtag history undo` brings them back."
        )


def _next_step(report: "Ingested") -> str:
    if report.can_guess:
        return "Next: graphtag infer --all, or graphtag status"
    if report.tags.labels or report.genres.labels:
        return "Next: add more music with graphtag ingest FOLDER"
    return "Next: label some songs with graphtag serve, or read a table with graphtag ingest --labels FILE"


def _say_problems(report: "Ingested", *, sources_named: bool) -> None:
    before = report.failed_before if report.usable else 0
    new = report.failed[: len(report.failed) - before]
    say_problems(f"{count(len(new), 'file')} failed:", new)
    if before:
        say(f"{count(before, 'file')} failed in an earlier scan; `graphtag status` shows them.")
    say_problems("Could not be read:", report.skipped)
    unmatched = f"Labels for {count(len(report.unmatched), 'path')} found no song"
    if sources_named or len(report.unmatched) <= _FEW:
        say_problems(f"{unmatched}:", report.unmatched)
    else:  # A DJ's collection changes at every use, and its lost tracks stay.
        say(f"{unmatched}. Name their source again to list them.")
    if report.whole_albums:
        say(f"Read {count(len(report.whole_albums), 'album file')} track by track, following the cue sheets.")
    say_readings(report.readings)
    for notice in report.notices:
        say(notice)


def _nothing_read(report: "Ingested") -> str:
    if report.failed:
        return f"Nothing could be read: {count(len(report.failed), 'file')} failed, for the reasons above."
    kept = f" {count(report.missing, 'known file')} marked as missing; nothing was removed." * bool(
        report.missing
    )
    return f"No audio files were found. Check the folder, and that its drive is mounted.{kept}"
