"""ingest, status and prune."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphtag.cli.options import Json, examples, opened, selects_songs
from graphtag.cli.output import count, plain, print_json, print_table, say, say_problems
from graphtag.errors import AudioError, InputError

if TYPE_CHECKING:
    from graphtag.results import Ingested, Selection, SourceKind

app = typer.Typer()


def _paths(help: str, metavar: str) -> object:
    return typer.Option(metavar=metavar, help=help)


@app.command(epilog=examples("graphtag ingest ~/Music --labels labels.csv", "graphtag ingest"))
def ingest(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", help="Folders or files.")] = None,
    labels: Annotated[list[Path] | None, _paths("A table with path, and tags or genres.", "TABLE")] = None,
    path_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table's column of paths.")
    ] = None,
    tag_columns: Annotated[
        bool, typer.Option("--tag-columns", help="Each of the table's columns of 0 and 1 is a tag.")
    ] = False,
    taxonomy: Annotated[
        Path | None, _paths("The genre tree: nested YAML, or an id/parent table.", "FILE")
    ] = None,
    playlists: Annotated[
        list[Path] | None, _paths("An M3U playlist, or a folder of them; its name is a tag.", "PATH")
    ] = None,
    rekordbox: Annotated[list[Path] | None, _paths("A Rekordbox collection.", "XML")] = None,
    genre_folders: Annotated[
        list[Path] | None, _paths("Each folder in this one is a genre.", "FOLDER")
    ] = None,
    tag_folders: Annotated[list[Path] | None, _paths("Each folder in this one is a tag.", "FOLDER")] = None,
    fields: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="The files' own fields that are labels: any of genre,mood,comment, or none. "
            "Default: genre,mood.",
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A pretrained model, by hub name or folder, or none.")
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
    from graphtag.results import Source

    if (path_column or tag_columns) and not labels:
        raise InputError("--path-column and --tag-columns describe a table. Name it with --labels.")
    others: dict[SourceKind, list[Path] | None] = {
        "playlists": playlists,
        "rekordbox": rekordbox,
        "genre-folders": genre_folders,
        "tag-folders": tag_folders,
    }
    sources = [Source("table", str(path), path_column, tag_columns) for path in labels or ()]
    sources += [Source(kind, str(path)) for kind, given in others.items() for path in given or ()]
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
    _say_problems(report)
    if not report.usable:
        raise AudioError(_nothing_read(report))
    if not json:
        _print_counts(report)
        say("Next: graphtag infer --all, or graphtag status")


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
        "whole albums in one file": found.whole_albums,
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
        print_table(["File", "Reason"], [[problem.path, problem.reason] for problem in found.failed])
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
        typer.Option("--offline", help="Also songs whose whole folder is away, as on an unmounted drive."),
    ] = False,
    json: Json = False,
) -> None:
    """Remove the songs whose files the last scan found gone.

    It first shows what would go, with the labels that would go too.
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
        say("Nothing to remove.")
    elif apply or (sys.stdin.isatty() and not json and typer.confirm(f"Remove {what}?", err=True)):
        with opened() as library:
            library.prune([one.song for one in gone], offline=offline, apply=True)
        say(f"Removed {what}.")
    else:
        say(f"Nothing was removed. With --apply, {what} would go.")


def _print_counts(report: "Ingested") -> None:
    counts = {
        "added": report.added,
        "unchanged": report.unchanged,
        "moved": report.moved,
        "read again": report.retagged,
        "duplicated": report.duplicates,
        "analysed again": report.reanalysed,
        "missing": report.missing,
        "failed": len(report.failed),
    }
    files = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    print(f"Files: {files}. The library has {count(report.songs, 'song')}.")
    if report.withdrawn:
        print(f"Withdrew {count(report.withdrawn, 'label')} that the files or sources no longer give.")


def _say_problems(report: "Ingested") -> None:
    say_problems(f"{count(len(report.failed), 'file')} failed:", report.failed)
    say_problems("Could not be read:", report.skipped)
    say_problems(f"Labels for {count(len(report.unmatched), 'path')} found no song:", report.unmatched)
    for path in report.whole_albums:
        say(
            f"{plain(path)} is a whole album with a cue sheet. It is not learned from, guessed or written to."
        )


def _nothing_read(report: "Ingested") -> str:
    if report.failed:
        return f"Nothing could be read: {count(len(report.failed), 'file')} failed, for the reasons above."
    kept = f" {count(report.missing, 'known file')} marked as missing; nothing was removed." * bool(
        report.missing
    )
    return f"No audio files were found. Check the folder, and that its drive is mounted.{kept}"
