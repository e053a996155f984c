import os
import shutil
import subprocess

import pytest

from graphtag.errors import InputError, LimitError
from graphtag.loaders.sources.matching import PathMatcher
from graphtag.loaders.sources.playlists import Entry, format_playlist, read_playlist
from graphtag.loaders.sources.rekordbox import Track, read_rekordbox
from tests.files.samples import song

NAMES = [
    "#1.wav",
    "a\n#EXTINF:1,b.wav",
    "é 100%.wav",
    " lead.wav",
    "AC\\DC.wav",
    "caf\udce9.wav",
    "http:x.wav",
]
COLLECTION = """<?xml version="1.0" encoding="UTF-8"?>
<DJ_PLAYLISTS Version="1.0.0">
  <PRODUCT Name="rekordbox" Version="6.8.5" Company="AlphaTheta"/>
  <COLLECTION Entries="4">
    <TRACK TrackID="1" Name="One" Genre="Drum &amp; Bass; Jungle" Comments="8A /* Dark / Peak */ #vinyl"
           Location="file://localhost/music/Caf%C3%A9%20%231+2.mp3">
      <TEMPO Inizio="0.1" Bpm="174.00" Metro="4/4" Battito="1"/>
      <POSITION_MARK Name="Drop" Type="0" Start="44.1" Num="0"/>
    </TRACK>
    <TRACK TrackID="2" Genre="" Location="file://localhost/C:/Music/b%20#2.mp3"/>
    <TRACK TrackID="3" Genre="House" Location="file://localhostsoundcloud:tracks:12"/>
    <TRACK TrackID="4" Location="file://localhost/music/c.mp3"/>
  </COLLECTION>
  <PLAYLISTS>
    <NODE Type="0" Name="ROOT" Count="2">
      <NODE Type="0" Name="Sets" Count="1">
        <NODE Type="1" Name="Warm up" KeyType="0" Entries="3">
          <TRACK Key="1"/><TRACK Key="2"/><TRACK Key="1"/>
        </NODE>
      </NODE>
      <NODE Type="1" Name="Late" KeyType="1" Entries="1">
        <TRACK Key="file://localhost/C:/Music/b%20#2.mp3"/>
      </NODE>
    </NODE>
  </PLAYLISTS>
</DJ_PLAYLISTS>"""


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_playlists_as_players_save_them(tmp_path, encoding, end):
    (tmp_path / "#1 Crush.mp3").touch()
    lines = ["a.mp3", "#EXTM3U", "#EXTINF:1,x", "", "..\\é\\b.mp3 ", "file:///m/c%20%C3%A9.mp3", "# a note"]
    lines += ["https://example.org/radio", "/m/100%25.mp3", '"/m/d.mp3"', "#1 Crush.mp3", "D:\\e.mp3"]
    assert read_playlist(saved(tmp_path / "l.m3u", end.join(lines).encode(encoding))) == [
        f"{tmp_path}/a.mp3",
        f"{tmp_path.parent}/é/b.mp3",
        *("/m/c é.mp3", "/m/100%25.mp3", "/m/d.mp3"),
        f"{tmp_path}/#1 Crush.mp3",
        "/D:/e.mp3",
    ]


def test_what_is_no_playlist_is_refused(tmp_path):
    for content in ("[playlist]\nFile1=a.mp3\n", song(tmp_path, "mp3").read_bytes()):
        with pytest.raises(InputError, match="M3U8"):
            read_playlist(saved(tmp_path / "l.m3u", content))
    with pytest.raises(LimitError):
        read_playlist(saved(tmp_path / "l.m3u", "\n" * 2_000_001))


def awkward_playlist(folder, relative):
    paths = [str(song(folder, "wav", name)) for name in NAMES]
    entries = [Entry(path, "A, b\n/etc/passwd\r#EXTM3U", 0.6) for path in paths]
    return paths, saved(
        folder / "l.m3u8", format_playlist(entries, relative_to=str(folder) if relative else None)
    )


@pytest.mark.parametrize("relative", [False, True])
def test_written_playlists_read_back(tmp_path, relative):
    paths, playlist = awkward_playlist(tmp_path, relative)
    assert read_playlist(playlist) == paths


def test_the_text_of_a_playlist():
    entries = [Entry("/m/a/x.mp3", "Björk - Jóga", 61.7), Entry("/m/y.mp3", None, None)]
    assert format_playlist(entries, relative_to="/m/a").decode() == (
        "#EXTM3U\n# Made by graphtag\n#EXTINF:62,Björk - Jóga\nx.mp3\n#EXTINF:-1,y\n../y.mp3\n"
    )


@pytest.mark.skipif(not shutil.which("mpv"), reason="mpv is not installed")
@pytest.mark.parametrize("relative", [False, True])
def test_mpv_plays_each_entry_and_nothing_else(tmp_path, relative):
    paths, playlist = awkward_playlist(tmp_path, relative)
    command = ["mpv", "--no-config", "--load-scripts=no", "--ytdl=no", "--ao=null", "--ao-null-untimed"]
    command += ["--no-video", "--term-playing-msg=PLAYED ${playlist-count}", playlist]
    result = subprocess.run(command, capture_output=True, timeout=60, check=True, stdin=subprocess.DEVNULL)
    assert result.stdout.count(f"PLAYED {len(paths)}".encode()) == len(paths)


def test_rekordbox(tmp_path):
    assert read_rekordbox(saved(tmp_path / "r.xml", COLLECTION)) == [
        Track("/music/Café #1+2.mp3", ("Drum & Bass", "Jungle"), ("Dark", "Peak", "vinyl"), ("Warm up",)),
        Track("/C:/Music/b #2.mp3", (), (), ("Warm up", "Late")),
        Track("/music/c.mp3", (), (), ()),
    ]


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (COLLECTION[:500], InputError, "line 10: this is not valid XML"),
        ("<plist/>", InputError, "not a Rekordbox collection"),
        ('<?xml version="1.0" encoding="nonsense"?><a/>', InputError, "encoding"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><DJ_PLAYLISTS>&b;</DJ_PLAYLISTS>', LimitError, "entities"),
        ("<DJ_PLAYLISTS>" + "<NODE>" * 101, LimitError, "100 levels"),
        (COLLECTION.replace("Jungle", "x" * 201), LimitError, "track 1"),
    ],
    ids=["cut off", "other", "encoding", "entities", "depth", "label"],
)
def test_rekordbox_refusals(tmp_path, content, error, message):
    with pytest.raises(error, match=message):
        read_rekordbox(saved(tmp_path / "r.xml", content))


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
    matcher = PathMatcher(str(tmp_path / name) for name in known)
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
