"""The commands `ingest`, `status`, `prune` and `crates`."""

import sys
from collections.abc import Sequence
from dataclasses import astuple
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphtag.cli.options import Json, examples, open_library, option_group, selects_songs
from graphtag.cli.output import (
    count,
    escape,
    nonzero_counts,
    print_json,
    print_results,
    print_table,
    say,
    say_list,
    say_problems,
)
from graphtag.cli.panels import ADVANCED, in_panel
from graphtag.errors import AudioError, InputError
from graphtag.loaders.sources.kinds import SOURCE_TYPES

if TYPE_CHECKING:
    from graphtag.results import Ingested, Reading, Selection, Source


app = typer.Typer()
_MAX_FAILED_ROWS = 20
_MAX_READINGS = 5
_FEW_UNMATCHED = 3  # Up to this many unmatched paths are listed at every scan.
# What became of the values in genre fields, by `Reading.outcome`.
_READING_HEADINGS = {
    "split": "Split {}:",
    "respelled": "Read {} as another spelling of a label:",
    "passed over": "Ignored {}:",
    "left whole": "Did not split {}, since no part is a known genre. To split such values, add their "
    "separator to `separators` in graphtag.toml:",
}
ArtistGenres = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="A CSV table with the columns artist, genre and optionally weight. With it, more songs get a "
        "genre. It is not taken as your labels.",
    ),
]
Lookup = Annotated[
    bool | None,
    typer.Option(
        "--lookup/--no-lookup",
        help="Look up the artists' styles on MusicBrainz, so that more songs get a genre. This sends the "
        "names and ids of artists and albums. The choice is remembered. Default: off.",
    ),
]


def _sources(
    *,
    path_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The column of --labels that holds the files' paths. Default: path."
        ),
    ] = None,
    tag_columns: Annotated[
        bool, typer.Option("--tag-columns", help="Read each column of 0s and 1s in --labels as a tag.")
    ] = False,
    **paths: list[Path] | None,
) -> list["Source"]:
    """Return the label sources that the options name. `paths` has a key for each type of source."""
    from graphtag.results import Source

    if (path_column or tag_columns) and not paths["table"]:
        raise InputError("--path-column and --tag-columns describe a table. Name it with --labels.")
    return [
        Source(kind, str(path), path_column, tag_columns) if kind == "table" else Source(kind, str(path))
        for kind in SOURCE_TYPES
        for path in paths[kind.replace("-", "_")] or ()
    ]


def _sources_signature() -> Signature:
    """Return the signature of `_sources` with `**paths` replaced by an option for each type of source."""
    options = []
    for kind, source in SOURCE_TYPES.items():
        option = typer.Option(source.option, metavar=source.metavar, help=source.help)
        name, annotation = kind.replace("-", "_"), Annotated[list[Path] | None, option]
        options.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    labels, *others = options
    path_column, tag_columns, _ = signature(_sources).parameters.values()
    return Signature([labels, path_column, tag_columns, *others])


_sources.__signature__ = _sources_signature()  # type: ignore[attr-defined]


@app.command(epilog=examples("graphtag ingest ~/Music --labels labels.csv", "graphtag ingest"))
@option_group("sources", _sources, "Read labels from")
@in_panel(ADVANCED, "fields", "encoder", "jobs", "scheduler")
def ingest(
    sources: "list[Source]",
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH", help="Folders or files of music. Default: all that were scanned before."
        ),
    ] = None,
    artist_genres: ArtistGenres = None,
    lookup: Lookup = None,
    taxonomy: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Replace the genre tree with this one: nested YAML, or a table with the columns name and "
            "parent.",
        ),
    ] = None,
    fields: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="Which of the files' fields to read as labels: any of genre,mood,comment, or none. "
            "Default: genre,mood.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The pretrained audio model: yamnet, none, or a Hugging Face model to use as well as "
            "yamnet. Default: yamnet.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many files to analyse at once. Default: one per core."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Analyse on the Dask cluster whose scheduler has this address."),
    ] = None,
    json: Json = False,
) -> None:
    """Add music to the library: analyse its sound and read its labels. No audio file is changed.

    A later run reads only what has changed. The folders, label sources, --lookup, --fields and --encoder
    are remembered, so `graphtag ingest` alone scans them all again.
    """
    field_names = None
    if fields is not None:
        field_names = [name for name in fields.lower().replace(",", " ").split() if name != "none"]
    with open_library() as library:
        report = library.ingest(
            *paths or (),
            sources=sources,
            artist_genres=artist_genres or (),
            lookup=lookup,
            taxonomy=taxonomy,
            fields=field_names,
            encoder=encoder,
            jobs=jobs,
            scheduler=scheduler,
        )
    if json:
        print_json([report])
    elif report.usable:
        _print_counts(report)
        if report.artists_known or report.looked_up or artist_genres:
            print(f"Artists: {report.artists_known:,} of {report.artists:,} have styles to guess from.")
    report_scan_problems(report, sources_named=bool(sources))
    _say_readings(report.readings)
    if not json:
        if lookup is False:
            say("The MusicBrainz look-up is off.")
        say(_next_step(report))


