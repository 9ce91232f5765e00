"""The table that a paper prints: systems by metrics, under the names that the field uses."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from statistics import mode
from typing import Literal

from pydantic import BaseModel, Field

from tfgeval.errors import InputError
from tfgeval.results.compare import Comparison, compare
from tfgeval.results.loading import described, has_value, load_named
from tfgeval.results.model import MetricResult, Result
from tfgeval.results.prominence import BROAD_PROTOCOLS, in_order, main_metrics
from tfgeval.results.remarks import size_remarks, unranked_remarks
from tfgeval.results.systems import systems_of
from tfgeval.results.tables.comparison import clip_notes, interval_notes
from tfgeval.results.tables.formats import Cell, Format, Table, Value, number
from tfgeval.results.tables.layout import heading, with_interval_columns
from tfgeval.stats.standings import Standing
from tfgeval.wording import counted

REAL_VIDEO = "Real video"
_BETTER_COLUMN = {"av_offset": "av_offset_error", "sync_corr": "sync_score"}
"""A signed offset cannot be ranked as it is printed, and the score holds the correlation."""


class PaperRow(BaseModel):
    system: str
    real: bool = False
    metrics: dict[str, Standing]


class PaperTable(BaseModel):
    format: Literal[1] = 1
    clips: int
    labels: dict[str, str] = Field(description="By metric, in the order of the columns.")
    signatures: dict[str, str | None]
    rows: list[PaperRow]
    footnotes: list[str]
    warnings: list[str] = Field(description="For the author. They may name files, so they are in no table.")
    about: dict[str, MetricResult] = Field(exclude=True, repr=False)


def paper_table(
    results: Sequence[Result], metrics: Iterable[str] = (), intervals: bool = False
) -> PaperTable:
    """The real video comes first, and the systems keep their order."""
    results = load_named(results)
    comparison = compare(results, [name for name in metrics if name.strip()] or _usual_columns(results))
    if not comparison.about:
        raise InputError(f"No result has a value for {', '.join(comparison.asked)}. Choose other metrics.")
    rows = [_row(system, comparison) for system in comparison.systems]
    real = [row for row in rows if row.real] or _row_of_references(results, comparison)
    systems = [row for row in rows if not row.real]
    footnotes = _footnotes(comparison, len(systems)) + (interval_notes(comparison) if intervals else [])
    on_ranks = unranked_remarks(comparison.scores) + size_remarks(comparison.scores)
    return PaperTable(
        clips=len(comparison.clips),
        labels=_labels(comparison.about),
        signatures={name: about.signature for name, about in comparison.about.items()},
        rows=real + systems,
        footnotes=footnotes,
        warnings=[note for note in comparison.notes if note not in on_ranks],
        about=comparison.about,
    )


def _usual_columns(results: Sequence[Result]) -> list[str]:
    """From a broad protocol: the main metrics that at least half of the systems have, each fault once."""
    columns = {name: result.metrics[name] for result in results for name in main_metrics(result)}
    if all(result.protocol.name in BROAD_PROTOCOLS for result in results):
        holders = Counter(name for result in results for name in result.metrics if has_value(result, name))
        common = {name for name, count in holders.items() if 2 * count >= len(results)}
        chosen = [_BETTER_COLUMN[name] if _BETTER_COLUMN.get(name) in common else name for name in columns]
        columns = {name: described(name, results) for name in chosen if name in common} or columns
    return in_order(columns)


def _row(system: str, comparison: Comparison) -> PaperRow:
    metrics = {name: standings[system] for name, standings in comparison.scores.items()}
    return PaperRow(system=system, real=system in comparison.real, metrics=metrics)


def _row_of_references(results: Sequence[Result], comparison: Comparison) -> list[PaperRow]:
    """From the values that `score` measured on the references, in the run that has most clips."""
    systems, metrics = systems_of(results), {}
    for name in comparison.about:
        scores = [system.scores[name] for system in systems if system.has_value(name)]
        fullest = max(scores, key=lambda score: (score.reference is not None, score.clips))
        metrics[name] = Standing(value=fullest.reference)
    known = any(standing.value is not None for standing in metrics.values())
    return [PaperRow(system=REAL_VIDEO, real=True, metrics=metrics)] if known else []


def _labels(about: dict[str, MetricResult]) -> dict[str, str]:
    """Two metrics that papers call alike keep their own names."""
    labels = [metric.label for metric in about.values()]
    return {
        name: one.label if one.label and labels.count(one.label) == 1 else name for name, one in about.items()
    }


def _footnotes(comparison: Comparison, systems: int) -> list[str]:
    labels = _labels(comparison.about)
    by_label = {
        labels[name]: {system: one for system, one in standings.items() if system not in comparison.real}
        for name, standings in comparison.scores.items()
    }
    on_ranks = _rank_notes(by_label) if systems > 1 else []
    return on_ranks + size_remarks(by_label) + clip_notes(comparison.model_copy(update={"scores": by_label}))


def _rank_notes(by_label: dict[str, dict[str, Standing]]) -> list[str]:
    """A column in which nobody is ranked gets one note, not one for each system."""
    unordered: dict[str, list[str]] = {}
    for label, standings in by_label.items():
        reasons = [one.unranked for one in standings.values() if one.value is not None]
        if reasons and all(reasons):
            unordered.setdefault(str(mode(reasons)), []).append(label)
    ordered = {label: own for label, own in by_label.items() if label not in chain(*unordered.values())}
    notes = [f"Nobody is ranked on {', '.join(labels)}: {why}." for why, labels in unordered.items()]
    return unranked_remarks(ordered) + notes


def paper_tables(paper: PaperTable, form: Format, intervals: bool = False) -> list[Table]:
    rows: list[list[Value]] = []
    breaks = []
    for above, row in zip([None, *paper.rows], paper.rows, strict=False):
        breaks += [len(rows)] if above and above.real and not row.real else []
        rows += _lines(row, paper, intervals, form)
    if form == "csv":
        columns = [_unit_beside(label, paper.about[name]) for name, label in paper.labels.items()]
        return [with_interval_columns(Table(["System", *columns], rows))]
    columns = [heading(label, paper.about[name]) for name, label in paper.labels.items()]
    title = f"Scores on {counted(paper.clips, 'clip')}" + (", with 95% intervals" if intervals else "")
    signatures = list(filter(None, paper.signatures.values()))
    notes = [*filter(None, [_legend(paper)]), *paper.footnotes]
    notes += ["Signatures:", *signatures] if form == "text" else [f"Signatures: {', '.join(signatures)}"]
    return [Table(["System", *columns], rows, title, notes, breaks if form == "latex" else ())]


def _unit_beside(label: str, about: MetricResult) -> str:
    return f"{label} ({about.unit})" if about.unit else label


def _lines(row: PaperRow, paper: PaperTable, intervals: bool, form: Format) -> list[list[Value]]:
    """A page has no room for an interval beside its value, so LaTeX gets a second line."""
    below = intervals and form == "latex"
    found = [(standing, paper.about[name].digits) for name, standing in row.metrics.items()]
    values: list[Value] = [row.system, *(_cell(*one, intervals and not below) for one in found)]
    if not (below and any(standing.ci95 for standing, _ in found)):
        return [values]
    spans = [number(one.value, digits, one.ci95).text.partition(" ")[2] for one, digits in found]
    return [values, ["", *(Cell(span, small=True) for span in spans)]]


def _cell(standing: Standing, digits: int, with_interval: bool) -> Cell:
    cell = number(standing.value, digits, standing.ci95 if with_interval else None)
    return replace(cell, bold=standing.podium == 1, underline=standing.podium == 2)


def _legend(paper: PaperTable) -> str:
    places = {standing.podium for row in paper.rows for standing in row.metrics.values()}
    directions = {about.direction for about in paper.about.values()}
    parts = {
        "The best value is bold and the second underlined.": 1 in places,
        "→real: nearer the real video's value is better.": "reference" in directions,
        "→0: nearer zero is better.": "zero" in directions,
    }
    return " ".join(part for part, needed in parts.items() if needed)
