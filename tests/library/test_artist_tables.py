"""Tables of the genres that artists are known for."""

import networkx as nx
import pytest

from graphtag import trust
from graphtag.errors import InputError
from graphtag.inference.version import model_version
from graphtag.loaders import artist_genres
from graphtag.songs.artists import artist_key
from tests.support import clip, retag, run


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "artists.csv").write_bytes(text.encode(encoding))
    return artist_genres.read(str(tmp_path / "artists.csv"), [";"], artist_key)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("artist,genre,weight\nThe Wrens,folk,2\nThe Wrens,dub,0.5\n", "utf-8"),
        ("My artists\r\n\r\nVotes;Artist Name;Tag\r\n2;The Wrens;folk\r\n;;\r\n0,5;WRENS;dub\r\n", "utf-16"),
        (
            'artist,genres,weight\n"Wrens, The",folk; dub,50%\nWrens,folk,2\nWrens,ska,0\nOther,,\n',
            "utf-8-sig",
        ),
    ],
    ids=["plain", "spreadsheet", "repeats"],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == {"wrens": {"folk": 2, "dub": 0.5}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,genre\na.mp3,folk", "needs a header with the columns artist and genre"),
        ("artist,genre\nWren,folk\n,dub", "line 3: the row has a genre but no artist"),
        ("artist,genre,weight\nWren,folk,-1", "line 2: the weight '-1' is not a number of 0 or more"),
        ("artist,genre,weight\nWren,folk,nan", "line 2: the weight 'nan' is not a number"),
        ("artist;genre;weight\nWren;folk;1,234", "line 2: the weight '1,234' is ambiguous"),
        ("artist;genre;weight\nWren;folk;1.500", "'1.500' is ambiguous. Write 1500 or 1.5000"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def edges(library):
    query = "MATCH (a:Artist)-[k:KNOWN_FOR]->(s:Style) RETURN a.name AS a, s.name AS s, k.weight AS weight"
    return {tuple(row.values()) for row in library.query(query)}


def style_names(library):
    return {row["name"] for row in library.query("MATCH (s:Style) RETURN s.name AS name")}


def test_the_edges_follow_the_table_and_the_artists(library, tmp_path):
    music, table = tmp_path / "music", tmp_path / "artists.csv"
    one = clip(music / "1.opus", 0, artist="Wrens, The")
    two = clip(music / "2.opus", 1, artist="Unlisted")
    table.write_text("artist,genre\nThe Wrens,folk\nHalcyon,dub\nStranger,ska\n")
    output = run("ingest", music, "--artist-genres", table, "--encoder", "none", "--jobs", 1).stdout
    assert "Artists: 1 of 2 have styles" in output
    assert (edges(library), library.labels()) == ({("The Wrens", "folk", 1)}, [])

    assert library.write_playlist(tmp_path / "set.xml", [one]) == 1  # The table is no DJ's collection.

    retag(two, artist="Halcyon")
    library.ingest()
    assert (style_names(library), library.status().artists_known) == ({"folk", "dub"}, 2)
    table.write_text("artist,genre,weight\nThe Wrens,soul,3\nHalcyon,dub,1\n")
    library.ingest()
    both = {("The Wrens", "soul", 3), ("Halcyon", "dub", 1)}
    assert (edges(library), style_names(library)) == (both, {"soul", "dub"})

    library.export(tmp_path / "graph.graphml")
    edge = {"type": "KNOWN_FOR", "source": library.sources()[0].name, "weight": 3}
    assert nx.read_graphml(tmp_path / "graph.graphml").edges["artist:wrens", "style:soul", 0] == edge
    graph = library.to_networkx(one)
    assert [name for name, kind in graph.nodes(data="kind") if kind == "style"] == ["style:soul"]
    library.export(tmp_path / "own.graphtag")
    library.restore(tmp_path / "own.graphtag", replace=True)
    assert edges(library) == both

    table.write_text("artist,genre,weight\nHalcyon,dub,much\n")
    assert "line 2" in library.ingest().skipped[0].reason
    table.write_text("artist,genre\nHalcyon,techno\nThe Wrens,folk\n")
    trust.revoke(library.folder)
    library.ingest(music)
    assert edges(library) == both
    library.trust()

    retag(one, artist="Unlisted")
    library.ingest()
    assert (style_names(library), library.status().artists) == ({"techno"}, 2)
    two.unlink()
    library.ingest()
    library.prune(apply=True)
    assert (style_names(library), library.status().artists) == (set(), 1)
    library.revert()
    library.ingest()
    assert edges(library) == {("Halcyon", "techno", 1)}

    table.write_text("path,artist,genre\nmusic/1.opus,Halcyon,techno\n")
    library.ingest(labels=table)
    assert [source.kind for source in library.forget(table.name)] == ["artist-genres", "table"]
    assert (style_names(library), [source.kind for source in library.sources()]) == (set(), ["music"])


def test_namesakes_get_no_row(library, tmp_path):
    for number, name in enumerate(("Halcyon", "Wren")):
        clip(tmp_path / "music" / f"{number}.opus", number, artist=name)
    library._ws.create().run("CREATE (:GraphtagArtist:Artist {key: 'another', name: 'Halcyon'})")
    (tmp_path / "artists.csv").write_text("artist,genre\nHalcyon,dub\nWren,folk\n")
    library.ingest(tmp_path / "music", artist_genres=tmp_path / "artists.csv", encoder="none", jobs=1)
    assert edges(library) == {("Wren", "folk", 1)}


def test_the_model_version_follows_whose_styles_a_song_has(library, tmp_path):
    song = clip(tmp_path / "music" / "1.opus", 0, artist="Wren feat. Halcyon")
    (tmp_path / "artists.csv").write_text("artist,genre\nHalcyon,dub\nWren,folk\n")
    library.ingest(song.parent, artist_genres=tmp_path / "artists.csv", encoder="none", jobs=1)
    before = model_version(library._ws)
    retag(song, artist="Halcyon feat. Wren")
    library.ingest(jobs=1)
    assert model_version(library._ws) != before
