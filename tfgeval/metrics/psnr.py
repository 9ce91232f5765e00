"""Peak signal-to-noise ratio: 10 log10(255^2 / MSE) over RGB, per frame, then the mean. Capped at 100 dB."""

import math

import numpy as np

from tfgeval.arrays import Image
from tfgeval.features.picture.regions import REGIONS, RegionScore, check_pictures, region_rows
from tfgeval.metrics.base import Metric, Rows

CAP = 100.0


def psnr(reference: Image, generated: Image) -> float:
    """In dB, for two uint8 pictures of shape (height, width, 3)."""
    check_pictures(reference, generated)
    difference = np.subtract(reference, generated, dtype=np.int16).ravel()
    error = int(np.einsum("i,i->", difference, difference, dtype=np.int64)) / difference.size
    return min(CAP, 10 * math.log10(255**2 / error)) if error else CAP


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
