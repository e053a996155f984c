"""Root keeps out of a user's library."""

import os

import pytest

from graphtag import Library
from graphtag.errors import InputError
from tests.support import run

pytestmark = pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="it needs root")


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)
    (tmp_path / "theirs").mkdir()
    os.chown(tmp_path / "theirs", 1234, 1234)
    return tmp_path / "theirs"


@pytest.mark.parametrize("command", ["status", "db start", "trust"])
def test_a_users_library_is_refused_and_left_as_it_is(theirs, command):
    assert "belongs to user 1234" in run(*command.split(), "--library", theirs, status=1).stderr
    assert not any(theirs.iterdir())


def test_sudo_begins_nothing_in_a_users_folder_or_home(theirs, tmp_path, monkeypatch):
    assert Library(theirs / "new" / "library").status().songs == 0  # as in a container
    monkeypatch.setenv("SUDO_UID", "1234")
    with pytest.raises(InputError, match="without sudo"):
        Library(theirs / "new" / "library")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Library(tmp_path / "roots").status().songs == 0
    monkeypatch.setenv("HOME", str(theirs))
    with pytest.raises(InputError, match="without sudo"):
        Library(tmp_path / "roots")
