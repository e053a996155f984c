"""The features of Orio and Piva as printed: of the six seconds that follow a song's first thirty.

A library stores them for longer excerpts, so these are made from the audio when they are first needed.
"""

import os

import numpy as np

from graphtag.engine.protocol import Floats
from graphtag.errors import AudioError
from graphtag.inference.catalogue import Catalogue, songs_at
from graphtag.loaders.audio.decode import excerpts
from graphtag.loaders.features import orio
from graphtag.loaders.features.spectra import Spectra
from graphtag.loaders.workers import Failure, map_isolated
from graphtag.results import Song
from graphtag.workspace import Workspace

_NAMES = "mfcc_mean", "mfcc_cov", "rhythm_pattern"
_START, _SECONDS = 30, 6
_TIMEOUT = 60


def printed_features(ws: Workspace, catalogue: Catalogue) -> dict[str, Floats]:
    return ws.cache.fetch("printed_features", catalogue.key, lambda: _analyse(ws, catalogue))


def six_seconds(song: Song) -> tuple[Floats, Floats, Floats]:
    """A song that is too short gives its last six."""
    start = (song.span[0] or 0 if song.span else 0) + min(_START, max(song.duration - _SECONDS, 0))
    try:
        heard = excerpts(song.path, span=(start, start + _SECONDS))
    except AudioError:  # Those seconds are silent.
        heard = excerpts(song.path, span=song.span)
    spectra = Spectra(heard.samples)
    return *orio.mfcc_gaussian(spectra, seconds=_SECONDS), orio.rhythm_pattern(spectra, seconds=_SECONDS)


def _analyse(ws: Workspace, catalogue: Catalogue) -> dict[str, Floats]:
    songs, found = songs_at(ws, catalogue, np.arange(len(catalogue.ids))), []
    for song, outcome in map_isolated(
        six_seconds, songs, jobs=min(os.cpu_count() or 1, len(songs)), timeout=_TIMEOUT
    ):
        if isinstance(outcome, Failure):
            raise AudioError(
                f"The papers as printed need every song's audio, and {song.name} cannot be read."
            )
        found.append(outcome)
        ws.progress("Listening to six seconds of each song", len(found), len(songs))
    return dict(zip(_NAMES, map(np.stack, zip(*found, strict=True)), strict=True))
