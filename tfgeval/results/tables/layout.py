"""How a grid of systems and metrics is laid out in each format."""

from collections.abc import Mapping, Sequence

from tfgeval.results.model import MetricResult
from tfgeval.results.tables.formats import Table, Value

_BETTER = {"higher": "↑", "lower": "↓", "zero": "→0", "reference": "→real"}


def heading(name: str, about: MetricResult) -> str:
    """Such as `psnr (dB) ↑`."""
    return " ".join(filter(None, [name, about.unit and f"({about.unit})", _BETTER.get(about.direction)]))


def grid(
    title: str,
    systems: Sequence[str],
    columns: Mapping[str, Sequence[Value]],
    notes: Sequence[str],
    width: int,
) -> list[Table]:
    """A row for each system, in as many tables as it takes to keep each within `width` columns."""
    names = list(columns)
    count = max(1, -(-len(names) // width))
    parts = [names[len(names) * index // count : len(names) * (index + 1) // count] for index in range(count)]
    return [
        Table(
            ["System", *part],
            [[system, *(columns[name][row] for name in part)] for row, system in enumerate(systems)],
            title + (f" ({number} of {count})" if count > 1 else ""),
            notes if number == count else (),
        )
        for number, part in enumerate(parts, 1)
    ]
