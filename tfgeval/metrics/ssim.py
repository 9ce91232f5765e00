"""Structural similarity (Wang et al., 2004), per frame, then the mean.

An 11x11 Gaussian window of sigma 1.5, population variances, the 5 px border left out, and the mean of the
three channels: scikit-image with `gaussian_weights=True, use_sample_covariance=False`.
"""

from typing import ClassVar

import numpy as np

from tfgeval.arrays import Image
from tfgeval.features.picture.regions import REGIONS, RegionScore, check_pictures, region_rows
from tfgeval.metrics.base import Metric, Rows

WINDOW = 11


def ssim(reference: Image, generated: Image) -> float:
    """For two uint8 pictures of shape (height, width, 3), at least 11 pixels a side."""
    from tfgeval.features.picture.ssim_kernel import mean_ssim

    check_pictures(reference, generated)
    if min(reference.shape[:2]) < WINDOW:
        raise ValueError(f"SSIM needs {WINDOW} pixels a side, not {reference.shape[:2]}.")
    return mean_ssim(*(np.ascontiguousarray(side).reshape(len(side), -1) for side in (reference, generated)))


class Ssim(RegionScore):
    id = "ssim"
    smallest_side: ClassVar[int] = WINDOW

    def score(self, reference: Image, generated: Image) -> float:
        return ssim(reference, generated)


METRICS = [
    Metric(
        name=f"ssim{ending}",
        label=f"SSIM{ending.replace('_', ' ')}",
        aspect="picture",
        summary=f"How alike small patches are to the real frame's, in {where}; 1 is identical",
        direction="higher",
        inputs=(Ssim(region),),
        measure=lambda scores: Rows(*region_rows(scores)),
        tolerance=0.005 if region == "frame" else 0.01,
        bounds=(-1, 1),
        digits=4,
    )
    for region, (ending, where) in REGIONS.items()
]
