"""A class-data-sharing archive, which saves two fifths of the work of starting Neo4j.

A server that starts without one lists the classes that it loads, and a background process builds the archive
from that list, once for all libraries. Java ignores an archive that is stale or damaged.
"""

import hashlib
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from graphtag.server import java, processes
from graphtag.server.home import Home

CLASS_LIST = "classes.txt"
LONGEST_LINE = 4000  # Java writes longer lines than it will read.
LISTING_SECONDS = 15  # Time for the first queries to add their classes.


def location(jars: Path) -> Path:
    """The archive for this Java and these very files: Java also compares their order and times."""
    stamps = [(jar.name, jar.stat().st_mtime_ns) for jar in jars.iterdir()]
    key = hashlib.sha256(java.executable().read_bytes() + repr((jars, stamps)).encode()).hexdigest()[:16]
    return jars.with_name(f"classes-{key}.jsa")


def options(jars: Path) -> list[str]:
    """Java's options to use the archive or, while there is none, to list classes for it."""
    archive = location(jars)
    if archive.exists():
        return [
            f"-XX:SharedArchiveFile={Path(java.visible(archive.parent), archive.name)}",
            "-XX:+VerifySharedSpaces",
        ]
    return [f"-XX:DumpLoadedClassList={CLASS_LIST}"]


def build_later(home: Home, jars: Path) -> None:
    """Have the archive built from the classes of the server that has just started, if it is missing."""
    if not location(jars).exists():
        processes.detach_python(__name__, [str(jars)], home)


def build(jars: Path, classes: list[bytes]) -> None:
    """Write the archive in place of older ones. Where Java cannot, an empty one prevents further tries."""
    archive = location(jars)
    with suppress(Timeout), FileLock(jars.with_name("classes.lock"), timeout=0):
        if archive.exists():
            return
        for old in jars.parent.glob("classes-*"):
            old.chmod(0o600)  # Java makes it read-only, and then Windows will not delete it.
            old.unlink()
        listing, partial = archive.with_suffix(".txt"), archive.with_suffix(".partial")
        listing.write_bytes(b"".join(line for line in classes if len(line) < LONGEST_LINE))
        dump = [
            "-Xshare:dump",
            f"-XX:SharedClassListFile={listing.name}",
            f"-XX:SharedArchiveFile={partial.name}",
        ]
        result = subprocess.run(
            [*java.command(jars), *dump],
            cwd=java.visible(jars.parent),
            env=java.environment(),
            capture_output=True,
        )
        listing.unlink()
        if result.returncode == 0:
            partial.replace(archive)
        elif result.returncode > 0:
            archive.touch()


def main(jars: Path) -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))  # Windows names its priorities.
    with suppress(FileNotFoundError), Path(CLASS_LIST).open("rb") as listing:
        os.chdir(jars.parent)
        time.sleep(LISTING_SECONDS)
        classes = listing.readlines()[:-1]  # The last line may be half written.
        # A restart meanwhile begins the list again, and brings a builder of its own.
        if any(line.startswith(b"org/neo4j/cypher/internal/runtime") for line in classes):
            build(jars, classes)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
