"""Look the library's artists up on MusicBrainz, and store their tags as styles.

Nothing is sent unless this user has asked. That consent is in the user's own list (`trust`), and not in the
graph or the settings, so no backup or copied folder can bring it along. Each artist's node notes that it has
been looked up, whatever the answer, so nobody is asked for twice.
"""

from collections.abc import Collection, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from graphtag import trust
from graphtag.errors import NotFoundError
from graphtag.results import MUSICBRAINZ, LookupStatus, Source
from graphtag.scanning.artist_tables import namesakes
from graphtag.songs.artists import without_article
from graphtag.store import styles
from graphtag.store.styles import Artist
from graphtag.workspace import Workspace, log

if TYPE_CHECKING:
    from graphtag.loaders.musicbrainz import Client

NOTICE = "The look-up sends the names and ids of your artists and albums to MusicBrainz, and nothing else."
_SOURCE = Source(MUSICBRAINZ, MUSICBRAINZ)
_BATCH = 20  # artists; with more, their namesakes would often overflow a reply
_FORGET_BATCH = 500
_STEP = "Looking artists up"


def status(ws: Workspace) -> LookupStatus:
    """Return whether the look-up is on or declined, how many artists await it, and what it sends."""
    choice = trust.lookup_choice(ws.folder)
    pending = _pending(styles.artists(ws.db)) if ws.exists else []
    return LookupStatus(on=choice is True, declined=choice is False, pending=len(pending), notice=NOTICE)


def switch_on(ws: Workspace) -> None:
    """Have every scan look new artists up, and say what is sent. An untrusted library does not remember."""
    _ = ws.db  # A mistyped folder is refused before any consent is listed for it.
    if not trust.lookup_choice(ws.folder):
        trust.choose_lookup(ws.folder, on=True)
        if trust.is_trusted(ws.folder):
            log.warning(
                "%s Later scans look up new artists too. To stop that, run `graphtag ingest --no-lookup`.",
                NOTICE,
            )
        else:
            log.warning("%s This library is not trusted, so the look-up is on for this command only.", NOTICE)


def switch_off(ws: Workspace) -> None:
    """Stop looking artists up, also in a scan that is running. The answers stay."""
    trust.choose_lookup(ws.folder, on=False)


def look_up(ws: Workspace, *, asked: bool) -> int:
    """Look up the pending artists if the look-up is on, and return how many were.

    `asked` says that the running command has called `switch_on`, which suffices in an untrusted library.
    Each batch is stored as it comes. If the service fails, the rest is left for later, with a notice.
    """

    def is_allowed() -> bool:
        choice = trust.lookup_choice(ws.folder)
        return asked if choice is None else choice

    if not is_allowed():
        return 0
    from graphtag.loaders.musicbrainz import Client, MusicBrainzError  # requests is slow to import.

    with ws.lock("ingest"), closing(Client()) as client:
        artists = styles.artists(ws.db)
        pending, ambiguous, done = _pending(artists), namesakes(artists), 0
        try:
            while done < len(pending) and is_allowed():
                ws.progress(_STEP, done, len(pending))
                batch = pending[done : done + _BATCH]
                _look_up_batch(ws, client, batch, ambiguous)
                done += len(batch)
        except MusicBrainzError as error:
            log.warning(
                "The look-up stopped, since MusicBrainz %s. Artists left for the next scan: %s.",
                *(error, f"{len(pending) - done:,}"),
            )
        if 0 < done == len(pending):
            ws.progress(_STEP, done, done)
    return done


def as_sources(ws: Workspace) -> list[Source]:
    """Return MusicBrainz as a source if the look-up is on or has left answers, and otherwise nothing."""
    is_source = trust.lookup_choice(ws.folder) or any(a.looked_up is not None for a in styles.artists(ws.db))
    return [_SOURCE] if is_source else []


def forget(ws: Workspace) -> list[Source]:
    """Switch the look-up off, and delete its styles. This cannot be undone."""
    if not as_sources(ws):
        raise NotFoundError(
            "MusicBrainz is not a source: the look-up is off, and none of its results are stored."
        )
    switch_off(ws)
    with ws.lock("ingest"):
        keys = [artist.key for artist in styles.artists(ws.db)]
        for batch in ws.batches("Deleting the look-up's results", keys, len(keys), _FORGET_BATCH):
            with ws.db.transaction() as tx:
                styles.replace(tx, MUSICBRAINZ, {key: {} for key in batch})
                styles.mark_looked_up(tx, dict.fromkeys(batch))
    return [_SOURCE]


def _pending(artists: Sequence[Artist]) -> list[Artist]:
    """Return the artists that were never looked up, or whose files have since got another id.

    Those with an id come first, and then the longest names. A short name often has too many matches for one
    reply, and fewer batches have to be split if such names are together.
    """
    pending = [a for a in artists if a.looked_up is None or a.mbid not in (None, a.looked_up)]
    return sorted(pending, key=lambda artist: (artist.mbid is None, -len(without_article(artist.name))))


def _look_up_batch(
    ws: Workspace, client: "Client", batch: Sequence[Artist], ambiguous: Collection[str]
) -> None:
    from graphtag.scanning.identification import identify

    ids = {artist.key: artist.mbid or "" for artist in batch}
    found = identify(client, batch, styles.albums(ws.db, list(ids)), ambiguous)
    with ws.db.transaction() as tx:
        styles.replace(tx, MUSICBRAINZ, {key: found[key].votes if key in found else {} for key in ids})
        styles.mark_looked_up(tx, ids | {key: record.id for key, record in found.items()})
