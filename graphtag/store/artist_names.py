"""Store an index of artists' names: which songs mention each, and what they say of it.

With it, a scan finds the few old songs whose artists depend on a new one, and reads no others.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from graphtag.store.connection import Runner, Transaction, cypher

Place = tuple[str, str, str]  # a MusicBrainz id, with the album's title key and the folder where it was found


class Mention(NamedTuple):
    """What one song says of a name."""

    key: str
    is_main_artist: bool
    is_one_artist: bool
    place: Place | None


class NameFacts(NamedTuple):
    """What all songs say of a name."""

    is_main_artist: bool = False  # Some song is by it; it is not just a possible part of a joined name.
    is_one_artist: bool = False  # `ARTISTS` or an id shows that it is not a joined name.
    mbids: Sequence[str] = ()
    places: Sequence[Place] = ()  # only if there are several ids


Known = Mapping[str, NameFacts]  # by the name's key
NO_FACTS = NameFacts()
NOTHING_KNOWN: Known = {}


def facts(db: Runner, keys: Collection[str]) -> Known:
    """Return the facts about those of the names that some song mentions."""
    rows = db.collect(cypher("artist_names.facts"), keys=list(keys)) if keys else []
    return {key: NameFacts(*json.loads(text)) for key, text in rows}


def save_mentions(tx: Transaction, mentions: Mapping[str, Collection[Mention]]) -> Known:
    """Replace these songs' mentions, and return the new facts about the names for which they changed."""
    former = tx.collect(cypher("artist_names.delete_mentions"), ids=list(mentions))
    rows: dict[str, list[object]] = {}
    for id, of_song in mentions.items():
        for key, *properties in of_song:
            rows.setdefault(key, []).append([id, *properties])
    tx.run(cypher("artist_names.create_mentions"), rows=list(map(list, rows.items())))
    changed = {}
    for key, stored, distinct in tx.collect(cypher("artist_names.mentions"), keys=list({*former, *rows})):
        new = sum_up([Mention(key, *mention) for mention in distinct])
        if json.dumps(new) != stored or not distinct:
            changed[key] = new
    if changed:
        tx.run(
            cypher("artist_names.save_facts"), rows=[[key, json.dumps(new)] for key, new in changed.items()]
        )
    return changed


def songs_mentioning(db: Runner, keys: Iterable[str]) -> list[str]:
    """Return the songs that mention any of these names."""
    return db.collect(cypher("artist_names.songs"), keys=list(keys))


def sum_up(mentions: Sequence[Mention]) -> NameFacts:
    """Return the facts that follow from all the mentions of one name."""
    places = sorted(mention.place for mention in mentions if mention.place)
    mbids = sorted({mbid for mbid, _, _ in places})
    return NameFacts(
        is_main_artist=any(mention.is_main_artist for mention in mentions),
        is_one_artist=any(mention.is_one_artist for mention in mentions),
        mbids=mbids,
        places=places if len(mbids) > 1 else (),
    )
