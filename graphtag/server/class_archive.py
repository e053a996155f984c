"""Build and use a class data sharing (CDS) archive, which saves two fifths of the work of starting Neo4j.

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
from graphtag.server.home import CLASS_LIST, Home

LONGEST_LINE = 4000  # Java writes longer lines than it will read.
LISTING_SECONDS = 15  # Time for the first queries to add their classes.


def location(jars: Path) -> Path:
    """Return the archive's path. It depends on what Java checks: its own version, the jars and mtimes."""
    stamps = [(jar.name, jar.stat().st_mtime_ns) for jar in jars.iterdir()]
    key = hashlib.sha256(java.executable().read_bytes() + repr((jars, stamps)).encode()).hexdigest()[:16]
    return jars.with_name(f"classes-{key}.jsa")


def options(jars: Path) -> list[str]:
    """Return Java's options to use the archive or, while there is none, to list classes for it."""
    archive = location(jars)
    if archive.exists():
        path = Path(java.visible(archive.parent), archive.name)
        return [f"-XX:SharedArchiveFile={path}", "-XX:+VerifySharedSpaces"]
    return [f"-XX:DumpLoadedClassList={CLASS_LIST}"]


def build_later(home: Home, jars: Path) -> None:
    """If the archive is missing, start a process that builds it from the new server's list of classes."""
    if not location(jars).exists():
        processes.detach_python(__name__, [str(jars)], home)


def build(jars: Path, classes: list[bytes]) -> None:
    """Build the archive and delete older ones. If Java fails, an empty archive prevents further tries."""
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
    """Wait for the server to list its classes, and build the archive at the lowest priority."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))  # Windows names its priorities.
    with suppress(FileNotFoundError), Path(CLASS_LIST).open("rb") as listing:
        os.chdir(jars.parent)
        time.sleep(LISTING_SECONDS)
        classes = listing.readlines()[:-1]  # The last line may be half written.
        # A restart meanwhile begins the list again, and starts its own builder.
        if any(line.startswith(b"org/neo4j/cypher/internal/runtime") for line in classes):
            build(jars, classes)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
