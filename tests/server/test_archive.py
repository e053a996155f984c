import os
import subprocess
import zipfile

import pytest

from graphtag.server import class_archive, java

CLASSES = [b"java/lang/Object id: 0\n", b"@lambda-proxy " + b"x" * 5000 + b"\n"]


@pytest.fixture
def jars(tmp_path):
    (tmp_path / "lib").mkdir()
    with zipfile.ZipFile(tmp_path / "lib/one.jar", "w") as jar:
        jar.writestr("note.txt", "a jar")
    return tmp_path / "lib"


def java_version(jars):
    command = [*java.command(jars), *class_archive.options(jars), "-version"]
    return subprocess.run(command, cwd=jars.parent, capture_output=True, text=True, check=True).stderr


def test_java_uses_the_archive_and_does_without_a_damaged_one(jars):
    class_archive.build(jars, CLASSES)
    assert "sharing" in java_version(jars)
    path = class_archive.location(jars)
    whole = path.read_bytes()
    path.chmod(0o600)
    path.write_bytes(whole[:20000] + b"\xff" * 50000 + whole[70000:])
    assert "sharing" not in java_version(jars)


def test_a_failed_build_is_harmless_and_changed_jars_get_a_new_archive(jars):
    class_archive.build(jars, [b"not a class list\n"])
    failed = class_archive.location(jars)
    assert failed.exists()
    assert "sharing" not in java_version(jars)
    os.utime(jars / "one.jar", (1e9, 1e9))
    class_archive.build(jars, CLASSES)
    assert "sharing" in java_version(jars)
    assert not failed.exists()
