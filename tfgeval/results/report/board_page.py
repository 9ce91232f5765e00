"""The leaderboard as one HTML file, in the style of the report."""

from collections.abc import Sequence
from typing import Any

from tfgeval.results.leaderboard import Leaderboard
from tfgeval.results.model import Result
from tfgeval.results.ranking import Placing, Ranking
from tfgeval.results.report.document import document
from tfgeval.results.report.standings import scores_data
from tfgeval.results.report.wording import SECTIONS, explained
from tfgeval.results.tables.board import board_tables
from tfgeval.results.tables.formats import Cell, Table, Value
from tfgeval.wording import counted


def board_page(board: Leaderboard, beside: Sequence[Result] = ()) -> str:
    """`beside` holds runs to set beside the papers' rows."""
    papers = board_tables(board.model_copy(update={"measured": []}), "markdown", beside)
    data = {
        "sections": list(SECTIONS.values()),
        "rankings": list(map(_ranking, board.measured)),
        "reported": list(map(_table, papers)),
    }
    return document("leaderboard.html", ["leaderboard"], data)


def _ranking(ranking: Ranking) -> dict[str, Any]:
    def metric(name: str) -> dict[str, Any]:
        placings = [row.metrics.get(name, Placing(value=None)) for row in ranking.rows]
        return explained(name, ranking.about[name]) | {"scores": scores_data(ranking.about[name], placings)}

    return {
        "title": f"Measured on {ranking.dataset} ({counted(ranking.clips, 'clip')})",
        "clips": ranking.clips,
        "rows": [row.name for row in ranking.rows],
        "metrics": list(map(metric, ranking.about)),
        "notes": [f"{row.name}: {row.note}" for row in ranking.rows if row.note] + ranking.notes,
    }


def _table(table: Table) -> dict[str, Any]:
    rows = [list(map(_cell, row)) for row in table.rows]
    return {"title": table.title, "columns": table.columns, "rows": rows, "notes": table.notes}


def _cell(cell: Value) -> dict[str, Any]:
    return {"text": cell.text, "value": cell.value} if isinstance(cell, Cell) else {"text": str(cell)}
