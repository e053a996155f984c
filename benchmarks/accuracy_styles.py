"""What a table of artists' genres adds, for artists that have no labelled song."""

import csv
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import real_fields, starter_calibration
from benchmarks.accuracy_filling import _HEADS, _cells, outcomes, real_library, songs_of
from benchmarks.papers_shared import table
from graphtag.engine.estimator import best_guesses
from graphtag.engine.hierarchy import most_specific, raise_parents
from graphtag.engine.protocol import MIN_SCORE, Rows
from graphtag.inference.columns import columns_with_styles, columns_with_zero_shot, style_meanings
from graphtag.inference.styles import StyleIndex
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.builtin import standard_name
from graphtag.songs.artists import artist_key, performers
from graphtag.store.styles import KnownFor
from graphtag.writing.choosing import is_multilabel

TABLES = None, "lastfm-2011", "everynoise"


def with_styles(folder, songs, name, *, swapped=0.0):
    """Add a table's styles. A share of its artists is `swapped` for others, as namesakes would be."""
    if name is None:
        return songs
    known = {}
    with (folder / "artist-genres" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            known.setdefault(artist_key(row["artist"]), []).append(
                KnownFor(row["genre"], float(row["weight"]), name)
            )
    chance, entries = np.random.default_rng(0), list(known.values())
    known = {
        key: entries[chance.integers(len(entries))] if chance.random() < swapped else known[key]
        for key in known
    }
    keys = [artist_key(next(iter(performers(artist).main), "")) for artist in songs.artists]
    distinct, places = np.unique(keys, return_inverse=True)
    by_artist = [known.get(key, []) if key else [] for key in distinct]
    index = StyleIndex.fit(filter(None, by_artist))
    own = [
        name
        for name, used in zip(songs.names, raise_parents(songs.Y > 0, songs.parents).any(axis=0), strict=True)
        if used
    ]
    columns = columns_with_styles(songs.columns, own, index, songs.vocabulary)
    return replace(
        songs,
        X=songs.X | index.encode(by_artist, places),
        Y=np.pad(songs.Y, ((0, 0), (0, len(columns.names) - len(songs.names)))),
        names=columns.names,
        parents=columns.parents,
        columns=columns,
        prior_columns=columns.zero_shot_matrix(),
        style_meanings=style_meanings(columns, index, songs.vocabulary),
    )


def unlabelled(songs):
    """Return the songs as a library that has no labels, and so none of the set's names."""
    columns = columns_with_zero_shot([], {}, Vocabulary("genres"), own_tree=False)
    return replace(
        songs,
        Y=np.zeros((len(songs.Y), len(columns.names)), np.int8),
        names=columns.names,
        parents=columns.parents,
        columns=columns,
        vocabulary=Vocabulary("genres"),
        prior_columns=columns.zero_shot_matrix(),
    )


def translated(labelled, songs, *, free):
    """Return the set's labels in the built-in names of `songs`."""
    meanings = [
        {standard_name(name), *starter_calibration.meaning(name, free=free)} for name in labelled.names
    ]
    return (labelled.Y > 0) @ np.array([[name in meant for name in songs.names] for meant in meanings])


def judged(model, songs, rows, truth):
    """Return counts: songs, best guesses right, filled, confident guesses, those right, and the stated right.

    A guess is right if the song has that genre, or one above or below it.
    """
    lineage = raise_parents(np.eye(truth.shape[1], dtype=bool), songs.parents)
    right = truth[rows] @ (lineage | lineage.T)
    scores = model.score(Rows(songs.X, rows))
    confident = most_specific(scores.confident, songs.parents)
    if not is_multilabel((songs.Y > 0).sum(axis=1)):  # Then `fill` gives a song only its best genre.
        confident &= np.arange(truth.shape[1]) == (scores.values * confident).argmax(axis=1)[:, None]
    which, columns = np.nonzero(confident)
    stated = (
        len(which)
        and model.expected_precision(Rows(songs.X, rows[which]), columns, scores.values[confident])[0]
    )
    best = right[np.arange(len(rows)), best_guesses(scores)].sum()
    return np.array(
        [
            len(rows),
            best,
            confident.any(axis=1).sum(),
            len(which),
            right[confident].sum(),
            stated * len(which),
        ]
    )


def with_labels(folder, name, source, *, swapped=0.0, hidden_folds=1, **settings):
    """Judge each of five folds of artists, by a model that lacks the labels of `hidden_folds` of them."""
    songs, counts = with_styles(folder, songs_of(folder, name), source, swapped=swapped), 0
    folds = np.random.default_rng(0).permutation(songs.groups.max() + 1)[songs.groups] % 5
    for fold in range(5):
        model = songs.fit(songs.Y * ((folds - fold) % 5 >= hidden_folds)[:, None], **settings)
        counts += judged(model, songs, np.flatnonzero((folds == fold) & songs.Y.any(axis=1)), songs.Y > 0)
    return counts


def without_labels(folder, name, source, *, swapped=0.0, **settings):
    labelled = songs_of(folder, name)
    songs = with_styles(folder, unlabelled(labelled), source, swapped=swapped)
    truth = translated(labelled, songs, free=name == "collection")
    return judged(songs.fit(songs.Y, **settings), songs, np.flatnonzero(labelled.Y.any(axis=1)), truth)


def looked_up(folder, name, source):
    """Count the songs, the filled and the right, if each gets the genre that most of its styles lie under."""
    labelled = songs_of(folder, name)
    songs = with_styles(folder, unlabelled(labelled), source)
    under = songs.style_meanings.under & np.array([not parents for parents in songs.parents])
    votes = (under[songs.X["styles"]] * songs.X["style_weights"][..., None]).sum(axis=1)
    right = translated(labelled, songs, free=False)[np.arange(len(votes)), votes.argmax(axis=1)] > 0
    return np.array([len(votes), votes.any(axis=1).sum(), (right & votes.any(axis=1)).sum()])


def cell(counts):
    songs, best, filled, confident, right, stated = counts
    return f"{best / songs:.2f}; {filled / songs:.0%} at {right / confident:.0%} ({stated / confident:.0%})"


def styles(folder):
    def rows():
        for name, swapped in (("moods", 0), ("moods", 0.2), ("genres", 0), ("collection", 0)):
            title = f"`{name}`" + (", a fifth swapped" if swapped else "")
            for labels, measure in (("with", with_labels), ("none", without_labels)):
                yield [title, labels, *(cell(measure(folder, name, one, swapped=swapped)) for one in TABLES)]

    heads = ["Set", "Labels", "No table", *(f"`{name}.csv`" for name in TABLES[1:])]
    table("New artists: best guess right; filled, and of those right (stated)", heads, rows())


def fill(folder):
    """What `fill` writes into the empty fields of `genres` and `moods` together."""
    cases = {
        "no labels, offline": partial(without_labels, source=None),
        "no labels, with `everynoise.csv`": partial(without_labels, source="everynoise"),
        "60% of the artists labelled, offline": partial(with_labels, source=None, hidden_folds=2),
        "the same, with `everynoise.csv`": partial(with_labels, source="everynoise", hidden_folds=2),
    }

    def filled(measure, min_score):
        counts = sum(measure(folder, name, min_score=min_score) for name in ("genres", "moods"))
        songs, _, filled, confident, right, _ = counts
        return f"{filled / songs:.0%} at {right / confident:.1%}"

    scores = MIN_SCORE, 0.7, 0.6
    rows = ([title, *(filled(measure, score) for score in scores)] for title, measure in cases.items())
    table("Empty genres filled, and of those right, by min_score", ["", *map(str, scores)], rows)
    plain = {one: sum(looked_up(folder, name, one) for name in ("genres", "moods")) for one in TABLES[1:]}
    rows = (
        [one, f"{filled / songs:.0%} at {right / filled:.1%}"]
        for one, (songs, filled, right) in plain.items()
    )
    table("A plain look-up", ["Table", "Filled, and of those right"], rows)


def styles_in_libraries(folder):
    def rows():
        for source in TABLES:
            libraries = {
                name: with_styles(folder, real_library(folder, name), source) for name in real_fields.NAMES
            }
            found = {name: outcomes(songs, 0.3) for name, songs in libraries.items()}
            yield from ([source or "none", f"`{name}`", *_cells(*outcome)] for name, outcome in found.items())
            yield [source or "none", "all five", *_cells(*map(np.vstack, zip(*found.values(), strict=True)))]

    table("Real libraries' fields on meaningless sound, with a table", ["Table", "Library", *_HEADS], rows())
