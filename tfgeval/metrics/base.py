"""The metric contract.

Every metric ends as weighted rows in time, and its value is their weighted mean. Intervals, paired tests,
per-clip tables and timelines work on those rows alone. A statistic that is no mean (FID, the peak of a
curve) gives rows of its value plus each row's first-order influence on it, and is not `additive`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.features.base import Feature
from tfgeval.figures import Figure
from tfgeval.networks.registry import WeightsFile
from tfgeval.notices import Notice

Direction = Literal["higher", "lower", "zero", "reference", "none"]
"""Which way is better: `zero` is nearer zero, `reference` is nearer the real video's value."""
Aspect = Literal["picture", "identity", "sync", "motion", "voice", "timing", "other"]
Gate = Literal["worse", "change", "never"]
"""What fails the default gate, once it is clear and over the tolerance."""


@dataclass(frozen=True)
class Rows:
    """One clip's share of a metric. Rows that are not finite are left out."""

    time: Array
    """Seconds into the clip. Two systems' rows are paired by it."""
    value: Array
    weight: Array | None = None
    figures: Sequence[Figure] = ()
    notices: Sequence[Notice] = ()
    basis: str = ""
    """For a metric that has more than one yardstick: the one that was used. It enters the signature."""

    def __post_init__(self) -> None:
        for name in ("time", "value") if self.weight is None else ("time", "value", "weight"):
            object.__setattr__(self, name, np.asarray(getattr(self, name)))
            if getattr(self, name).shape != (len(self.time),):
                raise InputError(f"Rows need a {name} for each time, not {getattr(self, name).shape}.")

    def mean(self) -> float:
        return float(np.average(self.value, weights=self.weight))


@dataclass(frozen=True)
class Pooled:
    """What `Metric.pool` makes of all the clips."""

    rows: Mapping[str, Rows]
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The reason for each clip that has no value of its own."""
    clip_values: Mapping[str, float] = field(default_factory=dict)
    """For a metric that is not additive: the clips' own values, where they have any."""
    figures: Sequence[Figure] = ()
    reason: str | None = None
    """Why the run as a whole has no value, though clips may have theirs."""
    notices: Sequence[Notice] = ()


@dataclass(frozen=True)
class Reported:
    """A figure for the whole run that we did not measure from its clips."""

    value: float
    conditions: str


@dataclass(frozen=True, kw_only=True)
class Metric:
    """What a metric needs, how it is computed, and how its value is to be read."""

    name: str
    """Lower-case letters, digits and underscores."""
    summary: str
    """What it measures, in one plain sentence."""
    label: str = ""
    """The name that papers print, where that is not `name`."""
    aliases: tuple[str, ...] = ()
    """Other names that `--metrics` takes."""
    aspect: Aspect = "other"
    unit: str = ""
    direction: Direction
    inputs: tuple[Feature, ...] = ()
    """The features whose values `measure` is given, in this order."""
    measure: Callable[..., Any]
    """From one clip's input values: `Rows`, or with `pool` a record. May raise `Unmeasurable`."""
    pool: Callable[[Mapping[str, Any]], Pooled] | None = None
    """For a metric that needs all clips at once. The mapping loads a clip's record on each access."""
    weights: Mapping[str, WeightsFile] = field(default_factory=dict)
    """For an outside metric: the files that its features load, by the names that they ask for."""
    additive: bool = True
    """Whether the mean over any subset of the rows is the metric on that subset."""
    per_run: bool = False
    """`measure` is called once, with the run's `timing.json`, and returns `Reported`."""
    beside_reference: bool = False
    """Also measure the real video, by turning the inputs' `side` to the reference."""
    tolerance: float = 0.0
    relative_tolerance: float = 0.0
    """The gate allows the larger of `tolerance` and this share of the baseline's value."""
    gate: Gate = "worse"
    bounds: tuple[float | None, float | None] = (None, None)
    """The least and greatest possible value; intervals stop there."""
    digits: int = 3
    version: int = 1
    """Raise it when the arithmetic changes."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise InputError(f"A metric's name takes a to z, digits and underscores, not {self.name!r}.")
        for value, kind in ((self.direction, Direction), (self.aspect, Aspect), (self.gate, Gate)):
            if value not in get_args(kind):
                raise InputError(f"{self.name}: choose one of {', '.join(get_args(kind))}, not {value!r}.")
        if not all(isinstance(given, Feature) for given in self.inputs):
            raise InputError(f"{self.name}: `inputs` takes instances of features, not {self.inputs!r:.80}.")
