"""Reading and writing labels tables."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphtag.errors import InputError, LimitError
from graphtag.loaders.sources.tables import MAX_TABLE_BYTES, read_labels, write_table
from tests.support import posix

CLEAN = 'path,artist,tags,genres\nsub/a.mp3,"Björk, B",Calm; Dark,Pop/Rock\nb.mp3,,,Jazz\n'


def read(folder, content, **options):
    path = folder / "labels.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(str(path), **options)


def with_delimiter(delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": with_delimiter("\t").encode("utf-16"),
    "semicolons": "sep=;\n" + with_delimiter(";"),
    "tabs": with_delimiter("\t"),
    "old mac": CLEAN.replace("\n", "\r"),
    "headers": CLEAN.replace("path,artist,tags,genres", " File Path ,ARTIST,Tag,Genre(s)"),
    "title": "My path, my labels,,,\n,,,\n" + CLEAN,
    "empty rows and columns": "".join(f",{line},,\n,,,\n\n" for line in CLEAN.splitlines()),
    "backslashes": CLEAN.replace("sub/a", ".\\sub\\a"),
    "spaces": CLEAN.replace("mp3,", "mp3 , "),
    "line break in a cell": CLEAN.replace("Calm; Dark", '"Calm\nDark\ncalm"'),
    "header again": CLEAN.replace("b.mp3", "Path,Artist,Tags,Genres\nb.mp3"),
    "numbered": 'path,artist,tag 1,tag 2,genre\nsub/a.mp3,"Björk, B",Calm,Dark,Pop/Rock\nb.mp3,,,,Jazz',
}


@pytest.mark.parametrize("form", SAVED)
def test_as_spreadsheets_save_it(tmp_path, form):
    assert [row[1:6] for row in read(tmp_path, SAVED[form]).rows] == [
        (str(tmp_path / "sub/a.mp3"), ("Calm", "Dark"), ("Pop/Rock",), "Björk, B", None),
        (str(tmp_path / "b.mp3"), (), ("Jazz",), None, None),
    ]


def test_lines_cells_and_separators(tmp_path):
    table = read(tmp_path, 'Labels\nPath,Tags,Test Fold\n\na,"x\ny",1\n/b,p|q;r\n', separators=["|"])
    assert table.columns == ("path", "tags", "test_fold")
    assert [(row.line, row.tags, row.cells["test_fold"]) for row in table.rows] == [
        (4, ("x", "y"), "1"),
        (6, ("p", "q;r"), ""),
    ]
    assert table.rows[1].path == str(tmp_path / "/b")


def test_another_path_column(tmp_path):
    with pytest.raises(InputError, match="--path-column"):
        read(tmp_path, "Mp3 Location,tags\na,Calm\n")
    assert read(tmp_path, "Mp3 Location,tags\na,Calm\n", path_column="mp3 location").rows[0].tags == ("Calm",)


def test_a_column_for_each_tag(tmp_path):
    text = "path,Calm,Very Dark,year,fold\na,1,0,1999,0\nb,TRUE,1,2001,1\nc,,0,1,0\n"
    with pytest.raises(InputError, match="--tag-columns"):
        read(tmp_path, text)
    assert [row.tags for row in read(tmp_path, text, tag_columns=True).rows] == [
        ("Calm",),
        ("Calm", "Very Dark"),
        (),
    ]
    assert read(tmp_path, "path,genre,live\na,Jazz,1\n").rows[0].tags == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("path,tags\na,x\n,Calm\n", "line 3: labels but no path"),
        ("path;tags\na;Calm; Dark\n", "line 2: there are more cells"),
        ("path,tags,\na,Calm,Dark\n", "line 2: there are more cells"),
        ('path,tags\na,x\nb,"Calm\nc,Dark\n', "line 3: a quote"),
        ("path,tags\na,Björk\nb,Jóga é".encode()[:-1], "line 3: this is not text"),
        ("path,style\na,Jazz\n", "no column is named tags"),
        ("path,tags,path\na,x,b\n", "two columns"),
        (b"PK\x03\x04\x14\0\x06\0", "workbook"),
        ("", "header"),
    ],
)
def test_what_is_ambiguous_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("path,tags\na," + "x" * 201, "line 2.*200"),
        ("path,tags\na," + ";".join(map(str, range(1001))), "line 2.*1,000"),
        ("path,tags\na," + "x" * 140_000, "line 2.*131,072"),
        ("path,tags" + "," * 5000, "5,000"),
        ("path,tags" + "\n" * 2_000_001, "2,000,000"),
    ],
    ids=["label", "labels", "cell", "columns", "lines"],
)
def test_limits(tmp_path, content, message):
    with pytest.raises(LimitError, match=message):
        read(tmp_path, content)


def test_a_table_that_is_too_large_or_missing(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with pytest.raises(LimitError, match="200 MB"):
        read_labels(str(tmp_path / "big.csv"))
    with pytest.raises(InputError, match=r"Cannot read.*absent"):
        read_labels(str(tmp_path / "absent.csv"))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("=+-@'\"\t\r\n,; a1é", max_size=6))
def test_written_cells_are_no_formulas_and_read_back(tmp_path_factory, cell):
    text = io.StringIO()
    write_table(text, ["path", "tags", "note", "score"], [["a", "=1+1", cell, -0.5]])
    saved = list(csv.reader(io.StringIO(text.getvalue(), newline="")))[1]
    assert not any(value.startswith(tuple("=+-@\t\r")) for value in saved[:3])
    assert saved[3] == "-0.5"
    (row,) = read(tmp_path_factory.getbasetemp(), text.getvalue()).rows
    assert (row.tags, row.cells["note"].lstrip(" ")) == (("=1+1",), cell.lstrip(" "))


@posix
def test_a_backslash_is_part_of_the_name_if_such_a_file_exists(tmp_path):
    (tmp_path / "AC\\DC.mp3").touch()
    assert read(tmp_path, "path,tags\nAC\\DC.mp3,x\n").rows[0].path == str(tmp_path / "AC\\DC.mp3")


@pytest.mark.parametrize(
    ("code_page", "name", "tag"),
    [
        ("cp1252", "Björk - Jóga", "Variété"),
        ("cp1252", "Don\u2019t Stop", "Calm"),
        ("cp1251", "Кино - Группа крови", "Шансон"),
        ("cp1250", "Niemen - Dziwny jest ten świat", "Muzyka poważna"),
        ("cp932", "宇多田ヒカル", "アニメ"),
    ],
)
def test_windows_code_pages_are_read_with_a_notice(tmp_path, caplog, code_page, name, tag):
    (row,) = read(tmp_path, f"path;tags\r\n{name}.mp3;{tag}\r\n".encode(code_page)).rows
    assert (row.path, row.tags) == (str(tmp_path / f"{name}.mp3"), (tag,))
    assert "is not Unicode" in caplog.text
