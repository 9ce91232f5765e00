"""Ranks that claim no more than the data show."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from pydantic import BaseModel, Field

from tfgeval.errors import InputError
from tfgeval.results.board import Entry, require_rankable
from tfgeval.results.comparable import has_value, metric_names
from tfgeval.results.compare import contrasts, described
from tfgeval.results.differences import System, badness, systems_of
from tfgeval.results.model import MetricResult


class Standing(BaseModel):
    value: float
    ci95: tuple[float, float] | None = None
    rank: tuple[int, int] | None = Field(None, description="The best and worst place that the data allow.")
    unranked: str | None = Field(None, description="Why it has no rank.")


class Row(BaseModel):
    name: str
    note: str = ""
    real: bool = False
    metrics: dict[str, Standing]


class Ranking(BaseModel):
    dataset: str
    clips: int
    rows: list[Row]
    about: dict[str, MetricResult] = Field(exclude=True, repr=False)


def rankings(entries: Sequence[Entry], metrics: Sequence[str] | None = None) -> list[Ranking]:
    """One for each data set. Unlike rows, as a merge in git can bring together, are ranked apart."""
    names = metric_names([entry.result for entry in entries], metrics) if entries else []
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
    results = [entry.result for entry in entries]
    rivals = [system for system, entry in zip(systems_of(results), entries, strict=True) if not entry.real]
    about = {name: described(name, results) for name in metrics if any(has_value(r, name) for r in results)}
    rows = {
        entry.name: Row(name=entry.name, note=entry.note, real=entry.real, metrics={}) for entry in entries
    }
    for metric in about:
        places = _places(metric, about[metric], [one for one in rivals if has_value(one.result, metric)])
        for result in results:
            if (own := result.metrics.get(metric)) and own.value is not None:
                place = places.get(result.name, "it is the real video")
                rank, why = (None, place) if isinstance(place, str) else (place, None)
                rows[result.name].metrics[metric] = Standing(
                    value=own.value, ci95=own.ci95, rank=rank, unranked=why
                )

    def order(row: Row) -> tuple[bool, bool, float]:
        first = next(iter(about), "")
        rank = badness(about[first], row.metrics[first].value) if first in row.metrics else None
        return not row.real, rank is None, rank or 0.0

    clips = len(entries[0].references)
    return Ranking(
        dataset=entries[0].dataset, clips=clips, rows=sorted(rows.values(), key=order), about=about
    )


def _places(metric: str, about: MetricResult, systems: Sequence[System]) -> dict[str, tuple[int, int] | str]:
    """Each system's places, or why it has none. All pairs are tested, as one family."""
    if badness(about, 0) is None:
        return {system.result.name: "the metric has no better side" for system in systems}

    def basis(system: System) -> tuple[frozenset[str], str | None]:
        return frozenset(system.result.rows.get(metric, ())), system.result.metrics[metric].conditions

    uses = Counter(map(basis, systems))
    usual = max(uses, key=lambda one: (uses[one], len(one[0])), default=None)
    ranked = [system for system in systems if basis(system) == usual]
    places: dict[str, tuple[int, int] | str] = {
        system.result.name: "timed under other conditions" if about.conditions else "measured on other clips"
        for system in systems
    }
    wins: Counter[str] = Counter()
    losses: Counter[str] = Counter()
    for found in contrasts([metric], list(combinations(ranked, 2))):
        if found.verdict in ("better", "worse"):
            winner, loser = (found.system, found.baseline)[:: 1 if found.verdict == "better" else -1]
            wins[winner] += 1
            losses[loser] += 1
    names = [system.result.name for system in ranked]
    return places | {name: (1 + losses[name], len(names) - wins[name]) for name in names}
