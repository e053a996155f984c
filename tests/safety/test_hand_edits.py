"""What docs/graph.md promises of edits in Neo4j Browser."""

import pytest

from graphtag import Library
from graphtag.errors import FormatError
from graphtag.store.connection import cypher


def annotations(library, song):
    return {(edge.name, edge.source) for edge in library.details(song)[0].labels}


def test_label_edges_count_at_once_and_outlast_a_scan(full):
    full.query("MATCH (s:Song {title: 'Epic'})-[r:HAS_TAG]->() DELETE r")
    full.query("MATCH (s:Song {title: 'Epic'}), (t:Tag {name: 'calm'}) CREATE (s)-[:HAS_TAG]->(t)")
    assert full.status().tags.stale
    full.query("MATCH (f:AudioFile) SET f.mtime_ns = 0")
    assert full.ingest(jobs=1).retagged == 6
    assert annotations(full, "Epic") == {("calm", "owner"), ("Orchestral", "file")}
    assert full.query("MATCH (s:Song {rating: 5}) RETURN s.title AS title") == [{"title": "Epic"}]


def test_a_deleted_song_comes_back_as_new(full):
    full.query("MATCH (s:Song {title: 'Shadows'}) DETACH DELETE s")
    assert full.ingest(jobs=1).added == 1
    assert annotations(full, "Shadows") == set()


def test_a_song_made_by_hand_is_refused_until_a_query_removes_it(full):
    full.query("CREATE (:Song {title: 'By hand'})")
    with Library() as library:
        with pytest.raises(FormatError, match="did not make"):
            library.status()
        library.query("MATCH (s:Song {title: 'By hand'}) DELETE s")
        assert library.status().songs == 6


def test_songs_whose_numbers_have_the_same_sums_give_different_checksums(library):
    checksum = cypher("labels.checksums")
    formula = checksum[checksum.index("WITH (id(s)") : checksum.index(" AS given")].replace("id(s)", "number")
    sums = [
        library.query(f"UNWIND $numbers AS number {formula} AS sums", numbers=numbers)[0]["sums"]
        for numbers in ([1, 8], [4, 7], [2, 7], [1, 5, 6], [2, 3, 7])
    ]
    assert len(set(map(tuple, sums))) == 5
