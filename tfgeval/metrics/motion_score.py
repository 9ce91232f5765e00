"""Whether the head, the brows and the eyelids move as much and as smoothly as a real person's, from 0 to 100.

An amount that is r times the real one earns exp(-(ln r / width)^2 / 2). The real amount is the real video's,
or without one the nearest in the range of real speakers. `benchmarks/motion_score.py` sets and checks the
constants.
"""

from dataclasses import dataclass, replace

import numpy as np

from tfgeval.features.base import GENERATED, REFERENCE, Maybe
from tfgeval.features.face.liveliness import Amounts, Liveliness
from tfgeval.metrics.scores import ClipScore, score_metric


@dataclass(frozen=True)
class Norm:
    least: float
    most: float
    noise: float
    """The tracker's doubt. It is added to both amounts, so that two small ones count as alike."""
    width: float


NORMS = {
    "turning": Norm(2.5, 18.0, 0.3, 1.15),
    "travel": Norm(4.0, 40.0, 0.1, 1.15),
    "brows": Norm(0.7, 3.5, 0.7, 1.15),
    "lids": Norm(8.0, 30.0, 2.0, 0.8),
}
PHOTO_TRAVEL = 0.7
"""Grain on a still picture gives less, and the stillest real speaker three times as much."""
TRAVEL_BY_TURNING = 5.0
"""Twice the most that real heads show. More is a photo that is moved about."""
STILL_SHAKE, SHAKE_BY_TRAVEL = 0.2, 0.012
"""Real speakers' shake stays under the first plus the second times their travel."""
HALVING_SHAKE = 1.5
"""This much more than real halves the score. Heavy grain adds a third of it."""
BROW_WEIGHT, LID_WEIGHT = 0.2, 0.5
BLINK_SECONDS = 6.0
"""Real people go a few seconds without a blink, so the lids gain their weight over about this long."""

PARTS = {
    "Head turning": "Whether the head turns and nods as fast as a real one, no less and no more.",
    "Head travel": "Whether the head moves about the picture as fast as a real one.",
    "Smoothness": "Whether the head shakes no more than a real one.",
    "Never stops": "The share of the time in which the head is not frozen.",
    "Brows": "Whether the brows move as much as real ones.",
    "Eyelids": "Whether the eyes blink as much as real ones.",
}
FORMULA = (
    "The first four parts are multiplied. The brows can take off a further fifth, and the eyelids up to a "
    "half: less in a short clip."
)


def motion_score(reference: Amounts | None, generated: Amounts) -> ClipScore:
    """A reference that is itself frozen counts as a photo."""
    video = reference if reference and reference.travel > PHOTO_TRAVEL else None
    real = video or nearest_real(generated)
    turning, travel, brows, lids = (_closeness(name, real, generated) for name in NORMS)
    excess = np.sqrt(max(generated.shake**2 - real.shake**2, 0))
    smooth, moving = 1 / (1 + (excess / HALVING_SHAKE) ** 4), min(generated.moving / real.moving, 1)
    lid_weight = LID_WEIGHT * (1 - np.exp(-generated.seconds / BLINK_SECONDS))
    face = (1 - BROW_WEIGHT * (1 - brows)) * (1 - lid_weight * (1 - lids))
    parts = np.array([turning, travel, smooth, moving, brows, lids])
    return ClipScore(float(parts[:4].prod() * face), parts, by_real_video=video is not None)


def nearest_real(made: Amounts) -> Amounts:
    """The amounts nearest to these that a real speaker might show."""
    usual = {name: min(max(getattr(made, name), norm.least), norm.most) for name, norm in NORMS.items()}
    usual["travel"] = min(usual["travel"], max(TRAVEL_BY_TURNING * made.turning, NORMS["travel"].least))
    return replace(made, **usual, shake=STILL_SHAKE + SHAKE_BY_TRAVEL * usual["travel"], moving=1.0)


def _closeness(name: str, real: Amounts, made: Amounts) -> float:
    norm = NORMS[name]
    ratio = (getattr(made, name) + norm.noise) / (getattr(real, name) + norm.noise)
    return float(np.exp(-((np.log(ratio) / norm.width) ** 2) / 2))


METRICS = (
    score_metric(
        name="motion_score",
        label="Motion score",
        aspect="motion",
        summary="How like a real person's the motion of head, brows and eyelids is; 100 is as real video",
        formula=FORMULA,
        parts=PARTS,
        inputs=(Maybe(Liveliness(REFERENCE)), Liveliness(GENERATED)),
        measure=motion_score,
        beside_reference=True,
    ),
)
