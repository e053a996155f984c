"""What an owner ends up with: some albums lose their genre, and graphtag fills them in."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import data, real_fields, starter, starter_calibration
from benchmarks.papers_shared import table
from graphtag import Library
from graphtag.engine.best import GraphLabeller
from graphtag.engine.best.evidence import EVIDENCE
from graphtag.engine.estimator import best_guesses
from graphtag.engine.hierarchy import most_specific, raise_parents
from graphtag.engine.protocol import MIN_SCORE, Rows
from graphtag.engine.sampling import connected_groups
from graphtag.engine.space import Space
from graphtag.evaluation.filling import artist_rule
from graphtag.inference.catalogue import songs_at
from graphtag.inference.columns import Columns, columns_with_zero_shot
from graphtag.inference.dataset import training_sets
from graphtag.labels.vocabulary import Vocabulary
from graphtag.store import artists as stored_artists

SETS = "genres", "moods", "collection"
DRAWS = range(5)
_ENTRIES = {name for one in EVIDENCE.values() for name in one.reads} | {"recording", "timbre", "rhythm"}
_ENTRIES |= {"timbre_weights", "rhythm_weights"}


@dataclass(frozen=True)
class Songs:
    X: dict
    Y: np.ndarray
    names: list
    groups: np.ndarray
    parents: list | None
    prior_columns: np.ndarray | None = None
    artists: list = ()  # each song's artist by name
    columns: Columns | None = None
    vocabulary: Vocabulary | None = None
    style_meanings: object = None

    def fit(self, Y, **settings):
        model = GraphLabeller(
            self.parents, prior_columns=self.prior_columns, style_meanings=self.style_meanings, **settings
        )
        return model.fit(self.X, Y, groups=self.groups)

    def albums(self, share, draw):
        """Return which songs are on a random share of the albums. A song that is on none counts as one."""
        albums = connected_groups(self.X["album"])
        order = np.random.default_rng(draw).permutation(albums.max() + 1)
        return np.isin(albums, order[::2] if share == 0.5 else order[: int(share * len(order))])

    def deaf(self):
        """Return the songs without the starter."""
        return replace(self, X={name: part for name, part in self.X.items() if name != "prior"})


@cache
def songs_of(folder, name, encoder=None, column="genres"):
    """With the encoder, each song's prior comes from a starter that was calibrated without its artist."""
    if name == "collection":
        return _collection(folder, encoder)
    loaded = data.load(folder, name, encoder=encoder)
    artists = np.unique([row["artist"] for row in loaded.rows], return_inverse=True)[1]
    artists[[not row["artist"] for row in loaded.rows]] = -1
    X = Space().fit(loaded.features).transform(loaded.features)
    X |= {"artist": artists, "album": np.full(len(artists), -1)}
    names, Y = data.label_matrix(loaded.rows, column)
    songs = Songs(
        X,
        Y.astype(np.int8),
        names,
        connected_groups(artists),
        None if column == "tags" else [[]] * len(names),
        artists=[row["artist"] for row in loaded.rows],
    )
    return songs if encoder == "none" else add_starter(songs, folder, name)


def add_starter(songs, folder, name):
    """Add the starter's probabilities, and a column for each of its labels that the songs lack."""
    kind = "tags" if songs.parents is None else "genres"
    # The starter's names for what these sets call by one name, as an owner would merge them.
    merged = {
        one: ours
        for ours in songs.names
        for one in starter_calibration.meaning(ours)
        if one not in songs.names
    }
    tree, vocabulary = dict.fromkeys(songs.names, ()), Vocabulary.of_labels(kind, songs.names, merged)
    columns = columns_with_zero_shot(songs.names, tree, vocabulary, own_tree=False)
    X = songs.X | {"prior": _held_out_starter(folder, name, kind)}
    Y = np.pad(songs.Y, ((0, 0), (0, len(columns.names) - len(songs.names))))
    return Songs(
        X,
        Y,
        columns.names,
        songs.groups,
        columns.parents,
        columns.zero_shot_matrix(),
        songs.artists,
        columns,
        vocabulary,
    )


@cache
def _held_out_starter(folder, name, kind):
    return starter.held_out(starter_calibration.libraries(folder)[name], _calibrations(folder), kind)


@cache
def _calibrations(folder):
    return [starter_calibration.calibrate(starter_calibration.libraries(folder), fold) for fold in range(5)]


@contextmanager
def _scratch_library():
    with tempfile.TemporaryDirectory() as place, Library(Path(place, "library")) as library:
        try:
            yield library
        finally:
            library._ws.close()
            library._ws.server.stop()


