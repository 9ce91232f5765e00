"""Cumulative probability of blur detection (Narvekar and Karam, 2011): sharpness without a reference.

It is the share of a frame's upright edges that are no wider than people just notice: 5 px in a block of low
contrast, else 3 px. A frame without edges scores 0. Grain raises it, and so does a smaller picture.
"""

import numpy as np

from tfgeval.arrays import Image
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, FrameFeature, Frames, Timed
from tfgeval.features.picture.regions import check_pictures
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.runtime import Runtime


def cpbd(picture: Image) -> float:
    """From 0 to 1, for a uint8 picture of shape (height, width, 3)."""
    from tfgeval.features.picture.cpbd_kernel import BLOCK, edge_counts

    check_pictures(picture, picture)
    if min(picture.shape[:2]) < BLOCK:
        raise Unmeasurable(f"the picture is under {BLOCK} pixels a side, too small for CPBD")
    sharp, edges = edge_counts(np.ascontiguousarray(picture))
    return sharp / max(edges, 1)


class Cpbd(FrameFeature[Timed]):
    id = "cpbd"

    def extract(self, runtime: Runtime, frames: Frames) -> Timed:
        return Timed(frames.time, np.array(runtime.map(cpbd, frames.pixels)))


METRICS = (
    Metric(
        name="cpbd",
        label="CPBD",
        summary="Share of edges that look sharp; grain raises it",
        aspect="picture",
        direction="higher",
        inputs=(Cpbd(GENERATED),),
        measure=lambda found: Rows(found.time, found.value),
        beside_reference=True,
        tolerance=0.02,
        bounds=(0, 1),
    ),
)
