"""Ranks that claim no more than the data show."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, takewhile

from pydantic import BaseModel, Field

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.results.board import Entry, require_rankable
from tfgeval.results.compare import contrasts
from tfgeval.results.loading import metric_names
from tfgeval.results.model import MetricResult
from tfgeval.results.prominence import SCORES
from tfgeval.results.remarks import input_remarks, late_remarks, size_remarks, unranked_remarks
from tfgeval.stats.lineup import Lineup, lineups
from tfgeval.stats.standings import Standing, standings


class Placing(Standing):
    rank: tuple[int, int] | None = Field(None, description="The best and worst place that the data allow.")


class RankedSystem(BaseModel):
    name: str
    note: str = ""
    real: bool = False
    coverage: float | None = Field(None, description="The share of its references that it covers.")
    notices: list[Notice] = Field([])
    metrics: dict[str, Placing]


class Ranking(BaseModel):
    dataset: str
    clips: int
    rows: list[RankedSystem]
    notes: list[str] = Field(description="Who is not ranked and why, and what is wrong with the input.")
    about: dict[str, MetricResult] = Field(exclude=True, repr=False)


def rankings(entries: Sequence[Entry], metrics: Sequence[str] | None = None) -> list[Ranking]:
    """One for each data set. Unlike rows, as a merge in git can bring together, are ranked apart."""
    names = metric_names([entry.system() for entry in entries], metrics) if entries else []
    if not any(name.strip() for name in metrics or ()):
        names = list(dict.fromkeys([*(name for name in SCORES if name in names), *names]))
    groups: list[list[Entry]] = []
    for entry in entries:
        if (group := next((group for group in groups if _fits(entry, group)), None)) is None:
            groups.append(group := [])
        group.append(entry)
    found = [_ranking(group, names) for group in groups]
    seen: Counter[str] = Counter()
    for ranking in found:
        seen[ranking.dataset] += 1
        if seen[ranking.dataset] > 1:
            ranking.dataset += f", apart: other clips, references or signatures ({seen[ranking.dataset]})"
    return found


def _fits(entry: Entry, group: list[Entry]) -> bool:
    if entry.dataset != group[0].dataset or any(entry.name == other.name for other in group):
        return False
    try:
        require_rankable([*group, entry])
    except InputError:
        return False
    return True


def _ranking(entries: Sequence[Entry], metrics: Sequence[str]) -> Ranking:
    systems = [entry.system() for entry in entries]
    scored = lineups(metrics, systems)
    placings = {name: _placings(lineup) for name, lineup in scored.items()}
    rows = [
        RankedSystem(
            **entry.model_dump(include={"name", "note", "real", "coverage", "notices"}),
            metrics={name: own[entry.name] for name, own in placings.items() if name in entry.metrics},
        )
        for entry in entries
    ]

    leading = len(list(takewhile(SCORES.__contains__, placings)))

    def order(row: RankedSystem) -> tuple[bool, list[float]]:
        """By the scores that lead, together, else by the first column. Later ones break ties."""
        found = [row.metrics[name].badness if name in row.metrics else None for name in placings]
        keys = [math.inf if badness is None else badness for badness in found]
        return not row.real, [sum(keys[:leading]), *keys]

    return Ranking(
        dataset=entries[0].dataset,
        clips=len(entries[0].references),
        rows=sorted(rows, key=order),
        notes=unranked_remarks(placings)
        + size_remarks(placings)
        + late_remarks(scored)
        + input_remarks(systems),
        about={name: next(e.metrics[name] for e in entries if name in e.metrics) for name in placings},
    )


def _placings(lineup: Lineup) -> dict[str, Placing]:
    """All pairs of the ranked systems are tested, as one family."""
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for found in contrasts([lineup], list(combinations(lineup.ranked, 2))):
        if found.verdict in ("better", "worse"):
            winner, loser = (found.system, found.baseline)[:: 1 if found.verdict == "better" else -1]
            wins[winner] += 1
            losses[loser] += 1
    ranks = {one.name: (1 + losses[one.name], len(lineup.ranked) - wins[one.name]) for one in lineup.ranked}
    return {name: Placing(**dict(own), rank=ranks.get(name)) for name, own in standings(lineup).items()}
