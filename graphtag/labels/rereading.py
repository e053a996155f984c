"""Reads fields' values again when the evidence has changed, so that the order of songs does not matter.

How a value is read depends on the library: `Warmup/Closing` is split once `Warmup` is a genre, and
`Pop/Rock` stays whole once the owner uses that name. Labels are moved and never given afresh, so what the
owner removed stays away.
"""

from collections import ChainMap, Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from graphtag.cache import digest
from graphtag.history.recording import recording
from graphtag.kinds import KINDS, Kind
from graphtag.labels import provenance, renaming, sync
from graphtag.labels.vocabulary import FILE, Spellings, Vocabulary, is_field
from graphtag.loaders.genres.builtin import ancestors_of, genre_key, usual_name
from graphtag.loaders.genres.junk import junk_reason
from graphtag.loaders.genres.reading import looks_joined
from graphtag.names import label_key
from graphtag.results import Said
from graphtag.results.tidying import Reading
from graphtag.store import labels, library, tidying, tree
from graphtag.store.connection import Transaction
from graphtag.workspace import Workspace

VERSION = 2  # Raise it when values are read in a new way, or the built-in tree has new spellings.
_BATCH = 5000


@contextmanager
def reading_fields(ws: Workspace) -> Iterator[list[Reading]]:
    """Around a scan. At its end the list holds the new values that were not simply taken as they stand."""
    readings: list[Reading] = []
    values = Counter[tuple[Kind, str]]()
    token = sync.new_values.set(values)
    try:
        reread(ws)
        yield readings
        reread(ws)
    finally:
        sync.new_values.reset(token)
    for kind in sorted({kind for kind, _ in values}):
        spellings = Spellings.stored(ws.db, kind)
        found = (_reading(spellings, value, songs) for (of, value), songs in values.items() if of == kind)
        readings += sorted(filter(None, found), key=lambda reading: (-reading.songs, reading.value))


def keep(ws: Workspace, kind: Kind, name: str) -> int:
    """Make a name a label exactly as it stands, wherever a field has it. Returns its number of songs."""
    with ws.lock("ingest"):
        reread(ws)
        with recording(ws, f"Keep {name} as it stands"):
            with ws.db.transaction() as tx:
                vocabulary = Vocabulary(tx, kind)
                was_junk = not vocabulary.read(name)
                label = vocabulary.keep(name)
                labels.create(tx, kind, [label], "tree")
            _give_kept(ws, kind, {label: was_junk})
            reread(ws)
    return sum(len(set(given)) for _, given, _ in labels.members(ws.db, kind, [label]))


def reread(ws: Workspace) -> None:
    """Bring the labels that came from fields in line with the library's names."""
    state = library.state(ws.db)
    for kind in KINDS:
        if f"read_{kind}" not in state:
            _upgrade(ws, kind)
        elif state[f"read_{kind}"] == _evidence(spellings := Spellings.stored(ws.db, kind)):
            continue
        elif kept := _kept(spellings) - set(state[f"kept_{kind}"]):
            _give_kept(ws, kind, {name: not spellings.parts(name, even_the_owners=True) for name in kept})
        done: set[str] = set()
        while misread := _misread(Spellings.stored(ws.db, kind)) - done:  # A new part is new evidence.
            _split(ws, kind, misread)
            done |= misread
        with ws.db.transaction() as tx:
            if kind == "genres":
                _merge_synonyms(tx)
                _place(tx, everything=f"read_{kind}" not in state)
            now = Spellings.stored(tx, kind)
            library.update(tx, **{f"read_{kind}": _evidence(now), f"kept_{kind}": sorted(_kept(now))})


def _evidence(spellings: Spellings) -> str:
    """Labels that only graphtag has named say nothing about how people write."""
    named = [pair for pair in spellings.origins.items() if pair[1] not in ("starter", "built-in")]
    return digest(VERSION, sorted(named), sorted(spellings.aliases.items()))


def _upgrade(ws: Workspace, kind: Kind) -> None:
    """The first release did not note which labels only fields give."""
    if not labels.names(ws.db, kind):
        return
    with ws.db.transaction() as tx:
        sources = [source for source in tidying.sources(tx) if is_field(kind, source)]
        labels.create(tx, kind, tidying.given_only_by(tx, kind, sources), "field")


def _kept(spellings: Spellings) -> set[str]:
    """The owner's names, and the blends, that a field would be read otherwise without."""
    owners = {name for name in spellings.origins if spellings.is_owners(name)}
    kept = {name for name in owners if spellings.parts(name, even_the_owners=True) != [name]}
    if spellings.kind == "genres":
        twins = Counter(map(genre_key, (*owners, *spellings.aliases)))
        kept |= {name for name in owners if twins[genre_key(name)] > 1}
        kept |= set(filter(spellings.halves, spellings.origins))
    return kept


def _misread(spellings: Spellings) -> set[str]:
    return {n for n in spellings.origins if not spellings.is_owners(n) and spellings.read(n) != [n]}


