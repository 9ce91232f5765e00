"""SyncNet's two branches. A window is five frames at 25 fps, and the 0.2 s of sound that go with them."""

from collections.abc import Sequence

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError
from tfgeval.networks.mfcc import mfcc
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

FPS = 25
SIDE = 224
WINDOW = 5
FEATURES = 1024
FRAME_SAMPLES = 640
SHIFTS = np.arange(-15, 16)
"""Frames by which the sound is tried later than the picture."""
PADDING_GREY = 110

_STEPS = 4
"""MFCC steps in a frame."""
_WINDOWS_AT_ONCE = 256

LIPS = Network("syncnet_lips", "syncnet")
SOUND = Network("syncnet_sound", "syncnet")


def crop(image: Image, x: float, y: float, half: float) -> Image:
    """The face whose box has this centre and half this longer side, with the mouth near the middle."""
    from tfgeval.networks.sampling import resize_region

    low, high = np.floor([x - 1.4 * half, y - half]), np.floor([x + 1.4 * half, y + 1.8 * half])
    return resize_region(image, [*low, *np.maximum(high, low + 1)], (SIDE, SIDE), PADDING_GREY)


def whole(image: Image) -> Image:
    """A picture that is a face crop already."""
    from tfgeval.networks.sampling import resize_region

    return resize_region(image, (0, 0, *image.shape[1::-1]), (SIDE, SIDE))


def embed_lips(runtime: Runtime, windows: Sequence[Sequence[Image]]) -> Array:
    """n x 1024 for windows of five RGB crops."""
    return runtime.run(LIPS, [np.stack(window) for window in windows])[0]


def embed_sound(runtime: Runtime, pcm: Array, count: int) -> Array:
    """count x 1024 for the first windows of 16 kHz int16 samples, which last at least count + 5 frames."""
    parts = []
    for first in range(0, count, _WINDOWS_AT_ONCE):
        stop = min(first + _WINDOWS_AT_ONCE, count)
        lead = min(first, 1)  # pre-emphasis looks one sample back
        cepstra = mfcc(pcm[(first - lead) * FRAME_SAMPLES : (stop + WINDOW) * FRAME_SAMPLES]).T
        starts = _STEPS * (lead + np.arange(stop - first))
        windows = [cepstra[:, start : start + _STEPS * WINDOW].astype(np.float32, "C") for start in starts]
        parts.append(runtime.run(SOUND, windows)[0])
    return np.concatenate(parts)


def shift_distances(lips: Array, sound: Array) -> Array:
    """n x 31: from each window's lips to the sound at each of `SHIFTS`, which is zero beyond its ends."""
    if lips.ndim != 2 or lips.shape != sound.shape or not len(lips):
        raise InputError(f"Give two arrays of windows x features, not {lips.shape} and {sound.shape}.")
    padded = np.pad(sound, ((SHIFTS[-1], SHIFTS[-1]), (0, 0)))
    columns = [np.linalg.norm(lips - padded[at : at + len(lips)], axis=1) for at in range(len(SHIFTS))]
    return np.column_stack(columns)
