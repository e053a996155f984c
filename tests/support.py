"""What tests of the whole product share."""

import json
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import av
import mutagen
import pytest

from graphtag.server.address import Address

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
CLIPS = sorted((EXAMPLES / "audio").glob("*.opus"))
COMMAND = [sys.executable, "-m", "graphtag"]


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
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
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
