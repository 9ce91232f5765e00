"""Where each system does worst on a metric."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from tfgeval.results.model import MetricResult, Result
from tfgeval.stats.sample import Sample

APART_SECONDS = 1.0
"""Neighbours of a bad frame are bad for the same reason."""


@dataclass(frozen=True)
class Moment:
    clip: str
    time: float | None
    """None where the value is that of the whole clip."""
    value: float


def has_timelines(result: Result, metric: str) -> bool:
    """The rows of a pooled metric say how far each pulls the whole, and are no values in time."""
    rows = result.rows.get(metric, {}).values()
    return any(len(series.value) > 1 for series in rows) and result.metrics[metric].additive


def worst_moments(result: Result, metric: str, about: MetricResult, count: int) -> list[Moment]:
    """The worst first. A metric without values in time gives its worst clips."""
    if about.badness(0) is None:
        return []
    if has_timelines(result, metric):
        return _worst_rows(Sample.of(result.rows[metric], list(result.clips)), about, count)
    return worst_clips(result, metric, about)[:count]


def worst_clips(result: Result, metric: str, about: MetricResult) -> list[Moment]:
    values = {name: clip.metrics.get(metric) for name, clip in result.clips.items()}
    clips = [Moment(name, None, value) for name, value in values.items() if value is not None]
    return sorted(clips, key=lambda moment: -(about.badness(moment.value) or 0.0))


def _worst_rows(rows: Sample, about: MetricResult, count: int) -> list[Moment]:
    bad = np.array(about.badness(cast(float, rows.value)))
    moments: list[Moment] = []
    while len(moments) < count and np.isfinite(bad).any():
        row = bad.argmax()
        moments.append(Moment(rows.names[rows.clip[row]], float(rows.time[row]), float(rows.value[row])))
        bad[(rows.clip == rows.clip[row]) & (np.abs(rows.time - rows.time[row]) < APART_SECONDS)] = -np.inf
    return moments
