"""Is one system better than another? Paired differences, corrected for their number."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

from pydantic import BaseModel, Field

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.results.loading import ResultOrFile, described, load_named, metric_names
from tfgeval.results.model import MetricResult, Result
from tfgeval.results.remarks import (
    input_remarks,
    late_remarks,
    size_remarks,
    telling_notices,
    unranked_remarks,
)
from tfgeval.results.systems import systems_of
from tfgeval.stats.comparability import require_comparable
from tfgeval.stats.coverage import coverage
from tfgeval.stats.differences import Difference, NotComparable, Verdict
from tfgeval.stats.lineup import Lineup, lineups
from tfgeval.stats.standings import Standing, standings
from tfgeval.stats.student import LEVEL, holm_factors
from tfgeval.stats.system import System
from tfgeval.wording import listing


class Contrast(BaseModel):
    """`system` minus `baseline` on one metric."""

    metric: str
    system: str
    baseline: str
    verdict: Verdict
    difference: float | None = None
    of_distance: bool = Field(False, description="The difference is in distance from the metric's target.")
    ci95: tuple[float, float] | None = Field(None, description="Widened as `p` is corrected.")
    p: float | None = Field(None, description="Corrected for all the contrasts of the comparison (Holm).")
    clips: int = 0
    reason: str | None = Field(None, description="Why there is no difference, interval or verdict.")


class Comparison(BaseModel):
    format: Literal[1] = 1
    systems: list[str]
    clips: list[str] = Field(description="The clips that all systems have.")
    scores: dict[str, dict[str, Standing]] = Field(description="By metric, then system.")
    contrasts: list[Contrast]
    coverage: dict[str, float] = Field(description="By system, the share of its references that it covers.")
    notices: dict[str, list[Notice]] = Field(description="By system.")
    real: list[str] = Field(description="The systems that are the real video scored against itself.")
    notes: list[str]
    about: dict[str, MetricResult] = Field(exclude=True, repr=False)
    asked: list[str] = Field(exclude=True, repr=False)


def compare(
    sources: Iterable[ResultOrFile], metrics: Iterable[str] | None = None, all_pairs: bool = False
) -> Comparison:
    """Each result against the first, or against every other. Raises `InputError` for unlike results."""
    results = load_named(sources)
    names = metric_names(results, metrics)
    systems = systems_of(results)
    require_comparable(systems, names, ", or choose other metrics with --metrics")
    clips = _common_clips(results)
    scored = lineups(names, systems)
    unscored = [name for name in names if name not in scored]
    pairs = list(combinations(systems, 2)) if all_pairs else [(systems[0], other) for other in systems[1:]]
    scores = {name: standings(lineup) for name, lineup in scored.items()}
    on_ranks = unranked_remarks(scores) + size_remarks(scores) + late_remarks(scored) if pairs else []
    return Comparison(
        systems=[system.name for system in systems],
        clips=clips,
        scores=scores,
        contrasts=contrasts(scored.values(), pairs),
        coverage={system.name: coverage(system) for system in systems},
        notices={system.name: telling_notices(system) for system in systems},
        real=[system.name for system in systems if system.real],
        notes=_gaps(results, unscored) + on_ranks + input_remarks(systems),
        about={name: described(name, results) for name in scored},
        asked=names,
    )


def contrasts(metrics: Iterable[Lineup], pairs: Sequence[tuple[System, System]]) -> list[Contrast]:
    """One family of tests: the chance of any false verdict among them is at most 5%."""
    cases = [(lineup, first, second) for lineup in metrics for first, second in pairs]
    attempts = [_attempt(*case) for case in cases]
    factors = holm_factors([None if isinstance(found, str) else found.chance for found in attempts])
    return [
        _contrast(lineup.metric, second.name, first.name, found, factor)
        for (lineup, first, second), found, factor in zip(cases, attempts, factors, strict=True)
    ]


def _attempt(lineup: Lineup, first: System, second: System) -> Difference | str:
    try:
        return lineup.difference(first, second)
    except NotComparable as why:
        return str(why)


def _contrast(metric: str, system: str, baseline: str, found: Difference | str, factor: float) -> Contrast:
    if isinstance(found, str):
        return Contrast(
            metric=metric, system=system, baseline=baseline, verdict="not comparable", reason=found
        )
    chance = None if found.chance is None else min(found.chance * factor, 1)
    return Contrast(
        metric=metric,
        system=system,
        baseline=baseline,
        verdict=found.verdict(chance),
        difference=found.tested,
        of_distance=found.crosses or found.about.by_size,
        ci95=found.interval_at(LEVEL / factor),
        p=chance,
        clips=found.clips,
        reason=found.why_no_interval,
    )


def _common_clips(results: Sequence[Result]) -> list[str]:
    if not results:
        raise InputError("There is no result to compare. Pass files from `score -o`.")
    common = [name for name in results[0].clips if all(name in result.clips for result in results)]
    if not common and len(results) > 1:
        found = "; ".join(f"{result.name} has {listing(result.clips, 3) or 'none'}" for result in results)
        raise InputError(
            f"No clip is in all the results: {found}. Score the same clips under the same names."
        )
    return common


def _gaps(results: Sequence[Result], unscored: Sequence[str]) -> list[str]:
    everything = {name for result in results for name in result.clips}
    notes = [
        f"{result.name} lacks {listing(sorted(lacking))}."
        for result in results
        if (lacking := everything - result.clips.keys())
    ]
    if unscored:
        notes.append(f"No system has a value for {', '.join(unscored)}.")
    return notes
