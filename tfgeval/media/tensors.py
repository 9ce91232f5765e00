"""Arrays and tensors as a training loop holds them, turned into clips and sounds. No range is guessed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Array
from tfgeval.errors import InputError

ValueRange = tuple[float, float]

OVERSHOOT = 0.25
"""How far a generator's floats may pass the stated range, as a share of it, and merely be clipped."""
_SHAPES = "frames x height x width x 3 or frames x 3 x height x width, or a batch of either"


def is_batch(clips: Any) -> bool:
    """A batch is an array of five axes, or a list of clips, which may differ in length."""
    if isinstance(clips, list | tuple):
        return bool(clips) and getattr(clips[0], "ndim", 0) == 4
    return getattr(clips, "ndim", 0) == 5


def as_array(value: Any, what: str) -> Array:
    """From numpy, or from torch on any device. It may share the caller's memory."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "shape"):
        parts = [as_array(part, what) for part in value]
        if len({(part.shape, part.dtype) for part in parts}) > 1:
            raise InputError(f"{what} is a list of arrays of different shapes or types. Make them alike.")
        return np.stack(parts)
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return (tensor.float() if tensor.is_floating_point() else tensor).numpy()  # numpy has no bfloat16
    if not isinstance(value, np.ndarray):
        raise InputError(f"{what} is of type {type(value).__name__}. Pass a NumPy array or a torch tensor.")
    return value


def as_frames(clip: Any, what: str, value_range: ValueRange | None) -> Array:
    """Frames x height x width x 3, uint8. A single picture is a clip of one frame."""
    array = as_array(clip, what)
    shape, array = array.shape, array[None] if array.ndim == 3 else array
    if array.ndim != 4 or not array.size or 3 not in (array.shape[1], array.shape[3]):
        raise InputError(f"{what} has shape {shape}. Pass {_SHAPES}.")
    if array.shape[1] == array.shape[3]:
        raise InputError(f"{what} has shape {shape}, so its colours could be on two axes. Pass {_SHAPES}.")
    array = array if array.shape[3] == 3 else array.transpose(0, 2, 3, 1)
    if max(array.shape[1:3]) > limits.PICTURE_SIDE:
        raise InputError(f"{what} has shape {shape}, over {limits.PICTURE_SIDE} px a side. Scale it down.")
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    if array.dtype.kind != "f":
        raise InputError(f"{what} holds {array.dtype}. Pass uint8, or floats with their value_range.")
    if value_range is None:
        raise InputError(
            f"{what} holds floats from {array.min():.3g} to {array.max():.3g}. State their range, as in "
            "value_range=(0, 1) or (-1, 1), or pass uint8."
        )
    return _levels(array, what, *value_range)


def checked_range(value_range: Any) -> ValueRange | None:
    if value_range is None:
        return None
    numbers = isinstance(value_range, Sequence) and all(isinstance(end, int | float) for end in value_range)
    if not (numbers and len(value_range) == 2 and -np.inf < value_range[0] < value_range[1] < np.inf):
        raise InputError(f"value_range is {value_range!r}. Give black and then white, as in (0, 1).")
    return float(value_range[0]), float(value_range[1])


def _levels(array: Array, what: str, black: float, white: float) -> Array:
    least, most, slack = float(array.min()), float(array.max()), OVERSHOOT * (white - black)
    if not np.isfinite(least + most):
        raise InputError(f"{what} holds NaN or infinity. Pass finite values.")
    all_dark = white >= 100 and least < most <= 1
    if least < black - slack or most > white + slack or all_dark:
        raise InputError(
            f"{what} runs from {least:.3g} to {most:.3g}, but value_range is ({black:g}, {white:g}). "
            "State the range that it has."
        )
    levels = np.empty(array.shape, np.uint8)
    for frame, out in zip(array, levels, strict=True):
        out[:] = np.rint((frame.astype(np.float32) - black) * (255 / (white - black))).clip(0, 255)
    return levels


def as_samples(sound: Any, what: str) -> Array:
    """Samples x channels: int16, or float32 within about -1 to 1."""
    array = as_array(sound, what)
    shape, array = array.shape, array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size or min(array.shape) > 2:
        raise InputError(f"{what} has shape {shape}. Pass the samples of one or two channels.")
    array = array.T if array.shape[0] < array.shape[1] else array
    if array.dtype == np.int16:
        return array
    if array.dtype.kind != "f":
        raise InputError(f"{what} holds {array.dtype}. Pass floats from -1 to 1, or int16.")
    if not (peak := float(np.abs(array).max())) <= 8:
        raise InputError(f"{what} reaches {peak:g}. Pass floats from -1 to 1, or int16.")
    return array.astype(np.float32)
