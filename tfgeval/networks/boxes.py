"""Boxes as (x0, y0, x1, y1) along the last axis, and the rule for which face is followed."""

import numpy as np

from tfgeval.arrays import Array

REACH = 0.75
"""How far, in its own widths, a face may be from where it was last seen. Its neighbour is further."""


def areas(boxes: Array) -> Array:
    return np.prod(np.maximum(boxes[..., 2:4] - boxes[..., :2], 0), axis=-1)


def centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def common_areas(box: Array, others: Array) -> Array:
    low, high = np.maximum(box[:2], others[..., :2]), np.minimum(box[2:4], others[..., 2:4])
    return areas(np.concatenate([low, high], axis=-1))


def overlaps(box: Array, others: Array) -> Array:
    """Intersection over union."""
    common = common_areas(box, others)
    return common / np.maximum(areas(box) + areas(others) - common, 1e-12)


class Follower:
    """Picks one clip's face among the boxes of a frame.

    With `face`, a centre as fractions of the width and height, that is the face near there or near where
    it was last seen, and never another. With None it is the largest.
    """

    def __init__(self, face: tuple[float, float] | None) -> None:
        self._places = None if face is None else np.array([face, face], float)

    def candidates(self, boxes: Array, shape: tuple[int, ...]) -> list[int]:
        """Indices of the boxes that may be the face, likeliest first. `shape` is the picture's."""
        if self._places is None:
            return np.argsort(-areas(boxes), kind="stable").tolist()
        for place in self._places * shape[1::-1]:
            distance = np.linalg.norm(centres(boxes) - place, axis=-1)
            near = np.flatnonzero(distance <= REACH * np.sqrt(areas(boxes)))
            if len(near):
                return [int(near[distance[near].argmin()])]
        return []

    def pick(self, boxes: Array, shape: tuple[int, ...]) -> Array | None:
        """The likeliest box, which is then where the face was last seen."""
        if not (candidates := self.candidates(boxes, shape)):
            return None
        self.saw(centres(boxes[candidates[0]]), shape)
        return boxes[candidates[0]]

    def saw(self, centre: Array, shape: tuple[int, ...]) -> None:
        if self._places is not None:
            self._places[0] = centre / shape[1::-1]


def suppress(boxes: Array, most_overlap: float, inclusive: bool = False) -> Array:
    """Of boxes that come best first, those that overlap no better one that was kept.

    With `inclusive` the far edges count as pixels of the box.
    """
    outlines = boxes + inclusive * np.array([0, 0, 1, 1])
    kept, left = [], np.arange(len(boxes))
    while len(left):
        kept.append(left[0])
        left = left[1:][overlaps(outlines[left[0]], outlines[left[1:]]) <= most_overlap]
    return boxes[kept]