def _as_graphtag_reads(library):
    """Return a library's songs, with graphtag's own rules for artists, albums and genres, and their paths."""
    (found,) = training_sets(library._ws, "genres")
    X = {name: np.array(found.X[name][:]) for name in _ENTRIES if name in found.X}
    columns, groups = found.columns, np.array(found.groups.fold_groups)
    credits = stored_artists.credits(library._ws.db)
    artists = [next(iter(credits[id].artists), "") for id in found.catalogue.ids.astype(str)]
    prior_columns = found.new_estimator().prior_columns
    songs = Songs(
        X, found.Y, columns.names, groups, columns.parents, prior_columns, artists, columns, found.vocabulary
    )
    return songs, [Path(song.path) for song in songs_at(library._ws, found.catalogue, range(len(found.Y)))]


def _collection(folder, encoder):
    with _scratch_library() as library:
        library.ingest(folder / "collection", encoder=encoder)
        songs, paths = _as_graphtag_reads(library)
    if encoder != "none":
        row_of = {row["path"]: number for number, row in enumerate(data.load(folder, "collection").rows)}
        songs.X["prior"] = _held_out_starter(folder, "collection", "genres")[[row_of[p.name] for p in paths]]
    return songs


@cache
def real_library(folder, name, seed=0):
    with _scratch_library() as library:
        rows = real_fields.rows_of(folder, name, seed)
        real_fields.ingest(library, folder, rows, library.folder.with_name("music"), seed)
        return _as_graphtag_reads(library)[0]


def outcomes(songs, share=0.5, draws=None, **settings):
    """Return a row for each hidden song of all draws, and each draw's true and stated share right."""
    found, claims, parents = [], [], songs.parents
    for draw in draws or DRAWS:
        hidden = songs.albums(share, draw)
        rows = np.flatnonzero(hidden & (songs.Y > 0).any(axis=1))
        model = songs.fit(songs.Y * ~hidden[:, None], **settings)
        scores, given = model.score(Rows(songs.X, rows)), songs.Y[rows] > 0
        confident, places = most_specific(scores.confident, parents), np.arange(len(rows))
        rule, known = artist_rule(songs.Y, np.where(hidden, 0, -1), songs.X["artist"])
        right = confident & raise_parents(given, parents)
        counts = (part.sum(axis=1) for part in (confident, right, confident & given))
        found.append(np.c_[known, given[places, rule], given[places, best_guesses(scores)], *counts])
        if confident.any():
            answered, columns = np.nonzero(confident)
            stated = model.expected_precision(
                Rows(songs.X, rows[answered]), columns, scores.values[confident]
            )
            claims.append([right.sum() / confident.sum(), *stated])
    return np.vstack(found), np.array(claims)


def shares(found):
    """Return the artist rule's accuracy, graphtag's, the share filled, and the shares right and exact."""
    _, rule, right, confident, true, exact = found.T
    precisions = (part.sum() / max(confident.sum(), 1) for part in (true, exact))
    return rule.mean(), right.mean(), (confident > 0).mean(), *precisions


def _cells(found, claims=()):
    rule, right, filled, precision, exact = shares(found)
    cells = [rule, right, f"{filled:.0%}", *([f"{precision:.1%}", f"{exact:.1%}"] if filled else ["", ""])]
    if not len(claims):
        return [*cells, "", ""]
    truth, stated, low, high = claims.T
    inside = ((low <= truth) & (truth <= high + 1e-9)).sum()
    return [
        *cells,
        f"{stated.mean():.0%} ({low.mean():.0%} to {high.mean():.0%})",
        f"{inside} of {len(truth)}",
    ]


_HEADS = [
    "Artist rule",
    "Right",
    "Filled",
    "Of those, right",
    "And just as specific",
    "Stated",
    "In its range",
]


def filling(folder):
    def rows():
        for name in SETS:
            found, claims = outcomes(songs_of(folder, name))
            yield [f"`{name}`", "all", *_cells(found, claims)]
            for title, known in (("known artists", 1), ("new artists", 0)):
                some = found[found[:, 0] == known]
                yield ["", f"{title} ({len(some) / len(found):.0%})", *_cells(some)]
            yield ["", "all, without the encoder", *_cells(*outcomes(songs_of(folder, name, "none")))]

    table("Half of the albums hidden", ["Set", "Songs", *_HEADS], rows())


def libraries(folder):
    def rows():
        found = {name: outcomes(real_library(folder, name), 0.3) for name in real_fields.NAMES}
        yield from ([f"`{name}`", *_cells(*outcome)] for name, outcome in found.items())
        yield ["all five", *_cells(*map(np.vstack, zip(*found.values(), strict=True)))]

    table(
        "Real libraries' fields on meaningless sound, 30% of the albums hidden", ["Library", *_HEADS], rows()
    )


