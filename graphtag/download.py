"""Downloads files with a pinned SHA-256: Neo4j's jars and the encoder.

pooch and requests are slow to import, so they are imported only when a file is missing.
"""

import hashlib
import multiprocessing
import os
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import urlsplit

from graphtag.errors import GraphtagError
from graphtag.progress import Progress, quiet

BUSY = (403, 408, 429, 500, 502, 503, 504)  # CDNs answer 403 when they limit a client's rate.


class DownloadError(GraphtagError):
    """A file could not be downloaded."""


def download(
    addresses: Sequence[tuple[str, str]],
    sha256: str,
    target: Path,
    *,
    mirror: str,
    timeout: float = 150,
    progress: Progress = quiet,
) -> None:
    """Download `target`, unless it already has this digest. pooch puts it in place only once it matches.

    The `addresses`, each a base URL and a path below it, are tried in turn. The environment variable named
    by `mirror` overrides the base URL. An address is given up if it has not begun to send the file after
    `timeout` seconds, which include the waits that a busy server asks for.
    """
    if has_digest(target, sha256):
        return
    import pooch

    pooch.get_logger().disabled = True  # It prints URLs, and a mirror's may hold a password.
    mirror_url = os.environ.get(mirror)
    report = partial(progress, f"Downloading {target.name} (once)")
    transfer = partial(_transfer, timeout=timeout, progress=report)
    for base_url, path in addresses:
        urls = {target.name: f"{(mirror_url or base_url).rstrip('/')}/{path}"}
        cache = pooch.Pooch(target.parent, base_url, {target.name: sha256}, urls, retry_if_failed=2)
        try:
            cache.fetch(target.name, downloader=transfer)
            return
        except (OSError, ValueError, multiprocessing.TimeoutError) as error:
            cause = _describe(error)
    source = "the mirror" if mirror_url else urlsplit(base_url).hostname
    raise DownloadError(
        f"Could not download {target.name} from {source}: {cause}. Check the internet connection and run "
        f"the command again, or set {mirror} to the address of a mirror."
    )


def has_digest(path: Path, sha256: str) -> bool:
    """Tell whether the file exists and has this SHA-256."""
    return path.is_file() and digest(path) == sha256


def digest(path: Path) -> str:
    """Return the file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _transfer(
    url: str, path: str, _: object, *, timeout: float, progress: Callable[[int, int], None]
) -> None:
    """Save `url` to `path`. This replaces pooch's downloader, which ignores Retry-After."""
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    retry = Retry(5, connect=0, other=0, status_forcelist=BUSY, backoff_factor=1, raise_on_status=False)
    with requests.Session() as session, ThreadPool(1) as pool, Path(path).open("wb") as file:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        # In a thread, since requests' timeout restarts for each IP address and does not cover DNS.
        request = pool.apply_async(session.get, [url], {"stream": True, "timeout": 30})
        with request.get(timeout) as response:
            response.raise_for_status()
            for chunk in response.iter_content(2**18):
                file.write(chunk)
                progress(file.tell(), int(response.headers.get("Content-Length", 0)))


def _describe(error: BaseException) -> str:
    """Name the cause of a failure. requests' own messages are long, and quote the URL with its password."""
    from requests import exceptions

    if isinstance(error, multiprocessing.TimeoutError):
        return "the server is busy or does not answer"
    if isinstance(error, exceptions.HTTPError):
        return f"the server answers {error.response.status_code} {error.response.reason}"
    if isinstance(error, exceptions.InvalidURL | exceptions.InvalidSchema | exceptions.MissingSchema):
        return "the address is not a valid URL"
    if type(error) is ValueError:  # raised by pooch
        return "it does not match its pinned checksum"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or type(error).__name__
