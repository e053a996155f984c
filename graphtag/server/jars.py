"""Fetches Neo4j from Maven Central, once for all of a user's libraries.

jars.txt pins the digest of every jar that `ENDPOINT` needs; pin.py makes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import platformdirs
from filelock import FileLock

from graphtag.download import DownloadError, download, is_whole
from graphtag.errors import DatabaseError
from graphtag.progress import Progress

VERSION = "5.26.30"
ENDPOINT = f"org.neo4j:neo4j:{VERSION}+org.neo4j.client:neo4j-browser:5.24.0"
MIRROR = "GRAPHTAG_MAVEN_MIRROR"
STEP = "Downloading Neo4j (150 MB, once)"
CONNECTIONS = 6


@dataclass(frozen=True)
class Jar:
    sha256: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        return f"{self.group}-{self._file}"

    @property
    def path(self) -> str:
        """Where a Maven repository keeps it."""
        return "/".join([*self.group.split("."), self.artifact, self.version, self._file])

    @property
    def _file(self) -> str:
        return "-".join(filter(None, [self.artifact, self.version, self.classifier])) + ".jar"


def pinned() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="utf-8").splitlines()
    return [Jar(*line.split()) for line in lines]


def location() -> Path:
    return platformdirs.user_cache_path("graphtag", appauthor=False) / f"neo4j-{VERSION}" / "lib"


def fetch(progress: Progress) -> Path:
    """The folder that holds exactly the pinned jars. Once they are there, this needs no network."""
    folder = location()
    synchronise(folder, pinned(), progress)
    return folder


def synchronise(folder: Path, jars: Sequence[Jar], progress: Progress) -> None:
    """Download what is missing or damaged, and remove any other jar."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        for stranger in set(folder.iterdir()) - {folder / jar.name for jar in jars}:
            stranger.unlink()
        missing = [jar for jar in jars if not is_whole(folder / jar.name, jar.sha256)]
        if missing:
            _download_all(folder, missing, progress)


def _download_all(folder: Path, jars: Sequence[Jar], progress: Progress) -> None:
    from jgo.constants import MAVEN_CENTRAL_URL

    def fetch_one(jar: Jar) -> None:
        download([(MAVEN_CENTRAL_URL, jar.path)], jar.sha256, folder / jar.name, mirror=MIRROR)

    progress(STEP, 0, len(jars))
    try:
        with ThreadPool(CONNECTIONS) as pool:  # Unlike an executor's, its threads do not hold up Ctrl-C.
            for done, _ in enumerate(pool.imap_unordered(fetch_one, jars), 1):
                progress(STEP, done, len(jars))
    except DownloadError as error:
        raise DatabaseError(f"{error} Neo4j is fetched once; with NEO4J_URI it is not needed.") from error
