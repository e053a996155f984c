"""Each kind of evidence about some songs, as terms in log-odds, songs by targets.

The sound gives a first estimate. The labels of the artist's songs, then of the album's, update it as
counts update a beta prior. `trust` learns how far each term is to be believed.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphtag.engine.best.clues import Clue
from graphtag.engine.best.logistic import logistic, logit
from graphtag.engine.best.sound import Sound
from graphtag.engine.best.targets import Targets
from graphtag.engine.best.ties import Batch, companions
from graphtag.engine.best.walk import StateGraph, edges_of
from graphtag.engine.neighbours import Neighbours
from graphtag.engine.protocol import Bools, Floats, Ints
from graphtag.engine.viterbi import Walks

if TYPE_CHECKING:
    from graphtag.engine.best.walk import Subgraph

# A song is alone, or by an artist with other songs but no labels, or with labels, or on a labelled album.
ALONE, NEW_ARTIST, KNOWN_ARTIST, KNOWN_ALBUM = SITUATIONS = range(4)
IS_NEW = np.array(SITUATIONS) <= NEW_ARTIST
SOURCES = ("artist_sound", "artist", "album", "guests", "folder", "year", "other_labels", "prior")
_COMPANIONS = 48  # labelled songs that are counted of one artist, album or folder
_POOLING = 0.6  # the artist's share in a song's sound
_ALBUM_POOLING = 0.5
_ALBUM_DISCOUNT = 0.8  # n songs of one album count as n to the power of 1 less this
_YEARS_APART = 4.0
_RIVAL = 0.05
_SOFTNESS = 0.05
_LEAST_DECIDED = 0.5
_FEW_EXAMPLES = 50  # labels in all
_PRIORS = 0.005, 0.995


@dataclass(frozen=True)
class Findings:
    terms: dict[str, Floats]
    situations: Ints
    taught: Bools  # the targets that some song has, apart from the hidden ones
    standing: Floats | float  # what is left of a score after the rejections on the song's album
    pooled: Floats  # each song's basis, drawn towards its artist's
    walks: Walks
    counted: dict[str, Neighbours]  # the labelled songs behind a term, with their weights


@dataclass(frozen=True)
class Sources:
    """All that was learned from the labelled songs, but for how far to trust it."""

    targets: Targets
    sound: Sound
    graph: StateGraph
    clues: Sequence[Clue]
    usual_prior: Floats  # for each column, the mean of `X["prior"]` over the library, or NaN
    judged: Ints  # the songs with a label or a rejection
    used: Collection[str]  # of `SOURCES`
    edges: Collection[str]
    walk_share: float
    sharing: float

    def gather(self, batch: Batch, shifts: Floats | float = 0, graph: "Subgraph | None" = None) -> Findings:
        """`shifts` is added to the log-odds of the sound. One song's edges may come from a `graph`."""
        tied = self._companions(batch, graph)
        views, pooled_songs, strangers = self._views(batch)
        raw = self.sound.ridge.scores_without(views, batch.X["basis"], batch)
        first = self._first_steps(batch, tied, graph)
        walks = self.graph.walk(batch, first, self.sound.guides(raw[:, 0]), graph)
        terms = self._sound_terms(views, raw, walks, pooled_songs, strangers)
        sound, shares = terms["sound"], self.sound.ridge.shares_without(batch)
        odds = logistic(sound + shifts).clip(0.005, 0.98)
        terms |= {"constant": np.ones_like(sound), "sound": sound + shifts}
        if not self.targets.mingle:
            terms["sound_rival"] = self._rivalry(odds)
        terms["frequency"] = logit(self._decided(shares).clip(0.5 / len(self.graph.rows), 0.999))
        counted = self._weighed(batch, tied)
        terms |= self._tree_terms(sound) | self._tie_terms(counted, odds)
        terms |= self._clue_terms(batch, sound) | self._prior_terms(batch)
        situations = self._situations(counted, pooled_songs)
        if "artist_rival" in terms:
            terms["artist_rival"] = terms["artist_rival"] * ~IS_NEW[situations, None]
        standing = self._standing(counted.get("album"))
        return Findings(terms, situations, shares > 0, standing, _pooled(views), walks, counted)

    def first_steps(self, batch: Batch, graph: "Subgraph") -> Neighbours:
        return self._first_steps(batch, self._companions(batch, graph), graph)

    def _companions(self, batch: Batch, graph: "Subgraph | None") -> dict[str, Ints]:
        """For each kind of tie, a table of the judged songs that each song has it with."""
        X, rows, tables = batch.X, batch.rows, {}
        for name in ("artist", "album", "folder"):
            if name in X and name in self.used:
                tables[name] = companions(X[name], self.judged, X[name][rows], _COMPANIONS)
        if "guests" in X and "guests" in self.used:
            pairs = [(X["artist"], guests) for guests in X["guests"][rows].T]
            pairs += [(guests, X["artist"][rows]) for guests in X["guests"].T]
            tables["guests"] = np.hstack([companions(a, self.judged, b, _COMPANIONS // 2) for a, b in pairs])
        if graph is not None:
            for name in tables.keys() - {"folder"}:
                stored = edges_of(graph, "album" if name == "album" else "artist").rows
                tables[name] = np.where(np.isin(tables[name], stored), tables[name], -1)
        return {name: batch.visible(table) for name, table in tables.items()}

    def _views(self, batch: Batch) -> tuple[Floats, Ints, Bools]:
        """The basis of each song, its artist and its album; the songs pooled; and the compilations."""
        own = np.asarray(batch.X["basis"][batch.rows], np.float32)
        if "artist_sound" not in self.used or "artist" not in batch.X:
            return np.stack([own] * 3, axis=1), np.ones(len(own), np.int64), np.zeros((len(own), 1), bool)
        artist, theirs = batch.pooled("artist", own)
        album, tracks = batch.pooled("album", artist)
        strangers = 2 * batch.shares("artist", tracks).sum(axis=1) <= (tracks >= 0).sum(axis=1)
        return np.stack([own, artist, album], axis=1), (theirs >= 0).sum(axis=1).clip(1), strangers[:, None]

    def _first_steps(self, batch: Batch, tied: Mapping[str, Ints], graph: "Subgraph | None") -> Neighbours:
        X = batch.X
        if graph is not None:
            edges = {kind: edges_of(graph, kind) for kind in ("timbre", "rhythm")}
        else:
            edges = {"timbre": self.graph.nearest(batch)}
            if "rhythm_near" in X:
                edges["rhythm"] = Neighbours(X["rhythm_near"][batch.rows], X["rhythm_weights"][batch.rows])
        edges |= {
            kind: self.graph.by_timbre(batch, tied[kind]) for kind in ("artist", "album") if kind in tied
        }
        return self.graph.first_steps(batch, {kind: edges[kind] for kind in edges if kind in self.edges})

    def _situations(self, counted: Mapping[str, Neighbours], pooled_songs: Ints) -> Ints:
        situations = np.where(pooled_songs > 1, NEW_ARTIST, ALONE)
        for name, situation in (("artist", KNOWN_ARTIST), ("album", KNOWN_ALBUM)):
            if name in counted:
                situations[(self.graph.states(counted[name].rows) >= 0).any(axis=1)] = situation
        return situations

    def _sound_terms(
        self, views: Floats, raw: Floats, walks: Walks, pooled_songs: Ints, strangers: Bools
    ) -> dict[str, Floats]:
        """The song's sound pooled with its artist's, and how other mixtures differ from that."""
        scores = self.sound.shared(raw, views, self.sharing)
        own, artist, album = scores.swapaxes(0, 1)
        pull = self._walk_pull(walks, own)
        pooled = _pooled(scores) + pull
        sound = self._log_odds(pooled)
        terms = {
            "sound": sound,
            "unshared_sound": (self._log_odds(_pooled(raw) + pull) - sound) * ~self.sound.lone,
        }
        if (pooled_songs > 1).any():
            terms["pooled_sound"] = sound * (1 - 1 / pooled_songs[:, None].astype(np.float32))
            terms["own_sound"] = self._log_odds(own + pull) - sound
        if (album != artist).any():
            lift = self._log_odds(pooled + np.float32(_ALBUM_POOLING) * (album - artist)) - sound
            terms["album_sound"], terms["compilation_sound"] = lift * ~strangers, lift * strangers
        return terms

    def _walk_pull(self, walks: Walks, linear: Floats) -> Floats:
        """How the walks' votes move the scores. A lone target is on every song, so they have no say in it."""
        flat = len(linear), walks.votes[0].size if len(linear) else 0
        votes = walks.votes.reshape(flat)
        totals = votes.sum(axis=1, keepdims=True)
        shares = self.targets.given.tally(walks.paths.reshape(flat), votes / np.maximum(totals, 1e-9))
        return np.asarray(np.float32(self.walk_share) * (shares - linear) * (totals > 0) * ~self.sound.lone)

    def _weighed(self, batch: Batch, tied: Mapping[str, Ints]) -> dict[str, Neighbours]:
        """The ties as terms need them: strangers on an album or in a folder apart, and albums discounted."""
        tables = dict(tied)
        if "album" in tied:
            same = batch.shares("artist", tied["album"]) | (batch.X["artist"][batch.rows, None] < 0)
            tables["album"], tables["compilation"] = (np.where(m, tied["album"], -1) for m in (same, ~same))
        if "folder" in tied:
            counted = batch.shares("artist", tied["folder"]) | batch.shares("album", tied["folder"])
            tables["folder"] = np.where(counted, -1, tied["folder"])
        found = {}
        for name, table in tables.items():
            if (table >= 0).any():
                weights = (table >= 0).astype(np.float32)
                if name in ("artist", "guests", "folder") and "album" in batch.X:
                    albums = np.where(table >= 0, batch.X["album"][table], -1).astype(np.int32)
                    together = (albums[:, :, None] == albums[:, None]).sum(axis=2, dtype=np.float32)
                    weights /= np.where(albums >= 0, together, 1) ** _ALBUM_DISCOUNT
                found[name] = Neighbours(table, weights)
        if "artist" in found and "year" in batch.X and "year" in self.used:
            theirs, own = batch.X["year"][found["artist"].rows], batch.X["year"][batch.rows, None]
            apart = np.where((theirs > 0) & (own > 0), np.abs(theirs - own), 0)
            near = found["artist"].weights * np.exp(-apart / _YEARS_APART).astype(np.float32)
            found |= {"era": Neighbours(found["artist"].rows, near)} if apart.any() else {}
        return found

    def _tree_terms(self, sound: Floats) -> dict[str, Floats]:
        """Subgenres may be harder to hear than their parents, and then owe more to the parent's score."""
        parents = self.targets.nearest_above
        if parents.max() < 0:
            return {}
        below = (parents >= 0).astype(np.float32)
        unlikely = -np.logaddexp(np.float32(0), -sound[:, parents])
        return {
            "subgenre": below + 0 * sound,
            "subgenre_sound": below * (sound + 1),
            "parent_sound": below * unlikely,
        }

    def _tie_terms(self, counted: Mapping[str, Neighbours], odds: Floats) -> dict[str, Floats]:
        def updated(name: str, prior: Floats) -> Floats:
            if name not in counted:
                return prior
            table, weights = counted[name].rows, counted[name].weights
            have = self.targets.given.tally(table, weights)
            labelled = (weights * (self.graph.states(table) >= 0)).sum(axis=1, keepdims=True)
            decided = np.maximum(labelled - self.targets.undecided(have), have)
            if len(self.targets.rejected.columns):
                decided += self.targets.rejected.tally(table, weights)
            return np.asarray((have + prior) / (decided + 1))

        artist = updated("artist", odds)
        before = dict.fromkeys(("artist",), odds) | dict.fromkeys(
            ("album", "compilation", "guests", "folder"), artist
        )
        terms: dict[str, Floats] = {
            name: logit(artist if name == "artist" else updated(name, prior)) - logit(prior)
            for name, prior in before.items()
            if name in counted
        }
        if "artist" in counted and not self.targets.mingle:
            terms["artist_rival"] = self._rivalry(artist)
        if "era" in counted:
            terms["era"] = logit(updated("era", odds)) - logit(artist)
        return terms

    def _clue_terms(self, batch: Batch, sound: Floats) -> dict[str, Floats]:
        terms: dict[str, Floats] = {}
        for clue in self.clues:
            if clue.name in batch.X:
                scores, usual, present = clue.says(batch)
                terms[clue.name] = (self._log_odds(scores) - self._log_odds(usual)) * present[:, None]
                terms[f"sound_beside_{clue.name}"] = (sound - self._log_odds(usual)) * present[:, None]
        return terms

    def _prior_terms(self, batch: Batch) -> dict[str, Floats]:
        """What a pretrained model says of the columns that it knows. It counts most with few examples."""
        columns = np.flatnonzero(~np.isnan(self.usual_prior))
        if "prior" not in batch.X or not len(columns):
            return {}
        prior = logit(np.asarray(batch.X["prior"][batch.rows], np.float32)[:, columns].clip(*_PRIORS))
        term = np.zeros((len(prior), self.targets.count), np.float32)
        term[:, self.targets.of_column[columns]] = np.nan_to_num(
            prior - logit(self.usual_prior[columns].clip(*_PRIORS))
        )
        examples = float(self.sound.means.sum() * self.sound.ridge.gram.weights.sum())
        return {"prior": term, "early_prior": term * (_FEW_EXAMPLES / (_FEW_EXAMPLES + examples))}

    def _standing(self, album: Neighbours | None) -> Floats | float:
        """Rejections are too few to learn their weight from, so they count at face value."""
        if album is None or not len(self.targets.rejected.columns):
            return 1.0
        given, rejected = (
            m.tally(album.rows, album.weights) for m in (self.targets.given, self.targets.rejected)
        )
        return np.asarray((given + 2) / (given + rejected + 2))

    def _rivalry(self, odds: Floats) -> Floats:
        return np.asarray(np.log((self.targets.best_rivals(odds) + _RIVAL) / (_RIVAL + 0.3)))

    def _decided(self, shares: Floats) -> Floats:
        """Each target's share among the songs that are not broad above it."""
        if not len(self.targets.broad):
            return shares
        return np.asarray(shares / np.clip(1 - self.targets.undecided(shares), _LEAST_DECIDED, 1))

    def _log_odds(self, scores: Floats) -> Floats:
        """The logit well inside 0 to 1, continued smoothly outside, where a regression's scores may stray."""
        scores = self._decided(scores) / np.float32(_SOFTNESS)
        return np.asarray(np.arcsinh(scores) - np.arcsinh(np.float32(1 / _SOFTNESS) - scores))


def _pooled(views: Floats) -> Floats:
    """From songs by views, each song's own drawn towards its artist's."""
    return np.asarray(views[:, 0] + np.float32(_POOLING) * (views[:, 1] - views[:, 0]))
