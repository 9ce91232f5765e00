"""Face boxes from S3FD, as `face-alignment` and as `syncnet-python` find them. Their weights differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import Unmeasurable
from tfgeval.networks.boxes import suppress
from tfgeval.networks.network import Network
from tfgeval.networks.pieces import Pieces
from tfgeval.networks.runtime import Runtime

SMALLEST_SIDE = 32
SYNCNET_SCALE = 0.25
PIXELS_AT_ONCE = 4_200_000


@dataclass(frozen=True)
class Detector:
    """The first half takes a large picture in pieces. It gives two levels, and the features of the second."""

    front: Network
    back: Network


def _detector(weights: str, winograd: tuple[int, ...]) -> Detector:
    return Detector(*(Network(f"{weights}_{half}", weights, winograd) for half in ("front", "back")))


FAN_S3FD = _detector("fan_s3fd", (128, 256, 512))
SYNCNET_S3FD = _detector("syncnet_s3fd", (128, 256))
PIECES = Pieces(strides=(4, 8, 16), margin=64, pixels=550_000)


def fan_boxes(runtime: Runtime, images: Sequence[Image]) -> list[Array]:
    """For each picture: n x 4 boxes in pixels, likeliest first."""
    if min(images[0].shape[:2]) < SMALLEST_SIDE:
        raise Unmeasurable(f"FAN's face detector needs a picture of at least {SMALLEST_SIDE} px a side")
    return [suppress(found, 0.3, inclusive=True) for found in _candidates(runtime, FAN_S3FD, images, 0.5)]


def syncnet_boxes(runtime: Runtime, images: Sequence[Image]) -> list[Array]:
    """The same. A picture of which a quarter is too small for the network is brought to 64 px instead."""
    from tfgeval.networks.sampling import rescale

    side = min(images[0].shape[:2])
    if side < SMALLEST_SIDE:
        return [np.zeros((0, 4))] * len(images)
    factor = SYNCNET_SCALE if side * SYNCNET_SCALE >= SMALLEST_SIDE else 2 * SMALLEST_SIDE / side
    small = [rescale(image, factor) for image in images]
    to_pixels = np.tile(np.divide(images[0].shape[1::-1], small[0].shape[1::-1]), 2)
    candidates = _candidates(runtime, SYNCNET_S3FD, small, 0.9)
    return [suppress(suppress(found, 0.3), 0.1) * to_pixels for found in candidates]


def _candidates(
    runtime: Runtime, detector: Detector, images: Sequence[Image], least: float
) -> Iterator[Array]:
    count = max(PIXELS_AT_ONCE // images[0][..., 0].size, 1)
    for start in range(0, len(images), count):
        *fine, features = PIECES.run(runtime, detector.front, images[start : start + count])
        for levels in zip(*fine, *runtime.run(detector.back, features), strict=True):
            yield _decoded(levels, np.log(least / (1 - least)))


def _decoded(levels: Sequence[Array], least_odds: float) -> Array:
    """Each level's anchors are squares of four strides, one on each cell."""
    found = []
    for number, planes in enumerate(levels):
        stride = 4 << number
        rows, columns = np.nonzero(planes[0] > least_odds)
        cells = planes[:, rows, columns].T.astype(float)
        centre = stride * (np.column_stack([columns, rows]) + 0.5 + 0.4 * cells[:, 1:3])
        half = 2 * stride * np.exp(0.2 * cells[:, 3:5])
        found.append(np.hstack([centre - half, centre + half, cells[:, :1]]))
    scored = np.concatenate(found)
    return scored[np.argsort(-scored[:, 4], kind="stable"), :4]