@app.command(epilog=examples("graphtag status"))
def status(json: Json = False) -> None:
    """Show how many songs are labelled, which files failed, and what to do next."""
    with open_library() as library:
        state = library.status()
    if json:
        print_json([state])
        return
    print(f"Library: {escape(state.folder)}" + (f" (Neo4j at {state.database})" if state.database else ""))
    notes = {
        "missing": state.missing,
        "with several copies": state.duplicated,
        "to analyse again": state.outdated,
    }
    print(", ".join([count(state.songs, "song"), *nonzero_counts(notes)]))
    if state.artists:
        lookup = "on" if state.lookup else "off"
        print(
            f"Artists: {state.artists_known:,} of {state.artists:,} have styles. MusicBrainz look-up: "
            f"{lookup}."
        )
    if state.encoder:
        print(f"Encoder: {escape(state.encoder)}")
    if state.songs:
        print()
        header = ["", "Labels", "Songs labelled", "Guessed", "Confident", "Out of date"]
        print_table(header, [["Tags", *astuple(state.tags)], ["Genres", *astuple(state.genres)]])
    if state.failed:
        print(f"\n{count(len(state.failed), 'file')} failed:")
        rows = [[problem.path, problem.reason] for problem in state.failed[:_MAX_FAILED_ROWS]]
        print_table(["File", "Reason"], rows)
        if rest := len(state.failed) - len(rows):
            print(f"and {rest:,} more; --json lists them all.")
    if state.advice:
        print("\nNext:", *map(escape, state.advice), sep="\n  ")


