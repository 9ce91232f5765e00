"""A clip's own material as inputs. The engine supplies these, keyed by content and read only on demand.

Each has no value, with the reason, where the clip lacks it; wrap it in `Maybe` to get None instead.
"""

from dataclasses import dataclass

from tfgeval.features.base import Feature, Side


@dataclass(frozen=True)
class Source(Feature):
    pass


@dataclass(frozen=True)
class Sound(Source):
    """Mono float32 samples in [-1, 1] at 16 kHz; sample 0 sounds as the side's first frame shows.

    The generated side has `audio/<clip>`, else its own sound, else the reference's. The reference has its
    own, else in a self-driven run `audio/<clip>`. Only features take it: a warm run decodes nothing.
    """

    side: Side


@dataclass(frozen=True)
class OwnSound(Source):
    """The same, but only ever the sound in the side's own file: for judging speech that a system made."""

    side: Side


@dataclass(frozen=True)
class Transcript(Source):
    """The path of the `.txt` or `.TextGrid` file with the words that the side speaks."""

    side: Side


@dataclass(frozen=True)
class NoTranscript(Source):
    """True where the side has no `Transcript`; else it has no value."""

    side: Side


@dataclass(frozen=True)
class MeshFile(Source):
    """The path of a clip that is a mesh sequence (`.npy`)."""

    side: Side


@dataclass(frozen=True)
class Sidecar(Source):
    """The path of the file beside a clip that has its name and this suffix, such as `.csv`."""

    side: Side
    suffix: str


@dataclass(frozen=True)
class SamePerformance(Source):
    """True where the reference shows the same speech as the generated clip; else it has no value."""


@dataclass(frozen=True)
class Timing(Source):
    """The path of the run's `timing.json`."""


@dataclass(frozen=True)
class SameFraming(Source):
    """True where the pictures of the two sides can be compared as sets; else it has no value."""
