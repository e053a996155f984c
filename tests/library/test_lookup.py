"""Looking artists up, on a server of the tests' own."""

import json
import os
import shutil
import socket
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

from graphtag import Library, trust
from graphtag.errors import NotFoundError
from graphtag.loaders import musicbrainz
from graphtag.loaders.musicbrainz import AlbumQuery, Client, MusicBrainzError
from graphtag.scanning import lookup
from graphtag.scanning.identification import identify
from graphtag.store import styles
from graphtag.store.styles import Artist
from tests.library.musicbrainz import mbid, serving
from tests.support import clip, run

RECORDED = Path(os.environ.get("GRAPHTAG_DATA", "no evaluation data"), "musicbrainz")
BUSY = (503, {"Retry-After": "0"}, b'{"error": "The server is busy."}')


@pytest.fixture
def service(monkeypatch):
    with serving() as (service, address):
        monkeypatch.setenv("GRAPHTAG_MUSICBRAINZ", address)
        monkeypatch.setattr(musicbrainz, "PAUSE_SECONDS", 0)
        yield service


@pytest.fixture
def client(service):
    with closing(Client()) as client:
        yield client


def identified(client, name, *, id=None, albums=(), is_namesake=False):
    artist = Artist("key", name, id, None)
    found = identify(client, [artist], {"key": albums}, ["key"] if is_namesake else [])
    return found["key"].id if found else None


def known(library):
    return {key: [edge.style for edge in edges] for key, edges in styles.known_for(library._ws.db).items()}


def test_only_an_artist_who_is_not_in_doubt_is_identified(service, client):
    first = service.add("Halcyon", albums=["Tides", "Greatest Hits", "Shared"])
    second = service.add("Halcyon", albums=["Embers", "Shared"])
    service.add("Wren and Friends")
    wren = service.add("Wren", aliases=["Ren Okada"], albums=["Nest"])

    assert identified(client, "WREN") == identified(client, "Ren Okada") == wren
    assert identified(client, "Friends") is None
    assert identified(client, "Wren", id=second) == second
    assert identified(client, "Wren", id=mbid("nobody")) is None
    assert identified(client, "Wren", is_namesake=True) is None
    assert identified(client, "Wren", is_namesake=True, albums=[("Nest", None)]) == wren

    assert identified(client, "Halcyon") is None
    assert identified(client, "Halcyon", albums=[("Unheard", None), ("Embers", None)]) == second
    assert identified(client, "Halcyon", albums=[("Greatest Hits", mbid("Greatest Hits"))]) == first
    for titles in (["Greatest Hits"], ["Shared"], ["Tides", "Embers"]):
        assert identified(client, "Halcyon", albums=[(title, None) for title in titles]) is None

    service.add("The Wren")
    assert identified(client, "The Wren") is None
    assert identified(client, "The Wren", albums=[("Nest", None)]) == wren


def test_a_batch_is_split_until_no_namesake_can_be_missing(service, client):
    service.add("Low")
    for number in range(100):
        service.add(f"Low {number}")
    service.add("Low")
    wren = service.add("Wren")
    artists = [Artist(name, name, None, None) for name in ("Low", "Wren")]
    found = identify(client, artists, {"Low": [], "Wren": []}, [])
    assert {key: record.id for key, record in found.items()} == {"Wren": wren}


@pytest.mark.parametrize("name", ['x" OR artist:"Wren', "AC/DC \\", "!!!", "a&query=b#c", "坂本 (*?)"])
def test_a_name_stays_text_in_a_query(service, client, name):
    service.add("Wren")
    id = service.add(name)
    assert [record.id for record in client.artists_called([name])[0].items] == [id]


def test_tags_are_cleaned_and_need_votes(service, client):
    tags = {"folk": 4, "none": 9, "disputed": 0, "hated": -2, "x" * 300: 5, "\x1b[31mred\n": 1}
    (artist,) = client.artists_with_ids([service.add("Wren", **tags)])
    assert artist.votes == {"folk": 4, "[31mred": 1}


