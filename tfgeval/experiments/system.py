"""What an experiment asks of a system. A package offers one through the entry points `tfgeval.systems`."""

from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from pydantic import BaseModel

from tfgeval.arrays import Array
from tfgeval.experiments.noise import Part
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.results.model import MetricResult
from tfgeval.stats.series import Series

GROUP = "tfgeval.systems"
SHORTEST_SECONDS = 1

T = TypeVar("T")
Settings = dict[str, Any]
Sounds = Mapping[str, Array]


class Corpus(BaseModel):
    """The data as one system needs it."""

    folder: Path
    digest: str
    """Of the content."""
    test: dict[str, int]
    """The frames to be scored of each test clip."""
    summary: str
    size: tuple[int, int]
    """Height and width."""
    reference: Path | None = None
    """The real clips, where runs do not hold them."""


class Split(BaseModel):
    held_out_seconds: float
    test_seconds: float


class System(Protocol):
    name: str

    def identity(self, weights: Weights, device: str) -> str:
        """Changes whenever the same data and settings may give other frames. It also fetches the weights."""

    def open(self, data: Path, split: Split, scratch: Path, runtime: Runtime | None) -> Corpus | None:
        """What needs preparing is kept in `scratch`. Without a `runtime` that is left undone, giving None."""

    def sounds(self, corpus: Corpus, part: Part) -> Sounds:
        """The clean sound of each clip."""

    def render(self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime) -> None:
        """Write a run folder of the test clips, driven by `sounds` but holding their clean sound."""


@runtime_checkable
class Trainable(System, Protocol):
    def settings(self, schedule: str, changes: Settings) -> Settings:
        """All settings, checked. `changes` includes the `seed`."""

    def seconds(self, settings: Settings, corpus: Corpus | None, split: Split) -> tuple[float, float]:
        """Roughly what a training and a rendering take on one core."""

    def train(
        self,
        corpus: Corpus,
        model: Path,
        settings: Settings,
        sounds: Sounds | None,
        depth_bias: Array | None,
        runtime: Runtime,
    ) -> None:
        """Train into the folder `model`, going on from what is there."""

    def describe(self, settings: Settings, weights: Weights) -> str:
        """The schedule, in a sentence for the tables' notes."""

    def footage(self, data: Path, split: Split, folder: Path) -> bool:
        """Whether `data` was prepared for this system. If so, write its test clips as videos in `folder`."""


@runtime_checkable
class Turnable(Protocol):
    """A system that can show the head from other angles."""

    most_degrees: Mapping[str, float]
    """Of `yaw` and of `pitch`, either way."""

    def render_turned(
        self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime, **angles: float
    ) -> None:
        """`render`, with the face turned by `yaw` to the picture's right and by `pitch` upwards."""


@runtime_checkable
class Measuring(Protocol):
    """A system that measures its own models on what no video shows, such as their depth."""

    outcomes: Mapping[str, MetricResult]
    """How each is to be read. Their values are None."""

    def measure(self, corpus: Corpus, model: Path, runtime: Runtime) -> Mapping[str, Mapping[str, Series]]:
        """The rows of each outcome, by test clip."""


def installed() -> dict[str, Any]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def last_seconds(lengths: Sequence[tuple[T, float]], seconds: float) -> list[tuple[T, float]]:
    """The clips that make up the last `seconds`, and how much of each one's end. A mere sliver is dropped."""
    chosen: list[tuple[T, float]] = []
    for clip, length in reversed(lengths):
        if chosen and seconds < min(SHORTEST_SECONDS, length):
            break
        chosen.insert(0, (clip, min(length, seconds)))
        seconds -= length
    return chosen
