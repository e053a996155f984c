"""Tells a damaged store from Neo4j's other failures."""

import os
import re

from graphtag.errors import DatabaseError

# Failures that a fresh store would meet too, or that pass by themselves.
_SURROUNDINGS = re.compile(
    r"no space|not enough space|quota|denied|not permitted|read-only|out ?of ?memory|heap space|too many open"
    r"|lock file|locked|FileLock|another process|critical error",
    re.IGNORECASE,
)


class DamagedStoreError(DatabaseError):
    """Neo4j cannot open or read the library's store. `ManagedServer.set_aside` makes way for a fresh one."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The library's database seems to be damaged: {cause.rstrip('.')[:200]}. Restore a backup with "
            "`graphtag import BACKUP --replace`, or start afresh with `graphtag db reset`. Both keep the "
            "damaged files."
        )
        self.cause = cause


class DamagedUsersError(DatabaseError):
    """Neo4j cannot open its own `system` database, which holds only the password and can be made again."""


def error(cause: str) -> DatabaseError:
    """The store of a server that graphtag does not run is not graphtag's to set aside."""
    if os.environ.get("NEO4J_URI"):
        return DatabaseError(
            f"The database at NEO4J_URI seems to be damaged: {cause.rstrip('.')[:200]}. Check it with "
            "`neo4j-admin database check`, or import a backup into an empty database."
        )
    return DamagedStoreError(cause)


def is_of_surroundings(cause: str) -> bool:
    return bool(_SURROUNDINGS.search(cause))
