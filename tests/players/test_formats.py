"""The text of playlists, and what players make of it."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from graphtag.export.kept_playlists import file_names
from graphtag.export.playlist_formats import Locator, format_m3u
from graphtag.export.rekordbox_xml import XmlPlaylist, format_xml, new_track
from graphtag.loaders.sources.playlists import read_playlist
from graphtag.players import DEFAULT, PLAYERS
from graphtag.results import Song
from tests.files.samples import song
from tests.support import CLIPS, any_names

NAMES = [
    "#1.wav",
    "a\n#EXTINF:1,b.wav",
    "é 100%.wav",
    " lead.wav",
    "AC\\DC.wav",
    "caf\udce9.wav",
    "http:x.wav",
    "Why?.wav",
    "a%20b.wav",
]
needs_mpv = pytest.mark.skipif(not shutil.which("mpv"), reason="mpv is not installed")


def listed(path, title="Jóga", **fields):
    return replace(Song(str(path), str(path), (), title, "Björk", None, 61.7, None, False), **fields)


def locations(songs, locator, player=DEFAULT):
    lines = format_m3u(songs, locator, PLAYERS[player])[0].decode().splitlines()
    return [line for line in lines[2:] if not line.startswith("#EXTINF")]


def saved(folder, songs, locator, player=DEFAULT):
    (folder / "list.m3u8").write_bytes(format_m3u(songs, locator, PLAYERS[player])[0])
    return str(folder / "list.m3u8")


def mpv(playlist, shown):
    command = ["mpv", "--no-config", "--load-scripts=no", "--ytdl=no", "--ao=null", "--ao-null-untimed"]
    command += ["--no-video", f"--term-playing-msg=PLAYED ${{{shown}}}", playlist]
    done = subprocess.run(command, capture_output=True, timeout=60, check=True, stdin=subprocess.DEVNULL)
    return [line.split()[1].decode() for line in done.stdout.splitlines() if line.startswith(b"PLAYED")]


def test_the_text_of_a_playlist():
    text, _ = format_m3u([listed("/m/a/x.mp3")], Locator("/m/b"), PLAYERS[DEFAULT], title="Pop/Rock")
    assert (
        text.decode()
        == "#EXTM3U\n# Made by graphtag\n#PLAYLIST:Pop/Rock\n#EXTINF:62,Björk - Jóga\n../a/x.mp3\n"
    )


@pytest.mark.parametrize(
    ("locator", "expected"),
    [
        (Locator(), ["/m/a b/x.mp3", "/m/..y.mp3", "/music/z.mp3"]),
        (Locator("/m/a b"), ["x.mp3", "../..y.mp3", "../../music/z.mp3"]),
        (Locator("/m", inside=True), ["a b/x.mp3", "..y.mp3", "/music/z.mp3"]),
        (Locator("/m", root="/data/", inside=True), ["/data/a b/x.mp3", "/data/..y.mp3", "/music/z.mp3"]),
        (
            Locator("/m", root="D:\\Music", inside=True),
            ["D:\\Music\\a b\\x.mp3", "D:\\Music\\..y.mp3", "/music/z.mp3"],
        ),
        (
            Locator("/m", root="smb://nas", inside=True),
            ["smb://nas/a%20b/x.mp3", "smb://nas/..y.mp3", "/music/z.mp3"],
        ),
    ],
)
def test_path_styles(locator, expected):
    assert locations(map(listed, ["/m/a b/x.mp3", "/m/..y.mp3", "/music/z.mp3"]), locator) == expected


@pytest.mark.parametrize("relative", [False, True])
@any_names
def test_awkward_names_read_back_and_play(tmp_path, relative):
    paths = [str(song(tmp_path, "wav", name)) for name in NAMES]
    songs = [listed(path, "A, b\n/etc/passwd\r#EXTM3U") for path in paths]
    playlist = saved(tmp_path, songs, Locator(str(tmp_path) if relative else None))
    assert read_playlist(playlist) == paths
    if not shutil.which("mpv"):
        pytest.skip("mpv is not installed")
    assert mpv(playlist, "playlist-count") == [str(len(paths))] * len(paths)


def test_a_name_that_vlc_would_misread_is_a_uri_except_for_players_that_take_paths():
    songs = [listed(f"/m/{name}") for name in ("No #5.flac", "Why?.flac", "a%20b.flac", "100% [x].flac")]
    uris = [f"file:///m/{name}.flac" for name in ("No%20%235", "Why%3F", "a%2520b")]
    assert locations(songs, Locator(), "vlc") == [*uris, "/m/100% [x].flac"]
    assert locations(songs, Locator("/m")) == [*uris, "100% [x].flac"]
    assert locations(songs, Locator(), "mpd") == [one.path for one in songs]
    assert locations(songs[:1], Locator("/m", root="D:\\M", inside=True)) == ["D:\\M\\No #5.flac"]


@any_names
@pytest.mark.parametrize(("link", "quoted"), [("a\nb", "a%0Ab"), ("caf\udce9", "caf%E9")])
def test_an_awkward_link_is_named_by_a_uri(link, quoted):
    locator = Locator(routes={"/disk": f"/m/{link}"})
    assert locations([listed("/disk/x.flac")], locator) == [f"file:///m/{quoted}/x.flac"]


def test_a_cue_track_is_listed_only_for_a_player_that_can_play_it():
    track = listed("/m/album.flac", span=(10.0, 71.7))
    times = ["#EXTVLCOPT:start-time=10.000", "#EXTVLCOPT:stop-time=71.700"]
    assert locations([track], Locator(), "vlc") == [*times, "/m/album.flac"]
    assert format_m3u([track], Locator(), PLAYERS["navidrome"])[1] == []


@needs_mpv
def test_mpv_plays_only_the_track_of_a_cue_album(tmp_path):
    album = shutil.copy(CLIPS[0], tmp_path / "é, 50%;.opus")
    assert mpv(saved(tmp_path, [listed(album, span=(10, 13))], Locator(), "mpv"), "duration") == ["00:00:03"]


def test_rekordbox_xml_has_the_owners_numbers_and_no_estimates():
    own = listed("/m/Café #1+2.mp3", '<&">\x01\uffff', bpm=128.0, key="F#m")
    guessed = listed("/m/b.mp3", bpm=90.0, key="C", estimated=("bpm", "key"))
    locator = Locator("/m", root="D:\\M", inside=True)
    both = [new_track(one, locator.uri(one.path, "localhost")) for one in (guessed, own)]
    root = ElementTree.fromstring(
        format_xml([XmlPlaylist("A & B", (), both), XmlPlaylist("C", (), both[1:])])
    )
    tracks = {track.get("TrackID"): track.attrib for track in root.find("COLLECTION")}
    lists = {
        node.get("Name"): [tracks[one.get("Key")] for one in node] for node in root.find("PLAYLISTS/NODE")
    }
    first, second = lists["A & B"]
    assert lists["C"] == [second] and len(tracks) == 2
    assert second["Location"] == "file://localhost/D:/M/Caf%C3%A9%20%231%2B2.mp3"
    assert (second["Name"], second["AverageBpm"], second["Tonality"]) == ('<&"> ', "128.00", "F#m")
    assert not first.keys() & {"AverageBpm", "Tonality"}


@pytest.mark.parametrize(
    ("label", "name"),
    [("Pop/Rock", "Pop_Rock"), ("../..", "_._._"), ("con", "_con"), ("a:b?", "a_b_"), ("é" * 200, "é" * 100)],
)
def test_a_labels_file_name_is_safe_everywhere(label, name):
    assert next(file_names(label, ".m3u")) == f"{name}.m3u"
