"""A song's genres as a person would give them."""

from graphtag.engine.hierarchy import raise_parents
from graphtag.engine.protocol import Bools, Parents


def most_specific(genres: Bools, parents: Parents) -> Bools:
    """The genres without those that another of the song's genres implies."""
    whole, specific = raise_parents(genres, parents), genres.copy()
    for child, above in enumerate(parents):
        for parent in above:
            specific[:, parent] &= ~whole[:, child]
    return specific
