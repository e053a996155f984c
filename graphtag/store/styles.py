"""Store the styles that artists are known for, according to a table or to MusicBrainz.

graphtag's Style nodes have the second label GraphtagStyle, and one serves all spellings of a name. Any others
are the owner's, and are left alone. A style is evidence for guesses, and never a label.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from graphtag.names import label_key
from graphtag.store import library
from graphtag.store.connection import Runner, Transaction, cypher

OWNER = "owner"  # the source of an edge that names none
Weights = Mapping[str, float]  # by the name of a style


class KnownFor(NamedTuple):
    """A style of an artist. The weight is positive, on a scale that is its source's own."""

    style: str
    weight: float
    source: str  # a table's `Source.name`, "musicbrainz" or "owner"


class Artist(NamedTuple):
    """One of the library's artists, as a source of styles needs it."""

    key: str
    name: str
    mbid: str | None  # from the files
    looked_up: str | None  # the id that a look-up settled on, "" if on none, and None before any look-up


def known_for(db: Runner, keys: Sequence[str] | None = None) -> dict[str, list[KnownFor]]:
    """Return the styles of these artists, or of all, by key and with the heaviest first.

    Artists without a style are left out. An edge made by hand needs neither a weight nor a source.
    """
    by_artist = defaultdict[str, list[KnownFor]](list)
    for key, style, weight, source in db.collect(cypher("styles.known_for"), keys=keys):
        is_weight = type(weight) in (int, float) and 0 < weight < math.inf
        is_source = isinstance(source, str) and source
        by_artist[key].append(
            KnownFor(style, float(weight) if is_weight else 1.0, source if is_source else OWNER)
        )
    return {key: sorted(edges, key=lambda edge: (-edge.weight, edge)) for key, edges in by_artist.items()}


def changes(db: Runner, source: str, styles: Mapping[str, Weights]) -> dict[str, Weights]:
    """Return what `replace` must be given for a source's edges to be these and no others."""
    stored = defaultdict[str, dict[str, float]](dict)
    for key, style_key, weight in db.collect(cypher("styles.of_source"), source=source):
        stored[key][style_key] = weight
    wanted = {key: styles.get(key, {}) for key in sorted({*stored, *styles})}
    return {key: weights for key, weights in wanted.items() if _by_style_key(weights) != stored[key]}


def replace(tx: Transaction, source: str, styles: Mapping[str, Weights]) -> None:
    """Replace one source's edges from the artists with these keys, and delete the styles left unused."""
    rows: dict[str, dict[str, Any]] = {}
    for artist, weights in styles.items():
        for name in weights:
            rows.setdefault(label_key(name), {"key": label_key(name), "name": name, "artists": []})
        for key, weight in _by_style_key(weights).items():
            rows[key]["artists"].append([artist, weight])
    deleted = tx.number(cypher("styles.delete_edges"), keys=list(styles), source=source)
    if rows:
        labels = public_labels(tx, "Style")
        tx.run(cypher("styles.create_edges"), rows=list(rows.values()), source=source, labels=labels)
        library.touch(tx, "styles")
    if deleted:
        sweep(tx)


def edge_count(db: Runner, source: str) -> int:
    """Count a source's edges."""
    return db.number(cypher("styles.count_of_source"), source=source)


def sweep(tx: Transaction) -> None:
    """Delete the styles that nothing refers to. Call it after deleting edges, or artists that had some."""
    tx.run(cypher("styles.sweep"))
    library.touch(tx, "styles")


def artists(db: Runner) -> list[Artist]:
    """Return the library's artists, sorted by key."""
    rows = db.collect(cypher("styles.artists"))
    return [Artist(key, name, _valid_id(mbid), looked_up) for key, name, mbid, looked_up in rows]


def coverage(db: Runner) -> tuple[int, int]:
    """Return the number of artists, and of those that have a style."""
    ((total, known),) = db.run(cypher("styles.coverage"))
    return total, known


def albums(db: Runner, keys: Sequence[str]) -> dict[str, list[tuple[str, str | None]]]:
    """Return the title and MusicBrainz id of these artists' albums, those with most songs first."""
    by_artist: dict[str, list[tuple[str, str | None]]] = {key: [] for key in keys}
    for key, title, mbid in db.collect(cypher("styles.albums"), keys=keys):
        by_artist[key].append((title, _valid_id(mbid)))
    return by_artist


def mark_looked_up(tx: Transaction, ids: Mapping[str, str | None]) -> None:
    """Set `Artist.looked_up` for the artists with these keys."""
    tx.run(cypher("styles.mark_looked_up"), rows=list(map(list, ids.items())))


def public_labels(tx: Transaction, public: str) -> list[str]:
    """Return the public node label, unless the owner has a constraint on it, which our nodes could break."""
    return [] if tx.run(cypher("styles.constraints"), label=public) else [public]


def _valid_id(text: str | None) -> str | None:
    """Return a MusicBrainz id in its standard form. Any other text, as from a hand edit, counts as none."""
    try:
        return str(UUID(text or ""))
    except ValueError:
        return None


def _by_style_key(weights: Weights) -> dict[str, float]:
    """Merge the spellings of each style, which gets the greatest of their weights."""
    merged: dict[str, float] = {}
    for name, weight in weights.items():
        key = label_key(name)
        merged[key] = max(float(weight), merged.get(key, 0.0))
    return merged
