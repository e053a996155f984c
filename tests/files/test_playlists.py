import os
from pathlib import Path

import pytest

from graphtag import Source
from graphtag.errors import InputError, LimitError
from graphtag.loaders.sources import folders
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.playlists import read, read_playlist
from tests.files.samples import song
from tests.support import any_names


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("cp1252", "\r\n")]
)
def test_playlists_as_players_save_them(tmp_path, encoding, end):
    (tmp_path / "#1 Crush.mp3").touch()
    lines = ["a.mp3", "#EXTM3U", "#EXTINF:1,x", "", "..\\é\\b.mp3 ", "file:///m/c%20%C3%A9.mp3", "# a note"]
    lines += ["https://example.org/radio", "/m/100%25.mp3", '"/m/d.mp3"', "#1 Crush.mp3", "D:\\e.mp3"]
    expected = [tmp_path / "a.mp3", tmp_path.parent / "é/b.mp3"]
    expected += [Path(tmp_path.anchor, "m", name) for name in ("c é.mp3", "100%25.mp3", "d.mp3")]
    expected += [tmp_path / "#1 Crush.mp3", Path("/", "D:/e.mp3")]
    assert read_playlist(saved(tmp_path / "l.m3u", end.join(lines).encode(encoding))) == list(
        map(str, expected)
    )


def test_vlcs_relative_uris_are_decoded_unless_a_file_has_that_name(tmp_path):
    (tmp_path / "a%20b.mp3").touch()
    lines = ["Some%20Band/%C3%A9%20%235.mp3", "../x%2520y.mp3", "a%20b.mp3", "100%.mp3", "10%25 off.mp3"]
    expected = ["Some Band/é #5.mp3", "../x%20y.mp3", *lines[2:]]
    playlist = saved(tmp_path / "l.m3u", "\n".join(lines))
    assert read_playlist(playlist) == [os.path.normpath(tmp_path / name) for name in expected]


def test_what_is_no_playlist_is_refused(tmp_path):
    for content in ("[playlist]\nFile1=a.mp3\n", song(tmp_path, "mp3").read_bytes()):
        with pytest.raises(InputError, match="M3U8"):
            read_playlist(saved(tmp_path / "l.m3u", content))
    with pytest.raises(LimitError):
        read_playlist(saved(tmp_path / "l.m3u", "\n" * 2_000_001))


@any_names
def test_matching_goes_from_exact_to_loose_and_never_guesses(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "alias.mp3").symlink_to("real/b.mp3")
    known = [
        "real/b.mp3",
        "real/cafe\u0301.mp3",
        "\u00e9.mp3",
        "e\u0301.mp3",
        "Twin.mp3",
        "twin.mp3",
        "in.mp3",
    ]
    for name in (*known, "IN.mp3"):
        (tmp_path / name).touch()
    matcher = PathMatcher({str(tmp_path / name): name for name in known})
    for asked, expected in {
        "twin.mp3": "twin.mp3",
        "e\u0301.mp3": "e\u0301.mp3",
        "link/b.mp3": "real/b.mp3",
        "alias.mp3": "real/b.mp3",
        "link/caf\u00e9.mp3": "real/cafe\u0301.mp3",
        "REAL/CAF\u00c9.MP3": "real/cafe\u0301.mp3",
        "TWIN.mp3": None,
        "\u00c9.mp3": None,
        "IN.mp3": None,
        "absent.mp3": None,
        "nul\0.mp3": None,
    }.items():
        found = matcher.find(f"{tmp_path}/{asked}")
        assert (found and os.path.relpath(found, tmp_path)) == expected, asked


LIBRARY = [
    "Abba/Gold/01 Intro.mp3",
    "Abba/Gold/02 SOS.mp3",
    "Blur/Gold/01 Intro.mp3",
    "Blur/Gold/03.mp3",
    "Blur/Gold/04 Home.mp3",
    "Singles/Daft Punk - One More Time.mp3",
    "Singles/Jo\u0301ga.mp3",
    "Copies/Jo\u0301ga.mp3",
]