def test_retries_keep_to_the_rate_and_send_nothing_else(service, client, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setattr(musicbrainz, "PAUSE_SECONDS", 0.05)
    service.faults = [None, BUSY, None, (429, {}, b"")]
    id = service.add("Wren")
    assert identified(client, "Wren") == identified(client, "Wren") == id
    assert [b.time - a.time >= 0.05 for a, b in pairwise(service.requests)] == [True] * 5
    request = service.requests[0]
    assert request.parameters == {"fmt": "json", "limit": "100", "query": 'artist:"Wren" OR alias:"Wren"'}
    assert request.headers["User-Agent"].startswith("graphtag/0.")
    assert set(request.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding", "Connection"}


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([BUSY] * (musicbrainz.RETRIES + 1), "is busy"),
        ([(503, {"Retry-After": "3600"}, b"")], "is busy"),
        ([None, None], "cannot be reached"),
        ([(403, {}, b"")], "status 403"),
        ([(302, {"Location": "/elsewhere"}, b"")], "status 302"),
        ([(200, {}, b"<html>Log in to the hotel's network</html>")], "other than search results"),
        ([(200, {}, b'{"count": 1, "artists": [{"id": "x OR *", "name": "Wren"}]}')], "other than search"),
        ([(200, {}, b" " * 5_000_001)], "more than 5 MB"),
    ],
    ids=["busy", "banned", "hangs up", "refused", "redirect", "portal", "bad id", "huge"],
)
def test_a_failure_is_named(service, client, faults, message):
    service.faults = list(faults)
    with pytest.raises(MusicBrainzError, match=message):
        client.artists_called(["Wren"])
    assert len(service.requests) == len(faults)


