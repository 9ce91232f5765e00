"""The Fréchet distance between the real and the generated expressions of a run.

An expression is where the lips, brows, lids and chin lie once the head's pose is taken out. Both sides are
counted from the real clip's mean, or the differences between people would hide those between expressions. The
unit is the squared percent of the eye distance, for an average point. Papers' E-FID uses a 3DMM, and is
another number.
"""

import numpy as np

from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe, Timed
from tfgeval.features.face.expression import POINTS, Expression
from tfgeval.features.picture.embeddings import VectorSets, unpaired_sets
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.metrics.base import Metric
from tfgeval.metrics.frechet import pool_frechet


def _measure(real: Timed, made: Timed, pairs: FramePairs | None) -> VectorSets:
    if len(real.time) == 1:
        raise Unmeasurable("the reference is one photo, which has no distribution; pass real footage")
    if pairs is not None:
        real = Timed(pairs.time, real.value[pairs.reference])
        made = Timed(pairs.time, made.value[pairs.generated])
    real, made = _shown(real), _shown(made)
    centre, scale = real.value.mean(axis=0), np.sqrt(len(POINTS))
    return unpaired_sets(*(Timed(side.time, (side.value - centre) / scale) for side in (real, made)))


def _shown(expressions: Timed) -> Timed:
    if (shown := np.isfinite(expressions.value[:, 0])).sum() < 2:
        raise Unmeasurable("it needs a face in 2 frames on each side")
    return Timed(expressions.time[shown], expressions.value[shown])


METRICS = (
    Metric(
        name="expression_fid",
        label="E-FID (mesh)",
        aliases=("e_fid",),
        aspect="motion",
        summary="How unlike the real ones the expressions are, taken as a whole",
        direction="lower",
        inputs=(Expression(REFERENCE), Expression(GENERATED), Maybe(Pairing())),
        measure=_measure,
        pool=pool_frechet,
        additive=False,
        tolerance=0.3,
        relative_tolerance=0.2,
        bounds=(0, None),
        digits=2,
    ),
)
