"""Peak signal-to-noise ratio: 10 log10(255^2 / MSE) over RGB, per frame, then the mean. Capped at 100 dB."""

import math

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.picture.regions import REGIONS, RegionScore, check_pictures, region_rows
from tfgeval.metrics.base import Metric, Rows

CAP = 100.0
_PIECE, _EXACT = 2**18, 256
"""Bytes at a time, to stay in the cache; and how many squares float32 adds up without rounding."""


def psnr(reference: Image, generated: Image) -> float:
    """In dB, for two uint8 pictures of shape (height, width, 3)."""
    check_pictures(reference, generated)
    error = _squared_error(reference.ravel(), generated.ravel()) / reference.size
    return min(CAP, 10 * math.log10(255**2 / error)) if error else CAP


def _squared_error(one: Array, other: Array) -> int:
    total = 0
    for start in range(0, len(one), _PIECE):
        pair = one[start : start + _PIECE], other[start : start + _PIECE]
        gaps = (np.maximum(*pair) - np.minimum(*pair)).astype(np.float32)
        rest, rows = gaps[: len(gaps) % _EXACT], gaps[len(gaps) % _EXACT :].reshape(-1, _EXACT)
        total += int(np.vecdot(rows, rows).sum(dtype=float)) + int(rest @ rest)
    return total


class Psnr(RegionScore):
    id = "psnr"

    def score(self, reference: Image, generated: Image) -> float:
        return psnr(reference, generated)


METRICS = [
    Metric(
        name=f"psnr{ending}",
        label=f"PSNR{ending.replace('_', ' ')}",
        aspect="picture",
        summary=f"How close each pixel is to the real frame's, in {where}",
        unit="dB",
        direction="higher",
        inputs=(Psnr(region),),
        measure=lambda scores: Rows(*region_rows(scores)),
        tolerance=0.5,
        bounds=(0, CAP),
        digits=2,
    )
    for region, (ending, where) in REGIONS.items()
]
