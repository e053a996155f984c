"""Proposals that follow from the genres' names."""

from collections import Counter
from collections.abc import Iterator

from graphtag.loaders.genres.builtin import ancestors_of, genre_key, standard_name, usual_name
from graphtag.loaders.genres.junk import junk_reason
from graphtag.loaders.genres.reading import split_value
from graphtag.loaders.genres.typos import is_slip_of, mistyped_genres, written_out
from graphtag.results.tidying import Proposal
from graphtag.songs.artists import artist_key
from graphtag.store import artists
from graphtag.store.connection import Runner
from graphtag.tidying.genres import Genres

_MORE_USUAL = 3  # times the songs of a name, that another needs for the name to count as its typo


def junk(genres: Genres) -> Iterator[Proposal]:
    """What a scan passes over in a field, but takes from a table or a folder's name."""
    for name in genres.open_to_change:
        if not standard_name(name) and (reason := junk_reason(name)):
            yield genres.propose("junk", name, None, reason)


def synonyms(genres: Genres) -> Iterator[Proposal]:
    """Names for one genre go to the one in the owner's tree, or else to the one with the most songs."""
    groups: dict[str, list[str]] = {}
    for name in genres.snapshot.tree:
        if genres.songs(name) or genres.is_placed_by_owner(name):
            groups.setdefault(_family(name), []).append(name)
    for names in groups.values():
        best = max(sorted(names), key=lambda name: (genres.is_placed_by_owner(name), genres.songs(name)))
        for name in names:
            if name != best and not genres.is_placed_by_owner(name):
                same = genre_key(name) == genre_key(best)
                yield genres.propose(
                    "merge", name, best, "another spelling" if same else "two names for one genre"
                )


def typos(genres: Genres) -> Iterator[Proposal]:
    """Unknown names that are a slip away from a much more usual genre of the library, or a built-in one."""
    songs = Counter({name: genres.songs(name) for name in genres.snapshot.members})
    ranked = [name for name, number in songs.most_common() if number]
    for name in (name for name in genres.open_to_change if not standard_name(name)):
        meant = [o for o in ranked if songs[o] >= _MORE_USUAL * songs[name] and is_slip_of(name, o)]
        meant += [genres.vocabulary.nearest(standard) or standard for standard in mistyped_genres(name)]
        if meant:
            yield genres.propose("merge", name, meant[0], "looks mistyped")
        elif (longer := written_out(name, ranked)) and all(
            _family(o) == _family(longer[0]) or _MORE_USUAL * songs[o] <= songs[longer[0]] for o in longer
        ):
            yield genres.propose("merge", name, longer[0], "looks abbreviated")


def parents(genres: Genres) -> Iterator[Proposal]:
    """A scan adds nothing to the owner's own tree. These are the places that the built-in one suggests."""
    holders = {  # An owner's Pop/Rock is the place for Pop and for Rock.
        genre_key(part): name
        for name in genres.snapshot.tree
        if genres.is_placed_by_owner(name)
        for part in split_value(name)
    }
    for name in genres.open_to_change if genres.vocabulary.rules.own_tree else ():
        for above in () if genres.snapshot.tree[name] else (name, *ancestors_of(name)):
            label = genres.vocabulary.nearest(above)
            for place in (label, holders.get(genre_key(above))):
                if place and place not in genres.snapshot.family(name):
                    reason = f"{place} includes it" if above == name else f"it is a kind of {above}"
                    yield genres.propose("parent", name, place, reason)


def _family(name: str) -> str:
    """What a name shares with its spellings and near-synonyms, and `Pop-Rock` with `Pop/Rock`."""
    standard = standard_name(name) or standard_name(" ".join(split_value(name))) or name
    return genre_key(usual_name(standard) or standard)


def artists_names(genres: Genres, db: Runner) -> Iterator[Proposal]:
    """Unknown genres that only repeat the artist of most of their songs."""
    for name in genres.unknown:
        credits, key = artists.credits(db, genres.ids(name)).values(), artist_key(name)
        if 2 * sum(key in map(artist_key, one.artists + one.guests) for one in credits) > len(credits):
            yield genres.propose("junk", name, None, "the name of the songs' artist")
