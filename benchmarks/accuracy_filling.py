"""What an owner ends up with: half of the albums lose their genre, and graphtag fills them in."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import data, starter, starter_calibration
from benchmarks.papers_shared import table
from graphtag import Library
from graphtag.engine.best import GraphLabeller
from graphtag.engine.best.evidence import SOURCES
from graphtag.engine.estimator import best_answers
from graphtag.engine.hierarchy import most_specific, raise_parents
from graphtag.engine.neighbours import relink
from graphtag.engine.protocol import Rows
from graphtag.engine.space import Space
from graphtag.engine.splits import joined
from graphtag.engine.starter.labels import LABELS
from graphtag.engine.starter.naming import Naming
from graphtag.evaluation.filling import artist_rule
from graphtag.inference.catalogue import songs_at
from graphtag.inference.training import training_sets
from graphtag.labels.vocabulary import Vocabulary

SETS = "genres", "moods", "collection"
DRAWS = range(5)
_HELD = "basis timbre remoteness recording artist guests album folder year rhythm_near rhythm_weights"


@dataclass(frozen=True)
class Songs:
    X: dict
    Y: np.ndarray
    names: list
    groups: np.ndarray
    parents: list | None

    def fit(self, Y, **settings):
        return GraphLabeller(self.parents, **settings).fit(self.X, Y, groups=self.groups)

    def half(self, draw):
        """Half of the albums. A song that is on none counts as one."""
        albums = joined(self.X["album"])
        return np.isin(albums, np.random.default_rng(draw).permutation(albums.max() + 1)[::2])


@cache
def songs_of(folder, name, encoder=None, column="genres"):
    """With the encoder, each song's prior comes from a starter that was calibrated without its artist."""
    songs, rows = (
        _ingested(folder, encoder) if name == "collection" else _listed(folder, name, encoder, column)
    )
    if encoder != "none":
        prior = starter_prior(
            folder, name, "tags" if column == "tags" else "genres", songs.names, songs.parents
        )
        songs.X["prior"] = prior[rows]
    return songs


def starter_prior(folder, name, kind, names, parents=None):
    vocabulary = Vocabulary.of_labels(kind, names, {})
    columns = {one.name: names.index(ours) for one in LABELS[kind] if (ours := vocabulary.nearest(one.name))}
    scores = starter.held_out(starter_calibration.libraries(folder)[name], _calibrations(folder), kind)
    return Naming.of(kind, columns, len(names), parents).values(scores)


@cache
def _calibrations(folder):
    return [starter_calibration.calibrate(starter_calibration.libraries(folder), fold) for fold in range(5)]


def _listed(folder, name, encoder, column):
    loaded = data.load(folder, name, encoder=encoder)
    points, rows = Space().fit(loaded.features).transform(loaded.features), np.arange(len(loaded.rows))
    artists = np.unique([row["artist"] for row in loaded.rows], return_inverse=True)[1]
    artists[[not row["artist"] for row in loaded.rows]] = -1
    rhythm, (names, Y) = relink(points["rhythm"], rows, 20), data.label_matrix(loaded.rows, column)
    ties = {
        "artist": artists,
        "album": 0 * rows - 1,
        "rhythm_near": rhythm.rows,
        "rhythm_weights": rhythm.weights,
    }
    return Songs(points | ties, Y.astype(np.int8), names, joined(artists), [[]] * len(names)), rows


def _ingested(folder, encoder):
    """The collection as graphtag reads it, with its own rules for artists, albums and genres."""
    with tempfile.TemporaryDirectory() as place, Library(place) as library:
        try:
            library.ingest(folder / "collection", encoder=encoder)
            (found,) = training_sets(library._ws, "genres")
            X = {name: np.array(found.X[name][:]) for name in _HELD.split()}
            songs = Songs(
                X, found.Y, found.labels.columns, np.array(found.groups.groups), found.labels.parents
            )
            names = [Path(song.path).name for song in songs_at(library._ws, found.songs, range(len(found.Y)))]
        finally:
            library._ws.close()
            library._ws.server.stop()
    row_of = {row["path"]: number for number, row in enumerate(data.load(folder, "collection").rows)}
    return songs, np.array([row_of[name] for name in names])


def outcomes(songs, **settings):
    """Over all draws, a row for each hidden song."""
    found, parents = [], songs.parents
    for draw in DRAWS:
        hidden = songs.half(draw)
        rows = np.flatnonzero(hidden & (songs.Y > 0).any(axis=1))
        scores = songs.fit(songs.Y * ~hidden[:, None], **settings).score(Rows(songs.X, rows))
        given, confident, places = (
            songs.Y[rows] > 0,
            most_specific(scores.confident, parents),
            np.arange(len(rows)),
        )
        rule, known = artist_rule(songs.Y, np.where(hidden, 0, -1), songs.X["artist"])
        counts = confident, confident & raise_parents(given, parents), confident & given
        found.append(
            np.c_[
                known,
                given[places, rule],
                given[places, best_answers(scores)],
                *(c.sum(axis=1) for c in counts),
            ]
        )
    return np.vstack(found)


