"""Keep the plans of writes between requests, and group their files for the preview.

A group is the files of one artist and album that get the same edits, so a plan of 100,000 files is read album
by album.
"""

import secrets
import threading
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from graphtag.library import Library
from graphtag.live_view import LiveView
from graphtag.results import FieldEdit, Filled
from graphtag.writing.planning import PlannedEdit, WriteOptions

_KEPT_PLANS, _FEW_REFUSED = 3, 5
REFUSED = "refused"  # in place of a cause, for files that cannot be written


class Group(NamedTuple):
    """Files of one artist and album with the same edits, or with none if they cannot be written."""

    artist: int
    album: int
    edits: tuple[FieldEdit, ...]
    causes: frozenset[str]
    files: list[PlannedEdit]
    genres: list[str]  # those that the files will have, if that field changes
    guessed: list[str]  # those of them that are new, if a guess is the cause


@dataclass
class Plan:
    """The plan of a write, with what the page shows of it."""

    view: LiveView
    options: WriteOptions
    entries: list[PlannedEdit]
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @cached_property
    def summary(self) -> Filled:
        return self.view.summary(self.entries, self.options)

    @cached_property
    def groups(self) -> list[Group]:
        """The groups, with the artists that have most files first.

        Files that cannot be written come before them or, if they would crowd out the changes, after.
        """
        places = self.view.artists_and_albums([entry.edit.id for entry in self.entries])
        files = defaultdict[tuple[int, int, tuple[FieldEdit, ...], frozenset[str]], list[PlannedEdit]](list)
        for (artist, album), entry in zip(places, self.entries, strict=True):
            files[artist, album, tuple(entry.edit.edits), _causes(entry)].append(entry)
        sizes = Counter(artist for artist, _ in places)
        artists = {artist: place for place, (artist, _) in enumerate(sizes.most_common())}
        albums = {album: place for place, album in enumerate(dict.fromkeys(album for _, album in places))}
        genres_in, groups = self.view.genre_reader(), []
        for (artist, album, edits, causes), some in files.items():
            edit = next((edit for edit in edits if edit.field == "genre"), FieldEdit("genre", (), ()))
            before, after = genres_in(edit.before), genres_in(edit.after)
            guessed = [name for name in after if name not in before and edit.cause == "guess"]
            groups.append(Group(artist, album, edits, causes, some, after, guessed))
        are_few = sum(REFUSED in group.causes for group in groups) <= _FEW_REFUSED
        return sorted(
            groups, key=lambda g: ((REFUSED in g.causes) != are_few, artists[g.artist], albums[g.album])
        )


class Plans:
    """The last few plans that were shown. Requests for the same one wait for the first, which makes it."""

    def __init__(self, library: Library) -> None:
        self._view, self._lock = LiveView(library), threading.Lock()
        self._plans = deque[Plan](maxlen=_KEPT_PLANS)
        self._asked: object = None  # what the last of them was returned for

    def current(self, options: WriteOptions, visit: int) -> Plan:
        """Return the plan for the library as it is. The files are checked once for each `visit`."""
        with self._lock:
            asked = self._view.state(), options, visit
            if asked != self._asked:
                entries = self._view.plan(options)
                # The same list means an unchanged library. An equal one may need another summary.
                if not self._plans or self._plans[-1].entries is not entries:
                    self._plans.append(Plan(self._view, options, entries))
                self._asked = asked
            return self._plans[-1]

    def by_id(self, id: str) -> Plan | None:
        return next((plan for plan in list(self._plans) if plan.id == id), None)


def _causes(entry: PlannedEdit) -> frozenset[str]:
    """Return why a file changes. If only its marker does, the owner has accepted a guess that it has."""
    if entry.edit.problem:
        return frozenset([REFUSED])
    return frozenset([edit.cause or "owner" for edit in entry.edit.edits] or ["owner"])
