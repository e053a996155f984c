"""A file has one path, in whatever case or Unicode form it is typed."""

import unicodedata

import pytest

from graphtag import Selection, selection
from graphtag.loaders.paths import as_listed, real_path
from graphtag.loaders.scan import scan
from tests.support import clip, needs_links

COMPOSED = "Björk"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


def ignores_case(folder):
    return folder.with_name(folder.name.upper()).exists()


@pytest.fixture
def caseless(tmp_path):
    return tmp_path if ignores_case(tmp_path) else pytest.skip("this file system tells cases apart")


@pytest.mark.parametrize(("listed", "typed"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_either_unicode_form_leads_to_the_listed_name(tmp_path, listed, typed):
    song = clip(tmp_path / listed / f"{listed}.opus", 0)
    assert real_path(tmp_path / typed / f"{typed}.opus") == str(song)
    assert real_path(tmp_path / typed / "new.m3u") == str(song.with_name("new.m3u"))
    roots = [str(tmp_path / typed), str(tmp_path / listed)]
    assert scan(roots)[:2] == scan(roots[1:])[:2]
    assert scan(roots, exclude=[str(tmp_path / typed)]).files == []


@needs_links
def test_a_link_that_is_typed_in_the_other_form_is_followed(tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / COMPOSED).symlink_to("target")
    assert real_path(tmp_path / DECOMPOSED) == str(tmp_path / "target")
    assert as_listed(tmp_path / DECOMPOSED) == str(tmp_path / COMPOSED)


def test_case_counts_only_where_the_file_system_says_so(tmp_path):
    song, typed = clip(tmp_path / "Music" / "Été.opus", 0), tmp_path / "music" / "éTÉ.OPUS"
    assert as_listed(typed) == real_path(typed) == str(song if ignores_case(tmp_path) else typed)


def test_a_library_knows_a_folder_and_a_table_by_either_form(library, tmp_path):
    song = clip(tmp_path / COMPOSED / "a.opus", 0)
    (tmp_path / COMPOSED / "labels.csv").write_text("path,genres\na.opus,Dub\n")
    for typed in (tmp_path / DECOMPOSED, tmp_path / COMPOSED):
        library.ingest(typed, labels=typed / "labels.csv")
        assert library.song(typed / "a.opus").path == str(song)
        assert selection.select(library._ws, Selection(folder=typed))
    status = library.status()
    assert (status.songs, status.duplicated, len(status.sources)) == (1, 0, 2)


def test_a_folder_that_is_typed_or_renamed_in_another_case_holds_each_file_once(caseless, library):
    clip(caseless / "Music" / "a.opus", 0)
    library.ingest(caseless / "music")
    assert library.ingest(caseless / "Music").unchanged == 1
    (caseless / "Music").rename(caseless / "between").rename(caseless / "MUSIC")
    library.ingest()
    status = library.status()
    assert (status.songs, status.duplicated, status.missing) == (1, 0, 0)
    assert library.song(caseless / "music" / "A.opus").path == str(caseless / "MUSIC" / "a.opus")
