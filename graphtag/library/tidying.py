"""Tidying the genres."""

from collections.abc import Sequence

from graphtag.kinds import Kind
from graphtag.library.base import LibraryBase, listed
from graphtag.results.tidying import Proposal, Tidied


class TidyMethods(LibraryBase):
    def proposals(self, *, refused: bool = False) -> list[Proposal]:
        """Merges, parents, junk and misfiled albums among the genres, with reasons. It changes nothing."""
        from graphtag.tidying.proposals import proposals

        return proposals(self._ws, refused=refused)

    def tidy(self, proposals: str | Sequence[Proposal | str] | None = None) -> Tidied:
        """Apply these proposals or ids, or else all that were not refused, as one change in the history."""
        from graphtag.tidying.proposals import apply

        return apply(self._ws, None if proposals is None else listed(proposals))

    def refuse(self, proposals: str | Sequence[Proposal | str]) -> list[Proposal]:
        """Never propose these again. It can be undone, and `tidy` still applies one that it is given."""
        from graphtag.tidying.proposals import refuse

        return refuse(self._ws, listed(proposals))

    def keep(self, kind: Kind, name: str) -> int:
        """Take a name as it stands, though scans split it, pass it over or read it as another spelling.

        Returns the number of songs that then have it.
        """
        from graphtag.labels.naming import keep

        return keep(self._ws, kind, name)
