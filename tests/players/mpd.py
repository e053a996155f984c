"""A real MPD on a socket of its own, with no sound and no network."""

import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def running_mpd(music, playlists):
    """Gives a function that runs `mpc` and returns its lines."""
    if not (shutil.which("mpd") and shutil.which("mpc")):
        pytest.skip("mpd and mpc are not on the PATH")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        socket, settings = Path(folder, "socket"), Path(folder, "mpd.conf")
        settings.write_text(
            f'music_directory "{music}"\nplaylist_directory "{playlists}"\ndb_file "{folder}/db"\n'
            f'bind_to_address "{socket}"\nzeroconf_enabled "no"\n'
            'audio_output {\ntype "null"\nname "silence"\n}\n'
        )

        def mpc(*arguments):
            command = ["mpc", "--host", socket, *arguments]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

        with subprocess.Popen(["mpd", "--no-daemon", settings], stderr=subprocess.DEVNULL) as server:
            try:
                while not socket.exists():
                    assert server.poll() is None, "MPD did not start"
                    time.sleep(0.05)
                yield mpc
            finally:
                server.terminate()
