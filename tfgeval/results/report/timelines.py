"""A clip's values in time, few enough to draw."""

from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.stats.series import Series

POINTS_PER_METRIC = 24_000
FEWEST_POINTS, MOST_POINTS = 60, 1500


def points_each(timelines: int) -> int:
    return int(np.clip(POINTS_PER_METRIC // max(timelines, 1), FEWEST_POINTS, MOST_POINTS))


def timeline(rows: Series, lag: float, digits: int, points: int) -> dict[str, Any]:
    time, value = np.add(rows.time, lag), np.array(rows.value)
    kept = np.arange(len(value)) if len(value) <= points else _extremes(value, points // 2)
    return {
        "x": time[kept].round(3).tolist(),
        "y": value[kept].round(digits).tolist(),
        "thinned": len(kept) < len(value),
    }


def _extremes(value: Array, stretches: int) -> Array:
    """The lowest and highest row of each stretch. A mean would hide the one bad frame."""
    parts = np.array_split(np.arange(len(value)), stretches)
    return np.unique([(part[value[part].argmin()], part[value[part].argmax()]) for part in parts])
