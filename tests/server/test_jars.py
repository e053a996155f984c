"""Downloads, against a small Maven repository on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphtag.errors import DatabaseError
from graphtag.progress import quiet
from graphtag.server.jars import Jar, synchronise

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
def repository():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.served, server.cuts = dict(FILES), [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def lib(tmp_path):
    return tmp_path / "lib"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_jars_are_fetched_once_with_progress(repository, lib):
    steps = []
    for _ in range(2):
        synchronise(lib, JARS, lambda step, done, total: steps.append((done, total)), repository.url)
    assert contents(lib) == WHOLE
    assert sorted(repository.served) == [CORE, NATIVE]
    assert steps == [(0, 2), (1, 2), (2, 2)]


def test_a_download_that_is_cut_off_is_repeated(repository, lib):
    repository.cuts = 1
    synchronise(lib, JARS, quiet, repository.url)
    assert contents(lib) == WHOLE
    assert repository.served.count(CORE) == 2


def test_what_a_killed_download_left_is_not_trusted(repository, lib):
    left = lib.with_suffix(".partial") / CORE.lstrip("/")
    left.parent.mkdir(parents=True)
    left.write_bytes(FILES[CORE][:100])
    synchronise(lib, JARS, quiet, repository.url)
    assert contents(lib) == WHOLE


def test_only_a_damaged_jar_is_fetched_again_and_an_unpinned_one_is_removed(repository, lib):
    synchronise(lib, JARS, quiet, repository.url)
    repository.served.clear()
    (lib / JARS[0].name).write_bytes(FILES[CORE][::-1])
    (lib / "older.jar").write_bytes(b"older")
    synchronise(lib, JARS, quiet, repository.url)
    assert contents(lib) == WHOLE
    assert repository.served == [CORE]


@pytest.mark.parametrize(("served", "message"), [(b"other", "pinned checksum"), (None, "does not offer")])
def test_a_wrong_or_absent_jar_is_refused(repository, lib, served, message):
    repository.files[CORE] = served
    with pytest.raises(DatabaseError, match=rf"core-1\.0\.jar.*{message}"):
        synchronise(lib, JARS, quiet, repository.url)
    assert JARS[0].name not in contents(lib)


def test_offline_works_with_the_jars_and_says_what_to_do_without(repository, lib, tmp_path):
    synchronise(lib, JARS, quiet, repository.url)
    repository.shutdown()
    repository.server_close()
    synchronise(lib, JARS, quiet, repository.url)
    with pytest.raises(DatabaseError, match=r"connection failed.*Check the internet connection"):
        synchronise(tmp_path / "empty", JARS, quiet, repository.url)
