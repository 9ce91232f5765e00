"""The share of p, b and m in which the lips meet.

They meet if the inner lips come within 2% of the eye distance in a frame during the phone or just beside it.
A mouth that never opens scores 1: read it together with `sync_corr`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.lips.motion import LipMotion, Lips
from tfgeval.features.speech.alignment import Alignment, Phones
from tfgeval.features.speech.phones import BILABIALS
from tfgeval.features.track import Track
from tfgeval.metrics.base import Metric, Pooled, Rows

CLOSED = 0.02
MARGIN = 0.04
FEWEST = 4


def narrowest(gap: Track, start: Array, end: Array) -> Array:
    """The least gap around each phone; NaN where the lips are out of view for any of it."""
    least = np.full(len(start), np.nan)
    for number, (first, last) in enumerate(zip(start - MARGIN, end + MARGIN, strict=True)):
        frames = np.arange(np.ceil(first * gap.rate), last * gap.rate) / gap.rate
        least[number] = gap.at(np.append(frames, (first + last) / 2)).min()
    return least


@dataclass(frozen=True)
class _Closures:
    time: Array
    closed: Array
    basis: str


def _measure(lips: LipMotion, phones: Phones) -> _Closures:
    chosen = np.isin(phones.phone, BILABIALS)
    start, end = phones.start[chosen], phones.end[chosen]
    least = narrowest(lips.measures("gap"), start, end)
    if not (seen := np.isfinite(least)).any():
        raise Unmeasurable(f"its speech holds {len(start)} of p, b and m, and the lips show in none")
    return _Closures((start + end)[seen] / 2, least[seen] < CLOSED, phones.basis)


def _pool(clips: Mapping[str, _Closures]) -> Pooled:
    rows = {name: Rows(clip.time, clip.closed, basis=clip.basis) for name, clip in clips.items()}
    count = sum(len(clip.time) for clip in rows.values())
    return Pooled(
        rows, reason=f"too few p, b and m: {count}, and it needs {FEWEST}" if count < FEWEST else None
    )


METRICS = (
    Metric(
        name="bilabial_closure",
        label="Lip closure",
        aspect="sync",
        summary="Share of p, b and m in which the lips meet",
        direction="higher",
        inputs=(Lips(GENERATED), Alignment(GENERATED)),
        measure=_measure,
        pool=_pool,
        beside_reference=True,
        tolerance=0.1,
        bounds=(0, 1),
        digits=2,
    ),
)
