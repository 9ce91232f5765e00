"""One metric's value for one run, with what decides how it may be compared."""

from typing import Literal, TypeVar

from pydantic import Field

from tfgeval.arrays import Array
from tfgeval.stats.series import Estimate

Values = TypeVar("Values", float, Array)


class Score(Estimate):
    count: int = Field(0, description="Rows behind the value: frames, windows or tokens.")
    signature: str | None = Field(None, description="Values are comparable only under equal signatures.")
    reference: float | None = Field(None, description="The same metric on the real video.")
    conditions: str | None = Field(None, description="For timings: hardware, warm-up, scope and origin.")
    aspect: str = Field("", description="picture, identity, sync, motion, voice, timing or other.")
    unit: str = ""
    direction: Literal["higher", "lower", "zero", "reference", "none"] = "none"
    additive: bool = Field(True, description="If false, the rows hold only for this very set of clips.")
    tolerance: float = 0.0
    relative_tolerance: float = 0.0
    gate: Literal["worse", "change", "never"] = "worse"
    bounds: tuple[float | None, float | None] = (None, None)
    digits: int = Field(3, ge=0, le=12)

    @property
    def target(self) -> float | None:
        """The best value, where that is neither the highest nor the lowest."""
        return {"zero": 0.0, "reference": self.reference}.get(self.direction)

    @property
    def ceiling(self) -> float | None:
        """A face that is more like the person than the real video is has only moved less."""
        return self.reference if (self.aspect, self.direction) == ("identity", "higher") else None

    @property
    def by_size(self) -> bool:
        """A signed offset is judged by each clip's size, so that early and late clips do not cancel."""
        return self.direction == "zero" and self.unit == "ms"

    @property
    def by_count(self) -> bool:
        """A distance between two sets, such as FID, moves with the number of their members."""
        return not self.additive and self.direction == "lower" and self.aspect != "sync"

    def badness(self, value: Values) -> Values | None:
        """A number that is lower for better values. None where no side is known to be better."""
        if self.ceiling is not None:
            return (self.ceiling - value + abs(self.ceiling - value)) / 2
        if self.direction in ("higher", "lower"):
            return -value if self.direction == "higher" else value
        return None if self.target is None else abs(value - self.target)
