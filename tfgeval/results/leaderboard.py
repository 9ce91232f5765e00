"""What `leaderboard show` shows: rankings of measured rows and, apart from them, figures from papers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tfgeval.errors import InputError, unknown
from tfgeval.results.board import REPORTED, Entry, entry_of, read_board, require_rankable
from tfgeval.results.model import Result
from tfgeval.results.ranking import Ranking, rankings
from tfgeval.results.reported import Paper, read_papers, shipped_papers

DEFAULT_BOARD = Path("leaderboard")


class Leaderboard(BaseModel):
    format: Literal[1] = 1
    measured: list[Ranking]
    reported: dict[str, Paper]


def leaderboard(
    board: str | Path | None = None,
    runs: Sequence[Result] = (),
    dataset: str | None = None,
    metrics: Sequence[str] | None = None,
    papers: Sequence[str] | bool = False,
) -> Leaderboard:
    """`runs` join the rows of their data. `papers` names the papers to show, or is true for all."""
    folder = Path(board or DEFAULT_BOARD)
    if board and not folder.is_dir():
        raise InputError(f"{board} is no folder. Pass the one that `leaderboard add --board` wrote to.")
    entries = read_board(folder)
    if dataset is not None:
        if dataset not in (known := {entry.dataset for entry in entries}):
            raise unknown("data set", dataset, known)
        entries = [entry for entry in entries if entry.dataset == dataset]
    entries += _guests(runs, entries)
    reported = _papers(folder, papers)
    if not entries and not reported:
        raise InputError(
            f"{folder} holds no rows. Add one with `leaderboard add`, or pass --board or --reported."
        )
    return Leaderboard(measured=rankings(entries, metrics), reported=reported)


def _guests(runs: Sequence[Result], entries: Sequence[Entry]) -> list[Entry]:
    guests = [entry_of(run, "your data") for run in runs]
    for guest in guests:
        hosts = [entry for entry in entries if entry.references == guest.references]
        guest.dataset = hosts[0].dataset if hosts else guest.dataset
        if any(host.name == guest.name for host in hosts):
            guest.name += " (not added)"
    require_rankable(guests)
    return guests


def _papers(board: Path, wanted: Sequence[str] | bool) -> dict[str, Paper]:
    """A board's own papers are always shown."""
    own = read_papers(board / REPORTED)
    if not wanted:
        return own
    known = shipped_papers() | own
    if wanted is True:
        return known
    spelt = {name.casefold(): name for name in known}
    for name in wanted:
        if name.casefold() not in spelt:
            raise unknown("paper", name, known)
    return {spelt[name.casefold()]: known[spelt[name.casefold()]] for name in wanted}
