"""The colour matrix of an untagged output.

Some systems keep their input's YUV values and some convert through RGB, so a fixed guess wrongs one group.
"""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.inspection.thumbnails import shrunk
from tfgeval.media.clip import Clip, View
from tfgeval.media.pairing import Clocks, pairs

CANDIDATES = ("bt601", "bt709")
FRAMES = 3
PATIENCE = 250
"""Frames to wait for colour, as after a fade from black."""
SIDE = 128
COLOURFUL = 0.1
"""The mean squared difference between the two readings from which a frame can tell them apart."""


def best_matrix(reference: Clip, reference_view: View, generated: Clip, view: View, clocks: Clocks) -> str:
    """The matrix under which the first colourful frames are nearer the reference's."""
    errors, telling = np.zeros(2), 0
    with (
        closing(reference.frames(reference_view)) as real,
        closing(generated.frames(replace(view, size=None))) as made,
    ):
        for truth, frame in islice(pairs(real, made, clocks), PATIENCE):
            assert frame.under
            wanted, *readings = _small([truth.load(), *map(frame.under, CANDIDATES)])
            errors += [_mean_square(reading - wanted) for reading in readings]
            telling += _mean_square(readings[0] - readings[1]) > COLOURFUL
            if telling == FRAMES:
                break
    return CANDIDATES[int(np.argmin(errors))]


def _small(pictures: list[Image]) -> list[Array]:
    ready = pictures[0].shape == pictures[1].shape and max(pictures[0].shape) <= SIDE
    return [(pixels if ready else shrunk(pixels, SIDE)).ravel().astype(np.float32) for pixels in pictures]


def _mean_square(difference: Array) -> float:
    return float(difference @ difference) / len(difference)
