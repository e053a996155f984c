"""Download Neo4j's jars from Maven Central, once for all of a user's libraries.

jars.txt pins the digest of every jar that `ENDPOINT` needs; pin.py generates it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import platformdirs
from filelock import FileLock

from graphtag.download import DownloadError, download, has_digest
from graphtag.errors import DatabaseError
from graphtag.progress import Progress

VERSION = "5.26.30"
ENDPOINT = f"org.neo4j:neo4j:{VERSION}+org.neo4j.client:neo4j-browser:5.24.0"
MIRROR = "GRAPHTAG_MAVEN_MIRROR"
STEP = "Downloading Neo4j (150 MB, once)"
CONNECTIONS = 6


@dataclass(frozen=True)
class Jar:
    """A line of jars.txt: a jar's digest and Maven coordinates."""

    sha256: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        """The file name in the cache. It includes the group, within which an artifact's name is unique."""
        return f"{self.group}-{self._file}"

    @property
    def path(self) -> str:
        """The path in a Maven repository."""
        return "/".join([*self.group.split("."), self.artifact, self.version, self._file])

    @property
    def _file(self) -> str:
        return "-".join(filter(None, [self.artifact, self.version, self.classifier])) + ".jar"


def fetch(progress: Progress) -> Path:
    """Download any missing jars and return their folder. Once they are there, this needs no network."""
    folder = location()
    synchronise(folder, pinned(), progress)
    return folder


def pinned() -> list[Jar]:
    """Read jars.txt."""
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="utf-8").splitlines()
    return [Jar(*line.split()) for line in lines]


def location() -> Path:
    """Return the jars' folder in the user's cache."""
    return platformdirs.user_cache_path("graphtag", appauthor=False) / f"neo4j-{VERSION}" / "lib"


def synchronise(folder: Path, jars: Sequence[Jar], progress: Progress) -> None:
    """Make `folder` hold exactly these jars: download the missing or damaged ones, and remove the rest."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        for unpinned in set(folder.iterdir()) - {folder / jar.name for jar in jars}:
            unpinned.unlink()
        missing = [jar for jar in jars if not has_digest(folder / jar.name, jar.sha256)]
        if missing:
            _download_all(folder, missing, progress)


def _download_all(folder: Path, jars: Sequence[Jar], progress: Progress) -> None:
    """Download the jars in parallel, and report how many are done."""
    from jgo.constants import MAVEN_CENTRAL_URL

    def download_one(jar: Jar) -> None:
        download([(MAVEN_CENTRAL_URL, jar.path)], jar.sha256, folder / jar.name, mirror=MIRROR)

    progress(STEP, 0, len(jars))
    try:
        with ThreadPool(CONNECTIONS) as pool:  # Unlike an executor's, its threads do not hold up Ctrl-C.
            for done, _ in enumerate(pool.imap_unordered(download_one, jars), 1):
                progress(STEP, done, len(jars))
    except DownloadError as error:
        raise DatabaseError(f"{error} Neo4j is fetched once; with NEO4J_URI it is not needed.") from error
