"""For a view that stays open while the library changes, such as the page."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from graphtag.errors import NotEnoughDataError
from graphtag.kinds import Kind
from graphtag.library.inference import InferenceMethods
from graphtag.results import Details, Said

if TYPE_CHECKING:
    from graphtag.inference.together import JointGuess
    from graphtag.labels.as_seen import Step
    from graphtag.labels.recorder import Recorder


class ViewMethods(InferenceMethods):
    def version(self) -> str:
        """A text that changes whenever anyone writes to the graph."""
        from graphtag.store.queries import cypher

        return self._ws.db.run_with_bookmark(cypher("library.state"))[1]

    @contextmanager
    def one_change(self, summary: str) -> Iterator["Recorder"]:
        """Make what the block does to labels one entry of the history, whose `id` is then known."""
        from graphtag.labels.recording import recording

        with recording(self._ws, summary) as recorder:
            yield recorder

    def decide_as_seen(
        self, kind: Kind, steps: Sequence["Step"], versions: Mapping[str, str], *, overrule: bool = False
    ) -> dict[str, set[Said]]:
        """Store all the steps or none, for songs that still have the versions in which they were shown."""
        from graphtag.labels.as_seen import decide_as_seen

        return decide_as_seen(self._ws, kind, steps, versions, overrule=overrule)

    def details_by_id(self, ids: Sequence[str]) -> list[Details]:
        """As `details`, but passing over the songs that have gone."""
        from graphtag.search.overview import details

        return details(self._ws, ids) if ids else []

    def guess_all(self) -> None:
        """As `infer_all`, if there is anything to go on. `guessed_all` then holds until labels change."""
        version = self._model_version()
        with suppress(NotEnoughDataError):
            self.infer_all()
        self._ws.cache.put("guessed_all", version, True)

    def guessed_all(self) -> bool:
        """Whether `guess_all` last saw today's songs and labels. Some songs, such as speech, get no guess."""
        return bool(self._ws.cache.get("guessed_all", self._model_version()))

    def _model_version(self) -> str:
        from graphtag.inference.version import model_version

        return model_version(self._ws)

    def guess_together(self, ids: Sequence[str], kind: Kind) -> "JointGuess":
        """One guess for the unlabelled ones of some songs, such as an artist's. It is not stored."""
        from graphtag.inference.together import guess_together

        return guess_together(self._ws, ids, kind)
