"""The feature contract.

A feature is a frozen dataclass: its fields are its parameters, and equal features are one node.
The engine derives its cache key and its share of a metric's signature from its class, version, fields,
the options and weights that it names, and its inputs. Raise `version` when its numbers change.

A feature that looks at one clip of the pair has a field `side`, and hands it to its inputs.
Modules here and in `metrics` import only numpy at the top, so that a warm run starts quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from tfgeval.arrays import Array, Arrays, Image
from tfgeval.errors import Unmeasurable
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options

Side = Literal["reference", "generated"]
REFERENCE: Side = "reference"
GENERATED: Side = "generated"


@dataclass(frozen=True)
class Context:
    runtime: Runtime
    options: Options


@dataclass(frozen=True)
class Feature:
    """Computed once per clip from the whole values of its inputs."""

    version: ClassVar[int] = 1

    def inputs(self, options: Options) -> "tuple[Feature, ...]":
        return ()

    def weights(self, options: Options) -> tuple[str, ...]:
        """The registry entries that it loads."""
        return ()

    def settings(self, options: Options) -> tuple[str, ...]:
        """The fields of `Options` that it reads. A field that names a file counts by its content."""
        return ()

    def compute(self, context: Context, /, *inputs: Any) -> Arrays:
        """Raises `Unmeasurable` or `Unavailable` where there is no value."""
        raise NotImplementedError


@dataclass(frozen=True)
class Maybe(Feature):
    """An optional input: the value of `feature`, or None where that has none."""

    feature: Feature


@dataclass(frozen=True)
class CorpusFeature(Feature):
    """Computed for many clips in one call, for programs that are slow to start. It takes no frames."""

    def compute_many(self, context: Context, clips: Sequence[tuple[Any, ...]]) -> list[Arrays | Unmeasurable]:
        """One outcome for each clip's tuple of inputs; an outcome depends on no other clip."""
        raise NotImplementedError


@dataclass(frozen=True)
class Frames:
    """Consecutive frames of one clip, all of one size."""

    pixels: list[Image]
    index: Array
    time: Array
    """Seconds from the clip's first frame, the clock that its sound is on too."""
    face: tuple[float, float] | None
    """Where several faces show: the centre of the one to score, as fractions of the width and height."""


class Extractor:
    """One clip's pass through a `FrameFeature` that keeps state from frame to frame."""

    def push(self, frames: Frames, /, *inputs: Any) -> Arrays:
        """The next rows. They are joined along the first axis; `{}` adds none."""
        raise NotImplementedError

    def finish(self) -> Arrays:
        """Rows that were held back until the clip's end."""
        return {}


@dataclass(frozen=True)
class FrameFeature(Feature):
    """Computed while one side's frames stream past, at the clip's own rate.

    Its inputs are frame features of the same side with one row per frame; each arrives as the rows of the
    frames in hand. Override `extract`, or `start` to keep state. The batch size must not change the rows.
    """

    side: Side
    one_face: ClassVar[bool] = True
    """Whether its networks look at one face, and so need `Frames.face`."""

    def extract(self, context: Context, frames: Frames, /, *inputs: Any) -> Arrays:
        raise NotImplementedError

    def start(self, context: Context) -> Extractor:
        return _Stateless(self, context)


@dataclass(frozen=True)
class _Stateless(Extractor):
    feature: FrameFeature
    context: Context

    def push(self, frames: Frames, /, *inputs: Any) -> Arrays:
        return self.feature.extract(self.context, frames, *inputs)


@dataclass(frozen=True)
class Pairs:
    """Frames of the two clips that show the same moments."""

    reference: Frames
    generated: Frames
    index: Array
    """The number of each pair within the clip."""

    @property
    def time(self) -> Array:
        return self.generated.time


@dataclass(frozen=True)
class PairFeature(Feature):
    """Computed while paired frames of one size stream past.

    Its inputs are frame features of either side with one row per frame; each arrives as the rows of the
    paired frames. It has no value where the clips do not correspond frame by frame.
    """

    def extract(self, context: Context, pairs: Pairs, /, *inputs: Any) -> Arrays:
        raise NotImplementedError
