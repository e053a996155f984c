"""The command `fill`, with the questions that it asks in a terminal."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphtag.cli.ingest import ArtistGenres, Lookup, report_scan_problems
from graphtag.cli.options import Json, examples, open_library, probability
from graphtag.cli.output import count, escape, output_width, print_json, say, say_list, stop_progress
from graphtag.errors import WriteError
from graphtag.evaluation.report import share_right

if TYPE_CHECKING:
    from graphtag.results import Filled, FilledGenre, LookupStatus, Undecided

app = typer.Typer()

# These keep the preview to one screen.
_MAX_GENRES, _MAX_NAMES, _MAX_PROBLEMS, _MAX_WIDTH = 10, 12, 3, 100
_MAX_CHOICES = 5
_NO_ARTIST = "no artist"


@app.command(
    epilog=examples(
        "graphtag fill ~/Music", "graphtag fill ~/Music --lookup --apply", "graphtag fill --min-score 0.6"
    )
)
def fill(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER", help="The folders of music. Default: all that were scanned before."),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write to the files without asking.")] = False,
    min_score: Annotated[
        float | None,
        probability(
            "Write the guesses whose probability is at least X, from 0 to 1. Lower fills more songs, "
            "with more mistakes. Default: the setting min_score, 0.8 unless you changed it.",
        ),
    ] = None,
    moods: Annotated[
        bool, typer.Option("--moods", help="Also write two or three moods to files that have none.")
    ] = False,
    lookup: Lookup = None,
    artist_genres: ArtistGenres = None,
    json: Json = False,
) -> None:
    """Fill the empty genre fields in a folder of music.

    It scans the folder, guesses the missing genres, and shows what it would write. In a terminal it then
    asks whether to write; in a script it writes only with --apply. A file that has a genre keeps it, in the
    spelling that you use most. `graphtag undo` restores the files exactly as they were.
    """
    terminal = _Terminal() if sys.stdin.isatty() and sys.stdout.isatty() and not (apply or json) else None
    with open_library() as library:
        filled = library.fill(
            *folders or (),
            apply=apply,
            min_score=min_score,
            moods=moods,
            lookup=lookup,
            artist_genres=artist_genres or (),
            dialogue=terminal,
        )
        stop_progress()
    was_to_write = terminal.has_agreed if terminal else apply
    if json:
        print_json([filled])
    if json or not filled.scan.usable:
        report_scan_problems(filled.scan)
    elif not terminal:
        _print_summary(filled)
    elif was_to_write:
        _say_refusals(filled)
    written = {edit.path for edit in filled.edits if edit.run}
    if written:
        say(f"Changed {count(len(written), 'file')}. To undo: graphtag undo")
    elif _files_to_change(filled):
        say("No file was changed." + ("" if terminal else " To write this, add --apply."))
    if filled.left:
        say(
            "To fill more, choose genres by ear in `graphtag serve`, or accept less certain guesses with a "
            "lower --min-score."
        )
    if was_to_write and (refused := sum(bool(edit.problem) for edit in filled.edits)):
        raise WriteError(f"{count(refused, 'file')} could not be written, for the reasons above.")


class _Terminal:
    """The `Dialogue` with an owner at a terminal."""

    def __init__(self) -> None:
        self.has_agreed = False  # to any write
        self._is_first_preview = True

    def offer_lookup(self, status: "LookupStatus") -> bool:
        stop_progress()
        print(f"graphtag can look up {count(status.pending, 'artist')} on MusicBrainz.")
        print(f"Knowing what kind of music they play fills more genres. {status.notice}")
        return typer.confirm("Look them up? You will not be asked again.", default=False)

    def confirm(self, preview: "Filled") -> bool:
        stop_progress()
        is_first, self._is_first_preview = self._is_first_preview, False
        _print_summary(preview, with_scan=is_first)
        if not (files := _files_to_change(preview)):
            return True
        agrees = typer.confirm(f"\nWrite to {count(files, 'file')}?", default=False)
        self.has_agreed |= agrees
        if not (is_first or agrees):
            print("The genres that you chose are saved in the library, and the next fill writes them.")
        return agrees

    def settle(self, artists: Iterable["Undecided"], total: int) -> Iterator[tuple["Undecided", str]]:
        stop_progress()
        with suppress(typer.Abort, KeyboardInterrupt, EOFError):  # The answers so far are kept.
            if not typer.confirm(
                f"\nChoose genres for the remaining {count(total, 'artist')}?", default=False
            ):
                return
            print("Press a number to pick that genre, t to type another, Enter to skip, or q to stop.")
            print("Each percentage is the probability that the genre fits. Several may fit.")
            for artist in artists:
                if (genre := _ask_genre(artist)) is None:
                    break
                if genre:
                    yield artist, genre
        print()


def _ask_genre(artist: "Undecided") -> str | None:
    """Return the genre that the owner picks with one key: "" to skip the artist, and None to stop."""
    choices = dict(zip("123456789"[:_MAX_CHOICES], artist.guesses, strict=False))
    print(escape(f"{artist.name}: {count(len(artist.songs), 'song')}, such as {artist.song.title}"))
    print(escape("".join(f"  [{key}] {guess.name} {guess.score:.0%}" for key, guess in choices.items())))
    while (key := typer.getchar().lower()) not in (*choices, "t", "q", "\r", "\n", " "):
        pass
    if key == "q":
        return None
    if key == "t":
        return str(typer.prompt("  Genre", default="", show_default=False)).strip()
    genre = choices[key].name if key in choices else ""
    print(escape(f"  -> {genre or 'skipped'}"))
    return genre


def _files_to_change(filled: "Filled") -> int:
    return sum(not edit.problem for edit in filled.edits)


def _print_summary(filled: "Filled", *, with_scan: bool = True) -> None:
    """Print what gets filled, what is respelled and what is left."""
    if with_scan:
        report_scan_problems(filled.scan)
    print("\n".join(filter(None, _headlines(filled))))
    if filled.genres:
        _print_genres(filled.genres)
    if filled.corrected:
        print(_line("\nYour corrections replace earlier guesses for: ", filled.corrected))
    if filled.spellings:
        files = count(sum(one.files for one in filled.spellings), "file")
        print(f"\nA genre is changed to your usual spelling in {files}:")
        print(_line("  ", {f"{one.old} -> {one.new}": one.files for one in filled.spellings}, lines=2))
    if filled.moods:
        print(_line("\nMoods: ", filled.moods, lines=2))
    if filled.left:
        left = sum(len(one.songs) for one in filled.left)
        print(f"\nNo guess is certain enough for {count(left, 'song')}:")
        print(_line("  ", {one.artist: len(one.songs) for one in filled.left}, lines=2))
    if filled.differing:
        print(f"\nFor {count(filled.differing, 'song')}, the genre in the file differs from your labels.")
        print("fill leaves those alone. `graphtag write --own` changes them.")
    _say_refusals(filled)


def _headlines(filled: "Filled") -> Iterator[str]:
    """Yield how many songs lack a genre, how many get one and from where, and how many should be right."""
    songs, empty, labelled = count(filled.songs, "song"), filled.empty, filled.labelled
    if not empty:
        yield "The song has a genre." if filled.songs == 1 else f"All {songs} have a genre."
        return
    getting = filled.guessed + labelled
    gets = f"{getting:,} of them get one" if getting > 1 else f"{getting or 'None'} of them gets one"
    if empty == 1:
        yield f"1 of {songs} has an empty or junk genre. It gets {'one' if getting else 'none'}."
    else:
        yield f"{empty:,} of {songs} have an empty or junk genre. {gets}."
    if labelled:
        guessed = f", and a guess for {filled.guessed:,}" if filled.guessed else ""
        yield f"That is your own genre for {count(labelled, 'song')}{guessed}."
    yield share_right(filled.right, filled.low, filled.high, "the guesses" if labelled else "these")


def _print_genres(genres: Sequence["FilledGenre"]) -> None:
    """Print a line for each of the largest genres, with its artists, and one line for all the others."""
    shown, others = genres[:_MAX_GENRES], genres[_MAX_GENRES:]
    width, digits = max(len(genre.name) for genre in shown), len(f"{shown[0].songs:,}")
    print()
    for genre in shown:
        print(_line(f"  {escape(genre.name):<{width}}  {genre.songs:>{digits},}  ", genre.artists))
    if others:
        print(_line("  and ", {genre.name: genre.songs for genre in others}))


def _say_refusals(filled: "Filled") -> None:
    problems = [edit.problem for edit in filled.edits if edit.problem]
    say_list(f"\n{count(len(problems), 'file')} cannot be written:", problems, _MAX_PROBLEMS)


def _line(start: str, counts: Mapping[str, int], *, lines: int = 1) -> str:
    """Return `start` and as many of the names as fit on the lines, as in `Rancid (12), NOFX (9), 3 more`."""
    room = lines * min(output_width(), _MAX_WIDTH) - len(start) - len(f", {len(counts):,} more")
    entries = list[str]()
    for name, number in islice(counts.items(), _MAX_NAMES):
        entry = escape(f"{name or _NO_ARTIST} ({number:,})")
        if entries and len(", ".join([*entries, entry])) > room:
            break
        entries.append(entry)
    if rest := len(counts) - len(entries):
        entries.append(f"{rest:,} more")
    return start + ", ".join(entries)
