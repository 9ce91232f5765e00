"""Is one system better than another? Paired differences, corrected for their number."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from tfgeval.errors import InputError
from tfgeval.results.comparable import (
    Source,
    has_value,
    listing,
    load_named,
    metric_names,
    require_comparable,
)
from tfgeval.results.differences import (
    Difference,
    NotComparable,
    System,
    Verdict,
    corrected,
    difference,
    systems_of,
    verdict,
)
from tfgeval.results.model import MetricResult, Result
from tfgeval.stats.intervals import estimate_of
from tfgeval.stats.series import Estimate


class Contrast(BaseModel):
    """`system` minus `baseline` on one metric."""

    metric: str
    system: str
    baseline: str
    verdict: Verdict
    difference: float | None = None
    ci95: tuple[float, float] | None = None
    p: float | None = Field(None, description="Corrected for all the contrasts of the comparison (Holm).")
    clips: int = 0
    reason: str | None = Field(None, description="Why there is no difference, or no interval.")


class Comparison(BaseModel):
    format: Literal[1] = 1
    systems: list[str]
    clips: list[str] = Field(description="The clips that all systems have.")
    scores: dict[str, dict[str, Estimate]] = Field(description="By metric, then system.")
    contrasts: list[Contrast]
    notes: list[str]
    about: dict[str, MetricResult] = Field(exclude=True, repr=False)
    asked: list[str] = Field(exclude=True, repr=False)


def compare(
    sources: Iterable[Source], metrics: Iterable[str] | None = None, all_pairs: bool = False
) -> Comparison:
    """Each result against the first, or against every other. Raises `InputError` for unlike results."""
    results = load_named(sources)
    names = metric_names(results, metrics)
    require_comparable(results, names, ", or choose other metrics with --metrics")
    clips = _common_clips(results)
    systems = systems_of(results)
    scored = [name for name in names if any(has_value(result, name) for result in results)]
    pairs = list(combinations(systems, 2)) if all_pairs else [(systems[0], other) for other in systems[1:]]
    scores = {name: _scores(name, systems) for name in scored}
    return Comparison(
        systems=[result.name for result in results],
        clips=clips,
        scores=scores,
        contrasts=contrasts(scored, pairs),
        notes=_notes(results, [name for name in names if name not in scored]),
        about={name: described(name, results) for name in scored},
        asked=names,
    )


def described(metric: str, results: Sequence[Result]) -> MetricResult:
    """The first entry of a metric that has a value."""
    return next(result.metrics[metric] for result in results if has_value(result, metric))


def contrasts(metrics: Sequence[str], pairs: Sequence[tuple[System, System]]) -> list[Contrast]:
    """One family of tests: the chance of any false verdict among them is at most 5%."""
    cases = [(metric, first, second) for metric in metrics for first, second in pairs]
    outcomes = [_attempt(*case) for case in cases]
    chances = corrected([None if isinstance(found, str) else found.chance for found in outcomes])
    return [
        _contrast(metric, second.result.name, first.result.name, found, chance)
        for (metric, first, second), found, chance in zip(cases, outcomes, chances, strict=True)
    ]


def _attempt(metric: str, first: System, second: System) -> Difference | str:
    try:
        return difference(metric, first, second)
    except NotComparable as why:
        return str(why)


def _contrast(
    metric: str, system: str, baseline: str, found: Difference | str, chance: float | None
) -> Contrast:
    if isinstance(found, str):
        return Contrast(
            metric=metric, system=system, baseline=baseline, verdict="not comparable", reason=found
        )
    return Contrast(
        metric=metric,
        system=system,
        baseline=baseline,
        verdict=verdict(found, chance),
        difference=found.change,
        ci95=found.interval,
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


def _scores(metric: str, systems: Sequence[System]) -> dict[str, Estimate]:
    """Each system's value on the clips where all have one, so that a hard clip counts for all or for none.

    A pooled metric cannot be cut down, and stays as it is.
    """
    samples = {one: one.sample(metric) for one in systems if has_value(one.result, metric)}
    held = [sample.counts > 0 for sample in samples.values() if sample is not None]
    common = np.all(held, axis=0)
    scores = {}
    for system in systems:
        own = system.result.metrics.get(metric, MetricResult(value=None, reason="not scored"))
        score = Estimate(**{field: getattr(own, field) for field in Estimate.model_fields})
        sample = samples.get(system)
        if sample and own.additive and common.any() and not common[sample.clip].all():
            score = estimate_of(sample.where(common[sample.clip]), own.bounds)
        scores[system.result.name] = score
    return scores


def _notes(results: Sequence[Result], unscored: Sequence[str]) -> list[str]:
    everything = {name for result in results for name in result.clips}
    notes = [
        f"{result.name} lacks {listing(sorted(lacking))}."
        for result in results
        if (lacking := everything - result.clips.keys())
    ]
    if unscored:
        notes.append(f"No system has a value for {', '.join(unscored)}.")
    return notes
