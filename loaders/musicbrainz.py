"""Search MusicBrainz for artists and albums, within the service's rate limit.

A request holds names, titles and ids, and nothing else. A reply is untrusted: its size and the wait for it
are bounded, and only the fields in the models below are read.
"""

import multiprocessing
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from urllib.parse import quote

import requests
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from graphtag.errors import GraphtagError, LimitError
from graphtag.names import clean_label

SERVER_VARIABLE = "GRAPHTAG_MUSICBRAINZ"
PAUSE_SECONDS = 1.0  # between a reply and the next request
TIMEOUT_SECONDS = 10.0  # for a whole reply; connecting may take a third of it
RETRIES = 10  # The service often answers 503, even below its rate limit.
MAX_REPLY_BYTES = 5_000_000
MAX_TAGS = 50  # an artist's, those with most votes
MAX_TEXT_LENGTH = 200  # of a name or title that is worth searching for
_SERVER = "https://musicbrainz.org"
_MAX_RESULTS = 100  # the service's limit for one reply
_MAX_QUERY_LENGTH = 6000  # once it is percent-encoded
_MAX_RETRY_AFTER = 5  # seconds; a server that asks for more is left alone until the next scan
_BUSY = (429, 502, 503, 504)
_RESERVED = re.compile(r'[+\-&|!(){}\[\]^"~*?:\\/]')  # in Lucene's query syntax

