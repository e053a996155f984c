"""Downloads, against a small Maven repository on loopback."""

import hashlib
import socket
import subprocess
import sys
import threading
import time
import traceback
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

from graphtag.download import DownloadError, download
from graphtag.errors import DatabaseError
from graphtag.progress import quiet
from graphtag.server.jars import MIRROR, Jar, synchronise

CORE = "/org/example/core/1.0/core-1.0.jar"
NATIVE = "/org/example/native/2.0/native-2.0-linux.jar"
FILES = {CORE: b"core" * 9000, NATIVE: b"native" * 9000}
JARS = [
    Jar(hashlib.sha256(FILES[CORE]).hexdigest(), "org.example", "core", "1.0"),
    Jar(hashlib.sha256(FILES[NATIVE]).hexdigest(), "org.example", "native", "2.0", "linux"),
]
WHOLE = {JARS[0].name: FILES[CORE], JARS[1].name: FILES[NATIVE]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files.get(self.path)
        if self.server.refusals:
            status, retry_after = self.server.refusals.pop(0)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()
            return
        if body is None:
            self.send_error(404)
            return
        self.server.served.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        cut = self.path == CORE and self.server.served.count(CORE) <= self.server.cuts
        self.wfile.write(body[:20000] if cut else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def repository(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.served, server.cuts, server.refusals = dict(FILES), [], 0, []
        monkeypatch.setenv(MIRROR, f"http://me:secret@127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def lib(tmp_path):
    return tmp_path / "lib"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds between tries, which are recorded and not slept."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, time=time.time)
    monkeypatch.setattr("pooch.core.time", clock)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return waited


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_jars_are_fetched_once_with_progress(repository, lib):
    steps = []
    for _ in range(2):
        synchronise(lib, JARS, lambda step, done, total: steps.append((done, total)))
    assert contents(lib) == WHOLE
    assert sorted(repository.served) == [CORE, NATIVE]
    assert steps == [(0, 2), (1, 2), (2, 2)]


def test_a_download_that_is_cut_off_is_repeated(repository, lib):
    repository.cuts = 1
    synchronise(lib, JARS, quiet)
    assert contents(lib) == WHOLE
    assert repository.served.count(CORE) == 2


def test_a_busy_server_is_waited_for_as_long_as_it_asks(repository, lib, waits):
    dated = formatdate(time.time() + 90, usegmt=True)
    repository.refusals = [(403, None), (429, "7"), (503, dated), (429, "soon")]
    synchronise(lib, JARS[:1], quiet)
    assert contents(lib) == {JARS[0].name: FILES[CORE]}
    assert waits == [7, pytest.approx(75, abs=15), 1]


@pytest.mark.parametrize(
    ("refusal", "message"), [((403, None), "403 Forbidden"), ((429, "2"), "429 Too Many")]
)
def test_a_lasting_refusal_is_named(repository, lib, waits, refusal, message):
    repository.refusals = [refusal] * 99
    with pytest.raises(DatabaseError, match=f"{message}.*{MIRROR}") as error:
        synchronise(lib, JARS[:1], quiet)
    assert "secret" not in str(error.value)
    assert 30 <= sum(waits) <= 120


def test_only_a_damaged_jar_is_fetched_again_and_an_unpinned_one_is_removed(repository, lib):
    synchronise(lib, JARS, quiet)
    repository.served.clear()
    (lib / JARS[0].name).write_bytes(FILES[CORE][::-1])
    (lib / "older.jar").write_bytes(b"older")
    synchronise(lib, JARS, quiet)
    assert contents(lib) == WHOLE
    assert repository.served == [CORE]


@pytest.mark.parametrize(("served", "message"), [(b"other", "pinned checksum"), (None, "404 Not Found")])
def test_a_wrong_or_absent_jar_is_refused(repository, lib, served, message):
    repository.files[CORE] = served
    with pytest.raises(DatabaseError, match=rf"core-1\.0\.jar.*{message}"):
        synchronise(lib, JARS, quiet)
    assert JARS[0].name not in contents(lib)


def test_offline_works_with_the_jars_and_says_what_to_do_without(repository, lib, tmp_path, waits):
    synchronise(lib, JARS, quiet)
    repository.shutdown()
    repository.server_close()
    synchronise(lib, JARS, quiet)
    with pytest.raises(DatabaseError, match=r"refused.*Check the internet connection"):
        synchronise(tmp_path / "empty", JARS, quiet)
    assert max(waits) <= 2


def test_a_server_that_never_answers_is_given_up_for_the_next_address(repository, tmp_path):
    def fetch(*addresses, timeout):
        download(addresses, JARS[0].sha256, tmp_path / "model", mirror="NO_MIRROR", timeout=timeout)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        never = f"http://127.0.0.1:{silent.getsockname()[1]}", "model"
        with pytest.raises(DownloadError, match=r"from 127\.0\.0\.1: .*does not answer"):
            fetch(never, timeout=0.1)
        assert not any(tmp_path.iterdir())
        fetch(never, (f"http://127.0.0.1:{repository.server_port}", CORE[1:]), timeout=2)
    assert (tmp_path / "model").read_bytes() == FILES[CORE]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://me:secret@127.0.0.1:{port}/absent", "404 Not Found"),
        ("me:secret@127.0.0.1:{port}", "not a valid URL"),
        ("http://me:secret@127.0.0.1:port", "not a valid URL"),
    ],
)
def test_a_mirrors_password_is_never_shown(repository, lib, monkeypatch, caplog, address, cause):
    monkeypatch.setenv(MIRROR, address.format(port=repository.server_port))
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    with caplog.at_level("DEBUG"), pytest.raises(DatabaseError, match=cause) as error:
        synchronise(lib, JARS[:1], quiet)
    assert "secret" not in "".join(traceback.format_exception(error.value)) + caplog.text


def test_pooch_is_not_imported_when_the_jars_are_there(repository, lib):
    synchronise(lib, JARS, quiet)
    program = f"""
import pathlib, sys
from graphtag.server.jars import Jar, synchronise
synchronise(pathlib.Path(sys.argv[1]), {JARS}, print)
assert "pooch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, lib], check=True)
