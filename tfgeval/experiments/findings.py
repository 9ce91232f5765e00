"""What the cells show, against two kinds of chance: the choice of test clips and the training's seed."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import numpy as np

from tfgeval.experiments.plan import level_text
from tfgeval.experiments.protocol import Level
from tfgeval.experiments.sweep import Sweep, Trial
from tfgeval.results.model import MetricResult
from tfgeval.stats.differences import Difference, between
from tfgeval.stats.intervals import Spread, estimate_of
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Estimate
from tfgeval.stats.student import LEVEL, holm_factors

WITHIN_SEEDS, WITHIN_CLIPS, UNCONFIRMED = "within seeds", "within clips", "unconfirmed"
TOO_FEW = "too few data"

Pairs = Sequence[tuple[Trial, Trial]]
"""Cells before and after a change. The two of a pair have the same seed."""


@dataclass(frozen=True)
class Change:
    difference: Difference
    """Its spread is that between clips."""
    seeds: Spread | None
    """The spread of the differences between seeds. None with a single seed."""
    trained: bool
    factor: float = 1.0
    """Holm's correction for the other tests of its table."""

    @property
    def margin(self) -> float | None:
        """Seeds alone give a smaller difference 95 times in 100."""
        return self.seeds.around(0)[1] if self.seeds else None

    @property
    def chance(self) -> float | None:
        """The larger of the two p-values, times `factor`."""
        by_clips = self.difference.chance
        if by_clips is None or (self.trained and not self.seeds):
            return None
        by_seeds = self.seeds.chance(self.difference.tested) if self.seeds else 0
        return min(self.factor * max(by_clips, by_seeds), 1)

    @property
    def verdict(self) -> str:
        found = self.difference
        if self.margin is not None and abs(found.tested) <= self.margin:
            return WITHIN_SEEDS
        if found.interval and found.interval[0] <= 0 <= found.interval[1]:
            return WITHIN_CLIPS
        if self.chance is None:
            return TOO_FEW
        return UNCONFIRMED if self.chance >= LEVEL else found.verdict(self.chance)


@dataclass(frozen=True)
class Variant:
    """One place on the grid."""

    levels: dict[str, Level | None]
    trials: Sequence[Trial]
    """One for each seed."""
    values: dict[str, Estimate]
    changes: dict[str, Change]
    """From the baseline."""

    @property
    def texts(self) -> list[str]:
        blank = {"snr": "clean"}
        return [blank.get(axis, "") if at is None else level_text(at) for axis, at in self.levels.items()]


@dataclass(frozen=True)
class Effect:
    axis: str
    noise_in: Level | None
    pairs: int
    changes: dict[str, Change]


@dataclass(frozen=True)
class Findings:
    sweep: Sweep
    metrics: dict[str, MetricResult]
    """Those that have a value in some cell."""
    rows: Sequence[Variant]
    """The first is the baseline."""
    deviations: dict[str, float]
    """The standard deviation between the baseline's seeds."""
    effects: Sequence[Effect]

    @property
    def trials(self) -> list[Trial]:
        return [trial for row in self.rows for trial in row.trials]


def findings_of(sweep: Sweep, trials: Sequence[Trial]) -> Findings:
    """The order of `trials` makes no difference."""
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: sweep.cells.index(trial.cell)):
        groups[str(trial.cell.levels)].append(trial)
    ordered = list(groups.values())
    results = [trial.result for group in ordered for trial in group if trial.result]
    metrics = {
        name: about
        for name in [*sweep.metrics, *sweep.outcomes]
        if (about := next((result.metrics[name] for result in results if result.rows.get(name)), None))
    }
    baseline, trained = ordered[0], bool(sweep.cells[0].settings)
    changes = _corrected([_changes(metrics, _by_seed(baseline, group), trained) for group in ordered[1:]])
    rows = [
        Variant(group[0].cell.levels, group, _values(metrics, group), found)
        for group, found in zip(ordered, [{}, *changes], strict=True)
    ]
    switched = [
        (axis, *item) for axis in sweep.experiment.effects for item in _switched(groups, axis).items()
    ]
    changes = _corrected([_changes(metrics, pairs, trained) for *_, pairs in switched])
    effects = [
        Effect(axis, part, len({str(on.cell.levels) for _, on in pairs}), found)
        for (axis, part, pairs), found in zip(switched, changes, strict=True)
    ]
    means = {name: [sample.mean for sample in _samples(baseline, name)] for name in metrics}
    deviations = {name: stdev(values) for name, values in means.items() if len(values) > 1}
    return Findings(sweep, metrics, rows, deviations, effects)


