"""One metric's measurements, gathered clip by clip and pooled into its part of the result."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfgeval.engine.attempt import attempt
from tfgeval.engine.set_aside import RecordsAside
from tfgeval.features.facts import Missing
from tfgeval.figures import Figure
from tfgeval.metrics.base import Metric, Pooled, Rows
from tfgeval.notices import Notice
from tfgeval.stats.series import Series

SIGNIFICANT_DIGITS = 7


@dataclass
class Total:
    series: dict[str, Series] = field(default_factory=dict)
    """Empty when the run has no value."""
    clip_values: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    clip_figures: dict[str, list[Figure]] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    bases: set[str] = field(default_factory=set)
    reason: str = ""


class Tally:
    def __init__(self, metric: Metric) -> None:
        self._metric, self._total = metric, Total()
        self._waiting: RecordsAside[str] = RecordsAside()

    def add(self, clip: str, measured: Any) -> None:
        if isinstance(measured, Missing):
            self._total.reasons[clip] = measured.reason
        elif isinstance(measured, Rows):
            self._add_rows(clip, measured)
        elif failed := attempt(self._metric, lambda: self._waiting.add(clip, measured)):
            self.add(clip, failed)

    def total(self) -> Total:
        total, pool = self._total, self._metric.pool
        if pool and self._waiting:
            failed = attempt(self._metric, lambda: self._add_pooled(pool(self._waiting)))
            total.reason = failed.reason if failed else total.reason
        if total.reason or not total.series:
            commonest = [reason for reason, _ in Counter(total.reasons.values()).most_common(1)]
            total.series, total.reason = {}, total.reason or next(iter(commonest), "no clip could be read")
        for clip in self._waiting:
            if clip not in total.clip_values:
                total.reasons.setdefault(clip, total.reason or "it is defined for the run as a whole")
        return total

    def _add_pooled(self, pooled: Pooled) -> None:
        total = self._total
        for clip, rows in pooled.rows.items():
            self._add_rows(clip, rows)
        if not self._metric.additive:
            alone = total.clip_values if len(self._waiting) == 1 and not pooled.reason else {}
            total.clip_values = {clip: value for clip, value in alone.items() if clip not in pooled.left_out}
        total.clip_values |= {
            clip: float(value) for clip, value in pooled.clip_values.items() if np.isfinite(value)
        }
        total.reasons |= pooled.left_out
        total.figures, total.reason = list(pooled.figures), pooled.reason or ""
        total.notices += pooled.notices

    def _add_rows(self, clip: str, rows: Rows) -> None:
        self._total.notices += [notice.model_copy(update={"clip": clip}) for notice in rows.notices]
        if rows.basis:
            self._total.bases.add(rows.basis)
        if rows.figures:
            self._total.clip_figures[clip] = list(rows.figures)
        if series := to_series(rows):
            self._total.series[clip] = series
            self._total.clip_values[clip] = float(np.average(series.value, weights=series.weight))
        else:
            self._total.reasons[clip] = "no frame of the clip could be measured"


def to_series(rows: Rows) -> Series | None:
    """The finite rows, rounded to keep the file short; every figure is computed from what is stored."""
    value = np.asarray(rows.value, np.float64)
    kept = np.isfinite(value) if rows.weight is None else np.isfinite(value) & (rows.weight > 0)
    if not kept.any():
        return None
    return Series.model_construct(
        time=np.asarray(rows.time, np.float64)[kept].round(4).tolist(),
        value=_rounded(value[kept]),
        weight=None if rows.weight is None else _rounded(rows.weight[kept]),
    )


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.{SIGNIFICANT_DIGITS}g}") for value in values.tolist()]
