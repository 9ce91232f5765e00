"""Several videos as the tiles of one, so that they cannot fall out of step. The page cuts them apart."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from tfgeval.arrays import Image
from tfgeval.results.report.mouth import ZOOM_SHAPE, Box

PICTURE_AREA = 288**2
MOST_ELONGATED = 16 / 9
BLOCK = 16
"""Tiles end where the encoder's blocks do, so that none bleeds into its neighbour."""


@dataclass(frozen=True)
class Layout:
    """A tile is the whole picture, and below it the zoom on the mouth."""

    tiles: int
    width: int
    picture_height: int
    zoom_height: int

    @classmethod
    def fitting(cls, size: tuple[int, int], tiles: int, zoom: bool) -> "Layout":
        shape = float(np.clip(size[0] / size[1], 1 / MOST_ELONGATED, MOST_ELONGATED))
        width = _in_blocks(math.sqrt(PICTURE_AREA * shape))
        return cls(tiles, width, _in_blocks(width / shape), _in_blocks(width / ZOOM_SHAPE) if zoom else 0)

    @property
    def height(self) -> int:
        return self.picture_height + self.zoom_height

    @property
    def columns(self) -> int:
        return math.ceil(math.sqrt(self.tiles))

    def corner(self, tile: int) -> tuple[int, int]:
        """The left and top of a tile."""
        row, column = divmod(tile, self.columns)
        return column * self.width, row * self.height

    def blank(self) -> Image:
        rows = math.ceil(self.tiles / self.columns)
        return np.zeros((rows * self.height, self.columns * self.width, 3), np.uint8)


def mosaics(
    layout: Layout, videos: Sequence[Iterator[Image | None]], mouths: Sequence[Box | None], frames: int
) -> Iterator[Image]:
    """The videos are decoded and painted side by side, in threads."""

    def paint(mosaic: Image, tile: int) -> None:
        left, top = layout.corner(tile)
        if (picture := next(videos[tile])) is not None:
            _paint(
                mosaic[top : top + layout.height, left : left + layout.width], picture, mouths[tile], layout
            )

    with ThreadPoolExecutor() as pool:
        for _ in range(frames):
            mosaic = layout.blank()
            list(pool.map(partial(paint, mosaic), range(layout.tiles)))
            yield mosaic


def _paint(tile: Image, picture: Image, mouth: Box | None, layout: Layout) -> None:
    import PIL.Image

    image, smooth = PIL.Image.fromarray(picture), PIL.Image.Resampling.BILINEAR
    scale = min(layout.width / image.width, layout.picture_height / image.height)
    width, height = (max(1, round(side * scale)) for side in image.size)
    left, top = (layout.width - width) // 2, (layout.picture_height - height) // 2
    fitted = image.resize((width, height), smooth, reducing_gap=1.0)
    tile[top : top + height, left : left + width] = np.asarray(fitted)
    if mouth:
        x0, y0, x1, y1 = np.multiply(mouth, image.size * 2).tolist()
        zoom = image.resize((layout.width, layout.zoom_height), smooth, (x0, y0, x1, y1))
        tile[layout.picture_height :] = np.asarray(zoom)


def _in_blocks(length: float) -> int:
    return BLOCK * round(length / BLOCK)
