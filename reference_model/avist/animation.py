"""Frames from a sound, one after another, each told of the lips in the one before."""

from collections.abc import Iterator

import numpy as np

from reference_model.avist.model import Avist, Drive, window_rows
from reference_model.footage.camera import AHEAD, View
from reference_model.footage.cues import LIP_POINTS, lip_shape
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import Hearing
from tfgeval.arrays import Array, Image
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.weights import Weights


def animate(
    model: Avist, data: Dataset, rows: Array, hearing: Hearing, weights: Weights, view: View = AHEAD
) -> Iterator[Image]:
    """Pose, blink and backdrop come from `rows` of the data. The real lips are never read.

    The feedback starts at the mean lips, and keeps its last value where the tracker finds no face.
    It is read from the footage's own side, since turned lips have another shape.
    """
    tracker = FaceTracker(weights) if model.settings.feedback else None
    lips, bounds = model.mean_lips, np.array([0, len(rows) - 1])
    for index, row in enumerate(rows):
        now = np.array([index])
        drive = Drive(
            hearing.speech[window_rows(now, bounds)], hearing.events[now], data.blinks[[row]], lips[None]
        )
        scene = data.camera, data.poses[row], drive, data.backdrop.whole(row)
        picture = model.picture(*scene, view)
        if tracker:
            ahead = picture if view == AHEAD else model.picture(*scene)
            if (mesh := tracker.track(ahead)) is not None:
                lips = lip_shape(mesh[LIP_POINTS, :2], len(picture), model.settings.normalise_lips)
        yield picture
