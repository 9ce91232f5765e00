"""A leaderboard as tables: measured rows first, then the figures of papers."""

from collections.abc import Sequence

from tfgeval.results.leaderboard import Leaderboard
from tfgeval.results.model import Result
from tfgeval.results.ranking import Placing, Ranking
from tfgeval.results.reported import Paper, ReportedTable
from tfgeval.results.tables.formats import MISSING, Cell, Format, Table, Value, number
from tfgeval.results.tables.layout import grid, heading
from tfgeval.tables import column_key
from tfgeval.wording import counted

_PER_SECOND = {"ms": 1000.0, "s": 1.0, "min": 1 / 60, "h": 1 / 3600}


def board_tables(board: Leaderboard, form: Format, beside: Sequence[Result] = ()) -> list[Table]:
    """`beside` holds runs to set beside the papers' rows."""
    if form == "csv":
        return [_records(board)]
    measured = [table for ranking in board.measured for table in _measured(ranking, form)]
    papers = [(paper, table) for paper in board.reported.values() for table in paper.tables]
    return measured + [part for paper, table in papers for part in _reported(paper, table, beside, form)]


def _cell(standing: Placing | None, digits: int, rivals: int) -> Cell:
    if standing is None:
        return Cell(MISSING)
    text = number(standing.value, digits).text
    if standing.size is not None and round(standing.size - abs(standing.value or 0), digits):
        text += f", size {number(standing.size, digits).text}"
    if standing.rank is None or rivals < 2:
        return Cell(text, standing.value)
    best, worst = standing.rank
    place = best if best == worst else f"tie {best}{MISSING}{worst}"
    return Cell(f"{text} ({place})", standing.value, bold=worst == 1)


def _measured(ranking: Ranking, form: Format) -> list[Table]:
    columns: dict[str, list[Value]] = {}
    for name, about in ranking.about.items():
        standings = [row.metrics.get(name) for row in ranking.rows]
        rivals = sum(bool(standing and standing.rank) for standing in standings)
        columns[heading(name, about)] = [_cell(standing, about.digits, rivals) for standing in standings]
    title = f"Measured on {ranking.dataset} ({counted(ranking.clips, 'clip')})"
    return grid(
        title, [row.name for row in ranking.rows], columns, _notes(ranking), 4 if form == "latex" else 5
    )


def _notes(ranking: Ranking) -> list[str]:
    notes = []
    if sum(not row.real for row in ranking.rows) > 1:
        notes.append(
            "In brackets: the place. A tie spans the places that paired tests cannot tell apart "
            "(5%, corrected for all pairs within a metric)."
        )
    placings = [placing for row in ranking.rows for placing in row.metrics.items()]
    if fewer := {name: None for name, own in placings if 0 < own.clips < ranking.clips}:
        notes.append(f"{', '.join(fewer)}: not every clip has a value.")
    return notes + [f"{row.name}: {row.note}" for row in ranking.rows if row.note] + ranking.notes


def _reported(paper: Paper, table: ReportedTable, beside: Sequence[Result], form: Format) -> list[Table]:
    names = list(dict.fromkeys(name for row in table.rows.values() for name in row))
    runs = [run for run in beside if any(_own(run, name, table).value is not None for name in names)]
    columns: dict[str, list[Value]] = {}
    for name in names:
        printed = [row.get(name) for row in table.rows.values()]
        digits = max(
            len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in printed if value is not None
        )
        title = f"{name} ({table.units[name]})" if name in table.units else name
        columns[title] = [
            *(number(value, digits) for value in printed),
            *(_own(run, name, table) for run in runs),
        ]
    notes = [f"From: {paper.citation}; {table.source}. {table.note}".strip()]
    if runs:
        notes.append("Measured rows come from other data and code than the paper's: a guide to scale only.")
    systems = [*table.rows, *(f"{run.name} (measured)" for run in runs)]
    title = f"Reported on {table.dataset}, not ranked"
    return grid(title, systems, columns, notes, 7 if form == "latex" else 10)


def _own(run: Result, metric: str, table: ReportedTable) -> Cell:
    """A run's value, with times in the paper's unit."""
    if (about := run.metrics.get(column_key(metric))) is None or about.value is None:
        return Cell(MISSING)
    unit = table.units.get(metric, about.unit)
    if unit == about.unit:
        return number(about.value, about.digits)
    if {unit, about.unit} <= _PER_SECOND.keys():
        return number(about.value * _PER_SECOND[unit] / _PER_SECOND[about.unit], 3)
    return Cell(f"{number(about.value, about.digits).text} {about.unit}", about.value)


def _records(board: Leaderboard) -> Table:
    nothing = (None, None)
    measured: list[list[Value]] = [
        ["measured", ranking.dataset, row.name, name, ranking.about[name].unit, own.value,
         *(own.ci95 or nothing), *(own.rank or nothing), own.unranked or row.note]
        for ranking in board.measured for row in ranking.rows for name, own in row.metrics.items()
    ]  # fmt: skip
    reported: list[list[Value]] = [
        ["reported", table.dataset, system, name, table.units.get(name), value, *nothing, *nothing,
         f"{paper.citation}; {table.source}"]
        for paper in board.reported.values() for table in paper.tables
        for system, row in table.rows.items() for name, value in row.items()
    ]  # fmt: skip
    columns = "origin dataset system metric unit value low high best_place worst_place note"
    return Table(columns.split(), measured + reported)
