"""Files that are open, mapped or on a share, and pipes. Windows treats most of these differently."""

import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from graphtag import atomic
from graphtag.cache import Cache
from graphtag.errors import WriteError
from graphtag.loaders.scan import scan
from graphtag.server import java
from graphtag.writing import replacing
from tests.files.writes import guessed, read, write
from tests.support import COMMAND, clip, posix, windows


@windows
def test_a_song_that_a_player_has_open_is_refused_with_that_reason(tmp_path):
    song = clip(tmp_path / "a.opus", 0)
    with song.open("rb"), pytest.raises(WriteError, match="open in another program"):
        write(song, guessed("Jazz"))
    assert (read(song).genres, list(tmp_path.iterdir())) == ((), [song])


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    song = clip(tmp_path / "a.opus", 0)
    with song.open("rb") as scanner:
        monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=lambda _: scanner.close()))
        write(song, guessed("Jazz"))
    assert b"Jazz" in song.read_bytes()


@windows
def test_what_a_program_saves_while_it_is_waited_for_is_kept(tmp_path, monkeypatch):
    def save(_):
        editor.write(b"theirs")
        editor.close()

    song = clip(tmp_path / "a.opus", 0)
    monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=save))
    with song.open("ab") as editor, pytest.raises(WriteError, match="changed it meanwhile"):
        write(song, guessed("Jazz"))
    assert song.read_bytes().endswith(b"theirs")


def test_a_cache_that_is_in_use_can_be_deleted(tmp_path):
    Cache(tmp_path).put("points", "key", np.arange(100_000))
    points = Cache(tmp_path).get("points", "key")
    shutil.rmtree(Cache(tmp_path).folder)
    assert points[-1] == 99_999


def test_a_scan_sees_an_edit_that_keeps_the_size_and_the_time(tmp_path):
    song = clip(tmp_path / "Été 音楽.opus", 0)
    (before,) = scan([str(tmp_path)]).files
    assert abs(before.ctime_ns / 1e9 - time.time()) < 3600
    time.sleep(0.05)  # longer than a tick of the file system's clock
    song.write_bytes(song.read_bytes()[::-1])
    os.utime(song, ns=(before.mtime_ns, before.mtime_ns))
    (after,) = scan([str(tmp_path)]).files
    assert after[:3] == before[:3]
    assert after.ctime_ns > before.ctime_ns


def test_java_finds_a_path_with_letters_of_any_language(tmp_path):
    (folder := tmp_path / "Björk 音楽 Музыка").mkdir()
    (folder / "arguments").write_text("--version")
    command = [java.executable(), f"@{java.visible(folder)}/arguments"]
    assert b"Runtime" in subprocess.run(command, env=java.environment(), capture_output=True).stdout


def test_piped_output_keeps_every_letter(tmp_path):
    done = subprocess.run([*COMMAND, "similar", "x", "--library", tmp_path / "é音楽"], capture_output=True)
    assert "é音楽" in done.stderr.decode("utf-8")


def test_a_reader_that_has_gone_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "db", "status"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode and not done.stderr


@posix
def test_a_failure_of_cp_on_macos_is_given_in_its_words(tmp_path, monkeypatch):
    song = clip(tmp_path / "a.opus", 0)
    monkeypatch.setattr(replacing, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(WriteError, match=r"cannot be copied.*cp: .*Not a directory"):
        replacing._copy(song, song / "copy", song.stat())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems copy in one step")
def test_a_share_with_fixed_modes_is_written_unless_the_mode_would_change(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    same, other = clip(tmp_path / "a.opus", 0), clip(tmp_path / "b.opus", 1)
    same.chmod(0o600)  # as a new file there
    other.chmod(0o640)
    monkeypatch.setattr(os, "chmod", refuse)
    write(same, guessed("Jazz"))
    assert b"Jazz" in same.read_bytes()
    with pytest.raises(WriteError, match="same owner, permissions"):
        write(other, guessed("Jazz"))
