"""How widely the head, the lips and the brows vary over a clip. Each is best near the real video's own value.

`head_diversity` is the standard deviation of yaw, pitch and roll, averaged. `lip_dynamics` is that of the
distance between two lip points, averaged over all pairs of the 40. `brow_dynamics` is that of the distance
from brow to eye. The last two are in percent of the eye distance, and follow THEval (arXiv:2511.04520).
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Feature, Side, Timed
from tfgeval.features.face.head import Head, HeadMotion
from tfgeval.features.face.stretches import SHORTEST_SECONDS
from tfgeval.features.lips.motion import LipMotion, Lips
from tfgeval.features.track import Track
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.runtime import Runtime

NEARBY_SIGMA = 0.2


def spread(tracks: Iterable[Track]) -> Array:
    """For each frame, a value whose mean is the mean standard deviation of all the tracks' columns.

    It is shared out by how far each frame lies from those nearby, so that a frozen stretch gets none of it.
    """
    deviations, local = [], np.zeros(1)
    for track in tracks:
        deviations.extend(np.nanstd(track.values, axis=0, dtype=float))
        local = local + np.abs(track.values - track.smoothed(NEARBY_SIGMA).values).sum(axis=1) + 1e-12
    return np.mean(deviations) * local / np.nanmean(local)


def lip_distances(path: Track) -> Iterable[Track]:
    """From each lip point to those after it."""
    points = path.values.reshape(len(path.values), -1, 3)
    for first in range(points.shape[1] - 1):
        yield Track(100 * np.linalg.norm(points[:, first + 1 :] - points[:, [first]], axis=2), path.rate)


class LipSpread(Feature[Timed]):
    id = "lipspread"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Lips(self.side),)

    def compute(self, runtime: Runtime, lips: LipMotion) -> Timed:
        lips.require_video()
        if lips.path.known.sum() <= SHORTEST_SECONDS * lips.path.rate:
            raise Unmeasurable(f"the lips show for under {SHORTEST_SECONDS:g} s")
        return Timed(lips.path.time, spread(lip_distances(lips.path)))


class HeadSpread(Feature[Timed]):
    """Of the angles, and of the brows."""

    id = "headspread"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Head(self.side),)

    def compute(self, runtime: Runtime, head: HeadMotion) -> Timed:
        return Timed(head.angles.time, np.column_stack([spread([head.angles]), spread([head.brows])]))


_metric = partial(
    Metric,
    aspect="motion",
    direction="reference",
    beside_reference=True,
    relative_tolerance=0.2,
    bounds=(0, None),
    digits=2,
)

METRICS = (
    _metric(
        name="head_diversity",
        label="Diversity",
        aliases=("diversity", "div", "motion_diversity", "pose_diversity"),
        summary="How widely the head's angles vary over a clip",
        unit="°",
        inputs=(HeadSpread(GENERATED),),
        measure=lambda found: Rows(found.time, found.value[:, 0]),
        tolerance=0.2,
    ),
    _metric(
        name="brow_dynamics",
        label="Brow dynamics",
        aliases=("eyebrow_dynamics",),
        summary="How widely the brows rise and fall over a clip",
        unit="%",
        inputs=(HeadSpread(GENERATED),),
        measure=lambda found: Rows(found.time, found.value[:, 1]),
        tolerance=0.2,
    ),
    _metric(
        name="lip_dynamics",
        label="Lip dynamics",
        summary="How widely the shape of the lips varies over a clip",
        unit="%",
        inputs=(LipSpread(GENERATED),),
        measure=lambda found: Rows(found.time, found.value),
        tolerance=0.2,
    ),
)
