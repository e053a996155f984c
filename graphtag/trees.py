"""A genre tree as plain data: each genre with its parents. Top-level genres have none."""

from collections.abc import Iterable, Mapping, Sequence

Tree = dict[str, tuple[str, ...]]


def closure(names: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    """Return the names and all that the links lead to from them."""
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += links.get(name, ())
    return found