@app.command(epilog=examples("graphtag prune", "graphtag prune --apply"))
@selects_songs
def prune(
    selection: "Selection | None",
    apply: Annotated[bool, typer.Option("--apply", "--yes", help="Remove the songs without asking.")] = False,
    offline: Annotated[
        bool,
        typer.Option(
            "--offline",
            help="Also remove songs whose files are excluded, partly copied, or on a disconnected drive.",
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Remove songs from the library whose files were missing at the last scan.

    It first lists the songs and how many labels they have. It never deletes an audio file.
    """
    with open_library() as library:
        gone = library.prune(selection, offline=offline)
    rows = [[g.song.id, g.song.name, g.labels, g.song.path, g.heir and g.heir.path] for g in gone]
    lost = sum(entry.labels for entry in gone if not entry.heir)
    what = f"{count(len(gone), 'song')} with {count(lost, 'label')}"
    if gone:
        say(f"The files of {what} are gone.")
    print_results(gone, ["Id", "Song", "Labels", "File", "Labels pass to"], rows, json=json)
    if not gone:
        say("Nothing to remove. If files have gone since the last scan, run `graphtag ingest` first.")
    elif apply or (sys.stdin.isatty() and not json and typer.confirm(f"Remove {what}?", err=True)):
        with open_library() as library:
            library.prune([entry.song for entry in gone], offline=offline, apply=True)
        say(f"Removed {what}. `graphtag history undo` brings them back.")
    else:
        say(f"Nothing was removed. To remove {what}, add --apply.")


@app.command(epilog=examples("graphtag crates", 'graphtag crates --use "Peak Time" --use "Moods/*"'))
def crates(
    use: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Use this crate or playlist as a tag; may be repeated. * matches any text."
        ),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Stop using this crate or playlist as a tag; may be repeated."),
    ] = None,
    json: Json = False,
) -> None:
    """List your DJ crates and playlists, and choose which of them graphtag learns as tags."""
    choosing = bool(use or drop)
    with open_library() as library:
        playlists = library.choose_crates(use or (), drop=drop or ()) if choosing else library.crates()
    if json:
        print_json(playlists)
    elif not playlists:
        say(
            "The library knows no crates or playlists. Add your collection, as in `graphtag ingest "
            "--rekordbox XML`."
        )
    else:
        tags = [crate for crate in playlists if crate.is_tag]
        rows = [
            [c.name, c.folder, c.source.partition(":")[0], c.tracks, c.songs, "yes" if c.is_tag else ""]
            for c in (tags if choosing else playlists)
        ]
        advice = (
            "Next: `graphtag suggest CRATE` lists more songs for a crate."
            if choosing
            else "Choose with --use NAME and --drop NAME."
        )
        say(f"Used as tags: {len(tags):,} of {count(len(playlists), 'playlist')}. {advice}")
        print_table(["Name", "Folder", "From", "Tracks", "In the library", "Tag"], rows)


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
        "skipped as video": report.videos,
    }
    print(f"Files: {', '.join(nonzero_counts(counts))}. The library has {count(report.songs, 'song')}.")
    kinds = [
        (noun, total) for noun, total in (("genre", report.genres), ("tag", report.tags)) if total.labels
    ]
    labels = ", ".join(
        f"{count(total.labels, noun)} on {count(total.songs, 'song')}" for noun, total in kinds
    )
    print(f"Labels: {labels or 'none'}.")
    if report.withdrawn:
        print(
            f"Removed {count(report.withdrawn, 'label')} that the files or sources no longer give. "
            "`graphtag history undo` brings them back."
        )


def _next_step(report: "Ingested") -> str:
    if report.can_guess:
        return "Next: `graphtag fill` fills the empty genres in your files."
    if report.tags.labels or report.genres.labels:
        return "Next: add more music with graphtag ingest FOLDER"
    return "Next: label some songs with graphtag serve, or read a table with graphtag ingest --labels FILE"


def report_scan_problems(report: "Ingested", *, sources_named: bool = False) -> None:
    """Print what a scan could not read or match. Raise AudioError if it could read nothing."""
    before = report.failed_before if report.usable else 0
    new = report.failed[: len(report.failed) - before]
    say_problems(f"{count(len(new), 'file')} failed:", new)
    if before:
        say(f"{count(before, 'file')} failed in an earlier scan; `graphtag status` shows them.")
    say_problems("Could not be read:", report.skipped)
    unmatched = f"Found no song for {count(len(report.unmatched), 'path')} in your label sources"
    if sources_named or len(report.unmatched) <= _FEW_UNMATCHED:
        say_problems(f"{unmatched}:", report.unmatched)
    else:  # A DJ's collection changes at every use, so its lost tracks would be listed at every scan.
        say(f"{unmatched}. To list them, give that source to `graphtag ingest` again.")
    if report.whole_albums:
        say(f"Read {count(len(report.whole_albums), 'album file')} track by track, following the cue sheets.")
    for notice in report.notices:
        say(notice)
    if not report.usable:
        raise AudioError(_why_nothing_was_read(report))


def _say_readings(readings: Sequence["Reading"]) -> None:
    """List the values of genre fields that were not taken as they are, the commonest first."""
    by_songs = sorted(readings, key=lambda reading: -reading.songs)
    for outcome, heading in _READING_HEADINGS.items():
        lines = [_reading_line(reading) for reading in by_songs if reading.outcome == outcome]
        say_list(heading.format(count(len(lines), "field value")), lines, _MAX_READINGS)
    if readings:
        say('To keep a value exactly as it is written: `graphtag label keep genre "VALUE"`.')


def _reading_line(reading: "Reading") -> str:
    songs = count(reading.songs, "song")
    if reading.outcome == "passed over":
        return f"{reading.value}: {reading.reason} ({songs})"
    if reading.outcome == "left whole":
        return f"{reading.value} ({songs})"
    return f"{reading.value} -> {' + '.join(reading.labels)} ({songs})"


def _why_nothing_was_read(report: "Ingested") -> str:
    if report.failed:
        return f"Nothing could be read: {count(len(report.failed), 'file')} failed, for the reasons above."
    message = "No audio files were found. Check the folder, and that its drive is mounted."
    if report.missing:
        message += f" {count(report.missing, 'known file')} marked as missing; nothing was removed."
    return message
