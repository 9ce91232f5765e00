"""The one conversion from a decoded frame to upright 8-bit RGB."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfgeval.arrays import Image
from tfgeval.media import planes

if TYPE_CHECKING:
    from av import VideoFrame
    from av.video.reformatter import VideoReformatter

HDR_TRANSFERS = (16, 18)
"""PQ and HLG, in the numbering of ITU-T H.273."""
_TAGS = {1: "bt709", 4: "fcc", 5: "bt601", 6: "bt601", 7: "smpte240m", 9: "bt2020", 10: "bt2020"}
_SWSCALE = {"bt709": 1, "fcc": 4, "bt601": 5, "smpte240m": 7, "bt2020": 9}
_USUAL = ("yuv420p", "yuvj420p")


class Orientation(NamedTuple):
    transpose: bool = False
    mirror: bool = False
    flip: bool = False


def is_yuv(frame: "VideoFrame") -> bool:
    layout = frame.format
    return not (layout.is_rgb or layout.has_palette or len(layout.components) < 3)


def tagged_matrix(frame: "VideoFrame") -> str | None:
    return _TAGS.get(frame.colorspace) if is_yuv(frame) else None


def orientation(frame: "VideoFrame") -> Orientation:
    """From the display matrix, which takes the stored point (p, q) to (a p + c q, b p + d q)."""
    matrix: Any = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def to_rgb(
    frame: "VideoFrame",
    matrix: str,
    converter: "VideoReformatter",
    halve: bool = False,
    canvas: tuple[int, int] | None = None,
) -> Image:
    """FFmpeg's default conversion, as the field's scripts get it from OpenCV, but under a stated matrix.

    FFmpeg takes another route for each pixel format, and for odd heights, and the routes lie up to a grey
    level apart. So all 4:2:0 is first made 8-bit and planar; `halve` makes any other YUV so too, and `canvas`
    gives the frame its partner's size.
    """
    if is_yuv(frame):
        full = planes.is_full_range(frame)
        halve = halve or planes.sampling(frame) == planes.HALVED
        if canvas or (halve and frame.format.name not in _USUAL):
            frame = planes.rebuilt(frame, halve, canvas)
        frame = converter.reformat(
            frame,
            format="rgb24",
            src_colorspace=_SWSCALE[matrix],
            src_color_range="JPEG" if full else "MPEG",
            dst_color_range="JPEG",
            interpolation="BICUBIC",
            threads=1,
        )
    return frame.to_ndarray(format="rgb24").astype(np.uint8, copy=False)


def upright(pixels: Image, turn: Orientation) -> Image:
    pixels = pixels.transpose(1, 0, 2) if turn.transpose else pixels
    return np.ascontiguousarray(pixels[:: -1 if turn.flip else 1, :: -1 if turn.mirror else 1])
