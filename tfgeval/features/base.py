"""The feature contract. A feature is something costly that is computed once, and that metrics share.

Modules here and in `metrics` import only numpy at the top, so that a warm run starts quickly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeVar,
    dataclass_transform,
    get_args,
    get_type_hints,
)

from tfgeval.arrays import Array, Image
from tfgeval.features.facts import GENERATED as GENERATED
from tfgeval.features.facts import REFERENCE as REFERENCE
from tfgeval.features.facts import SAME_FRAMES, Fact, Missing, has_pictures
from tfgeval.features.facts import Side as Side
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice
from tfgeval.options import Options

T = TypeVar("T")
_FROM_OPTIONS = "from the run's options"

Option = Annotated[T, _FROM_OPTIONS]
"""Marks a field that takes the run's option of its name, as in `stride: Option[int] = 1`."""


@dataclass_transform(frozen_default=True)
class _Frozen:
    """Makes every subclass a frozen dataclass, so that no parameter can be left out of a cache key."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True)(cls)
        del cls.__setattr__, cls.__delattr__  # else a subclass could not carry the decorator as well

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen. Keep state in an Extractor.")


class Feature(_Frozen, Generic[T]):
    """Computed once per clip, from the whole values of its inputs.

    A subclass states its `id` and, in brackets, the type of its value: an array, or a dataclass of arrays,
    numbers and text. Its fields are its parameters, and equal features are computed once. One that looks at
    a single clip of the pair has a field `side`, and hands it to its inputs.
    """

    id: ClassVar[str]
    """Names it in cache keys and signatures. Moving or renaming the class changes neither."""
    version: ClassVar[int] = 1
    """Raise it when the numbers change."""
    output: ClassVar[Any] = Array

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in vars(cls).get("__orig_bases__", ()):
            if (stated := get_args(base)) and not isinstance(stated[0], TypeVar):
                cls.output = stated[0]

    def requires(self) -> tuple[Fact, ...]:
        """What must hold of the clips. Where it does not, there is no value and nothing is computed."""
        return ()

    def inputs(self) -> "tuple[Feature, ...]":
        """The features whose values it is given, in this order."""
        return ()

    def weights(self) -> tuple[str, ...]:
        """The names of the weights that it loads."""
        return ()

    def checksums(self) -> Mapping[str, str]:
        """Of any fitted tables that it reads from its package, by name."""
        return {}

    def notices(self, value: T, /) -> Sequence[Notice]:
        """What its value says of the clip. The result has them even where no metric could be measured."""
        return ()

    def configured(self, options: Options) -> Self:
        """With its `Option` fields set."""
        given: dict[str, Any] = {}
        for name in option_fields(self):
            if name in Options.model_fields:
                given[name] = getattr(options, name)
            elif name in options.metric_options:
                given[name] = options.metric_options[name]
        return replace(self, **given) if given else self

    def compute(self, runtime: Runtime, /, *inputs: Any, **_: Any) -> T:
        """Its value. Raises `Unmeasurable`, with the reason, where the data give none."""
        raise NotImplementedError


def option_fields(feature: Feature) -> dict[str, Any]:
    """The type of each `Option` field of a feature."""
    kind: Any = type(feature)
    return _option_fields(kind)


@cache
def _option_fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    annotated = {field.name: get_args(hints[field.name]) for field in fields(kind)}
    return {name: parts[0] for name, parts in annotated.items() if _FROM_OPTIONS in parts}


class Maybe(Feature[Any]):
    """An optional input: the value of `feature`, or None where the data give none."""

    feature: Feature


class CorpusFeature(Feature[T]):
    """Computed for many clips in one call, for programs that are slow to start. It takes no frames."""

    def compute_many(self, runtime: Runtime, clips: Sequence[tuple[Any, ...]]) -> list[T | Missing]:
        """One value for each clip's tuple of inputs; a value depends on no other clip."""
        raise NotImplementedError


@dataclass(frozen=True)
class Frames:
    """Consecutive frames of one clip, all of one size."""

    pixels: list[Image]
    """Each is height x width x 3, uint8 RGB. Do not write to them."""
    index: Array
    time: Array
    """Seconds from the clip's first frame, the clock that its sound is on too."""
    face: tuple[float, float] | None = None
    """Where several faces show: the centre of the one to score, as fractions of the width and height."""
    pixel_aspect: float = 1.0
    """A pixel's width over its height, as displayed."""


class Extractor(Generic[T]):
    """One clip's pass through a `FrameFeature` that keeps state from frame to frame."""

    def push(self, frames: Frames, /, *inputs: Any, **_: Any) -> T | None:
        """The next rows, if any. All rows are joined along the first axis."""
        raise NotImplementedError

    def finish(self) -> T | None:
        """Rows that were held back until the clip's end."""
        return None


class FrameFeature(Feature[T]):
    """Computed while one side's frames stream past, at the clip's own rate.

    Its inputs are frame features of the same side with one row per frame; each arrives as the rows of the
    frames in hand. Override `extract`, or `start` to keep state. The batch size must not change the rows.
    """

    side: Side
    one_face: ClassVar[bool] = True
    """Whether its networks look at one face, and so need `Frames.face`."""

    def requires(self) -> tuple[Fact, ...]:
        return (has_pictures(self.side),)

    def extract(self, runtime: Runtime, frames: Frames, /, *inputs: Any, **_: Any) -> T | None:
        """The rows of these frames."""
        raise NotImplementedError

    def start(self, runtime: Runtime) -> Extractor[T]:
        """A new extractor for one clip."""
        return _Stateless(self, runtime)


@dataclass(frozen=True)
class _Stateless(Extractor[T]):
    feature: FrameFeature[T]
    runtime: Runtime

    def push(self, frames: Frames, /, *inputs: Any) -> T | None:
        return self.feature.extract(self.runtime, frames, *inputs)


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


class PairFeature(Feature[T]):
    """Computed while paired frames of one size stream past.

    Its inputs are frame features of either side with one row per frame; each arrives as the rows of the
    paired frames. It has no value where the clips do not correspond frame by frame.
    """

    def requires(self) -> tuple[Fact, ...]:
        return SAME_FRAMES, has_pictures(REFERENCE), has_pictures(GENERATED)

    def extract(self, runtime: Runtime, pairs: Pairs, /, *inputs: Any, **_: Any) -> T | None:
        """The rows of these pairs."""
        raise NotImplementedError


@dataclass(frozen=True)
class Timed:
    """Values with the second at which each holds. NaN stands where there is none."""

    time: Array
    value: Array
