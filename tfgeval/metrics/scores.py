"""What the three scores share. Each gives a clip 0 to 100, where 100 is as real video, from a few parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.figures import Table
from tfgeval.metrics.base import Metric, Pooled, Rows


@dataclass(frozen=True)
class ClipScore:
    value: float
    """From 0 to 1."""
    parts: Array
    """Each from 0 to 1, in the order in which the score names them; NaN for one that cannot be measured."""
    by_real_video: bool
    """Whether the yardstick was the real video of this person, and not the norms of real speakers."""


def score_metric(
    *, formula: str, parts: Mapping[str, str], measure: Callable[..., ClipScore], **declared: Any
) -> Metric:
    """`parts` says what each part measures, by its name, and `formula` how they make the score."""
    usual: dict[str, Any] = {"direction": "higher", "bounds": (0, 100), "digits": 0, "tolerance": 5}
    return Metric(measure=measure, pool=partial(_pool, formula, parts), **usual | declared)


def _pool(formula: str, parts: Mapping[str, str], clips: Mapping[str, ClipScore]) -> Pooled:
    """Every clip counts the same."""
    rows = {
        name: Rows(
            time=np.zeros(1),
            value=np.array([100 * clip.value]),
            figures=[_table(formula, parts, clip.parts[None])],
            basis="real" if clip.by_real_video else "norms",
        )
        for name, clip in clips.items()
    }
    return Pooled(rows, figures=[_table(formula, parts, np.stack([clip.parts for clip in clips.values()]))])


def _table(formula: str, parts: Mapping[str, str], values: Array) -> Table:
    """The mean of each part over the clips that have it."""
    rows: list[list[str | int | float | None]] = []
    for (name, meaning), column in zip(parts.items(), values.T, strict=True):
        known = column[np.isfinite(column)]
        rows.append([name, round(100 * known.mean()) if len(known) else None, meaning])
    return Table(title="Parts", caption=formula, columns=["Part", "Score", "What it measures"], rows=rows)
