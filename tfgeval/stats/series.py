"""Rows and estimates, as files store them."""

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Series(Stored):
    """One clip's rows of one metric. The metric is the weighted mean of all clips' values."""

    time: list[float] = Field(description="Seconds into the clip.")
    value: list[float] = Field(min_length=1)
    weight: list[float] | None = Field(None, description="All 1 when null.")

    @model_validator(mode="after")
    def _rows_line_up(self) -> "Series":
        if len({len(self.time), len(self.value), len(self.weight or self.value)}) > 1:
            raise ValueError("time, value and weight differ in length")
        if self.weight is not None and min(self.weight, default=0) <= 0:
            raise ValueError("weights must be positive")
        return self


class Estimate(Stored):
    value: float | None
    ci95: tuple[float, float] | None = None
    clips: int = 0
    reason: str | None = Field(None, description="Why the value is null.")
    ci_reason: str | None = Field(None, description="Why a value has no interval.")
