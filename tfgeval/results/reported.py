"""Figures that papers report. They are shown with their citation and never ranked."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import Literal

from pydantic import Field

from tfgeval.documents import Typed, read_model


class ReportedTable(Typed):
    dataset: str
    source: str
    """Where in the paper the figures stand."""
    note: str = ""
    units: dict[str, str] = Field(default_factory=dict)
    rows: dict[str, dict[str, float]] = Field(min_length=1)
    """By system, then by the name of our nearest metric."""


class Paper(Typed):
    format: Literal[1]
    citation: str = Field(min_length=1)
    tables: list[ReportedTable] = Field(min_length=1)


def read_papers(folder: Path) -> dict[str, Paper]:
    """The papers in a folder, by the name of their file."""
    return {path.stem: read_model(Paper, path) for path in sorted(folder.glob("*.toml"))}


def shipped_papers() -> dict[str, Paper]:
    with as_file(files("tfgeval.reported")) as folder:
        return read_papers(folder)
