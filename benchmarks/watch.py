"""How long after an album has been copied into a watched folder it has its labels and playlists.

    python -m benchmarks.watch MUSIC ALBUM... --work FOLDER

MUSIC and each ALBUM are folders of audio, which are copied under FOLDER. Neo4j is stopped before the last
album, as it is after half an hour without one.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from graphtag import Library
from graphtag.results import RadioQuestion


def prepare(music: Path, work: Path) -> Library:
    shutil.copytree(music, work / "music")
    with Library(work / "library") as library:
        library.ingest(work / "music")
        (library.folder / "graphtag.toml").write_text('player = "navidrome"\nupdate_writes = true\n')
        library.infer_all()
        library.keep_playlist(work / "music" / "Genres", each="genres")
        library.keep_playlist(work / "music" / "Moods", each="tags")
        library.keep_playlist(work / "music" / "Today.m3u8", RadioQuestion(minutes=60))
    return library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("music", type=Path)
    parser.add_argument("albums", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    options = parser.parse_args()
    library = prepare(options.music, options.work)
    command = [sys.executable, "-m", "graphtag", "--library", library.folder, "update", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            watcher.stdout.readline()
            print(
                "| Album | Neo4j | Songs added | Guessed | Files written | Playlists | Seconds |"
                + "\n"
                + "|---" * 7
                + "|"
            )
            for album in options.albums:
                asleep = album == options.albums[-1] and library.server.stop()
                shutil.copytree(album, options.work / "music" / album.name)
                start = time.perf_counter()
                done = json.loads(watcher.stdout.readline())
                seconds = time.perf_counter() - start
                counts = done["scan"]["added"], done["guessed"], len(done["written"]), len(done["playlists"])
                cells = album.name, "stopped" if asleep else "running", *counts, f"{seconds:.1f}"
                print(f"| {' | '.join(map(str, cells))} |")
        finally:
            watcher.terminate()
            library.server.stop()


if __name__ == "__main__":
    main()
