"""The colour matrix of an untagged output.

Some systems keep their input's YUV values and some convert through RGB, so a fixed guess wrongs one group.
"""

from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np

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
        closing(generated.frames(replace(view, matrix=CANDIDATES[0], size=None))) as first,
        closing(generated.frames(replace(view, matrix=CANDIDATES[1], size=None))) as second,
    ):
        for truth, one in islice(pairs(real, first, clocks), PATIENCE):
            other = next((frame for frame in second if frame.index == one.index), None)
            if other is None:
                continue
            wanted, *readings = (
                shrunk(frame.load(), SIDE).astype(np.float64) for frame in (truth, one, other)
            )
            errors += [np.mean((reading - wanted) ** 2) for reading in readings]
            telling += bool(np.mean((readings[0] - readings[1]) ** 2) > COLOURFUL)
            if telling == FRAMES:
                break
    return CANDIDATES[int(np.argmin(errors))]
