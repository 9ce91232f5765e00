"""How far the sound is from the lips, early or late: the mean over clips of the size of each one's offset.

A clip without a clear peak does not drop out. It counts with the size to be expected from its curve: each
shift is weighed by how common it is and how well it fits, and lips that fit at no shift count as 600 ms out.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Maybe
from tfgeval.features.lips.offsets import (
    CHANCE,
    MILLISECONDS,
    REAL_FIT,
    REAL_SPREAD,
    Drift,
    RealOffset,
    SoundDrift,
    clear_offset,
)
from tfgeval.features.lips.sync import Speaking, Talk
from tfgeval.metrics.base import Metric, Pooled, Rows

WORST = float(MILLISECONDS[-1])
USUAL_OFFSET, ODDS_OF_NO_FIT = 100, 0.2


def offset_size(curve: Array, seconds: float) -> float:
    """In milliseconds, from a sync curve over so many seconds of speech."""
    try:
        return abs(clear_offset(curve, seconds))
    except Unmeasurable:
        common = (1 + (MILLISECONDS / USUAL_OFFSET) ** 2) ** -1.5
        odds = common / common.sum() * _likelihood_ratio(np.maximum(curve, 0), seconds)
        return float(np.average([*np.abs(MILLISECONDS), WORST], weights=[*odds, ODDS_OF_NO_FIT]))


def _likelihood_ratio(correlation: Array, seconds: float) -> Array:
    """Of lips that say this speech, against lips that say another."""
    chance = CHANCE**2 / seconds
    real = chance + REAL_SPREAD**2
    exponent = (correlation**2 / chance - (correlation - REAL_FIT) ** 2 / real) / 2
    return np.sqrt(chance / real) * np.exp(np.minimum(exponent, 500))


@dataclass(frozen=True)
class _Clip:
    size: float | None
    """None where the lips do not show."""
    real_is_clear: bool


def _measure(talk: Talk, drift: Drift | None, real_offset: float | None) -> _Clip:
    size = None
    if talk.blocks and drift:
        size = float(np.average(np.abs(drift.offsets), weights=talk.blocks.seconds))
    elif talk.blocks:
        size = offset_size(talk.blocks.mean(), talk.blocks.seconds.sum())
    return _Clip(size, real_offset is not None)


def _pool(clips: Mapping[str, _Clip]) -> Pooled:
    """Lost lips count as the worst, unless nothing shows that this kind of face can be measured at all."""
    if not any(clip.size is not None or clip.real_is_clear for clip in clips.values()):
        raise Unmeasurable("no lips were found during the speech")
    sizes = {name: WORST if clip.size is None else clip.size for name, clip in clips.items()}
    return Pooled({name: Rows(np.zeros(1), np.array([size])) for name, size in sizes.items()})


METRICS = (
    Metric(
        name="av_offset_error",
        label="Offset error",
        aspect="sync",
        summary="How far the sound is from the lips, early or late; lips that never fit count as 600",
        unit="ms",
        direction="lower",
        inputs=(Speaking(GENERATED), Maybe(SoundDrift(GENERATED)), Maybe(RealOffset())),
        measure=_measure,
        pool=_pool,
        beside_reference=True,
        tolerance=30,
        bounds=(0, None),
        digits=0,
    ),
)
