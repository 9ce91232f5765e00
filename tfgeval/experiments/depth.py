"""The tilted plane of AVIST's Eq. 13, gamma (a x + b y), which stands for a badly fitted face model."""

import math

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError


def tilt(seed: int) -> tuple[float, float]:
    """a and b, uniform in [-1, 1]. One seed gives one direction for every gamma."""
    a, b = np.random.default_rng(seed).uniform(-1, 1, 2).tolist()
    return a, b


def depth_bias(shape: tuple[int, int], gamma: float, seed: int = 0) -> Array:
    """(height, width), in the labels' unit. x runs from -1 at the left to 1, and y from -1 at the top."""
    if not 0 <= gamma < math.inf:
        raise InputError(f"gamma is {gamma}. Choose a number that is not negative.")
    (a, b), (y, x) = tilt(seed), (np.linspace(-1, 1, side) for side in shape)
    return gamma * (a * x + b * y[:, None])


def biased_depths(labels: Array, gamma: float, seed: int = 0) -> Array:
    """Float `labels`, (..., height, width), with the bias added. 0 means no label, and stays 0."""
    labels = np.asarray(labels)
    if labels.ndim < 2 or labels.dtype.kind != "f":
        raise InputError(f"Depth labels must be pictures of floats, not {labels.dtype} {labels.shape}.")
    bias = depth_bias((labels.shape[-2], labels.shape[-1]), gamma, seed).astype(labels.dtype)
    return np.where(labels == 0, labels, labels + bias)
