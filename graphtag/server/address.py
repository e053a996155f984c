"""Where a Neo4j server answers, and how to sign in."""

from dataclasses import dataclass, field
from urllib.parse import quote, urlencode, urlsplit

from graphtag.errors import DatabaseError


@dataclass(frozen=True)
class Address:
    """A server's Bolt URI and credentials, and the root of its web pages where that is known."""

    uri: str
    username: str
    password: str = field(repr=False)
    http_url: str | None = None


def browser_url(address: Address, query: str) -> str:
    """The link that opens Neo4j Browser with `query` ready to run. It holds no password."""
    if address.http_url is None:
        raise DatabaseError("graphtag does not run this server, so open Neo4j Browser at its own address.")
    bolt = urlsplit(address.uri)
    host = bolt.netloc.rpartition("@")[2]
    fields = {"dbms": f"{bolt.scheme}://{address.username}@{host}", "cmd": "edit", "arg": query}
    return f"{address.http_url}/browser/?{urlencode(fields, quote_via=quote)}"
