"""Run the analysis in a worker, and pack its result. Only the worker imports the heavy modules."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from graphtag.loaders.features import layout

if TYPE_CHECKING:
    from graphtag.loaders.features.estimates import Estimates
    from graphtag.loaders.features.yamnet import Yamnet


class PackedAnalysis(NamedTuple):
    """A song's analysis as it is stored. `features` are the properties of its SongFeatures node."""

    duration: float
    estimates: "Estimates"
    features: dict[str, bytes | int | bool]


@dataclass(frozen=True)
class Analyser:
    """A picklable function that analyses files.

    It carries YAMNet's bytes, so that workers on other machines need no copy of their own.
    """

    yamnet: bytes | None = field(default=None, repr=False)

    def __call__(self, path: str, span: Sequence[float | None] | None = None) -> PackedAnalysis:
        """Analyse a file, or its `span` of (start, end) seconds. Raises AudioError without usable sound."""
        from graphtag.loaders.features.analysis import analyse

        yamnet = _load_yamnet(self.yamnet) if self.yamnet else None
        analysis = analyse(path, span=span, yamnet=yamnet)
        packed = {name: layout.pack(name, array) for name, array in analysis.features.items()}
        provenance = {"version": layout.VERSION, "has_yamnet": yamnet is not None}
        return PackedAnalysis(analysis.duration, analysis.estimates, {**provenance, **packed})


@cache
def _load_yamnet(model: bytes) -> "Yamnet | None":
    """Load the network once, or return None on a machine without LiteRT. The scan then warns of it."""
    from graphtag.loaders.features.yamnet import Yamnet

    with suppress(ImportError):
        return Yamnet(model)
    return None
