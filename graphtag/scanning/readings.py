"""What a scan tells the owner about the new values of genre and mood fields."""

from collections.abc import Mapping

from graphtag.kinds import Kind
from graphtag.labels import derive
from graphtag.labels.vocabulary import Vocabulary
from graphtag.loaders.genres.junk import junk_reason
from graphtag.loaders.genres.reading import looks_joined
from graphtag.names import label_key
from graphtag.results.tidying import Reading
from graphtag.workspace import Workspace


def readings(ws: Workspace, new_values: Mapping[tuple[Kind, str], int]) -> list[Reading]:
    """Return the values that were not simply taken as they stand, those with the most songs first."""
    vocabularies = derive.vocabularies(ws.db) if new_values else {}
    found = (_reading(vocabularies[kind], value, songs) for (kind, value), songs in new_values.items())
    return sorted(filter(None, found), key=lambda one: (one.kind, -one.songs, one.value))


def _reading(vocabulary: Vocabulary, value: str, songs: int) -> Reading | None:
    kind, found = vocabulary.kind, tuple(vocabulary.labels_in(value))
    if found and vocabulary.is_merged(value):
        return None
    if not found:
        return Reading(kind, value, "passed over", (), songs, junk_reason(value) or "not a genre")
    if len(found) > 1:
        return Reading(kind, value, "split", found, songs)
    if label_key(found[0]) != label_key(value):
        return Reading(kind, value, "respelled", found, songs)
    if kind == "genres" and looks_joined(value) and not vocabulary.is_owners(value):
        return Reading(kind, value, "left whole", found, songs, "no part of it is known as a genre")
    return None
