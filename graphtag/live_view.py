"""What a view that stays open needs beside `Library`, since the library may change while it is shown."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING

from graphtag.errors import NotEnoughDataError
from graphtag.inference.version import model_version
from graphtag.labels.decisions import Step, decide_as_seen
from graphtag.labels.recorder import Recorder
from graphtag.labels.recording import recording
from graphtag.library import Library
from graphtag.names import Kind
from graphtag.results import Annotation, Details
from graphtag.search.overview import details
from graphtag.store.connection import cypher

if TYPE_CHECKING:
    from graphtag.inference.review import JointGuess


class LiveView:
    """The page's view of a library. It is not part of the documented interface."""

    def __init__(self, library: Library) -> None:
        self._library, self._ws = library, library._ws

    def version(self) -> str:
        """Return a text that changes whenever anyone writes to the graph."""
        return self._ws.db.run_with_bookmark(cypher("library.state"))[1]

    def one_change(self, summary: str) -> AbstractContextManager[Recorder]:
        """Record what a block does to labels as one entry of the history, whose `id` is then known."""
        return recording(self._ws, summary)

    def decide_as_seen(
        self, kind: Kind, steps: Sequence[Step], versions: Mapping[str, str], *, overrule: bool = False
    ) -> dict[str, set[Annotation]]:
        """Store all the steps or none, if the songs still have the `versions` in which they were shown."""
        return decide_as_seen(self._ws, kind, steps, versions, overrule=overrule)

    def details_by_id(self, ids: Sequence[str]) -> list[Details]:
        """Return `Library.details` for those of the songs that are still in the library."""
        return details(self._ws, ids) if ids else []

    def guess_all(self) -> None:
        """Run `Library.infer_all` if there is anything to learn from, and note that it has been run."""
        version = model_version(self._ws)
        with suppress(NotEnoughDataError):
            self._library.infer_all()
        self._ws.cache.put("guessed_all", version, True)

    def guessed_all(self) -> bool:
        """Tell whether `guess_all` has seen today's songs and labels. Some songs never get a guess."""
        return bool(self._ws.cache.get("guessed_all", model_version(self._ws)))

    def guess_together(self, ids: Sequence[str], kind: Kind) -> "JointGuess":
        """Make one guess for the unlabelled ones of some songs, such as an artist's. It is not stored."""
        from graphtag.inference.review import guess_together

        return guess_together(self._ws, ids, kind)
