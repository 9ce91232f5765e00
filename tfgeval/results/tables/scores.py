"""One run's scores as tables."""

from collections.abc import Sequence

from tfgeval.results.model import MetricResult, Result
from tfgeval.results.prominence import SCORES, in_order, section
from tfgeval.results.tables.formats import Cell, Table, Value, number
from tfgeval.stats.series import Estimate

_BETTER = {"higher": "higher", "lower": "lower", "zero": "near 0", "reference": "near real", "none": ""}


def score_table(result: Result, names: Sequence[str]) -> Table:
    """The three scores first, and then a part for each aspect."""
    metrics = {name: result.metrics[name] for name in names}
    ordered = in_order(metrics)
    sections = [section(name, metrics[name]) for name in ordered]
    starts = [at for at, name in enumerate(sections) if sections.index(name) == at]
    rows = [
        {
            "": sections[at].capitalize() if at in starts else "",
            **_cells(name, metrics[name], len(result.clips)),
        }
        for at, name in enumerate(ordered)
    ]
    filled = [column for column in rows[0] if any(row[column] != "" for row in rows)]
    return Table(filled, [[row[column] for column in filled] for row in rows], breaks=starts[1:])


def _cells(name: str, metric: MetricResult, clips: int) -> dict[str, Value]:
    value = number(metric.value, metric.digits)
    used = str(clips) if metric.clips == clips else f"{metric.clips} of {clips}"
    return {
        "Metric": Cell(name, bold=name in SCORES),
        "Value": Cell(value.text, value.value, bold=name in SCORES),
        "Unit": metric.unit,
        "Better": _BETTER[metric.direction],
        "95% interval": _interval(metric, metric.digits),
        "Real": "" if metric.reference is None else number(metric.reference, metric.digits),
        "Clips": Cell(used, metric.clips) if metric.count else "",
    }


def _interval(estimate: Estimate, digits: int) -> str:
    return number(estimate.value, digits, estimate.ci95).text.partition(" ")[2] or "none"


def brief_scores(result: Result, names: Sequence[str]) -> dict[str, list[str]]:
    """By aspect, each metric's name and value."""
    metrics = {name: result.metrics[name] for name in names}
    brief: dict[str, list[str]] = {}
    for name in in_order(metrics):
        metric = metrics[name]
        words = [name, number(metric.value, metric.digits).text, metric.unit]
        brief.setdefault(section(name, metric), []).append(" ".join(filter(None, words)))
    return brief


def group_table(result: Result, names: Sequence[str]) -> Table:
    rows: list[list[Value]] = []
    for group, estimates in result.groups.items():
        for name in names:
            if (found := estimates.get(name)) and found.value is not None:
                digits = result.metrics[name].digits
                rows.append([group, name, number(found.value, digits), _interval(found, digits), found.clips])
    return Table(["Group", "Metric", "Value", "95% interval", "Clips"], rows)
