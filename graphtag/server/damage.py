"""Tell a damaged store from Neo4j's other failures."""

import os
import re

from graphtag.errors import DatabaseError

_ENVIRONMENTAL = re.compile(
    r"no space|not enough space|quota|denied|not permitted|read-only|out ?of ?memory|heap space|too many open"
    r"|lock file|locked|FileLock|another process|critical error",
    re.IGNORECASE,
)


class DamagedStoreError(DatabaseError):
    """Neo4j cannot open or read the library's store. `ManagedServer.set_aside` lets it start afresh."""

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
    """Return the error for a damaged store. Only graphtag's own server is offered a reset."""
    if os.environ.get("NEO4J_URI"):
        return DatabaseError(
            f"The database at NEO4J_URI seems to be damaged: {cause.rstrip('.')[:200]}. Check it with "
            "`neo4j-admin database check`, or import a backup into an empty database."
        )
    return DamagedStoreError(cause)


def is_environmental(cause: str) -> bool:
    """Return whether a failure would hit a sound store too, as a full disk or a locked file would."""
    return bool(_ENVIRONMENTAL.search(cause))
