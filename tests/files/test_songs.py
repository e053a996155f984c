"""The rules for artists, albums, attributes and search, on text alone."""

import random
from collections import defaultdict
from uuid import UUID

import pytest

from graphtag.songs.albums import album_folder, group_albums, split_disc, title_key
from graphtag.songs.artists import VARIOUS_MBID, artist_key, performers
from graphtag.songs.attributes import parse_attributes
from graphtag.songs.identities import mentions, song_artists
from graphtag.store.artist_names import sum_up
from graphtag.store.artists import AlbumTrack
from graphtag.store.songs import searchable

ONE, TWO, THREE = (str(UUID(hex=digit * 32)) for digit in "123")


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
        *(([name], [name], []) for name in ("AC / DC", "Ac / Dc", "OFF / GRID", "Spy vs. Spy", "Off Topic")),
        (["Move D / Dman"], ["Move D", "Dman"], []),
        *(([name], ["The Cure"], []) for name in ("The Cure - Topic", "Cure The", "Cure,The", "Cure (The)")),
        (["AdeleVEVO"], ["Adele"], []),
        (["Various Artists - Topic"], [], []),
        (["Little Feat"], ["Little Feat"], []),
        (["Little Feat & Friends"], ["Little Feat & Friends"], []),
        (["Little Feat with Y"], ["Little Feat with Y"], []),
        (["Little Feat feat. With Confidence"], ["Little Feat"], ["With Confidence"]),
        (["10 Ft. Ganja Plant ft. Y"], ["10 Ft. Ganja Plant"], ["Y"]),
        *(([f"{name} ft. Y"], [name], ["Y"]) for name in ("112", "Maroon 5")),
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


def lineups(*songs):
    """Return the artists of each song of a library. A song is its artist field, or a dict of its fields.

    An artist is shown by name, with `+` for a guest and the first digit of its id.
    """
    blank = AlbumTrack("", "", "", "/m")
    tracks = [blank._replace(**({"artist": song} if isinstance(song, str) else song)) for song in songs]
    by_key = defaultdict(list)
    for mention in (mention for track in tracks for mention in mentions(track)):
        by_key[mention.key].append(mention)
    known = {key: sum_up(of_name) for key, of_name in by_key.items()}
    return [
        ["+" * featured + name + key.partition("mbid:")[2][:1] for key, name, featured in artists]
        for artists in (song_artists(track, known) for track in tracks)
    ]


@pytest.mark.parametrize(
    ("credit", "others", "names"),
    [
        *((f"Ann{join}Bob", ["ANN", "Bob"], ["Ann", "Bob"]) for join in (", ", "/", " & ", " and ", " + ")),
        ("Ann, Bob", ["Ann"], ["Ann, Bob"]),
        ("Ann, Bob & Cy", ["Ann", "Bob", "Cy", "Ann, Bob"], ["Ann", "Bob", "Cy"]),
        ("Ann, Bob - Topic", ["Ann", "Bob - Topic"], ["Ann", "Bob"]),
        ("Above & Beyond, Moby", ["Above & Beyond", "Moby"], ["Above & Beyond", "Moby"]),
        ("Earth, Wind & Fire", ["Earth", "Fire", "X feat. Wind"], ["Earth, Wind & Fire"]),
        ("X feat. Earth, Wind & Fire", ["Earth, Wind & Fire"], ["X", "+Earth, Wind & Fire"]),
        ("Beatles, The", ["Beatles", "The The"], ["The Beatles"]),
        ("Spy vs. Spy", ["Spy"], ["Spy vs. Spy"]),
        ("Iron & Wine", ["Iron", "Wine", {"artist": "Iron and Wine", "artist_mbids": ONE}], ["Iron & Wine1"]),
        ("Chloe x Halle", [{"artist": "Chloe x Halle", "artists": "Chloe x Halle"}], ["Chloe x Halle"]),
        ("Ann & Bob", [{"artist": "Ann with Bob", "artists": "Ann; Bob"}], ["Ann", "Bob"]),
    ],
)
def test_a_joined_credit_is_split_if_each_part_has_songs(credit, others, names):
    assert lineups(credit, *others)[0] == names


