"""A file that cannot be read or written is reported with the true reason."""

import errno
import io
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from graphtag.errors import InputError, WriteError
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.examine import examine
from graphtag.loaders.tags.fields import StoredFields
from graphtag.writing import changes
from tests.files.samples import WRITABLE, bare_mp3, frame, mp3, song
from tests.files.writes import guessed, prepare, previewed

NOBODY = 65534


def assert_refused(path, reason):
    for step in (previewed, prepare):
        with pytest.raises(WriteError, match=reason):
            step(path, guessed("Jazz"))


def examined(path):
    return examine(str(path), analyse=lambda path, _: excerpts(path))


@pytest.mark.parametrize(
    ("kind", "name"),
    [("wma", "WMA"), ("wv", "WavPack"), ("mka", "Matroska"), ("caf", "CAF"), ("au", "AU"), ("wav", "RF64")],
)
def test_a_format_that_is_only_read_is_named(tmp_path, kind, name):
    path = song(tmp_path, kind, "song.mp3", options={"rf64": "always"} if name == "RF64" else None)
    assert_refused(path, f"reads {name} files but does not write them")


@pytest.mark.parametrize(
    ("head", "name"),
    [(b"DSD \x1c", "DSF"), (b"MAC \x96\x0f", "Monkey's Audio"), (b"\xff\xf1\x50\x80", "raw AAC")],
)
def test_what_looks_like_mp3_frames_in_another_format_makes_no_mp3(tmp_path, head, name):
    (tmp_path / "song").write_bytes(head + bytes(100) + bare_mp3())
    assert_refused(tmp_path / "song", f"reads {name} files")


def test_a_file_is_called_damaged_only_if_it_is(tmp_path):
    path, tag = tmp_path / "song", mp3(tmp_path, frame(b"TIT2", b"\0Title")).read_bytes()[:26]
    for content, reason in [
        (b"", "holds no audio"),
        (b"<html>", "damaged, or not an MP3"),
        (song(tmp_path, "wav").read_bytes().replace(b"fmt ", b"what"), "WAV headers are damaged"),
        (tag + song(tmp_path, "opus").read_bytes(), "ID3 tag stands before its Ogg header"),
    ]:
        path.write_bytes(content)
        assert_refused(path, reason)


def test_a_scan_says_that_a_file_is_unfinished_if_that_is_why_it_fails(tmp_path):
    path = song(tmp_path, "m4a")
    path.write_bytes(path.read_bytes()[:1000])
    assert "unfinished download" in examined(path).reason


@pytest.mark.skipif(os.name == "nt", reason="Windows has other errors, and few may make links")
def test_an_error_of_the_system_is_named(tmp_path):
    (tmp_path / "loop.mp3").symlink_to("loop.mp3")
    (tmp_path / "folder.mp4").mkdir()
    for name, number in [("gone.mp3", errno.ENOENT), ("loop.mp3", errno.ELOOP), ("folder.mp4", errno.EISDIR)]:
        with pytest.raises(InputError, match=f"cannot be read: {os.strerror(number)}"):
            examined(tmp_path / name)
        with pytest.raises(WriteError, match=os.strerror(number)):
            prepare(tmp_path / name, guessed("Jazz"))


@pytest.mark.parametrize("kind", WRITABLE)
def test_a_read_that_fails_once_does_not_pass_for_a_file_without_labels(tmp_path, kind):
    path = song(tmp_path, kind, options={"write_id3v2": "1"} if kind == "aiff" else None, genre="Rock")

    class Flaky(io.BytesIO):
        def read(self, size=-1):
            data = super().read(size)
            if b"Rock" in data and not failed:
                failed.append(True)
                raise OSError(errno.EIO, os.strerror(errno.EIO))
            return data

    failed = []
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        StoredFields(Flaky(path.read_bytes()))


@contextmanager
def without_root(*paths):
    """Run the block as another user, who gets the paths, since root may read and write anything."""
    if os.getuid() != 0:
        yield
        return
    for path in paths:
        os.chown(path, NOBODY, NOBODY)
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.mark.skipif(not hasattr(os, "setresuid"), reason="needs Linux's users and permissions")
def test_missing_permissions_are_named():
    with tempfile.TemporaryDirectory() as folder:
        path = song(Path(folder), "mp3")
        examined(path)  # The other user may be unable to import what that needs.
        with without_root(folder, path):
            assert changes.read_error(str(path)) is changes.read_error(f"{path}.gone") is None
            path.parent.chmod(0o555)
            with pytest.raises(WriteError, match="folder is read-only"):
                changes.check_access(str(path))
            path.chmod(0)
            with pytest.raises(InputError, match="cannot be read: Permission denied"):
                examined(path)
            assert "Permission denied" in changes.read_error(str(path))
