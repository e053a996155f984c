"""What tests of the whole product share."""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import mutagen
import pytest

from graphtag.server.home import Address

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CLIPS = sorted((EXAMPLES / "audio").glob("*.opus"))
COMMAND = [sys.executable, "-m", "graphtag"]
NOT_UTF8 = "caf\udce9" if sys.platform == "linux" else "café"  # Only Linux takes any bytes for a name.


def _can_link():
    """Windows lets only administrators and developers make symbolic links, and Wine only pretends to."""
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to("target")
        return Path(folder, "link").is_symlink()
    return False


windows = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX")
any_names = pytest.mark.skipif(sys.platform != "linux", reason="it needs file names that only Linux takes")
needs_links = pytest.mark.skipif(not _can_link(), reason="it needs symbolic links")


def clip(path, number, **fields):
    """Copy an example clip to `path`, with these fields and no others."""
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(CLIPS[number], path)
    return retag(path, **fields)


def retag(path, **fields):
    audio = mutagen.File(path)
    audio.clear()
    audio.update(fields)
    audio.save()
    return path


def converted(path, suffix):
    """The same recording beside it, in the format that the suffix names."""
    with av.open(path) as old, av.open(path.with_suffix(suffix), "w") as new:
        stream = new.add_stream(new.default_audio_codec, rate=48000)
        for frame in (*old.decode(audio=0), None):
            new.mux(stream.encode(frame))
    return path.with_suffix(suffix)


def run(*arguments, status=0, **options):
    """Run the real command. It must end with `status`, and never with a traceback."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_json(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    return path or pytest.skip("Chromium is not on the PATH")


@contextmanager
def container():
    """The address of a Neo4j in Docker."""
    import docker
    from testcontainers.community.neo4j import Neo4jContainer

    try:
        docker.from_env().ping()
    except docker.errors.DockerException:
        pytest.skip("no Docker engine is running")
    password = secrets.token_hex(16)
    with Neo4jContainer("neo4j:5.26-community", password=password) as server:
        yield Address(server.get_connection_url(), "neo4j", password)
