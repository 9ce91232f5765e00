"""The picture as people judge it, from 0 to 100, with no frame to compare with.

Each part sets one quantity against a yardstick: the real video of the person, or else the poor end of real
speakers. A part is 1 up to the yardstick, so nothing is gained by being sharper or stiller than real. The
score is the product of the parts. `benchmarks/picture_score.py` measures the norms and the ladders.
"""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe
from tfgeval.features.picture.face_look import FaceLook, Looks
from tfgeval.features.picture.flaws import FlawRows, Flaws
from tfgeval.metrics.scores import ClipScore, score_metric

FEWEST_LOOKS = 2
SHARPNESS_SLACK, FLAW_SLACK = 0.95, 1.15
"""By these factors a clip may be worse than its real video, as re-encoding makes it, and lose nothing."""


@dataclass(frozen=True)
class Signs:
    """A clip's typical values."""

    faces: float
    """The share of frames that show a face."""
    sharpness: Array
    """Of the eyes and of the mouth."""
    flaws: Array
    """Flicker, seam, floating and tearing."""


NORMS = Signs(1.0, np.array([45.8, 49.1]), np.array([0.63, 0.0, 1.44, 0.44]))
UNSEEN = np.array([0.3, 2.0, 0.4, 0.6])
"""So little of each flaw does not show. It is added to both sides, so that two noises have no ratio."""


def signs(looks: Looks, flaws: FlawRows) -> Signs:
    if (count := np.isfinite(flaws.flicker).sum()) < FEWEST_LOOKS:
        raise Unmeasurable(
            f"the face shows at {count} of the moments looked at; it needs about half a second"
        )
    looks.require_face()
    seam = _quantile(flaws.seam, 1 / 3)  # a seam stays, while a crease lines up only now and then
    found = [_typical(flaws.flicker), seam, _typical(flaws.floating), _typical(flaws.tearing)]
    sharpness = np.nanmean([looks.eyes, looks.mouth], axis=1)
    return Signs(float(np.isfinite(looks.eyes).mean()), sharpness, np.array(found))


def yardstick(looks: Looks, flaws: FlawRows) -> Signs:
    """A real video's signs. Sharpness and creases vary as it speaks, and its poorer frames are real too."""
    real = signs(looks, flaws)
    softer = np.nanquantile([looks.eyes, looks.mouth], 0.2, axis=1)
    flicker, _, floating, tearing = real.flaws
    found = np.array([flicker, _quantile(flaws.seam, 0.8), floating, tearing])
    return Signs(real.faces, np.minimum(real.sharpness, softer), found)


def picture_parts(real: Signs, made: Signs) -> Array:
    """Sharpness, the four flaws, and whether the face shows: each from 0 to 1, or NaN."""
    sharp = np.clip(made.sharpness / np.maximum(SHARPNESS_SLACK * real.sharpness, 1), 0, 1).mean()
    allowed = FLAW_SLACK * np.where(np.isnan(real.flaws), NORMS.flaws, real.flaws) + UNSEEN
    clean = np.sqrt(np.minimum(allowed / (made.flaws + UNSEEN), 1))
    return np.array([sharp, *clean, min(made.faces / real.faces, 1)])


def _typical(values: Array) -> float:
    """The mean, in which a cut or a waving hand counts as no more than the 85th percentile."""
    known = values[np.isfinite(values)]
    return float(np.minimum(known, np.quantile(known, 0.85)).mean()) if len(known) else np.nan


def _quantile(values: Array, share: float) -> float:
    known = values[np.isfinite(values)]
    return float(np.quantile(known, share)) if len(known) else np.nan


def _measure(
    looks: Looks, flaws: FlawRows, real_looks: Looks | None, real_flaws: FlawRows | None
) -> ClipScore:
    real = NORMS
    if real_looks and real_flaws and np.isfinite(real_flaws.flicker).sum() >= FEWEST_LOOKS:
        real = yardstick(real_looks, real_flaws)
    parts = picture_parts(real, signs(looks, flaws))
    return ClipScore(float(np.nanprod(parts)), parts, by_real_video=real is not NORMS)


METRICS = (
    score_metric(
        name="picture_score",
        label="Picture score",
        summary="How free the picture is of blur, flicker, seams and loose parts; 100 is as real video",
        aspect="picture",
        inputs=(FaceLook(GENERATED), Flaws(GENERATED), Maybe(FaceLook(REFERENCE)), Maybe(Flaws(REFERENCE))),
        measure=_measure,
        formula="The parts are multiplied as shares of 100, so each fault takes its share of what is left.",
        parts={
            "Sharpness": "The eyes and the mouth are as sharp as real ones.",
            "Steadiness": "The person does not flicker from frame to frame.",
            "No seams": "No straight edge of a pasted patch crosses the face.",
            "Head on neck": "The head does not jump about on the body.",
            "Background": "The background does not tear or wobble.",
            "Face shown": "A face can be made out in every frame.",
        },
    ),
)
