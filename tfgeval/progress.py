"""How long work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Takes the stage in words, how much of it is done, and how much there is (0 if that is not known)."""


def unheard(stage: str, done: float, total: float) -> None:
    """For a caller that does not listen."""