def _values(metrics: dict[str, MetricResult], group: Sequence[Trial]) -> dict[str, Estimate]:
    return {
        name: estimate_of(_averaged(samples), about.bounds)
        for name, about in metrics.items()
        if (samples := _samples(group, name))
    }


def _changes(metrics: dict[str, MetricResult], pairs: Pairs, trained: bool) -> dict[str, Change]:
    """From the pairs that have a value on both sides, on the clips that have one in all of them."""
    changes = {}
    for name, about in metrics.items():
        whole = [pair for pair in pairs if len(_samples(pair, name)) == 2]
        sides = [_samples(side, name) for side in zip(*whole, strict=True)]
        if whole and (common := np.all([s.counts > 0 for side in sides for s in side], 0)).any():
            before, after = ([sample.where(common[sample.clip]) for sample in side] for side in sides)
            gaps = [second.mean - first.mean for first, second in zip(before, after, strict=True)]
            seeds = _between_seeds([first.cell.seed for first, _ in whole], gaps)
            changes[name] = Change(between(about, _averaged(before), _averaged(after)), seeds, trained)
    return changes


def _between_seeds(seeds: Sequence[int], gaps: Sequence[float]) -> Spread | None:
    """A seed counts once, however many pairs it has: they may even share their models."""
    means = [fmean(gap for at, gap in zip(seeds, gaps, strict=True) if at == seed) for seed in set(seeds)]
    return Spread(stdev(means) / math.sqrt(len(means)), len(means) - 1) if len(means) > 1 else None


def _corrected(table: Sequence[dict[str, Change]]) -> list[dict[str, Change]]:
    factors = iter(holm_factors([change.chance for row in table for change in row.values()]))
    return [{name: replace(change, factor=next(factors)) for name, change in row.items()} for row in table]


def _samples(trials: Sequence[Trial], metric: str) -> list[Sample]:
    results = [trial.result for trial in trials if trial.result and trial.result.rows.get(metric)]
    return [Sample.of(result.rows[metric], sorted(result.clips)) for result in results]


def _averaged(samples: Sequence[Sample]) -> Sample:
    """Its mean is the mean of theirs."""
    columns = [(s.clip, s.time, s.value, s.weight / s.weight.sum()) for s in samples]
    return Sample(samples[0].names, *map(np.concatenate, zip(*columns, strict=True)))


def _by_seed(before: Sequence[Trial], after: Sequence[Trial]) -> Pairs:
    scored = {trial.cell.seed: trial for trial in before if trial.result}
    return [(scored[trial.cell.seed], trial) for trial in after if trial.result and trial.cell.seed in scored]


def _switched(groups: Mapping[str, Sequence[Trial]], axis: str) -> dict[Level | None, Pairs]:
    """By where the noise is: the cells with the switch off, and their partners with it on."""
    pairs: dict[Level | None, Pairs] = {}
    for on in groups.values():
        levels, part = on[0].cell.levels, on[0].cell.levels.get("noise_in")
        if levels.get(axis) is True and (found := _by_seed(groups.get(str(levels | {axis: False}), []), on)):
            pairs[part] = [*pairs.get(part, []), *found]
    return pairs
