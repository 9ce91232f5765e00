"""A size that an encoder rounded: by stretching the picture, or by cutting or padding two of its edges."""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np

from tfgeval.arrays import Image
from tfgeval.inspection.matrix import FRAMES, PATIENCE
from tfgeval.media.clip import Clip, View, resized
from tfgeval.media.pairing import Clocks, pairs

MULTIPLES = (2, 4, 8, 16)
"""4:2:0 needs even sides, and imageio writes multiples of 16."""


def is_rounded(size: tuple[int, int], original: tuple[int, int]) -> bool:
    """Whether each side is the original's, brought up or down to a multiple."""
    sides = list(zip(size, original, strict=True))
    return size != original and any(
        all(side % step == 0 and abs(side - whole) < step for side, whole in sides) for step in MULTIPLES
    )


def common_area(one: tuple[int, int], other: tuple[int, int], halved: bool) -> tuple[int, int]:
    """In 4:2:0 an odd last row shares its colour with the padding, and FFmpeg paints over it."""
    width, height = (side - side % 2 if halved and side > 1 else side for side in map(min, one, other))
    return width, height


def was_cut(reference: Clip, reference_view: View, generated: Clip, view: View, clocks: Clocks) -> bool:
    """Whether the first frames with any detail fit better as they lie than scaled back."""
    errors, telling = np.zeros(2), 0
    with (
        closing(reference.frames(reference_view)) as real,
        closing(generated.frames(replace(view, size=None))) as made,
    ):
        for truth, frame in islice(pairs(real, made, clocks), PATIENCE):
            wanted, pixels = truth.load(), frame.load()
            errors += [_misfit(wanted, one) for one in (pixels, resized(pixels, wanted.shape[1::-1]))]
            telling += bool(wanted[..., 1].std() > 5)
            if telling == FRAMES:
                break
    return bool(errors[0] < errors[1])


def _misfit(wanted: Image, found: Image) -> float:
    """Of the green channel, where both have it. Scaling blurs, which hides noise; so both are blurred."""
    height, width = np.minimum(wanted.shape[:2], found.shape[:2])
    difference = wanted[:height, :width, 1].astype(np.float32) - found[:height, :width, 1]
    for _ in range(2):
        difference = difference[1:] + difference[:-1]
        difference = difference[:, 1:] + difference[:, :-1]
    return float(difference.var()) if difference.size else 0.0