@pytest.mark.parametrize(
    "expected",
    [
        {"/C:/Users/me/Music/abba/GOLD/01 Intro.mp3": 0, "/Users/me/Tunes/Blur/Gold/01 Intro.mp3": 2},
        {"/var/lib/mpd/playlists/Blur/Gold/03.mp3": 3},
        {"/D:/02 SOS.mp3": 1, "/D:/J\u00f3ga.mp3": 6},  # Two copies are one song.
        {"/D:/Gold/01 Intro.mp3": None, "/D:/01 Intro.mp3": None},
        {"/D:/Cure/Wish/03.mp3": None},
        {"/D:/Cure/04 Home.mp3": None, "/D:/Muse/04 Home.mp3": None},
        {
            "/D:/M/Abba/Gold/02 SOS.mp3": 1,
            "/D:/M/Cure/Wish/04 Home.mp3": None,
            "/D:/M/Cure/Gold/03.mp3": None,
        },
        {"/D:/M/Abba/Gold/02 SOS.mp3": 1, "/D:/M/new/Daft Punk - One More Time.mp3": 5},
        {"/music/Abba/Gold/02 SOS.mp3": 1, "/music/Cure/Wish/04 Home.mp3": None, "/D:/Gold/03.mp3": 3},
    ],
)
def test_paths_from_elsewhere_match_by_an_ending_that_means_one_song(expected):
    paths = [os.path.normpath(f"/music/{path}") for path in LIBRARY]
    expected = {os.path.normpath(path): index for path, index in expected.items()}
    found = PathMatcher({path: min(index, 6) for index, path in enumerate(paths)}).find_all(expected)
    assert {path: paths.index(found[path]) if path in found else None for path in expected} == expected


def test_a_file_that_is_here_matches_by_its_ending_only_if_it_is_a_copy(tmp_path):
    for name, size in {"music/a/song.mp3": 9, "stick/a/song.mp3": 9, "demos/a/song.mp3": 5}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(bytes(size))
    music, stick, demo = (str(tmp_path / top / "a/song.mp3") for top in ("music", "stick", "demos"))
    assert list(PathMatcher({music: 1}).find_all([stick, demo])) == [stick]


def test_playlists_that_rippers_leave_are_passed_over_unless_named(tmp_path):
    albums = {
        "Scene/00-band-album-2001.m3u": ["01-renamed_since.mp3"],
        "Logged/Band.m3u": ["One.flac"],
        "Shop/playlist.m3u8": ["CD1/01 One.mp3", "CD2/01 Two.mp3"],
        "Wish/Cure - Wish.m3u": ["Open.mp3", "High.mp3"],
    }
    owners = {
        "00 Favourites.m3u": ["Wish/Open.mp3"],
        "Chill/Chill.m3u": ["Air - Talisman.mp3", "Moby - Porcelain.mp3"],
        "Shop/Calm.m3u": ["CD1/01 One.mp3"],
    }
    for name, entries in (albums | owners).items():
        for entry in entries:
            (tmp_path / name).parent.joinpath(entry).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).parent.joinpath(entry).touch()
        (tmp_path / name).write_text("\n".join(entries))
    (tmp_path / "Logged/Band.log").touch()
    listed = read(Source("playlists", str(tmp_path)), ";").playlists
    assert [(one.folder, one.name) for one in listed] == [
        ("", "00 Favourites"),
        ("Chill", "Chill"),
        ("Shop", "Calm"),
    ]
    assert read(Source("playlists", str(tmp_path / "Logged/Band.m3u")), ";").playlists[0].name == "Band"


def test_a_folder_of_genres_lists_no_resource_forks(tmp_path):
    (tmp_path / "Rock").mkdir()
    for name in ("a.mp3", "._a.mp3"):
        (tmp_path / "Rock" / name).touch()
    (track,) = folders.read(Source("genre-folders", str(tmp_path)), ()).tracks
    assert Path(track.path).name == "a.mp3"
