"""The folders that generators write by themselves."""

from dataclasses import dataclass, field
from pathlib import Path

from tfgeval.notices import Notice
from tfgeval.runs.model import Item


@dataclass
class Layout:
    items: list[Item]
    paired: bool = False
    name: str | None = None
    notices: list[Notice] = field(default_factory=list)


def find(path: Path, ref: Path | None) -> Layout | None:
    return None
