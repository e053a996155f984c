"""A library's genres, as proposals are made from them."""

from dataclasses import dataclass
from functools import cached_property

from graphtag.cache import digest
from graphtag.labels.snapshot import LabelSnapshot
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.builtin import genre_key, parents_of, standard_name
from graphtag.loaders.genres.reading import split_value
from graphtag.results.tidying import Action, Proposal


@dataclass(frozen=True)
class Genres:
    snapshot: LabelSnapshot
    vocabulary: Vocabulary

    def songs(self, name: str) -> int:
        """How many songs have this very genre."""
        members = self.snapshot.members.get(name)
        return len(members.given) if members else 0

    def ids(self, name: str) -> list[str]:
        return list(self.snapshot.members[name].given.astype(str).tolist())

    def is_placed_by_owner(self, name: str) -> bool:
        return name in self.vocabulary.listed

    @cached_property
    def open_to_change(self) -> list[str]:
        """The genres that songs have and that the owner's tree does not list, the rarest first."""
        used = [
            name for name in self.snapshot.members if self.songs(name) and not self.is_placed_by_owner(name)
        ]
        return sorted(used, key=lambda name: (self.songs(name), name))

    @cached_property
    def unknown(self) -> list[str]:
        """Those of them that stand alone at the top, and in whose names no genre is recognised."""
        parents = {parent for above in self.snapshot.tree.values() for parent in above}
        return [
            name
            for name in self.open_to_change
            if not (self.snapshot.tree[name] or name in parents or standard_name(name) or parents_of(name))
            and not any(map(standard_name, split_value(name)))
        ]

    def propose(self, action: Action, name: str, to: str | None, reason: str) -> Proposal:
        return Proposal(proposal_id(action, name, to), action, name, to, self.songs(name), reason)


def proposal_id(action: Action, name: str, to: str | None) -> str:
    """Return an id that does not depend on spelling or, for a merge, on which of the names stays."""
    keys = [genre_key(name), genre_key(to or "")]
    return digest(action, sorted(keys) if action == "merge" else keys, None)[:6]  # as stored refusals have it
