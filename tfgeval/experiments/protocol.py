"""An experiment's protocol: its split, grid, seeds and metrics."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tfgeval.documents import Typed, validate
from tfgeval.errors import unknown
from tfgeval.experiments.noise import LARGEST_SNR
from tfgeval.protocol import Protocol, load
from tfgeval.tables import column_key

MOST_CELLS = 10_000

Level = bool | int | float | str
Levels = Annotated[list[Level], Field(min_length=1)]


class Perturbation(Typed):
    """The axes of a grid that the suite applies itself. All others are settings of the system."""

    snr: float | None = Field(default=None, ge=-LARGEST_SNR, le=LARGEST_SNR)
    """Decibels. Without it the sound is clean."""
    noise_in: Literal["training", "test", "both"] = "both"
    gamma: float = Field(default=0.0, ge=0)
    yaw: float = 0.0
    pitch: float = 0.0

    @field_validator("noise_in", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @property
    def angles(self) -> dict[str, float]:
        """Empty for the footage's own view."""
        return {"yaw": self.yaw, "pitch": self.pitch} if self.yaw or self.pitch else {}

    def snr_in(self, part: str) -> float | None:
        return self.snr if self.noise_in in (part, "both") else None


class Experiment(Protocol):
    name: str = Field(default="custom", pattern=r"^\w[\w.-]{0,63}$")
    """Also the name of the folder that takes its tables."""
    system: str = "avist"
    """The installed system that it runs on, unless the user names another."""
    settings: dict[str, Level] = Field(default_factory=dict)
    """Changes to the system's preset that hold in every row."""
    outcomes: list[str] = Field(default_factory=list)
    """What the system measures of its own models, beside the `metrics`."""
    schedule: str = "quick"
    """Which of the system's presets to train."""
    held_out_seconds: float = Field(default=30, gt=0)
    """How much of the end of raw videos no training sees."""
    test_seconds: float = Field(default=12, ge=0.4)
    """How much of the end of that is rendered and scored."""
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(default=[0, 1, 2], min_length=1)
    """Every row of the grid is trained with each, so that rows can be compared seed by seed."""
    grid: list[dict[str, Levels]] = Field(min_length=1)
    """Each table gives every combination of its lists."""
    effects: list[str] = Field(default_factory=list)
    """Switches whose effect is stated: on minus off, over all rows that differ in nothing else."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if sum(math.prod(map(len, table.values())) for table in self.grid) * len(self.seeds) > MOST_CELLS:
            raise ValueError(f"the grid has over {MOST_CELLS} cells. Split it into several protocols")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is given twice. Remove one")
        if "seed" in self.axes:
            raise ValueError("seed is no axis of a grid. List them in `seeds`")
        for axis in self.effects:
            if axis not in self.axes:
                raise unknown("effect", axis, self.axes)
        return self

    @field_validator("grid")
    @classmethod
    def _plain_axes(cls, grid: list[dict[str, list[Level]]]) -> list[dict[str, list[Level]]]:
        plain = [{column_key(axis): levels for axis, levels in table.items()} for table in grid]
        if sum(map(len, plain)) < sum(map(len, grid)):
            raise ValueError("an axis is given twice in one table. Remove one")
        return plain

    @field_validator("effects")
    @classmethod
    def _plain_effects(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(map(column_key, names)))

    @property
    def axes(self) -> list[str]:
        return list(dict.fromkeys(axis for table in self.grid for axis in table))


def load_experiment(name: str | Path, **changes: Any) -> Experiment:
    """A shipped protocol or a file, with those `changes` that are not None."""
    found = load(Experiment, name)
    stated = found.model_dump(exclude_unset=True) | {"name": found.name.replace(" ", "_")}
    return validate(Experiment, stated | {k: v for k, v in changes.items() if v is not None}, name)