def _shares(found):
    _, rule, right, confident, true, exact = found.T
    precisions = [f"{part.sum() / confident.sum():.1%}" if confident.any() else "" for part in (true, exact)]
    return [rule.mean(), right.mean(), f"{(confident > 0).mean():.0%}", *precisions]


def filling(folder):
    def rows():
        for name in SETS:
            found = outcomes(songs_of(folder, name))
            yield [f"`{name}`", "all", *_shares(found)]
            for title, known in (("known artists", 1), ("new artists", 0)):
                some = found[found[:, 0] == known]
                yield ["", f"{title} ({len(some) / len(found):.0%})", *_shares(some)]
            yield ["", "all, without the encoder", *_shares(outcomes(songs_of(folder, name, "none")))]

    heads = ["Set", "Songs", "Artist rule", "Right", "Filled", "Of those, right", "And just as specific"]
    table("Half of the albums hidden", heads, rows())


def evidence(folder):
    sound = {"edges": ["timbre"], "evidence": []}
    steps = {
        "The regression alone": sound | {"walk_share": 0},
        "and the walk by timbre": sound,
        "and by rhythm": (sound := sound | {"edges": ["timbre", "rhythm"]}),
        "and the starter's prior": sound | {"evidence": ["prior"]},
        "and the artist's and album's sound": sound | {"evidence": ["prior", "artist_sound"]},
        "and the artist's labels": sound | {"evidence": ["prior", "artist_sound", "artist"]},
        "and the album's, the guests' and the folder's": sound | {"evidence": SOURCES},
        "and the walk by artist and album (the default)": {},
        "The default without the walk": {"walk_share": 0},
    }

    def cell(songs, settings):
        _, right, filled, precision, _ = _shares(outcomes(songs, **settings))
        return f"{right:.3f}; {filled}" + f" at {precision}" * bool(precision)

    rows = [
        [title, *(cell(songs_of(folder, name), settings) for name in SETS)]
        for title, settings in steps.items()
    ]
    moods, tags = songs_of(folder, "moods"), songs_of(folder, "moods", None, "tags").Y > 0
    tagged = replace(moods, X=moods.X | {"other_labels": tags[:, np.argsort(-tags.sum(axis=0))[:64]]})
    rows.append(["The default, for songs that have their moods", "", cell(tagged, {}), ""])
    table("What each kind of evidence adds: right; filled", ["", *(f"`{name}`" for name in SETS)], rows)


def sparse_tags(folder):
    """The 21 genres, four quadrants and two arousals of `moods` as tags, given only in part."""
    genres, quadrants = (songs_of(folder, "moods", None, column) for column in ("genres", "quadrant"))
    sets = {
        "27 broad tags": np.c_[genres.Y, quadrants.Y, quadrants.Y.reshape(-1, 2, 2).max(axis=2)],
        "205 moods": songs_of(folder, "moods", None, "tags").Y,
    }
    songs = replace(
        genres, parents=None, X={name: part for name, part in genres.X.items() if name != "prior"}
    )

    def row(title, share):
        counts = np.zeros((2, 2), int)
        for draw in DRAWS:
            rng, truth = np.random.default_rng(draw), sets[title] > 0
            given = truth & (rng.random(truth.shape) < share) & (rng.random((len(truth), 1)) < 0.75)
            model, rows = songs.fit(given), np.flatnonzero(~given.any(axis=1))
            new, further = model.score(Rows(songs.X, rows)), model.further(Rows(songs.X, model.states))[0]
            pairs = truth[rows][new.confident], truth[model.states][further.confident]
            counts += [[len(some), some.sum()] for some in pairs]
        return [
            title,
            f"{share:.0%}",
            *(f"{right / total:.0%} of {total}" if total else "none" for total, right in counts),
        ]

    heads = ["Tags", "Given", "Confident tags right, on untagged songs", "Confident further tags right"]
    table("Sparse tags", heads, (row(title, share) for title in sets for share in (1, 0.6, 0.3)))


def refining(folder):
    """The five genres under two made-up parents. Half of the artists have only the parent."""
    flat = songs_of(folder, "genres")
    above = [int(name in ("Classical", "Jazz")) for name in flat.names]
    X = {name: part for name, part in flat.X.items() if name != "prior"}
    songs, counts = replace(flat, X=X, parents=[[5 + parent] for parent in above] + [[], []]), np.zeros(5)
    for draw in DRAWS:
        broad = np.random.default_rng(draw).random(flat.groups.max() + 1)[flat.groups, None] < 0.5
        model = songs.fit(np.c_[flat.Y * ~broad, flat.Y @ np.eye(2, dtype=np.int8)[above] * broad])
        scores = model.further(Rows(X, rows := model.unfinished()))[0]
        truth, chosen, confident = flat.Y[rows] > 0, scores.chosen[:, :5], scores.confident[:, :5]
        counts += [
            len(rows),
            *(part.sum() for part in (chosen, chosen & truth, confident, confident & truth)),
        ]
    total, chosen, right, confident, sure = counts
    shares = chosen / total, right / chosen, confident / total, sure / max(confident, 1)
    heads = ["Get a subgenre", "Right", "Get a confident one", "Right"]
    table("Refining broad genres", heads, [[f"{share:.0%}" for share in shares]])
