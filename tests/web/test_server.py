"""The server's guards and replies, without a browser."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from graphtag.errors import GraphtagError
from graphtag.web import serve
from tests.support import COMMAND
from tests.web.conftest import Client
from tests.web.pages import edges


@pytest.fixture
def client(examples, connect):
    return connect(examples)


@pytest.fixture
def song(examples):
    return examples.song("metal madness")


def test_only_the_pages_own_files_need_no_token(client, song):
    assert [client.send(path, Authorization="")[0] for path in ("/", "/static/main.js")] == [200, 200]
    for path in ("/api/labels", "/api/map", f"/embed/audio/{song.id}", "/embed/report?token=%C3%A9", "/docs"):
        for token in ("", "Bearer wrong", "Bearer é"):
            assert client.send(path, Authorization=token)[0] == 401
    assert client.send("/static/../guard.py")[0] == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "music.example"},
        {"Host": "127.0.0.1.music.example"},
        {"Origin": "https://music.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(examples, client, song, headers):
    wish = {"action": "add", "kind": "tags", "names": ["planted"], "songs": [song.id]}
    assert client.send("/api/decisions", wish, **headers)[0] == 403
    assert client.audio(song.id, **headers)[0] == 403
    assert edges(examples, song.id) == set()


def test_replies_set_no_cookie_and_forbid_outside_sources(client):
    _, headers, _ = client.send("/")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "Set-Cookie" not in headers


def test_audio_is_served_by_id_alone_and_in_ranges(client, song):
    status, _, content = client.audio(song.id, Range="bytes=100-299")
    assert (status, content) == (206, Path(song.path).read_bytes()[100:300])
    assert client.audio("0" * 12)[0] == 404
    for other in (song.id[:8], "madness", Path(song.path).name, song.path.replace("/", "%2F")):
        assert client.audio(other)[0] in (404, 422)


def test_decoded_audio_is_a_wav_in_ranges(client, song):
    path = f"/embed/audio/{song.id}?decoded=true&token={client.token}"
    status, _, whole = client.send(path)
    assert (status, whole[:4]) == (200, b"RIFF")
    status, headers, part = client.send(path, Range="bytes=10-4009")
    assert (status, headers["Content-Range"], part) == (206, f"bytes 10-4009/{len(whole)}", whole[10:4010])
    assert client.send(path, Range=f"bytes={len(whole)}-")[0] == 416


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"names": []}, 422, "names"),
        ({"songs": []}, 422, "songs"),
        ({"songs": ["madness"]}, 422, "songs"),
        ({"action": "prune"}, 422, "action"),
        ({"names": ["\udce9"]}, 422, "names"),
        ({"names": ["fine", "x" * 201]}, 400, "limit"),
        ({"songs": ["0" * 12]}, 404, "No song"),
    ],
)
def test_a_bad_decision_is_refused_in_words(examples, client, song, change, status, words):
    wish = {"action": "add", "kind": "tags", "names": ["fine"], "songs": [song.id]} | change
    assert words in client.json("/api/decisions", wish, status)["detail"]
    assert edges(examples, song.id) == set()


def test_a_decision_answers_with_the_names_as_stored_and_is_undone_once(examples, client, song):
    wish = {"action": "add", "kind": "tags", "names": ["SCI FI; eerie"], "songs": [song.id]}
    stored = client.json("/api/decisions", wish)
    assert stored["names"] == ["eerie", "sci-fi"]
    client.json(f"/api/decisions/{stored['number']}/undo", {})
    client.json(f"/api/decisions/{stored['number']}/undo", {}, 404)
    assert edges(examples, song.id) == set()


def test_a_taken_port_is_named(examples):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(GraphtagError, match=f"Port {port} cannot be used"):
            serve(examples, port=port, announce=print)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_command_prints_its_link_logs_no_token_and_stops_at_ctrl_c(examples, song):
    with subprocess.Popen(
        [*COMMAND, "serve", "--no-open"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as process:
        try:
            client = Client(process.stdout.readline().strip())
            assert client.origin.startswith("http://127.0.0.1:")
            assert client.audio(song.id)[0] == 200
            process.send_signal(signal.SIGINT)
            printed = "".join(process.communicate(timeout=30))
        finally:
            process.kill()
    assert process.returncode == 0
    assert printed.strip() == "Ctrl-C stops the page."
