"""Every frame as a small grey square: enough to see whether two clips show the same at the same time."""

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import FrameFeature, Frames, Timed
from tfgeval.networks.runtime import Runtime

SIDE = 64
ROWS_PER_CELL = 4
LONG_FRAMES = 2000


def cells_for(frames: int) -> int:
    """The side of a clip's thumbnails. Ten minutes of the finer ones would take 60 MB."""
    return SIDE if frames <= LONG_FRAMES else SIDE // 2


def shrunk(pixels: Array, side: int) -> Array:
    """Area means, whatever the picture's shape."""
    import PIL.Image

    return np.asarray(PIL.Image.fromarray(pixels).resize((side, side), PIL.Image.Resampling.BOX))


def thumbnail(pixels: Image, size: tuple[int, int] = (SIDE, SIDE)) -> Array:
    """Of a large picture it reads only as many rows as it needs."""
    import PIL.Image

    down = max(1, len(pixels) // (ROWS_PER_CELL * size[1]))
    picture = PIL.Image.fromarray(pixels[down // 2 :: down]).convert("L")
    return np.asarray(picture.resize(size, PIL.Image.Resampling.BILINEAR, reducing_gap=3))


class Thumbnails(FrameFeature[Timed]):
    id = "thumbnails"
    version = 2
    cells: int = SIDE

    def extract(self, runtime: Runtime, frames: Frames) -> Timed:
        return Timed(
            frames.time, np.stack([thumbnail(pixels, (self.cells,) * 2) for pixels in frames.pixels])
        )