def test_a_silent_server_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(musicbrainz, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("GRAPHTAG_MUSICBRAINZ", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with closing(Client()) as client, pytest.raises(MusicBrainzError, match="too slow"):
            client.artists_called(["Wren"])


def shape(value, path=()):
    """Return the path and type of every value within a reply."""
    if isinstance(value, dict):
        return {part for key, inner in value.items() for part in shape(inner, (*path, key))}
    if isinstance(value, list):
        return {part for inner in value for part in shape(inner, (*path, "[]"))}
    return {(path, type(value))}


@pytest.mark.skipif(not RECORDED.is_dir(), reason="GRAPHTAG_DATA names no folder with recorded replies")
def test_the_server_answers_in_the_shape_of_recorded_replies_and_the_client_reads_those(service, client):
    files = {path.stem.removeprefix("musicbrainz-"): path.read_bytes() for path in RECORDED.glob("*.json")}
    recorded = {name: (reply := json.loads(content)).get("body", reply) for name, content in files.items()}
    service.add("Wren", aliases=["Ren"], albums=["Nest"], folk=1)
    for entity, name in (("artist", "artists-search-2021"), ("release-group", "release-groups-search-2021")):
        *_, body = service.search(entity, 'artist:"Wren"')
        assert shape(json.loads(body)) - shape(recorded[name]) == set()

    def replay(name):
        service.faults = [(200, {}, json.dumps(recorded[name]).encode())]
        return client

    assert replay("solr-artist-list").artists_called(["Howard Shaw"])[0].items[0].votes["classical"] == 2
    assert identified(replay("solr-artist-list"), "Howard Shaw").startswith("9b58672a")
    assert identified(replay("nirvana-search-2014"), "Nirvana") is None
    assert not replay("artists-search-2021").artists_called(["Leonard Cohen"])[0].complete
    (albums,) = replay("release-groups-search-2021").albums([AlbumQuery("Vacant", "Lures")])
    assert {credit.artist.name for album in albums.items for credit in album.credits} >= {"Lures"}


def test_the_look_up_from_switching_on_to_forgetting(service, library, tmp_path, caplog):
    music = tmp_path / "music"
    service.add("Wren", folk=3, canadian=1)
    service.add("Halcyon", albums=["Tides"], ambient=1)
    punk = service.add("Halcyon", punk=1)
    service.add("Newcomer", dub=1)
    clip(music / "1.opus", 0, artist="Wren", title="Private", genre="Private")
    clip(music / "2.opus", 1, artist="Halcyon", album="Tides")
    clip(music / "3.opus", 2, artist="Unheard")
    library.ingest(music, encoder="none", jobs=1)
    status = library.lookup_status()
    assert (status.on, status.declined, status.pending, service.requests) == (False, False, 3, [])

    report = library.ingest(lookup=True)
    assert (report.looked_up, report.artists_known, report.artists) == (3, 2, 3)
    assert known(library) == {"wren": ["folk", "canadian"], "halcyon": ["ambient"]}
    assert list(library.taxonomy()) == ["Private"]
    assert [request.entity for request in service.requests] == ["artist", "release-group"]
    assert "Private" not in str(service.requests)
    assert (library.ingest(lookup=True).looked_up, len(service.requests)) == (0, 2)
    assert caplog.text.count(status.notice) == 1

    service.faults = [(403, {}, b"")]
    clip(music / "4.opus", 3, artist="Newcomer")
    assert (library.ingest(jobs=1).added, library.lookup_status().pending) == (1, 1)
    assert "MusicBrainz answers with status 403" in caplog.text
    assert "The MusicBrainz look-up is off" in run("ingest", "--no-lookup").stderr
    assert (library.lookup_status().declined, len(service.requests), len(known(library))) == (True, 3, 2)

    library._ws.db.run("MATCH (a:Artist {name: 'Halcyon'}) SET a.mbid = $id", id=punk)
    assert library.look_up() == 2
    assert known(library) == {"wren": ["folk", "canadian"], "halcyon": ["punk"], "newcomer": ["dub"]}
    assert service.queries[3:] == ['artist:"Newcomer" OR alias:"Newcomer"', f"arid:{punk}"]

    library.export(tmp_path / "own.graphtag")
    assert [source.kind for source in library.sources()] == ["music", "musicbrainz"]
    library.forget("musicbrainz")
    assert (library.query("MATCH (s:Style) RETURN s"), library.lookup_status().pending) == ([], 4)
    with pytest.raises(NotFoundError):
        library.forget("musicbrainz")
    library.restore(tmp_path / "own.graphtag", replace=True)
    status = library.lookup_status()
    assert (status.on, status.pending, len(known(library))) == (False, 0, 3)


def test_an_interrupted_look_up_goes_on_where_it_stopped(service, library, monkeypatch):
    monkeypatch.setattr(lookup, "_BATCH", 2)
    names = list("abcdef")
    library._ws.create().run("UNWIND $names AS n CREATE (:GraphtagArtist {key: n, name: n})", names=names)

    def interrupt(step, done, total):
        if (done, total) == (2, 6):
            raise KeyboardInterrupt

    with Library(library.folder, progress=interrupt) as interrupted, pytest.raises(KeyboardInterrupt):
        interrupted.look_up()
    with Library(library.folder, progress=lambda *_: library.decline_lookup()) as switched_off:
        assert switched_off.look_up() == 2
    trust.revoke(library.folder)
    assert (library.look_up(), library.lookup_status().on) == (2, False)
    assert [" ".join(service.queries).count(f'artist:"{name}"') for name in names] == [1] * 6


def test_the_consent_follows_a_move_but_no_copy_and_no_import(tmp_path):
    own = tmp_path / "own"
    trust.choose_lookup(own, on=True)
    copy = shutil.copytree(own, tmp_path / "copy")
    trust.choose_lookup(copy, on=False)
    own = own.rename(tmp_path / "moved")
    assert (trust.lookup_choice(own), trust.lookup_choice(copy)) == (True, None)
    trust.grant(copy)
    assert trust.lookup_choice(copy) is None

    earlier = shutil.copytree(own, tmp_path / "earlier")
    trust.choose_lookup(own, on=False)
    shutil.copytree(earlier, own, dirs_exist_ok=True)
    assert trust.lookup_choice(own) is False

    trust.choose_lookup(own, on=True)
    trust.revoke(own)  # as the import of a stranger's backup does
    trust.grant(own)
    assert trust.lookup_choice(own) is None
