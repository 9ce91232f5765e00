"""Speed, latency, training time and memory, as the run's `timing.json` gives them.

A figure's unit comes from its key (`latency_ms`) or its text (`"45 ms"`), and is never guessed.
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tfgeval.documents import read_document
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.metrics.base import Metric, Reported
from tfgeval.tables import column_key

_SECONDS = {"ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
_UNITS: dict[str, dict[str, float]] = {
    "fps": {"": 1, "fps": 1},
    "ms": {unit: 1000 * size for unit, size in _SECONDS.items()},
    "s": _SECONDS,
    "MB": {"mb": 1, "gb": 1000, "mib": 1.048576, "gib": 1073.741824},
}
_FIGURES = {
    "fps": ("FPS", "Frames a second in the steady state", "fps", ("fps",)),
    "latency": (
        "Latency",
        "Median time from audio in to frame out",
        "ms",
        ("latency_median", "latency", "latency_p50"),
    ),
    "latency_first": (
        "First frame",
        "Time to the first frame",
        "ms",
        ("latency_first", "latency_first_frame"),
    ),
    "latency_p95": ("Latency (95%)", "95th percentile of the latency", "ms", ("latency_p95",)),
    "train_time": ("Training time", "Training time", "s", ("train_time", "training_time")),
    "peak_memory": ("Peak memory", "Peak memory", "MB", ("peak_memory",)),
}


def _flat(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`{"latency": {"p95_ms": 3}}` is `latency_p95_ms`."""
    for key, value in document.items():
        if isinstance(value, dict) and not prefix and column_key(key) != "hardware":
            yield from _flat(value, f"{column_key(key)}_")
        elif value is not None:
            yield prefix + column_key(key), value


def _entries(path: Path) -> dict[str, Any]:
    try:
        document = read_document(path)
    except InputError as error:
        raise Unmeasurable(str(error)) from error
    if not isinstance(document, dict):
        raise Unmeasurable(f'{path} must hold one object, such as {{"fps": 25, "hardware": "RTX 3090"}}')
    return dict(_flat(document))


def _quantity(path: Path, key: str, value: Any, key_unit: str, units: dict[str, float]) -> float:
    match = re.fullmatch(r"\s*(\d{1,30}(?:\.\d*)?(?:e[-+]?\d{1,2})?)\s*([a-z]*)\s*", str(value).lower())
    if not match or not math.isfinite(float(match[1])):
        raise Unmeasurable(f"{path}: {key} is {value!r:.40}; write a number that is not negative")
    if (unit := match[2] or key_unit) not in units:
        example = next(iter(units))
        raise Unmeasurable(f"{path}: {key} has no known unit; name the key {key}_{example}".rstrip("_"))
    return float(match[1]) * units[unit]


def _reported(unit: str, stems: tuple[str, ...], path: Path) -> Reported:
    entries, units = _entries(path), _UNITS[unit]
    for stem in stems:
        for key_unit in ("", *units):
            if (key := f"{stem}_{key_unit}".rstrip("_")) in entries:
                return Reported(_quantity(path, key, entries[key], key_unit, units), _conditions(entries))
    raise Unmeasurable(f"{path.name} has no {stems[0]}{'' if unit == 'fps' else '_' + unit.lower()}")


def _conditions(entries: dict[str, Any]) -> str:
    origin = "measured by tfgeval" if entries.get("measured_by") == "tfgeval" else "reported by the system"
    entries.setdefault("warmup", entries.get("warm_up", entries.get("warmup_frames", "not stated")))
    stated = (f"{key}: {entries.get(key, 'not stated')}" for key in ("hardware", "warmup", "scope"))
    return "; ".join([origin, *stated])


METRICS = [
    Metric(
        name=name,
        label=label,
        aspect="timing",
        summary=summary,
        unit=unit,
        direction="higher" if name == "fps" else "lower",
        measure=partial(_reported, unit, stems),
        per_run=True,
        relative_tolerance=0.2,
        bounds=(0, None),
        digits=1,
    )
    for name, (label, summary, unit, stems) in _FIGURES.items()
]
