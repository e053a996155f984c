"""The history of changes, and taking them back."""

from dataclasses import replace
from datetime import datetime

from graphtag.errors import NotFoundError, WriteError
from graphtag.library.writing import WriteMethods
from graphtag.results import Change, Decision, Tidied


class HistoryMethods(WriteMethods):
    def history(self) -> list[Change]:
        """Every change to what people said, and every run of `write`, oldest first."""
        from graphtag.labels.recording import notice_hand_edits
        from graphtag.store.history import entries
        from graphtag.store.journal import as_change

        notice_hand_edits(self._ws)
        writes = map(as_change, self.runs())
        return sorted([*entries(self._ws.db), *writes], key=lambda one: datetime.fromisoformat(one.time))

    def revert(self, change: Change | Decision | Tidied | int | str | None = None) -> Change | None:
        """Undo a change, by default the last that stands, and return it. A decision may have changed nothing.

        If a later change builds on it, nothing is undone and the error names that one.
        """
        if isinstance(change, Decision | Tidied) and change.change is None:
            return None
        entry = self._entry(change.change if isinstance(change, Decision | Tidied) else change)
        if isinstance(entry.id, str):
            if problems := [edit.problem for edit in self.undo(int(entry.id[1:])) if edit.problem]:
                raise WriteError("\n".join(["Not every file could be restored.", *problems]))
        else:
            from graphtag.labels.undoing import undo

            if undo(self._ws, entry.id):
                from graphtag.inference.linking import link_all

                link_all(self._ws)
        return replace(entry, undone=True)

    def _entry(self, change: Change | int | str | None) -> Change:
        for one in reversed(self.history()):
            if change is None and not one.undone:
                return one
            if isinstance(change, Change) and (one.id, one.time) == (change.id, change.time):
                return one
            if str(one.id) == str(change):
                return one
        if change is None:
            raise NotFoundError("There is nothing left to undo.")
        id = change.id if isinstance(change, Change) else change
        raise NotFoundError(f"The history has no change {id}. `graphtag history` lists what it has.")
