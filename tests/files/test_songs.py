"""The rules for artists, albums, attributes and search, on text alone."""

import random

import pytest

from graphtag.songs.albums import album_folder, group_albums, split_disc, title_key
from graphtag.songs.artists import artist_key, performers
from graphtag.songs.attributes import parse_attributes
from graphtag.store.artists import AlbumTrack
from graphtag.store.songs import searchable


@pytest.mark.parametrize(
    ("fields", "main", "guests"),
    [
        (["X feat. Y"], ["X"], ["Y"]),
        (["X Ft Y & Z"], ["X"], ["Y", "Z"]),
        (["X ft.Y"], ["X"], ["Y"]),
        (["X (Featuring Y, Z)"], ["X"], ["Y", "Z"]),
        (["X", "Song (feat. Y) [Remix]"], ["X"], ["Y"]),
        (["X; Y", "Song feat. Y"], ["X", "Y"], []),
        (["X vs. Y"], ["X", "Y"], []),
        (["Drake, Rihanna", None, "Drake"], ["Drake"], ["Rihanna"]),
        (["Earth, Wind & Fire", None, "Various Artists"], ["Earth, Wind & Fire"], []),
        (["Simon & Garfunkel"], ["Simon & Garfunkel"], []),
        (["AC/DC", "Dancing (With Myself)"], ["AC/DC"], []),
        (["Little Feat"], ["Little Feat"], []),
        (["Little Feat & Friends"], ["Little Feat & Friends"], []),
        (["Daft Punk", "20 ft Wave"], ["Daft Punk"], []),
        (["Lil Nas X feat. Y"], ["Lil Nas X"], ["Y"]),
        (["The The"], ["The The"], []),
        (["!!!"], ["!!!"], []),
        ([None, None, "Band"], ["Band"], []),
        *(([name], [], []) for name in ("Unknown Artist", "<unknown>", "V.A.", "Unbekannter Interpret")),
        (["www.songs.example"], [], []),
    ],
)
def test_performers(fields, main, guests):
    assert performers(*fields) == (tuple(main), tuple(guests))


def test_spellings_of_one_artist_share_a_key_and_other_artists_do_not():
    artists = [
        ["The Beatles", "Beatles, The", "BEATLES"],
        ["AC/DC", "ACDC", "AC-DC"],
        ["Motörhead", "Motorhead", "Moto\u0308rhead"],
        ["Simon & Garfunkel", "Simon and Garfunkel"],
        ["ガガ"],
        ["カカ"],
        ["!!!"],
        ["+/-"],
    ]
    keys = [{artist_key(name) for name in spellings} for spellings in artists]
    assert [len(one) for one in keys] == [1] * len(artists)
    assert len(set.union(*keys)) == len(artists)


@pytest.mark.parametrize(
    ("album", "title", "disc"),
    [
        ("The Wall CD2", "The Wall", 2),
        ("Live - CD-3", "Live", 3),
        ("Hits (Disc Two)", "Hits", 2),
        ("Hits [disk 1 of 2] (Remaster)", "Hits (Remaster)", 1),
        ("Box, Disc 3: Demos", "Box", 3),
        ("Disco 2000", "Disco 2000", None),
        ("Italo Disco 80", "Italo Disco 80", None),
        ("ABCD 2", "ABCD 2", None),
        ("Queen II", "Queen II", None),
        ("CD1", "CD1", None),
    ],
)
def test_discs_in_titles(album, title, disc):
    assert split_disc(album) == (title, disc)


def test_discs_in_folders():
    assert album_folder("/m/Wall/CD 2/a.mp3") == ("/m/Wall", 2)
    assert album_folder("/m/Wall (Disc 1)/a.mp3") == ("/m/Wall (Disc 1)", 1)
    assert album_folder("/m/Disco 80/a.mp3") == ("/m/Disco 80", None)


def albums(*songs):
    """Group songs in several orders, and return each album as its songs' indices followed by its artists.

    A song is a tuple of album, artist, track number and, optionally, a dict of further fields.
    """
    tracks = []
    for index, (album, artist, track, *further) in enumerate(songs):
        if key := title_key(album):
            fields = {"folder": "/m", "disc": split_disc(album)[1], **dict(*further)}
            tracks.append(AlbumTrack(str(index), key, album, artist=artist, track=track, **fields))
    found = set()
    for seed in range(3):
        random.Random(seed).shuffle(tracks)
        grouped = group_albums(tracks)
        found.add(frozenset(("".join(sorted(t.id for t in a.tracks)), *a.artists.values()) for a in grouped))
    assert len(found) == 1
    return sorted(found.pop())


def test_discs_spellings_guests_and_folders_do_not_part_an_album():
    assert albums(
        ("The Wall CD1", "Floyd", 1),
        ("the wall (Disc 2)", "Floyd feat. Y", 1, {"folder": "/other"}),
        ("The Wall", "Choir", 9, {"album_artist": "Floyd"}),
    ) == [("012", "Floyd")]


@pytest.mark.parametrize("album", ["Unknown Album", "Unknown Album (12/03/2004 10:15:33)", "www.x.example"])
def test_strangers_under_a_placeholder_are_no_album(album):
    assert albums((album, "A", 1), (album, "B", 2), (album, "C", 3)) == []


@pytest.mark.parametrize("tracks", [(1, 1, 1), (1, 2, 3), (None, None, None)])
def test_artists_own_greatest_hits_in_one_folder(tracks):
    found = albums(*(("Greatest Hits", artist, n) for artist, n in zip("ABC", tracks, strict=True)))
    assert found == [("0", "A"), ("1", "B"), ("2", "C")]


def test_compilations():
    various, flagged = {"album_artist": "Various Artists"}, {"compilation": True, "folder": "/b"}
    assert albums(("Summer", "A", None, various), ("Summer", "B", None, flagged)) == [("01",)]
    assert albums(("Summer", "A", 9), ("Summer", "B", 15), ("Summer", "C", 1)) == [("012",)]
    assert albums(("Summer", "A", 9), ("Summer", "B", 5)) == [("0", "A"), ("1", "B")]
    assert len(albums(("Inbox", "A", None), ("Inbox", "B", None), ("Inbox", "C", None))) == 3
    duet = [("Summer", artist, n) for n, artist in enumerate(["A", "A", "A & B", "A"], 1)]
    assert albums(*duet) == [("0123", "A")]


def test_an_album_without_an_artist_goes_by_its_folder():
    assert albums(("Rain", None, 1), ("Rain", None, 2), ("Rain", None, 1, {"folder": "/b"})) == [
        ("01",),
        ("2",),
    ]


def test_attributes():
    texts = {"year": ["0000", "08/03/1994"], "bpm": ["0", "127,5"], "key": ["11A"], "energy": ["Energy 7"]}
    assert parse_attributes(texts) == {"year": 1994, "bpm": 127.5, "key": "F#m", "energy": 7}
    assert set(parse_attributes({"year": ["12345"], "bpm": ["fast"], "energy": ["85"]}).values()) == {None}


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("royksopp", "Røyksopp"),
        ("lukasz", "Łukasz"),
        ("What's", "What\u2019s"),
        ("whats", "What\u00b4s"),
        ("Björk - Jóga", "Bjork Joga"),
        ("rem", "R.E.M."),
        ("strasse", "Straße"),
    ],
)
def test_search_forgives_spelling(typed, stored):
    assert searchable(typed) == searchable(stored)
