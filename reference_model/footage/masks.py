"""Parting a picture into head, torso and background."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from tfgeval.arrays import Array, Image
from tfgeval.networks.person_mask import person_probability
from tfgeval.networks.weights import Weights

PLATE, TORSO, HEAD, HEAD_OVER_NECK = range(4)
"""The regions of a picture."""
JAW = np.array([58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288])
"""From the angle of the jaw on the picture's left, round the chin."""
SURROUNDINGS = 0.3
MARGIN = 0.012
"""Masks grow by this share of the picture's side, to hold blurred edges and stray hair."""


def person_in(whole: Image, crop: tuple[int, int, int], size: int, weights: Weights) -> Array:
    """How likely each pixel of the crop is a person's. The network needs to see the shoulders too."""
    left, top, side = crop
    around = round(SURROUNDINGS * side)
    x, y = min(left, around), min(top, around)
    view = whole[top - y : top + side + around, left - x : left + side + around]
    likely = PIL.Image.fromarray(person_probability(weights, view)[y : y + side, x : x + side])
    return np.asarray(likely.resize((size, size), PIL.Image.Resampling.BILINEAR))


def part(picture: Image, person: Array, mesh: Array) -> tuple[Array, Array]:
    """The region of each pixel, and for each column the colour of the neck just below the head."""
    size = len(picture)
    margin = max(round(MARGIN * size), 1)
    rows, columns = np.ogrid[:size, :size]
    (left_x, left_y), (right_x, right_y) = mesh[JAW[[0, -1]], :2]
    above = (rows - left_y) * (right_x - left_x) < (columns - left_x) * (right_y - left_y)
    drawing = PIL.Image.new("1", (size, size))
    PIL.ImageDraw.Draw(drawing).polygon(mesh[JAW, :2].ravel().tolist(), fill=1)
    body = ndimage.maximum_filter(person > 0.5, 2 * margin + 1)
    head = (body & above) | ndimage.maximum_filter(np.asarray(drawing), 2 * margin + 1)
    regions = np.where(head, HEAD, np.where(body, TORSO, PLATE)).astype(np.uint8)

    below = (head * (rows + 1)).max(0) + np.arange(margin)[:, None]
    below = below.clip(max=size - 1)
    neck = ((regions[below, columns] == TORSO) & (person[below, columns] > 0.5)).all(0)
    regions[head & neck & (rows >= min(left_y, right_y) - margin)] = HEAD_OVER_NECK
    return regions, (picture[below, columns].mean(0) * neck[:, None]).round().astype(np.uint8)


def background(pictures: Array, regions: Array) -> Image:
    """The mean of each pixel where nobody stands, continued smoothly behind the speaker."""
    total, seen = np.zeros(pictures.shape[1:]), np.zeros(regions.shape[1:])
    for picture, region in zip(pictures, regions, strict=True):
        total += picture * (region == PLATE)[..., None]
        seen += region == PLATE
    known = seen > 0.3 * len(pictures)
    return inpainted(total / np.maximum(seen, 1)[..., None], known).round().astype(np.uint8)


def inpainted(values: Array, known: Array) -> Array:
    """A square of `values` in which each unknown one is the mean of its neighbours."""
    if known.all() or not known.any():
        return values
    steps = sparse.diags([-1.0, 1.0], [0, 1], (len(known) - 1, len(known)))
    hole, flat = ~known.ravel(), values.reshape(known.size, -1).astype(float)
    laplacian = sparse.kronsum(steps.T @ steps, steps.T @ steps, "csr")[hole]
    flat[hole] = spsolve(laplacian[:, hole], -laplacian[:, ~hole] @ flat[~hole]).reshape(hole.sum(), -1)
    return flat.reshape(values.shape)
