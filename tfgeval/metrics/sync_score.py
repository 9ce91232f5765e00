"""Whether the lips say the speech as a real person's do, from 0 to 100: the product of four parts.

Fit and timing are read at one peak of the sync curve, the one that gives their best product. No part can
pass 1, so lips that outdo real ones gain nothing. `benchmarks/sync_score.py` sets and checks the constants.
"""

from collections.abc import Sequence

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe
from tfgeval.features.lips.delivery import Delivered, Delivery
from tfgeval.features.lips.offsets import CHANCE, OUT_OF_SYNC, REAL_FIT, RealOffset, between_steps, peaks
from tfgeval.metrics.scores import ClipScore, score_metric

NOTICED_AND_DISLIKED = {"early": (45, 90), "late": (125, 185)}
"""Milliseconds, from ITU-R BT.1359."""
WORTH = 0.875, 0.625
"""Of those two offsets: half a grade and one and a half grades off a scale that spans four."""
REAL_AMOUNTS = 0.015, 0.028
"""Four in five real speakers lie between these."""
LUCK = 1.5 * CHANCE
LEAST_SPAN = 0.1
"""By how much a real clip must beat luck to serve as the yardstick."""

PARTS = {
    "Fit": "Whether the lips follow the speech as closely as real ones.",
    "Timing": "Whether the sound comes at the right moment. Viewers mind early sound more than late.",
    "Amount": "Whether the mouth opens and closes as far as a real one, no less and no more.",
    "Never stops": "The share of the speech in which the lips show and are not frozen.",
}


def timing(offset: float) -> float:
    """A logistic curve in the log of the offset's size, through the two points that viewers gave."""
    noticed, disliked = NOTICED_AND_DISLIKED["early" if offset < 0 else "late"]
    first, second = (1 / worth - 1 for worth in WORTH)
    steepness = np.log(second / first) / np.log(disliked / noticed)
    return float(1 / (1 + first * (abs(offset) / noticed) ** steepness))


def fit(correlation: Array, seconds: float, real: float) -> Array:
    """An S-curve from what luck gives other speech (0) to the real correlation (1)."""
    share = np.clip((correlation - _luck(seconds)) / max(real - _luck(seconds), LEAST_SPAN), 0, 1)
    return share**2 * (3 - 2 * share)


def amount(made: float, real: Sequence[float]) -> float:
    """Half or twice the nearest real amount earns a half."""
    ratio = max(made / np.clip(made, min(real), max(real)), 1e-6)
    return float(0.5 ** np.log2(ratio) ** 2)


def sync_score(reference: Delivered | None, generated: Delivered, real_offset: float | None) -> ClipScore:
    """Lips that never show score 0, but only where the real ones prove that this face can be measured."""
    real = reference if reference and _is_yardstick(reference) else None
    if not generated.seconds:
        if not real:
            raise Unmeasurable("no lips were found during the speech")
        return ClipScore(0.0, np.array([np.nan, np.nan, np.nan, 0.0]), by_real_video=True)
    forgiven = timing(real_offset) if real and real_offset and abs(real_offset) <= OUT_OF_SYNC else 1.0
    parts = np.array(
        [
            *_at_best_peak(generated, real.curve.max() if real else REAL_FIT, forgiven),
            amount(generated.amount, [real.amount] if real else REAL_AMOUNTS),
            min(generated.moving / real.moving, 1) if real else generated.moving,
        ]
    )
    return ClipScore(float(np.nan_to_num(parts).prod()), parts, by_real_video=real is not None)


def _at_best_peak(made: Delivered, real_fit: float, real_timing: float) -> tuple[float, float]:
    """The fit and the timing. Lips that do not fit at all have no timing."""
    places = np.flatnonzero(peaks(made.curve))
    fits = fit(made.curve[places], made.seconds, real_fit)
    timings = np.minimum([timing(between_steps(made.curve, at)) / real_timing for at in places.tolist()], 1)
    best = (fits * timings).argmax()
    return fits[best], timings[best] if fits[best] else np.nan


def _luck(seconds: float) -> float:
    return float(LUCK / np.sqrt(seconds))


def _is_yardstick(real: Delivered) -> bool:
    return bool(real.moving and real.curve.max() >= _luck(real.seconds) + LEAST_SPAN)


METRICS = (
    score_metric(
        name="sync_score",
        label="Sync score",
        aspect="sync",
        summary="How well the lips say the speech, on time and as fully as real ones; 100 is as real video",
        formula="The four parts are multiplied.",
        parts=PARTS,
        inputs=(Maybe(Delivery(REFERENCE)), Delivery(GENERATED), Maybe(RealOffset())),
        measure=sync_score,
        beside_reference=True,
    ),
)
