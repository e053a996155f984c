"""Tells a damaged store from Neo4j's other failures."""

import re

from graphtag.errors import DatabaseError

# Failures that a fresh store would meet too, or that pass by themselves.
_SURROUNDINGS = re.compile(
    r"no space|not enough space|quota|denied|not permitted|read-only|out ?of ?memory|heap space|too many open"
    r"|lock file|locked|FileLock|another process",
    re.IGNORECASE,
)


class DamagedStoreError(DatabaseError):
    """Neo4j cannot open or read the library's store. `ManagedServer.set_aside` makes way for a fresh one."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The library's database seems to be damaged: {cause.rstrip('.')[:300]}. Restore a backup with "
            "`graphtag import BACKUP --replace`, which keeps the damaged files."
        )
        self.cause = cause


def is_of_surroundings(cause: str) -> bool:
    return bool(_SURROUNDINGS.search(cause))
