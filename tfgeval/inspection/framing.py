"""Whether two clips are framed alike, and whether a picture is made of panels. All on thumbnails."""

import math
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.inspection.thumbnails import SIDE, shrunk

SHAPE_TOLERANCE = 0.025
"""Generators round sizes to a multiple of 8 or 16."""
SAMPLES = 9
UNLIKE = 0.4
PANEL_ALIKE = 0.6
TWIN_PANELS = 0.8
DISPLACED = 0.006
"""As a share of the picture's side: three pixels in 512."""
STEADY, SLACK = 0.7, 0.25
"""A displacement is steady where this share of the frames have it, to within that share of its size."""
MOST_PANELS = 6
_BLUR: Any = sum(weight / 16 * np.eye(SIDE - 4, SIDE, step) for step, weight in enumerate((1, 4, 6, 4, 1)))


def same_shape(one: float, other: float) -> bool:
    return abs(math.log(one / other)) < SHAPE_TOLERANCE


def _edges(picture: Array) -> Array:
    return np.concatenate([np.diff(picture, axis=axis).ravel() for axis in (0, 1)])


def likeness(one: Array, other: Array, side: int = SIDE // 2) -> float:
    """The correlation of the coarse edges, which blur, grain and tint leave alone.

    NaN where either picture is blank or noise, which has no framing.
    """
    pictures = [shrunk(picture.astype(np.float32), side) for picture in (one, other)]
    edges = [_edges(picture) for picture in pictures]
    if any(p.std() < 2 or np.mean(e**2) > 1.2 * p.var() for p, e in zip(pictures, edges, strict=True)):
        return math.nan
    return float(edges[0] @ edges[1] / (np.linalg.norm(edges[0]) * np.linalg.norm(edges[1])))


def displacement(reference: Array, generated: Array) -> Array:
    """The move and zoom, across then down, that explain most of the difference; zeros if none does."""
    real, made = _softened(np.stack([reference, generated]))
    down, across = np.gradient((real + made) / 2)
    place = np.linspace(-1, 1, len(real))
    curvature = np.gradient(down, axis=0) + np.gradient(across, axis=1)
    harmless = [np.ones_like(real), real, curvature]  # brightness, contrast, blur
    terms = np.stack([*harmless, across, across * place, down, down * place[:, None], made - real]).reshape(
        8, -1
    )
    products = terms @ terms.T
    before, after = (np.linalg.lstsq(products[:n, :n], products[:n, 7])[0] for n in (3, 7))
    left = [products[7, 7] - fit @ products[: len(fit), 7] for fit in (before, after)]
    return after[3:] / SIDE if left[1] < 0.5 * left[0] else np.zeros(4)


def _reach(move: Array) -> float:
    """How far a displacement carries the picture's edge."""
    return float(np.abs(move).reshape(2, 2).sum(axis=1).max())


def _softened(pictures: Array) -> Array:
    """On a grid of `SIDE`, also from coarser thumbnails."""
    blur = _BLUR.reshape(len(_BLUR), pictures.shape[-1], -1).sum(axis=2)
    return blur @ pictures.astype(np.float64) @ blur.T


def spread(count: int) -> Array:
    """The indices of a few frames from all over a clip."""
    return np.linspace(0, count - 1, min(SAMPLES, count)).round().astype(int)


def mismatch(reference: Array, generated: Array) -> str | None:
    """Why some paired thumbnails do not line up. Most must agree, so a bad stretch is scored, not excused."""
    sampled = list(zip(reference, generated, strict=True))
    if not any(likeness(*pair) >= UNLIKE for pair in sampled):
        why = "the two show different pictures"
    elif _displaced(sampled):
        why = "the picture is cropped, zoomed or moved against the reference"
    else:
        return None
    blank = sum(math.isnan(likeness(*pair)) for pair in sampled)
    return None if 2 * blank > len(sampled) else why


def _displaced(sampled: list[tuple[Array, Array]]) -> bool:
    """Steadily, as a head's sway is not."""
    moves, small = [], 0
    for pair in sampled:
        moves.append(displacement(*pair))
        small += _reach(moves[-1]) < (1 - SLACK) * DISPLACED
        if small >= (1 - STEADY) * len(sampled):
            return False
    usual = np.median(moves, axis=0)
    steady = np.mean([_reach(move - usual) < SLACK * _reach(usual) for move in moves]) > STEADY
    return bool(steady) and _reach(usual) > DISPLACED


def _panels(picture: Array, count: int, down: bool) -> list[Array]:
    whole = shrunk(picture.astype(np.float32), SIDE * count)
    return np.split(whole, count, axis=0 if down else 1)


def panel_layout(
    generated: Array, aspect: float, reference: Array, reference_aspect: float
) -> tuple[int, bool] | None:
    """How many panels of the reference's shape the picture holds, and whether they are stacked downwards."""
    down = aspect < reference_aspect
    ratio = reference_aspect / aspect if down else aspect / reference_aspect
    if not 2 <= (count := round(ratio)) <= MOST_PANELS or not same_shape(ratio, count):
        return None
    alike = [likeness(panel, reference, SIDE // max(count, 3)) for panel in _panels(generated, count, down)]
    return (count, down) if any(value > PANEL_ALIKE for value in alike) else None


def twin_layout(generated: Array, aspect: float) -> tuple[int, bool] | None:
    """The same without a reference: two of the panels look alike."""
    down, long = aspect < 1, max(aspect, 1 / aspect)
    for count in range(MOST_PANELS, 1, -1):
        if 0.5 <= long / count <= 1.8:
            *others, last = _panels(generated, count, down)
            if any(
                _varies_both_ways(last) and likeness(p, last, SIDE // max(count, 3)) > TWIN_PANELS
                for p in others
            ):
                return count, down
    return None


def _varies_both_ways(picture: Array) -> bool:
    """A plain backdrop with a horizon is the same in every panel without being panels."""
    return min(picture.std(axis=0).mean(), picture.std(axis=1).mean()) > 10
