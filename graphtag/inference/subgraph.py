"""Pull the subgraph around one song from Neo4j into networkx.

It holds every song that affects the guess: those that share a performer, the album or the folder, and those
that a random walk can reach, each with its artists, their styles, its album and its labels. The model takes
it as a small library, and gives the same guess as on the whole library.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np

from graphtag.engine.best import walk
from graphtag.engine.best.graph import Located, SongGraph, SongLabels
from graphtag.engine.links import id_array, strongest
from graphtag.engine.protocol import Ints
from graphtag.inference.catalogue import LOGITS
from graphtag.inference.dataset import TrainingSet
from graphtag.names import KINDS, closure
from graphtag.songs import credits
from graphtag.store import artists, edges, labels, styles
from graphtag.store.styles import KnownFor


class Subgraph:
    """The neighbourhood of the song in one row of the catalogue.

    `graph` has a node for each song's id, and for each ("artist", key), ("album", key), ("style", name) and
    (kind, name). An edge's key is its type: timbre, rhythm, performer, album, has or rejected. That of an
    edge from an artist to a style is its source.
    """

    def __init__(self, trainset: TrainingSet, row: int) -> None:
        self.graph: nx.MultiDiGraph[Any] = nx.MultiDiGraph()
        self._db, self._catalogue = trainset.ws.db, trainset.catalogue
        self._row, self._has_styles = row, trainset.styles is not None
        (self._id,) = self._catalogue.ids_at([row])
        self._songs: set[str] = set()
        self._walked: set[str] = set()  # the songs whose timbre edges have been pulled
        self._located: dict[str, tuple[Located, Ints]] = {}
        folders = trainset.groups.small_folders
        in_folder = self._catalogue.ids_at(np.flatnonzero((folders == folders[row]) & (folders >= 0)))
        near = [id for by in edges.ASPECTS for id in self._add_edges(by, [self._id])]
        self._add_songs([self._id, *artists.related(self._db, self._id), *in_folder, *near])

    def locate(self, trainset: TrainingSet) -> tuple[Located, Ints]:
        """Return the subgraph as the model takes it, and the catalogue row of each of its songs."""
        if trainset.kind not in self._located:
            self._add_songs(self._catalogue.ids_at(trainset.songs_through_styles(self._row)))
            self._add_second_steps(trainset)
            self._located[trainset.kind] = self._as_arrays(trainset)
        return self._located[trainset.kind]

    def known_for(self, id: str) -> list[KnownFor]:
        """Return the styles of a song's first artist."""
        return [
            KnownFor(style, edge["weight"], source)
            for key in self._credit(id).artists[:1]
            for _, (_, style), source, edge in self.graph.out_edges(("artist", key), keys=True, data=True)
        ]

    def _add_second_steps(self, trainset: TrainingSet) -> None:
        """Pull the edges for the walks' second steps. Where the first steps end depends on the labels."""
        (graph, song), rows = self._as_arrays(trainset)
        starts = np.hstack([steps.rows[0] for steps in walk.first_steps(graph, song, walk.EDGES).values()])
        new = {*self._catalogue.ids_at(rows[starts[starts >= 0]])} - self._walked
        self._add_songs(self._add_edges("timbre", sorted(new)))

    def _add_edges(self, by: str, ids: Sequence[str]) -> list[str]:
        """Pull the songs' similarity edges, and return their ends."""
        leaving = edges.leaving(self._db, by, ids) if ids else []
        for id, ends, weights in leaving:
            for end, weight in zip(ends, weights, strict=True):
                self.graph.add_edge(id, end, by, weight=weight)
        if by == "timbre":
            self._walked.update(ids)
        return [end for _, ends, _ in leaving for end in ends]

    def _add_songs(self, ids: Iterable[str]) -> None:
        """Pull the songs' artists, styles, albums and labels."""
        new = self._catalogue.ids_at(self._catalogue.rows(sorted(set(ids) - self._songs)))
        if not new:
            return
        by_song = artists.credits(self._db, new, by="key")
        if self._has_styles:
            leads = sorted({key for credit in by_song.values() for key in credit.artists[:1]})
            for key, known_for in styles.known_for(self._db, leads).items():
                for style, weight, source in known_for:
                    self.graph.add_edge(("artist", key), ("style", style), source, weight=weight)
        for id, credit in by_song.items():
            self._songs.add(id)
            self.graph.add_node(id, year=credit.year, folder=credit.folder)
            for key in (*credit.artists, *credit.guests):
                self.graph.add_edge(id, ("artist", key), "performer", featured=key not in credit.artists)
            if credit.album:
                self.graph.add_edge(id, ("album", credit.album), "album")
        for kind in KINDS:
            for label in labels.of_songs(self._db, kind, new):
                self.graph.add_edge(label.song, (kind, label.name), "rejected" if label.rejected else "has")

    def _as_arrays(self, trainset: TrainingSet) -> tuple[Located, Ints]:
        """Build `X` and `Y` for the subgraph's songs, as `TrainingSet` does for the whole library."""
        ids = sorted(self._songs)
        rows, song, points = self._catalogue.rows(ids), ids.index(self._id), self._catalogue.points
        X: dict[str, Any] = {name: points[name][rows] for name in ("kernel_features", "overall")}
        X |= credits.numbered(credits.as_table({id: self._credit(id) for id in ids}))
        X["folder"][trainset.groups.small_folders[rows] < 0] = -1
        for by in edges.ASPECTS:
            near = strongest([self._leaving(id, by) for id in ids], id_array(ids))
            X |= {f"{by}_near": near.rows, f"{by}_weights": near.weights}
        if trainset.styles:
            X |= trainset.styles.index.encode(list(map(self.known_for, ids)), np.arange(len(ids)))
        if trainset.zero_shot:
            logits = points[LOGITS][rows]
            X["prior"] = trainset.zero_shot.probabilities(
                trainset.kind, logits, X["timbre_near"], X["artist"]
            )
        other = trainset.other_kind
        given = [name for kind, name in self._edges(self._id, "has") if kind == other.kind]
        has = closure(given, other.tree) if trainset.hidden is None else set()
        X["other_labels"] = np.zeros((len(ids), len(trainset.other_columns)), bool)
        X["other_labels"][song] = [name in has for name in trainset.other_columns]
        Y = self._label_matrix(ids, trainset) * ~trainset.left_out[rows, None]
        return Located(SongGraph(X, SongLabels.of(Y, trainset.columns.parents)), np.array([song])), rows

    def _edges(self, id: str, key: str) -> dict[Any, Any]:
        """Return the ends of a song's edges of one type, each with the edge's attributes."""
        return {end: parallel[key] for end, parallel in self.graph.adj[id].items() if key in parallel}

    def _leaving(self, id: str, by: str) -> tuple[str, list[str], list[float]]:
        ends = self._edges(id, by)
        return id, list(ends), [edge["weight"] for edge in ends.values()]

    def _credit(self, id: str) -> artists.SongMetadata:
        performers, node = self._edges(id, "performer"), self.graph.nodes[id]
        main = tuple(key for (_, key), edge in performers.items() if not edge["featured"])
        guests = tuple(key for (_, key), edge in performers.items() if edge["featured"])
        album = next((key for _, key in self._edges(id, "album")), None)
        return artists.SongMetadata(main, guests, album, node["year"], node["folder"])

    def _label_matrix(self, ids: Sequence[str], trainset: TrainingSet) -> Ints:
        columns, row_of = trainset.columns, {id: row for row, id in enumerate(ids)}
        Y = np.zeros((len(ids), len(columns.names)), np.int8)
        for column, name in enumerate(columns.names):
            for id, parallel in self.graph.pred.get((columns.kind, name), {}).items():
                Y[row_of[id], column] = -1 if "rejected" in parallel else 1
        return Y
