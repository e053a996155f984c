"""Proposals that follow from the genres' songs: their sound, their artists and their albums."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from graphtag.engine.hierarchy import most_specific_names
from graphtag.engine.protocol import Ints
from graphtag.inference.catalogue import load_catalogue
from graphtag.inference.review import suspect_labels
from graphtag.loaders.genres.builtin import ancestors_of, genres_with, standard_name
from graphtag.results.tidying import Proposal
from graphtag.songs.albums import split_disc
from graphtag.songs.artists import artist_key
from graphtag.store.artists import Credit
from graphtag.tidying.company import Companies
from graphtag.tidying.genres import Genres
from graphtag.trees import closure
from graphtag.workspace import Workspace

Credits = Mapping[str, Credit]
_FEWEST_SONGS = 2  # on an album, and on its artist's other albums
_MOST, _FEW = 0.6, 0.2  # shares of the artist's other songs


def artists_names(genres: Genres, credits: Credits) -> Iterator[Proposal]:
    """Unknown genres that only repeat the artist of most of their songs."""
    for name in genres.unknown:
        ids, key = genres.ids(name), artist_key(name)
        own = sum(key in map(artist_key, credits[id].artists + credits[id].guests) for id in ids)
        if 2 * own > len(ids):
            yield genres.propose("junk", name, None, "the name of the songs' artist")


def loose_genres(ws: Workspace, genres: Genres, credits: Credits) -> Iterator[Proposal]:
    """Places for the genres that their names do not place. One with no place may be no genre."""
    snapshot, loose, unknown = genres.snapshot, genres.unknown, set(genres.unknown)
    if genres.vocabulary.rules.own_tree:
        loose = [name for name in genres.open_to_change if not snapshot.tree[name]]
    columns = sorted(set(snapshot.columns) - {below for name in loose for below in snapshot.family(name)})
    if not loose or not columns:
        return
    companies, rows = _companies(ws, genres, credits, columns, loose)
    for name in (name for name in loose if len(rows[name])):
        company, named = companies.of(rows[name]), _named_places(genres, name)
        by_word = [c for c, column in enumerate(columns) if column in named and company.lifts[c] > 1]
        likely = [c for c in by_word or company.parents if len(rows[columns[c]]) > len(rows[name])]
        shares = {columns[c]: company.shares[c] for c in likely}
        if best := max(most_specific_names(shares, snapshot.tree), key=shares.__getitem__, default=None):
            hint = f"may be short for {named[best]}, and " if by_word else ""
            reason = (
                f"{hint}{shares[best]:.0%} of the songs with a similar sound or the same artist are {best}"
            )
            yield genres.propose("parent", name, best, reason)
        elif name in unknown and not genres.vocabulary.is_owners(name) and companies.is_stray(rows[name]):
            reason = "its songs do not sound alike, and their artists have other genres"
            yield genres.propose("junk", name, None, reason)


def _companies(
    ws: Workspace, genres: Genres, credits: Credits, columns: Sequence[str], loose: Sequence[str]
) -> tuple[Companies, dict[str, Ints]]:
    """The songs that have a genre, and the rows of each genre's songs among them."""
    snapshot, catalogue = genres.snapshot, load_catalogue(ws)
    labelled = catalogue.rows(snapshot.songs_with(snapshot.columns))
    rows: dict[str, Ints] = {
        name: np.searchsorted(labelled, catalogue.rows(snapshot.songs_with(snapshot.family(name))))
        for name in (*columns, *loose)
    }
    members = [rows[name] for name in columns]
    places = np.concatenate(members), np.repeat(np.arange(len(columns)), list(map(len, members)))
    Y = sparse.csr_array((np.ones(len(places[0])), places), shape=(len(labelled), len(columns)))
    artists = [(credits[id].artists or (credits[id].album or id,))[0] for id in catalogue.names(labelled)]
    numbers = np.unique(artists, return_inverse=True)[1]
    return Companies(catalogue.points["timbre"][labelled], numbers, Y), rows


def _named_places(genres: Genres, name: str) -> dict[str, str]:
    """The library's genres that a name such as `Hardcore` may be short for a kind of, with that kind."""
    found = {}
    for genre in () if standard_name(name) else genres_with(name):
        if label := next(filter(None, map(genres.vocabulary.nearest, (genre, *ancestors_of(genre)))), None):
            found[label] = genre
    return found


def albums(ws: Workspace, genres: Genres, credits: Credits) -> Iterator[Proposal]:
    """Albums most of whose songs sound unlike their genre, and whose artist is another genre elsewhere."""
    by_artist: dict[tuple[str, ...], list[str]] = {}
    for id, credit in credits.items():
        if credit.artists:
            by_artist.setdefault(credit.artists[:1], []).append(id)
    if not any(len({credits[id].album for id in ids}) > 1 for ids in by_artist.values()):
        return
    for suspect in suspect_labels(ws, "genres", None, by="album"):
        song, name, ids = suspect.song, suspect.name, sorted(suspect.songs or ())
        artists = {credits[id].artists[:1] for id in ids}
        songs = by_artist.get(artists.pop(), []) if len(artists) == 1 else []
        elsewhere = [id for id in songs if credits[id].album != credits[song.id].album]
        others = [genres.of_songs[id] for id in elsewhere if id in genres.of_songs]
        enough = min(len(ids), len(others)) >= _FEWEST_SONGS
        if enough and (usual := _usual_instead(name, others, genres.snapshot.tree)):
            reason = f"it sounds unlike {name}, and its artist's other songs are mostly {usual}"
            album = f"{credits[song.id].artists[0]} - {split_disc(song.album or '')[0]}"
            yield genres.propose("album", name, usual, reason, album=album, ids=ids)


def _usual_instead(
    name: str, songs: Sequence[Sequence[str]], tree: Mapping[str, Sequence[str]]
) -> str | None:
    """The genre of most of the songs, if few of them have the named one and it is of another family."""
    counts = Counter(genre for given in songs for genre in closure(given, tree))
    family = closure([name], tree)
    if any(counts[genre] > _FEW * len(songs) for genre in family):
        return None
    usual = most_specific_names(sorted(g for g in counts if counts[g] >= _MOST * len(songs)), tree)
    return max(usual, key=counts.__getitem__, default=None)
