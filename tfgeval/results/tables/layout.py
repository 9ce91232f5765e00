"""How a grid of systems and metrics is laid out in each format."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tfgeval.results.model import MetricResult
from tfgeval.results.tables.formats import Cell, Table, Value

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


def with_interval_columns(table: Table) -> Table:
    """For CSV, where a cell holds one number: the ends of each interval in two more columns."""

    def ends(value: Value) -> tuple[float, float] | None:
        return value.interval if isinstance(value, Cell) else None

    columns: list[str] = []
    rows: list[list[Value]] = [[] for _ in table.rows]
    for at, name in enumerate(table.columns):
        spanned = any(ends(row[at]) for row in table.rows)
        columns += [name, f"{name} low", f"{name} high"] if spanned else [name]
        for row, given in zip(rows, table.rows, strict=True):
            row += [given[at], *(ends(given[at]) or (None, None))] if spanned else [given[at]]
    return replace(table, columns=columns, rows=rows)
