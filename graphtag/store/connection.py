"""A Bolt connection that raises graphtag's errors, and the named queries in `cypher/`."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import neo4j
from neo4j import exceptions

from graphtag.errors import DatabaseError, GraphtagError, InputError
from graphtag.server import damage

# Reads the queries in `cypher/`.

CYPHER = next(folder / "cypher" for folder in Path(__file__).parents if (folder / "cypher").is_dir())
_TWINS = {
    "genres": {
        "Tag": "Genre",
        "HAS_TAG": "IN_GENRE",
        "REJECTED_TAG": "REJECTED_GENRE",
        "INFERRED_TAG": "INFERRED_GENRE",
    },
    "rejected": {"HAS_TAG": "REJECTED_TAG"},
    "rhythm": {"SIMILAR_TIMBRE": "SIMILAR_RHYTHM"},
}


@cache
def cypher(name: str, *twins: str) -> str:
    """The query `subject.name`; with `twins` such as "genres" or "rhythm", the same query for those."""
    subject, _, section = name.partition(".")
    words = re.split(r"(\w+)", _sections(subject)[section])
    for twin in twins:
        words = [_TWINS.get(twin, {}).get(word, word) for word in words]
    return "".join(words)


def schema() -> list[str]:
    """The statements that prepare an empty database."""
    return (CYPHER / "schema.cypher").read_text("utf-8").split(";")[:-1]


def first_example() -> str:
    """The query that Neo4j Browser opens with."""
    return min((CYPHER / "examples").glob("*.cypher")).read_text("utf-8").strip()


@cache
def _sections(subject: str) -> dict[str, str]:
    text = (CYPHER / "store" / f"{subject}.cypher").read_text("utf-8")
    _, *parts = re.split(r"^// name: (\w+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


# A Bolt connection that speaks in graphtag's errors.

_BOLT_ADDRESS = re.compile(
    r"(bolt|neo4j)(\+s|\+ssc)?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?(\?.*)?", re.IGNORECASE
)
_BAD_ADDRESS = "NEO4J_URI should look like bolt://localhost:7687, with the password in NEO4J_PASSWORD."
_REFUSED_QUERY = tuple(f"Neo.ClientError.{kind}." for kind in ("Statement", "Procedure", "Schema"))
_UNREADABLE = tuple(f"Neo.DatabaseError.{kind}." for kind in ("Statement", "Schema", "General"))
_DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"
RESTORING = (
    "An import into this library is running or was cut short. If none is running, run "
    "`graphtag import BACKUP` again. Whatever it replaced is in the library's folder `replaced`."
)


class Runner(Protocol):
    """Where a query can run: the database, for one by itself, or a transaction."""

    def run(self, query: str, /, **parameters: Any) -> list[neo4j.Record]: ...


class Transaction:
    """Queries that are stored together or not at all."""

    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def run(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        return list(self._transaction.run(query, parameters))


class Database:
    """One database of one server. Threads may share it."""

    def __init__(self, uri: str, username: str, password: str | None, name: str | None) -> None:
        if not _BOLT_ADDRESS.fullmatch(uri):
            raise DatabaseError(_BAD_ADDRESS)
        self.uri = uri
        self.name = name
        self.lost = False
        self._routed = uri.lower().startswith("neo4j")  # to a cluster, whose leader may change
        with self._plain_errors():
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=None if password is None else (username, password),
                connection_timeout=10,
                liveness_check_timeout=1,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )
            if self._routed:
                self._driver.verify_connectivity()  # A wrong address is not worth the driver's retries.

    def close(self) -> None:
        self._driver.close()

    def run(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        if not self._routed:
            return list(self.stream(query, parameters))
        with self._session() as session:
            return session.execute_write(lambda transaction: list(transaction.run(query, parameters)))

    def stream(self, query: str, parameters: dict[str, Any]) -> Iterator[neo4j.Record]:
        with self._session() as session:
            yield from session.run(query, parameters)

    def run_with_bookmark(self, query: str) -> tuple[list[neo4j.Record], str]:
        """A query's rows, and the server's name for the state of the database when it ended."""
        with self._session() as session:
            return list(session.run(query)), max(session.last_bookmarks().raw_values, default="")

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """A write, for which graphtag's other writers wait."""
        if self._routed:
            self.run(cypher("library.lock"))  # The driver's retries wait for a cluster's new leader.
        with self.locked(cypher("library.lock")) as (tx, rows):
            if any(row["restoring"] for row in rows):
                raise DatabaseError(RESTORING)
            yield tx

    @contextmanager
    def locked(self, query: str, /, **parameters: Any) -> Iterator[tuple[Transaction, list[neo4j.Record]]]:
        """A transaction that begins with a query that takes the library's lock, and that query's rows.

        Where writers take the lock in quick turns, Neo4j may report a deadlock and end the one that waits.
        """
        with self._session() as session:
            while True:
                with session.begin_transaction() as transaction:
                    try:
                        rows = list(transaction.run(query, parameters))
                    except exceptions.TransientError as error:
                        if error.code != _DEADLOCK:
                            raise
                        transaction.close()
                        continue
                    yield Transaction(transaction), rows
                    return

    @contextmanager
    def schema_transaction(self) -> Iterator[Transaction]:
        """A transaction that does not take the library's lock."""
        with self._session() as session, session.begin_transaction() as transaction:
            yield Transaction(transaction)

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        with self._plain_errors():
            bookmarks = self._driver.execute_query_bookmark_manager
            with self._driver.session(database=self.name, bookmark_manager=bookmarks) as session:
                try:
                    yield session
                except KeyboardInterrupt:
                    session.cancel()  # a rollback would wait for the running query
                    raise

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> GraphtagError:
        if isinstance(error, exceptions.AuthError):
            return DatabaseError(
                f"Neo4j at {self.uri} refused the user name or password. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if isinstance(error, exceptions.ConfigurationError):
            return DatabaseError(f"{_BAD_ADDRESS} {error}")
        if not isinstance(error, exceptions.Neo4jError):
            self.lost = True
            if cause := _tls_failure(error):
                return DatabaseError(
                    f"No secure connection to Neo4j at {self.uri} could be made: {cause}. In NEO4J_URI, `+s` "
                    "needs a trusted certificate, `+ssc` takes a self-signed one, and neither means no "
                    "encryption."
                )
            return DatabaseError(
                f"Neo4j at {self.uri} cannot be reached. If NEO4J_URI is set, check it and that the "
                "server runs; graphtag's own server starts again with the next command."
            )
        if error.code == "Neo.ClientError.Database.DatabaseNotFound":
            return DatabaseError(f"Neo4j at {self.uri} has no database {self.name!r}. Check NEO4J_DATABASE.")
        code, message = error.code or "", (error.message or "").rstrip(".")
        if code.startswith(_REFUSED_QUERY):
            return InputError(f"Neo4j refused the query: {error.message}")
        if code.startswith(_UNREADABLE) and not damage.is_of_surroundings(message):
            return damage.error(message)
        if code.startswith("Neo.ClientError.") or (self._routed and error.is_retryable()):
            return DatabaseError(f"Neo4j at {self.uri} refused: {message}.")
        return DatabaseError(
            f"Neo4j at {self.uri} failed: {message}. "
            "Check that its disk is not full, restart it (`graphtag db stop`) and try again."
        )


def _tls_failure(error: BaseException | None) -> ssl.SSLError | None:
    """The driver wraps it, and groups the failures of several addresses."""
    if error is None or isinstance(error, ssl.SSLError):
        return error
    inner = getattr(error, "exceptions", [error.__cause__ or error.__context__])
    return next(filter(None, map(_tls_failure, inner)), None)
