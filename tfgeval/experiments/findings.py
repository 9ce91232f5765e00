"""What the cells show, against two kinds of chance: the choice of test clips and the training's seed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import stdev

import numpy as np

from tfgeval.experiments.plan import level_text
from tfgeval.experiments.protocol import Level
from tfgeval.experiments.sweep import Sweep, Trial
from tfgeval.results.model import MetricResult
from tfgeval.stats.differences import Difference, between
from tfgeval.stats.intervals import estimate_of
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Estimate
from tfgeval.stats.student import critical

WITHIN_SEEDS, WITHIN_CLIPS, TOO_FEW = "within seeds", "within clips", "too few data"


@dataclass(frozen=True)
class Change:
    difference: Difference
    margin: float | None
    """Seeds alone give a smaller difference 95 times in 100. None with a single seed."""
    trained: bool

    @property
    def verdict(self) -> str:
        found = self.difference
        if self.margin is not None and abs(found.change) <= self.margin:
            return WITHIN_SEEDS
        if found.interval and found.interval[0] <= 0 <= found.interval[1]:
            return WITHIN_CLIPS
        if found.interval is None or (self.trained and self.margin is None):
            return TOO_FEW
        if found.loss is None:
            return "higher" if found.change > 0 else "lower"
        return "worse" if found.loss > 0 else "better"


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
        for name in sweep.metrics
        if (about := next((result.metrics[name] for result in results if result.rows.get(name)), None))
    }
    judge = _Judge(metrics, ordered[0], bool(sweep.cells[0].settings))
    rows = [
        Variant(
            group[0].cell.levels,
            group,
            judge.values(group),
            {} if group is ordered[0] else judge.changes(ordered[0], group),
        )
        for group in ordered
    ]
    effects = [
        Effect(axis, part, len(on), judge.changes(off, on))
        for axis in sweep.experiment.effects
        for part, (off, on) in _pairs([group[0] for group in ordered], axis).items()
    ]
    return Findings(sweep, metrics, rows, judge.deviations, effects)


class _Judge:
    def __init__(self, metrics: dict[str, MetricResult], baseline: Sequence[Trial], trained: bool) -> None:
        self._metrics, self._trained = metrics, trained
        self._seeds = {name: [sample.mean for sample in _samples(baseline, name)] for name in metrics}
        self.deviations = {name: stdev(means) for name, means in self._seeds.items() if len(means) > 1}

    def values(self, group: Sequence[Trial]) -> dict[str, Estimate]:
        return {
            name: estimate_of(_averaged(samples), about.bounds)
            for name, about in self._metrics.items()
            if (samples := _samples(group, name))
        }

    def changes(self, before: Sequence[Trial], after: Sequence[Trial]) -> dict[str, Change]:
        """On the clips that have a value in every cell."""
        changes = {}
        for name, about in self._metrics.items():
            sides = [_samples(side, name) for side in (before, after)]
            if all(sides) and (common := np.all([s.counts > 0 for side in sides for s in side], 0)).any():
                first, second = (_averaged([s.where(common[s.clip]) for s in side]) for side in sides)
                margin = self._margin(name, before, after)
                changes[name] = Change(between(about, first, second), margin, self._trained)
        return changes

    def _margin(self, metric: str, *sides: Sequence[Trial]) -> float | None:
        """Student's t for a difference of two means, if every training scatters like the baseline's."""
        if metric not in self.deviations:
            return None
        trainings = [len({o.places.keys.model for o in side if _samples([o], metric)}) for side in sides]
        error = self.deviations[metric] * math.sqrt(sum(1 / count for count in trainings))
        return critical(len(self._seeds[metric]) - 1) * error


def _samples(trials: Sequence[Trial], metric: str) -> list[Sample]:
    results = [trial.result for trial in trials if trial.result and trial.result.rows.get(metric)]
    return [Sample.of(result.rows[metric], sorted(result.clips)) for result in results]


def _averaged(samples: Sequence[Sample]) -> Sample:
    """Its mean is the mean of theirs."""
    columns = [(s.clip, s.time, s.value, s.weight / s.weight.sum()) for s in samples]
    return Sample(samples[0].names, *map(np.concatenate, zip(*columns, strict=True)))


def _pairs(trials: Sequence[Trial], axis: str) -> dict[Level | None, tuple[list[Trial], list[Trial]]]:
    """By where the noise is: the cells with the switch off, and their partners with it on."""
    scored = {str(trial.cell.levels): trial for trial in trials if trial.result}
    pairs: dict[Level | None, tuple[list[Trial], list[Trial]]] = {}
    for on in scored.values():
        if on.cell.levels.get(axis) is True and (off := scored.get(str(on.cell.levels | {axis: False}))):
            offs, ons = pairs.setdefault(on.cell.levels.get("noise_in"), ([], []))
            offs.append(off)
            ons.append(on)
    return pairs