@pytest.mark.parametrize(
    ("credit", "artists", "mbids", "names"),
    [
        ("Ann & Bob", "Ann; Bob", [], ["Ann", "Bob"]),
        ("Ann & Bob", "Ann/Bob", [], ["Ann", "Bob"]),
        ("Ann & Bob feat. Cy", "Ann/Bob/Cy", [ONE, TWO, THREE], ["Ann1", "Bob2", "+Cy3"]),
        ("Ann feat. Iron & Wine", "Ann; Iron & Wine", [], ["Ann", "+Iron & Wine"]),
        ("Ann & Bob", None, [ONE, TWO], ["Ann1", "Bob2"]),
        ("Ann feat. Bob", None, [ONE], ["Ann1", "+Bob"]),
        ("Ann", None, [ONE, TWO], ["Ann1"]),
        ("Ann, Bob", None, [ONE, TWO, THREE], ["Ann, Bob"]),
        ("AC/DC", "AC/DC", [], ["AC/DC"]),
        ("ACDC", "AC/DC", [], ["AC/DC"]),
        ("AC/DC feat. Ann", "AC/DC/Ann", [ONE, TWO], ["AC/DC1", "+Ann2"]),
        (None, "Ann", [ONE], ["Ann1"]),
        ("Corrected", "Ann", [ONE], ["Corrected"]),
        ("Ann", None, [VARIOUS_MBID], ["Ann"]),
    ],
)
def test_artists_and_ids_say_who_is_in_a_credit(credit, artists, mbids, names):
    assert lineups({"artist": credit, "artists": artists, "artist_mbids": "; ".join(mbids)}) == [names]


def test_a_song_without_an_id_goes_to_the_only_namesake_or_to_that_of_its_album():
    def nirvana(title_key, folder, mbid=None):
        return {"artist": "Nirvana", "artist_mbids": mbid, "title_key": title_key, "folder": folder}

    tagged = [nirvana("bleach", "/a", ONE), nirvana("hits", "/b", ONE), nirvana("hits", "/c", TWO)]
    plain = [nirvana("bleach", "/c"), nirvana("hits", "/c"), nirvana("", "/b"), nirvana("hits", "/d")]
    assert lineups(*plain, tagged[0])[:4] == [["Nirvana1"]] * 4
    assert lineups(*plain, *tagged)[:4] == [["Nirvana1"], ["Nirvana2"], ["Nirvana1"], ["Nirvana"]]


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
    for name in ("Wall (Disc 1)", "Disintegration CD1"):
        assert album_folder(f"/m/{name}/a.mp3") == (f"/m/{name}", 1)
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


def disc(titles, artist="Band", first=1, **fields):
    """Return a song for each letter, on an album called Hits. `first` is the first track number."""
    return [
        ("Hits", artist, first and first + n, {"title": title, **fields}) for n, title in enumerate(titles)
    ]


VARIOUS = {"album_artist": "Various Artists"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (disc("ab", album_mbid=ONE), disc("cd", first=3, album_mbid=TWO)),
        (disc("ab", year=1994), disc("cd", year=2001)),
        (disc("ab", folder="/a"), disc("cd", folder="/b")),
        (disc("12", folder="/a"), disc("12", folder="/b")),
        (disc("ab", first=None, year=1977), disc("cd", first=None, year=1978, folder="/b")),
        (disc("ab", year=2001, **VARIOUS), disc("cd", year=2001, folder="/b", **VARIOUS)),
        (disc("ab", "Hits", folder="/Hits/Blue"), disc("cd", "Hits", folder="/Hits/Green")),
        (disc("ab", artist_mbids=ONE, year=2001), disc("cd", first=3, artist_mbids=TWO, folder="/b")),
        (disc("ab", folder="/a 1"), [*disc("c", folder="/b 1", disc=1), *disc("d", folder="/b 2", disc=2)]),
    ],
)
def test_albums_of_one_title_and_artist_are_told_apart(one, other):
    assert [songs for songs, *_ in albums(*one, *other)] == ["01", "23"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (disc("ab", disc=1, year=1970), disc("cd", disc=2, year=1975, folder="/b")),
        (disc("ab", year=2004), disc("cd", disc=2, year=2003, folder="/bonus")),
        (disc("ab"), disc("cd")),
        (disc("ab", year=1979, folder="/a"), disc("cd", year=1979, folder="/b")),
        (disc("ab", folder="/Hits/A", **VARIOUS), disc("cd", folder="/Hits/B", **VARIOUS)),
        (disc("ab", year=1974, album_mbid=ONE), disc(["A (Remaster)", "B"], year=2011, folder="/mp3")),
        (disc("ab", album_mbid=ONE), disc("cd", first=3)),
        (disc("ab", album_mbid=ONE, year=1), disc("cd", album_mbid=ONE, year=2, folder="/b")),
        (disc("a", "A", year=1970, folder="/A", **VARIOUS), disc("bcd", "B", 2, year=1980, **VARIOUS)),
        ([*disc("a", year=1960), *disc("b", first=2, year=1961)], disc("cd", year=1970)),
        (disc("ab", "Ann", album_mbid=ONE), disc("cd", "Bob", album_mbid=ONE)),
    ],
)
def test_discs_encodings_and_scattered_tracks_are_one_album(one, other):
    assert [songs for songs, *_ in albums(*one, *other)] == ["0123"]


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