_Id = Annotated[str, Field(pattern="^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
_Item = TypeVar("_Item", bound=BaseModel)


class MusicBrainzError(GraphtagError):
    """The service cannot be reached, refuses, or gives a reply that cannot be used.

    The message completes a sentence that starts with "MusicBrainz".
    """


class _UnreachableError(MusicBrainzError):
    """No connection could be made, or it broke."""


class _BusyError(MusicBrainzError):
    """The service asks to be tried again after some seconds."""

    def __init__(self, seconds: float) -> None:
        super().__init__("is busy")
        self.seconds = seconds


class Alias(BaseModel):
    """Another name of an artist."""

    name: str | None = None


class Tag(BaseModel):
    """A word that users gave an artist, with its votes for less its votes against."""

    name: str | None = None
    count: int | None = None


class Artist(BaseModel):
    """An artist in a reply. Within a credit it has no tags."""

    id: _Id
    name: str
    aliases: list[Alias] | None = None
    tags: list[Tag] | None = None

    @property
    def names(self) -> list[str]:
        """Its name and its aliases."""
        return [self.name, *(alias.name for alias in self.aliases or () if alias.name)]

    @property
    def votes(self) -> dict[str, float]:
        """The votes for its best tags. Tags without votes, and those that cannot be names, are left out."""
        votes: dict[str, float] = {}
        for tag in sorted(self.tags or (), key=lambda tag: -(tag.count or 0))[:MAX_TAGS]:
            with suppress(LimitError):
                if tag.count and 0 < tag.count < 2**31 and (name := clean_label(tag.name or "")):
                    votes.setdefault(name, float(tag.count))
        return votes


class Credit(BaseModel):
    """One of an album's artists, with the name under which the album credits it."""

    name: str | None = None
    artist: Artist


class Release(BaseModel):
    """One edition of an album. An album's id in an audio file is that of a release."""

    id: str


class ReleaseGroup(BaseModel):
    """An album in a reply, with all its editions."""

    title: str
    credits: list[Credit] = Field([], alias="artist-credit")
    releases: list[Release] = []


class _Reply(BaseModel, Generic[_Item]):
    count: int  # of all matches, which may be more than were sent
    items: list[_Item] = Field(validation_alias=AliasChoices("artists", "artist", "release-groups"))


class AlbumQuery(NamedTuple):
    """An album to search for: by its release's id if that is known, and otherwise by its title and artist."""

    title: str
    artist: str
    release: str | None = None


class Results(NamedTuple, Generic[_Item]):
    """The reply to a search, which several searches may share."""

    items: list[_Item]
    complete: bool  # If not, the search alone has more matches than one reply holds.


class Client:
    """A connection to MusicBrainz, or to the server that `GRAPHTAG_MUSICBRAINZ` names.

    Each method joins its searches into as few requests as will hold their results, and returns the results
    in the order of the searches. Any failure raises MusicBrainzError.
    """

    _ready_at = 0.0  # when the next request may go; the rate limit is for all clients together

    def __init__(self) -> None:
        self._server = (os.environ.get(SERVER_VARIABLE) or _SERVER).rstrip("/").removesuffix("/ws/2")
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"graphtag/{version('graphtag')}"
        self._session.auth = lambda request: request  # Otherwise requests sends a password from `.netrc`.
        self._session.hooks["response"].append(_require_success)

    def close(self) -> None:
        self._session.close()

    def artists_with_ids(self, ids: Sequence[str]) -> list[Artist]:
        """Return those of the artists that exist."""
        found = self._search("artist", Artist, [f"arid:{id}" for id in ids])
        return list({artist.id: artist for results in found for artist in results.items}.values())

    def artists_called(self, names: Sequence[str]) -> list[Results[Artist]]:
        """Search for the artists that have each of the names within their name or an alias."""
        clauses = [f"artist:{_phrase(name)} OR alias:{_phrase(name)}" for name in names]
        return list(self._search("artist", Artist, clauses))

    def albums(self, albums: Sequence[AlbumQuery]) -> list[Results[ReleaseGroup]]:
        """Search for albums."""
        clauses = [
            f"reid:{release}" if release else f"(releasegroup:{_phrase(title)} AND artist:{_phrase(artist)})"
            for title, artist, release in albums
        ]
        return list(self._search("release-group", ReleaseGroup, clauses))

    def _search(self, entity: str, model: type[_Item], clauses: Sequence[str]) -> Iterator[Results[_Item]]:
        """Yield each clause's results. A batch is halved if its query is too long, or its reply cut short."""
        if not clauses:
            return
        query, is_single = " OR ".join(clauses), len(clauses) == 1
        if is_single or len(quote(query, safe="")) <= _MAX_QUERY_LENGTH:
            try:
                reply = _Reply[model].model_validate_json(self._get(entity, query))  # type: ignore[valid-type]
            except ValidationError as error:
                raise MusicBrainzError("sends something other than search results") from error
            complete = reply.count <= len(reply.items)
            if complete or is_single:
                yield from [Results(reply.items, complete)] * len(clauses)
                return
        half = len(clauses) // 2
        yield from self._search(entity, model, clauses[:half])
        yield from self._search(entity, model, clauses[half:])

    def _get(self, entity: str, query: str) -> bytes:
        """Return the body of a search's reply. Retry unless the service is away twice in a row."""
        was_away = False
        for _ in range(RETRIES):
            try:
                return self._get_in_turn(entity, query)
            except _BusyError as busy:
                if busy.seconds > _MAX_RETRY_AFTER:
                    raise
                time.sleep(busy.seconds)
                was_away = False
            except _UnreachableError:
                if was_away:
                    raise
                was_away = True
        return self._get_in_turn(entity, query)

    def _get_in_turn(self, entity: str, query: str) -> bytes:
        """Make one request, as soon as the rate limit allows."""
        time.sleep(max(0, Client._ready_at - time.monotonic()))
        try:
            # In a thread, since requests' timeouts cover neither DNS nor a reply that comes in a trickle.
            with ThreadPool(1) as pool:
                return pool.apply_async(self._download, [entity, query]).get(TIMEOUT_SECONDS)
        except (multiprocessing.TimeoutError, requests.ReadTimeout) as error:
            raise MusicBrainzError("is too slow") from error
        except ValueError as error:
            raise MusicBrainzError(
                f"cannot be reached: {SERVER_VARIABLE} must be an address like {_SERVER}"
            ) from error
        except OSError as error:
            raise _UnreachableError("cannot be reached") from error
        finally:
            Client._ready_at = time.monotonic() + PAUSE_SECONDS

    def _download(self, entity: str, query: str) -> bytes:
        parameters = {"fmt": "json", "limit": str(_MAX_RESULTS), "query": query}
        url, timeout = f"{self._server}/ws/2/{entity}", (TIMEOUT_SECONDS / 3, TIMEOUT_SECONDS)
        body = bytearray()
        with self._session.get(url, params=parameters, timeout=timeout, stream=True) as response:
            for chunk in response.iter_content(2**16):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise MusicBrainzError(f"sends more than {MAX_REPLY_BYTES // 10**6} MB")
        return bytes(body)


def _require_success(response: requests.Response, **_: Any) -> None:
    """Refuse any other reply before its body is read. A redirect would send the names somewhere else."""
    if response.status_code == requests.codes.ok:
        return
    response.close()
    if response.status_code in _BUSY:
        seconds = response.headers.get("Retry-After", "").strip()
        raise _BusyError(float(seconds) if seconds.isdecimal() else 0)
    raise MusicBrainzError(f"answers with status {response.status_code}")


def _phrase(text: str) -> str:
    """Quote a text, so that the server reads none of it as query syntax."""
    return '"' + _RESERVED.sub(r"\\\g<0>", " ".join(text.split())) + '"'
