"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a step's description, how much of it is done, and its total (0 if unknown)."""


def quiet(step: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
