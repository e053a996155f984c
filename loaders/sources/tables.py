"""Read and write labels tables: CSV with a `path` column and any of `tags`, `genres`, `artist` and `title`.

Tags may instead have a column each, filled with 0 and 1. These are called flag columns here.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TextIO

from graphtag.errors import InputError, LimitError
from graphtag.loaders.labels import split_labels, unique_labels
from graphtag.loaders.sources.listing import ListedTrack, Listing, Statement
from graphtag.loaders.sources.matching import absolute_path, folder_of
from graphtag.loaders.sources.sheets import Sheet, column_name, escape_formula, read_sheet
from graphtag.loaders.text import UNDECODED, at_line, one_line
from graphtag.results import Source

MAX_TABLE_BYTES = 200_000_000
_PATH_COLUMNS = ("path", "file_path", "filepath", "file", "filename", "file_name")
_TAG_COLUMN = re.compile(r"tag(s|\(s\))?_?\d*")
_GENRE_COLUMN = re.compile(r"genre(s|\(s\))?_?\d*")
_YES = frozenset({"1", "1.0", "true", "yes", "x"})
_YES_OR_NO = _YES | {"", "0", "0.0", "false", "no"}
_NEVER_TAGS = frozenset({"", "artist", "title", "fold", "id"})


class Row(NamedTuple):
    line: int
    path: str  # absolute, links not resolved
    tags: tuple[str, ...]
    genres: tuple[str, ...]
    artist: str | None
    title: str | None
    cells: dict[str, str]  # by normalised header


class Table(NamedTuple):
    rows: list[Row]
    columns: tuple[str, ...]  # normalised


def read(source: Source, separators: Sequence[str]) -> Listing:
    table = read_labels(
        source.path, separators=separators, path_column=source.path_column, tag_columns=source.tag_columns
    )
    tracks = [ListedTrack(r.path, Statement(r.tags, r.genres, r.artist, r.title), r.line) for r in table.rows]
    return Listing(tracks)


def read_labels(
    path: str,
    *,
    separators: Sequence[str] = (";",),
    path_column: str | None = None,
    tag_columns: bool = False,
) -> Table:
    """Read a labels table. With `tag_columns`, each column of 0 and 1 is a tag named by its header."""
    path_names = (column_name(path_column),) if path_column else _PATH_COLUMNS
    sheet = read_sheet(
        path,
        "labels table",
        MAX_TABLE_BYTES,
        lambda columns: sum(map(bool, columns)) > 1 and any(name in columns for name in path_names),
        f"a header row with the column {path_column or 'path'!r} and any of tags, genres, artist and title. "
        "If the paths are under another name, give it with --path-column.",
    )
    lines = list(sheet.rows)
    reader = _RowReader(path, sheet, next(name for name in path_names if name in sheet.columns), separators)
    if tag_columns or not reader.tags:
        flags = _flag_columns(sheet, lines)
        if tag_columns:
            reader.flags = flags
        elif len(flags) >= (3 if reader.genres else 1):  # Beside genres, one or two are probably not tags.
            names = ", ".join(map(repr, list(flags.values())[:3]))
            raise InputError(
                f"{at_line(path, sheet.line)}: there is no tags column, but columns of 0 and 1 ({names}). "
                "Pass --tag-columns to read each as a tag, or add an empty tags column to ignore them."
            )
    if not (reader.tags or reader.genres or reader.flags or {"artist", "title"} & set(sheet.columns)):
        raise InputError(
            f"{at_line(path, sheet.line)}: no column is named tags, genres, artist or title. "
            "Rename the column that holds the labels."
        )
    rows = (reader.read(line, cells) for line, cells in lines)
    return Table([row for row in rows if row], tuple(filter(None, sheet.columns)))


def write_table(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text runs as a formula. Open `file` with `newline=""`."""
    writer = csv.writer(file)
    writer.writerow(map(escape_formula, header))
    writer.writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def _flag_columns(sheet: Sheet, lines: list[tuple[int, list[str]]]) -> dict[int, str]:
    """Return the headers, by position, of the columns that hold only yes and no, and at least one yes."""
    return {
        index: sheet.headers[index]
        for index, column in enumerate(sheet.columns)
        if column not in _NEVER_TAGS
        and all(cells[index].strip().lower() in _YES_OR_NO for _, cells in lines)
        and any(cells[index].strip().lower() in _YES for _, cells in lines)
    }


class _RowReader:
    """A parser of one table's rows. `tags`, `genres` and `flags` hold the positions of those columns."""

    def __init__(self, table: str, sheet: Sheet, path_column: str, separators: Sequence[str]) -> None:
        if sheet.columns.count(path_column) > 1:
            raise InputError(
                f"{at_line(table, sheet.line)}: two columns are named {path_column}. Rename one."
            )
        self.tags = [index for index, column in enumerate(sheet.columns) if _TAG_COLUMN.fullmatch(column)]
        self.genres = [index for index, column in enumerate(sheet.columns) if _GENRE_COLUMN.fullmatch(column)]
        self.flags: dict[int, str] = {}
        self._table, self._folder = table, folder_of(table)
        self._columns, self._path_column = sheet.columns, path_column
        self._split = lru_cache(maxsize=65536)(lambda text: tuple(split_labels([text], separators)))

    def read(self, line: int, cells: list[str]) -> Row | None:
        """Parse a row, or return None if it has neither a path nor labels."""
        by_column = dict(zip(self._columns, cells, strict=False))
        by_column.pop("", None)
        spelled = by_column[self._path_column]
        artist, title = by_column.get("artist", ""), by_column.get("title", "")

        path = absolute_path(spelled, self._folder)
        tag_text = "\n".join([cells[index] for index in self.tags])
        genre_text = "\n".join([cells[index] for index in self.genres])
        flagged = [name for index, name in self.flags.items() if cells[index].strip().lower() in _YES]
        if UNDECODED.search("".join([spelled, tag_text, genre_text, artist, title, *flagged])):
            raise InputError(f"{at_line(self._table, line)}: this is not text. Save the table as CSV UTF-8.")
        try:
            tags, genres = self._split(tag_text), self._split(genre_text)
            if flagged:
                tags = tuple(unique_labels([*tags, *flagged]))
        except LimitError as error:
            raise LimitError(f"{at_line(self._table, line)}: {error}") from error
        if spelled.strip():
            return Row(line, path, tags, genres, one_line(artist) or None, one_line(title) or None, by_column)
        if tags or genres:
            raise InputError(f"{at_line(self._table, line)}: labels but no path. Add one, or delete the row.")
        return None
