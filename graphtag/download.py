"""Fetches a file whose digest is pinned: Neo4j's jars, and the encoder."""

import hashlib
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3

from graphtag.atomic import drafted
from graphtag.errors import GraphtagError
from graphtag.progress import Progress, quiet

WAITS = (1, 2, 4, 8)  # seconds between tries, unless the server names a time
LONGEST_WAIT = 120
SILENCE = 30  # seconds without a byte, after which a download has broken off
BUSY = (403, 408, 429, 500, 502, 503, 504)  # Content networks answer 403 when they limit a client's rate.


class DownloadError(GraphtagError):
    """A file could not be fetched."""


class _TryAgainError(DownloadError):
    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds


def download(
    addresses: Sequence[tuple[str, str]],
    sha256: str,
    target: Path,
    *,
    mirror: str,
    patience: float = 10,
    waits: Sequence[float] = WAITS,
    progress: Progress = quiet,
) -> None:
    """Make `target` the file with that digest, unless it is already. It is there whole or not at all.

    The `addresses` are tried in turn. Each is a site's root and the file's path below it, and the
    environment variable that `mirror` names may give another root. A try fails if the server has not begun
    to answer after `patience` seconds.
    """
    if is_whole(target, sha256):
        return
    for root, path in addresses:
        url = f"{(os.environ.get(mirror) or root).rstrip('/')}/{path}"
        try:
            content = _retried(partial(_get, url, sha256, patience, progress), waits, progress)
        except DownloadError as error:
            failure = error
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            with drafted(target, overwrite=True) as file:
                file.write(content)
            return
    host = urlsplit(url).netloc.rpartition("@")[2] or url  # without a mirror's password
    raise DownloadError(
        f"Could not download {_name(url)} from {host}: {failure}. Check the internet "
        f"connection and run the command again, or set {mirror} to the address of a mirror."
    ) from failure


def is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and digest(path) == sha256


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _name(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def _retried(get: Callable[[], bytes], waits: Sequence[float], progress: Progress) -> bytes:
    for usual in waits:
        try:
            return get()
        except _TryAgainError as error:
            seconds = usual if error.seconds is None else error.seconds
            if seconds > LONGEST_WAIT:
                raise DownloadError(f"{error}, and asks to wait {seconds / 60:.0f} minutes") from error
            progress(f"Waiting to download again: {error}", 0, 0)
            time.sleep(seconds)
    return get()


def _get(url: str, sha256: str, patience: float, progress: Progress) -> bytes:
    content, step = bytearray(), f"Downloading {_name(url)} (once)"
    with _open(url, patience) as response:
        try:
            for chunk in response.iter_content(2**18):
                content += chunk
                progress(step, len(content), response.raw.tell() + (response.raw.length_remaining or 0))
        except requests.RequestException as error:
            raise _TryAgainError("the connection broke off", 0) from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise _TryAgainError("it does not match its pinned checksum", 0)
    return bytes(content)


def _open(url: str, patience: float) -> requests.Response:
    try:
        with ThreadPool(1) as pool:  # requests' own timeout is for each address, and none for their look-up.
            asked = pool.apply_async(requests.get, [url], {"stream": True, "timeout": SILENCE})
            response: requests.Response = asked.get(patience)
    except multiprocessing.TimeoutError:
        raise _TryAgainError(f"there was no answer in {patience:g} seconds", 0) from None
    except requests.RequestException as error:
        raise _unreachable(error) from error
    if response.ok:
        return response
    response.close()
    cause = f"the server answers {response.status_code} {response.reason}"
    if response.status_code not in BUSY:
        raise DownloadError(cause)
    with suppress(urllib3.exceptions.InvalidHeader):
        raise _TryAgainError(cause, urllib3.Retry().get_retry_after(response.raw))
    raise _TryAgainError(cause)


def _unreachable(error: BaseException) -> DownloadError:
    """The innermost cause, since the text of requests' own errors is a page of nested reprs."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    cause = f"the connection failed ({getattr(error, 'strerror', None) or error})"
    return _TryAgainError(cause) if isinstance(error, ConnectionResetError) else DownloadError(cause)
