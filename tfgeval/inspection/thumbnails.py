"""Every frame as a small grey square: enough to see whether two clips show the same at the same time."""

from typing import NamedTuple

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import FrameFeature, Frames, Timed
from tfgeval.networks.runtime import Runtime

SIDE = 64


def shrunk(pixels: Array, side: int) -> Array:
    """Area means, whatever the picture's shape."""
    import PIL.Image

    return np.asarray(PIL.Image.fromarray(pixels).resize((side, side), PIL.Image.Resampling.BOX))


def thumbnail(pixels: Image) -> Array:
    import PIL.Image

    picture = PIL.Image.fromarray(pixels).convert("L")
    return np.asarray(picture.resize((SIDE, SIDE), PIL.Image.Resampling.BILINEAR, reducing_gap=3))


class Thumbnails(FrameFeature[Timed]):
    id = "thumbnails"

    def extract(self, runtime: Runtime, frames: Frames) -> Timed:
        return Timed(frames.time, np.stack([thumbnail(pixels) for pixels in frames.pixels]))


class Span(NamedTuple):
    number: int
    time: float
    until: float


def spans(time: Array, tick: float, held: bool) -> list[Span]:
    """When each frame is on screen. A video's is `held` until the next; a still is not."""
    until = np.append(time[1:], time[-1] + tick) if held else time + tick
    return [Span(*span) for span in zip(range(len(time)), time.tolist(), until.tolist(), strict=True)]
