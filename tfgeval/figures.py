"""What a metric may show beside its number. Reports draw these without knowing the metric."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Line(BaseModel):
    label: str
    x: list[float]
    y: list[float]
    marks: list[int] = []
    """Indices of the points to draw as dots."""


class Plot(BaseModel):
    kind: Literal["plot"] = "plot"
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    equal_axes: bool = False


class Table(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]


Figure = Annotated[Plot | Table, Field(discriminator="kind")]
