"""What the model reads off a face: the lips that it feeds back, and the blink."""

from pathlib import Path

import numpy as np

from reference_model.footage.speech import fitted_rows
from tfgeval.arrays import Array
from tfgeval.tables import read_table

MOUTH = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178]
"""The mesh's points for the 20 of the 68-point scheme: 12 outer, then 8 inner."""
LIP_POINTS = np.array([*MOUTH, 234, 454])
"""The mouth, then the two sides of the face."""
UPPER_LIDS, LOWER_LIDS = np.array([159, 386]), np.array([145, 374])


def lip_shape(lips: Array, size: int, normalise: bool) -> Array:
    """Eq. 7's input (..., 40) from `LIP_POINTS` in pixels. Unnormalised, it is their places."""
    mouth = lips[..., : len(MOUTH), :]
    if normalise:
        width = np.linalg.norm(lips[..., -1:, :] - lips[..., -2:-1, :], axis=-1, keepdims=True)
        mouth = (mouth - mouth.mean(-2, keepdims=True)) / width
    else:
        mouth = mouth / size
    return mouth.reshape(*lips.shape[:-2], -1).astype(np.float32)


def mesh_blinks(shapes: Array, training: slice) -> Array:
    """0 for eyes as wide as they get in training, 1 for shut."""
    gaps = np.linalg.norm(shapes[:, UPPER_LIDS] - shapes[:, LOWER_LIDS], axis=-1).mean(1)
    return (1 - gaps / np.quantile(gaps[training], 0.99)).clip(0, 1)


def read_blinks(path: Path, frames: int) -> Array:
    """OpenFace's AU45, clipped to [0, 2] and halved."""
    intensities = np.array([row.number("au45_r") for row in read_table(path, ["au45_r"])])
    return fitted_rows(intensities, frames, path).clip(0, 2) / 2