def _split(ws: Workspace, kind: Kind, names: Collection[str]) -> None:
    """Give the songs of joined names their parts, and take junk from songs unless the owner accepted it."""
    members = labels.members(ws.db, kind, sorted(names))
    sync.new_values.get(Counter()).update({(kind, name): len(set(given)) for name, given, _ in members})
    ids = sorted({id for _, given, _ in members for id in given})
    for batch in ws.batches(f"Reading {kind} again", ids, len(ids), _BATCH):
        with ws.db.transaction() as tx:
            vocabulary = Vocabulary(tx, kind)
            parts = {name: vocabulary.read(name) for name in names}
            label = vocabulary.ensure_all((part for name in names for part in parts[name]), FILE)
            given = [e for e in labels.of_songs(tx, kind, batch) if e.name in parts and not e.rejected]
            old = [edge for edge in given if parts[edge.name] or is_field(kind, edge.source)]
            _move(tx, kind, old, [replace(edge, name=label[p]) for edge in old for p in parts[edge.name]])


def _give_kept(ws: Workspace, kind: Kind, kept: Mapping[str, bool]) -> None:
    """Give names that the owner now uses to the songs whose sources have them, in place of their readings.

    `kept` says of each name whether it was passed over until now.
    """
    spellings = Spellings.stored(ws.db, kind)
    values = [v for v in tidying.values(ws.db, kind) if not set(spellings.labels_in(v)).isdisjoint(kept)]
    found = tidying.stating(ws.db, kind, values)
    for batch in ws.batches(f"Reading {kind} again", found, len(found), _BATCH):
        with ws.db.transaction() as tx:
            _give_kept_to(tx, kind, kept, batch)


def _give_kept_to(
    tx: Transaction, kind: Kind, kept: Mapping[str, bool], rows: Sequence[tidying.Stated]
) -> None:
    spellings, held = Spellings.stored(tx, kind), dict[tuple[str, str], set[str]]()
    for edge in labels.of_songs(tx, kind, sorted({row.song for row in rows})):
        if not edge.rejected:
            held.setdefault((edge.song, edge.source), set()).add(edge.name)
    old, new = [], []
    for song, source, values in rows:
        meant = {label for value in values for label in spellings.labels_in(value, source)}
        had = held.get((song, source), set())
        for name in meant.intersection(kept):
            parts = *spellings.parts(name, even_the_owners=True), *spellings.halves(name)
            keys = set(map(genre_key, [name, *parts]))
            former = {label for label in had if genre_key(label) in keys}
            old += [Said(song, kind, label, source) for label in former - meant]
            new += [Said(song, kind, name, source)] if former or kept[name] else []
    _move(tx, kind, old, new)
    if revived := [edge for edge in new if kept[edge.name]]:  # A field may have it from graphtag.
        provenance.withdraw_copies(tx, [edge.song for edge in revived], {edge.source for edge in revived})


def _move(tx: Transaction, kind: Kind, old: Sequence[Said], new: Sequence[Said]) -> None:
    labels.say(tx, kind, new, old)
    labels.sweep(tx, kind)


def _merge_synonyms(tx: Transaction) -> None:
    spellings = Spellings.stored(tx, "genres")
    for name in spellings.origins:
        if (best := spellings.synonym(name)) and best != name and not spellings.is_owners(name):
            ((_, given, _),) = labels.members(tx, "genres", [name])
            sync.new_values.get(Counter()).update({("genres", name): len(set(given))})
            renaming.move_subgenres(tx, name, best)
            labels.merge(tx, "genres", name, best)
    labels.sweep(tx, "genres")


def _place(tx: Transaction, *, everything: bool) -> None:
    """Put Rap under the Hip-Hop that it stood in for, and with `everything` place all top-level genres."""
    vocabulary, parents = Vocabulary(tx, "genres"), tree.read(tx)
    placed: dict[str, list[str]] = {}
    for name in () if vocabulary.has_own_tree else parents:
        usual = vocabulary.find(usual_name(name) or "")
        loose = (everything and not parents[name]) or (usual and parents[name] == parents.get(usual))
        places = vocabulary.places(name) if loose and vocabulary.origins[name] != "tree" else []
        above = filter(None, map(vocabulary.find, ancestors_of(name)))
        if places and name not in tree.closure(above, ChainMap[str, Any](placed, parents)):
            placed[name] = places
    if placed:
        tree.place(tx, placed)


def _reading(spellings: Spellings, value: str, songs: int) -> Reading | None:
    kind, names = spellings.kind, spellings.read(value)
    found = tuple(spellings.labels_in(value))
    if not songs or spellings.renamed(value):
        return None
    if not names:
        return Reading(kind, value, "passed over", (), songs, junk_reason(value) or "not a genre")
    if len(found) > 1:
        return Reading(kind, value, "split", found, songs)
    if found and label_key(found[0]) != label_key(value):
        return Reading(kind, value, "respelled", found, songs)
    if found and kind == "genres" and looks_joined(value) and not spellings.is_owners(found[0]):
        return Reading(kind, value, "left whole", found, songs, "no part of it is known as a genre")
    return None
