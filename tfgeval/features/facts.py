"""What a feature may require of a pair of clips. `inspection.facts` finds which of these hold."""

from dataclasses import dataclass
from typing import Literal

Side = Literal["reference", "generated"]
REFERENCE: Side = "reference"
GENERATED: Side = "generated"


@dataclass(frozen=True)
class Fact:
    name: str
    side: Side | None = None


def has_clip(side: Side) -> Fact:
    return Fact("clip", side)


def has_pictures(side: Side) -> Fact:
    return Fact("pictures", side)


def has_mesh(side: Side) -> Fact:
    return Fact("mesh", side)


def has_words(side: Side) -> Fact:
    return Fact("words", side)


SAME_WORDS = Fact("same words")
"""Both sides say the same, though perhaps in another voice and at another pace."""
SAME_SPEECH = Fact("same speech")
"""Both sides speak to one sound track."""
SAME_FRAMING = Fact("same framing")
"""The pictures can be compared as two sets."""
SAME_FRAMES = Fact("same frames")
"""The pictures can be compared frame by frame."""


@dataclass(frozen=True)
class Missing:
    """Stands where a value cannot be had."""

    reason: str
    lasting: bool = True
    """Whether the data are the cause. Otherwise it is this machine, and another try may succeed."""