def thresholds(folder):
    """The choice of the default `min_score`, on other draws than those that are reported."""

    def cell(sets, share, min_score):
        found = [outcomes(songs, share, range(10, 15), min_score=min_score)[0] for songs in sets]
        _, _, filled, right, _ = shares(np.vstack(found))
        return f"{filled:.0%}; {right:.1%}"

    sets = [([songs_of(folder, name)], 0.5) for name in SETS]
    sets.append(([real_library(folder, name) for name in real_fields.NAMES], 0.3))
    rows = ([f"{score}", *(cell(*one, score) for one in sets)] for score in (MIN_SCORE, 0.85, 0.9))
    table("min_score: filled; right", ["min_score", *(f"`{name}`" for name in SETS), "five libraries"], rows)


def first_labels(folder):
    """Whether the first labels make the other artists' answers worse than they were with none."""

    def cell(songs, count):
        total = filled = right = 0
        for draw in DRAWS:
            artists = np.random.default_rng(draw).permutation(np.unique(songs.groups[songs.Y.any(axis=1)]))
            taught, tested = (np.isin(songs.groups, half) for half in np.array_split(artists, 2))
            model = songs.fit(songs.Y * (taught & np.isin(songs.groups, artists[:count]))[:, None])
            rows = np.flatnonzero(tested & songs.Y.any(axis=1))
            confident = model.score(Rows(songs.X, rows)).confident
            total, filled = total + len(rows), filled + confident.any(axis=1).sum()
            right += (confident & raise_parents(songs.Y[rows] > 0, songs.parents)).any(axis=1).sum()
        return f"{filled / total:.0%}; {right / max(filled, 1):.0%}"

    counts = 0, 1, 2, 5, 10, 20, 40
    rows = ([f"`{name}`", *(cell(songs_of(folder, name), count) for count in counts)] for name in SETS)
    table("New artists, by the number of labelled artists: filled; right", ["Set", *map(str, counts)], rows)


def evidence(folder):
    steps = {
        "The sound alone": {"edges": [], "evidence": []},
        "and the walk by timbre and rhythm": (sound := {"edges": ["timbre", "rhythm"], "evidence": []}),
        "and the starter": sound | {"evidence": ["prior"]},
        "and the artist's and album's sound": sound | {"evidence": ["prior", "artist_sound"]},
        "and the artist's labels": sound | {"evidence": ["prior", "artist_sound", "artist"]},
        "Everything": {},
        "Everything but the walk": {"edges": []},
    }

    def cell(songs, settings):
        _, right, filled, precision, _ = shares(outcomes(songs, **settings)[0])
        return f"{right:.3f}; {filled:.0%}" + f" at {precision:.1%}" * bool(filled)

    rows = [
        [title, *(cell(songs_of(folder, name), settings) for name in SETS)]
        for title, settings in steps.items()
    ]
    moods, tags = songs_of(folder, "moods"), songs_of(folder, "moods", None, "tags").Y > 0
    tagged = replace(moods, X=moods.X | {"other_labels": tags[:, np.argsort(-tags.sum(axis=0))[:64]]})
    rows.append(["Everything, for songs that have their moods", "", cell(tagged, {}), ""])
    table("What each kind of evidence adds: right; filled", ["", *(f"`{name}`" for name in SETS)], rows)


def sparse_tags(folder):
    """The 21 genres, four quadrants and two arousals of `moods` as tags, given only in part."""
    loaded = data.load(folder, "moods").rows
    genres, quadrants, moods = (data.label_matrix(loaded, name)[1] for name in ("genres", "quadrant", "tags"))
    sets = {
        "27 broad tags": np.c_[genres, quadrants, quadrants.reshape(-1, 2, 2).max(axis=2)],
        "205 moods": moods,
    }
    songs = replace(songs_of(folder, "moods").deaf(), parents=None)

    def row(title, share):
        counts = np.zeros((2, 2), int)
        for draw in DRAWS:
            rng, truth = np.random.default_rng(draw), sets[title]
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
    flat = songs_of(folder, "genres").deaf()
    truth, above = flat.Y[:, :5], [int(name in ("Classical", "Jazz")) for name in flat.names[:5]]
    songs, counts = replace(flat, parents=[[5 + parent] for parent in above] + [[], []]), np.zeros(5)
    for draw in DRAWS:
        broad = np.random.default_rng(draw).random(flat.groups.max() + 1)[flat.groups, None] < 0.5
        model = songs.fit(np.c_[truth * ~broad, truth @ np.eye(2, dtype=np.int8)[above] * broad])
        scores = model.further(Rows(songs.X, rows := model.possibly_incomplete()))[0]
        true, chosen, confident = truth[rows] > 0, scores.chosen[:, :5], scores.confident[:, :5]
        counts += [len(rows), *(part.sum() for part in (chosen, chosen & true, confident, confident & true))]
    total, chosen, right, confident, sure = counts
    found = chosen / total, right / max(chosen, 1), confident / total, sure / max(confident, 1)
    heads = ["Get a subgenre", "Right", "Get a confident one", "Right"]
    table("Refining broad genres", heads, [[f"{share:.0%}" for share in found]])
