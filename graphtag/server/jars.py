"""Fetches Neo4j from Maven Central, once for all of a user's libraries.

jars.txt pins the digest of every jar that `ENDPOINT` needs; pin.py makes it.
"""

import hashlib
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from graphtag.errors import DatabaseError
from graphtag.progress import Progress

VERSION = "5.26.30"
ENDPOINT = f"org.neo4j:neo4j:{VERSION}+org.neo4j.client:neo4j-browser:5.24.0"
STEP = "Downloading Neo4j (150 MB, once)"
CONNECTIONS = 6
ATTEMPTS = 3


@dataclass(frozen=True)
class Jar:
    sha256: str
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.group, self.artifact, self.version, self.classifier])) + ".jar"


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


def synchronise(folder: Path, jars: Sequence[Jar], progress: Progress, repository: str | None = None) -> None:
    """Download what is missing or damaged, from Maven Central or `repository`, and remove any other jar."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        for stranger in set(folder.iterdir()) - {folder / jar.name for jar in jars}:
            stranger.unlink()
        missing = [jar for jar in jars if not _is_whole(folder / jar.name, jar)]
        if missing:
            _download_all(folder, missing, progress, repository)


def _download_all(folder: Path, jars: Sequence[Jar], progress: Progress, repository: str | None) -> None:
    progress(STEP, 0, len(jars))
    staging = folder.with_suffix(".partial")
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        downloads = [pool.submit(_download, jar, staging, folder, repository) for jar in jars]
        for done, download in enumerate(as_completed(downloads), 1):
            download.result()
            progress(STEP, done, len(jars))
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(staging, ignore_errors=True)


def _download(jar: Jar, staging: Path, folder: Path, repository: str | None) -> None:
    """jgo trusts a cut-off file, so a jar reaches `folder` only once its digest is right."""
    from jgo.constants import MAVEN_CENTRAL_URL
    from jgo.maven import MavenContext

    remote = {"central": repository or MAVEN_CENTRAL_URL}
    context = MavenContext(repo_cache=staging, local_repos=[], remote_repos=remote)
    artifact = context.project(jar.group, jar.artifact).at_version(jar.version).artifact(jar.classifier)
    for _ in range(ATTEMPTS):
        artifact.cached_path.unlink(missing_ok=True)
        try:
            path = artifact.resolve()
        except RuntimeError:
            problem = "the repository does not offer it"
        except OSError as error:  # Those of requests included, whose text is a page of nested reprs.
            problem = error.strerror or f"the connection failed ({type(error).__name__})"
        else:
            if _is_whole(path, jar):
                path.replace(folder / jar.name)
                return
            problem = "it does not match its pinned checksum"
    raise DatabaseError(
        f"Could not download {artifact.filename}: {problem}. Neo4j is fetched once, from Maven Central. "
        "Check the internet connection and run the command again, or set NEO4J_URI to use another server."
    )


def _is_whole(path: Path, jar: Jar) -> bool:
    return path.is_file() and sha256(path) == jar.sha256


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
