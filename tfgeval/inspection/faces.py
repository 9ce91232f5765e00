"""The one face that every metric scores: the largest in the first second, or the one that the user counts."""

from contextlib import closing

import numpy as np

from tfgeval.arrays import Array
from tfgeval.media.clip import Clip, View
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.runtime import Runtime

WEIGHTS = face_mesh.WEIGHTS
MOMENTS = (0.0, 0.5, 1.0)


def face_centres(clip: Clip, view: View, runtime: Runtime) -> Array:
    """(x, y) as fractions of the picture, largest face first, at the first moment that shows any."""
    tracker = FaceTracker(runtime.weights)
    with closing(clip.frames(view)) as frames:
        for moment in MOMENTS:
            if (frame := next((frame for frame in frames if frame.time >= moment), None)) is None:
                break
            pixels = frame.load()
            if boxes := [face.box for face in tracker.detect(pixels)]:
                return np.reshape(boxes, (-1, 2, 2)).mean(axis=1) / pixels.shape[1::-1]
    return np.zeros((0, 2))


def chosen(centres: Array, number: int | None) -> int:
    """The face's number from the left, starting at 1."""
    return number or int((centres[:, 0] < centres[0, 0]).sum()) + 1


def centre_of(centres: Array, number: int) -> tuple[float, float]:
    x, y = centres[np.argsort(centres[:, 0], kind="stable")[number - 1]].round(3).tolist()
    return x, y
