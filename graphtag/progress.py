"""The callback by which long tasks report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a step's description, how much of it is done, and its total (0 if unknown)."""


def quiet(step: str, done: int, total: int) -> None:
    """Ignore a report of progress."""
