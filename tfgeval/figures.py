"""What a metric may show beside its number. Reports draw these without knowing the metric."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Line(BaseModel):
    label: str
    x: list[float]
    y: list[float]
    marks: list[int] = []
    """Indices of the points to draw as dots."""
    mark_labels: list[str] = []
    """A word beside each dot, in the order of `marks`."""
    role: Literal["generated", "real", "guide"] = "generated"
    """A report draws a generated line in its system's colour, a real one in ink, and a guide dashed."""


class Plot(BaseModel):
    kind: Literal["plot"] = "plot"
    title: str
    caption: str = ""
    """How to read it, in a sentence or two."""
    x_label: str
    y_label: str
    lines: list[Line]
    equal_axes: bool = False
    value_on_x: bool = False
    """The x axis is in the metric's own unit, so a report marks there the value that its tables show."""


class Table(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    caption: str = ""
    """How to read it, in a sentence or two."""
    columns: list[str]
    rows: list[list[str | int | float | None]]


Figure = Annotated[Plot | Table, Field(discriminator="kind")]
