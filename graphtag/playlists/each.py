"""One question, asked for every genre or tag."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from graphtag.kinds import Kind
from graphtag.results import Question, Song
from graphtag.search.questions import answer
from graphtag.search.reading import Reader
from graphtag.trees import closure

_NOT_IN_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 200


def answers_by_label(reader: Reader, kind: Kind, question: Question) -> dict[str, list[Song]]:
    """For each label that leaves any song. A genre above all the others would list the whole library."""
    tree = reader.labels(kind)[0].tree
    found = {}
    for name in sorted(tree):
        if not _is_above_all(name, tree):
            where = replace(question.where, **{kind: (name, *getattr(question.where, kind))})  # type: ignore[arg-type]
            found[name] = [one.song for one in answer(reader, replace(question, where=where))]
    return {name: songs for name, songs in found.items() if any(not song.missing for song in songs)}


def file_names(label: str, ending: str) -> Iterator[str]:
    """Names that every system takes, for the label's playlist: the first choice, then the next."""
    stem = _NOT_IN_NAMES.sub("_", label.encode()[:_MAX_NAME_BYTES].decode(errors="ignore"))
    stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
    yield stem + ending
    yield from (f"{stem} ({number}){ending}" for number in count(2))


def _is_above_all(name: str, tree: Mapping[str, Sequence[str]]) -> bool:
    return not tree[name] and len(tree) > 1 and all(name in closure([other], tree) for other in tree)
