"""Scanning music, and what the library holds."""

import os
from collections.abc import Sequence

from graphtag.library.base import LibraryBase
from graphtag.results import (
    Details,
    Ingested,
    Pruned,
    Song,
    SongRef,
    Songs,
    Source,
    Status,
    StrPath,
)


class ScanMethods(LibraryBase):
    def ingest(
        self,
        *paths: StrPath,
        labels: StrPath | None = None,
        sources: Sequence[Source] = (),
        taxonomy: StrPath | None = None,
        fields: Sequence[str] | None = None,
        encoder: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Ingested:
        """Scan folders and files, or without any those already known, doing only what changed.

        The `labels` table and other `sources` are remembered and read at every scan. So are `fields`
        (which of "genre", "mood" and "comment" count as labels) and the `encoder` ("none" drops it).
        `taxonomy` replaces the genre tree. `scheduler` is the address of a Dask cluster to analyse on.
        """
        from graphtag.scanning.ingest import ingest

        given = [*sources, *([] if labels is None else [Source("table", os.fspath(labels))])]
        return ingest(
            self._ws,
            paths,
            given,
            tree_file=taxonomy,
            fields=fields,
            encoder=encoder,
            jobs=jobs,
            scheduler=scheduler,
        )

    def status(self) -> Status:
        """Counts, coverage, failures and what to do next."""
        from graphtag.search.status import status

        return status(self._ws)

    def song(self, song: SongRef) -> Song:
        """The one song that an id, the start of an id, a path or some words name."""
        from graphtag import selection

        return selection.song(self._ws, song)

    def album(self, song: SongRef) -> list[Song]:
        """The songs of a song's album, in playing order. A song that is on none comes alone."""
        from graphtag.search.overview import album

        return album(self._ws, self.song(song))

    def details(self, songs: Songs) -> list[Details]:
        """Songs with all that was said and guessed of them."""
        from graphtag import selection
        from graphtag.search import overview

        return overview.details(self._ws, selection.select(self._ws, songs))

    def prune(
        self, songs: Songs | None = None, *, offline: bool = False, apply: bool = False
    ) -> list[Pruned]:
        """The songs whose files are gone; with `apply` they are removed, labels and all.

        Songs that are excluded, half-copied or on a drive that is away count only with `offline`.
        """
        from graphtag.scanning.pruning import prune

        return prune(self._ws, songs, offline=offline, apply=apply)
