"""Each system's place on a metric and the test of each pair, as the rule of `tfgeval.stats` decides them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from tfgeval.results.compare import Contrast, contrasts
from tfgeval.results.model import MetricResult
from tfgeval.stats.lineup import Lineup
from tfgeval.stats.standings import Standing

_OPPOSITE = {"better": "worse", "worse": "better", "higher": "lower", "lower": "higher"}


def sort_key(about: MetricResult, value: float | None) -> float | None:
    """Lower for better values. Where neither side is better, the value itself."""
    badness = None if value is None else about.badness(value)
    return value if badness is None else badness


def scores_data(about: MetricResult, standings: Sequence[Standing]) -> list[dict[str, Any]]:
    """Unranked systems sort last, unless none is ranked."""
    any_ranked = any(standing.badness is not None for standing in standings)
    return [
        standing.model_dump() | {"key": standing.badness if any_ranked else sort_key(about, standing.value)}
        for standing in standings
    ]


def order(standings: Sequence[Standing]) -> list[int]:
    """The numbers of the ranked systems, best first."""
    ranked = {system: one.badness for system, one in enumerate(standings) if one.badness is not None}
    return sorted(ranked, key=ranked.__getitem__)


def contrast_table(lineup: Lineup) -> list[list[dict[str, Any] | None]]:
    """By system, then baseline. All pairs are one family of tests, as on the leaderboard."""
    found = {}
    for one in contrasts([lineup], list(combinations(lineup.systems, 2))):
        found[one.system, one.baseline] = _plain(one)
        found[one.baseline, one.system] = _plain(_turned(one))
    return [[found.get((system.name, other.name)) for other in lineup.systems] for system in lineup.systems]


def _turned(contrast: Contrast) -> Contrast:
    change = {
        "verdict": _OPPOSITE.get(contrast.verdict, contrast.verdict),
        "difference": contrast.difference and -contrast.difference,
        "ci95": contrast.ci95 and (-contrast.ci95[1], -contrast.ci95[0]),
    }
    return contrast.model_copy(update=change)


def _plain(contrast: Contrast) -> dict[str, Any]:
    return contrast.model_dump(exclude={"metric", "system", "baseline"})
