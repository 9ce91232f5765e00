"""The ways in which work fails. Each message names what was found and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or argument is wrong. Commands print the message and exit with status 2."""


class Unreadable(InputError):
    """A media file cannot be decoded. In a run, only its own clip is lost."""


class NoValue(Exception):
    """A value will be null; the message is its reason."""


class Unmeasurable(NoValue):
    """The data do not hold what is needed (no face, no speech). The same data always fail alike."""


class Unavailable(NoValue):
    """This machine lacks what is needed (weights, a library, a program). Never cached."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest one that exists."""
    choices = sorted(known)
    near = get_close_matches(name.lower(), choices, n=1)
    hint = f"Did you mean {near[0]!r}? " if near else ""
    return InputError(f"Unknown {kind} {name!r}. {hint}Choose from: {', '.join(choices)}.")
