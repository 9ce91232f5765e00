"""A YUV frame in another layout or size, with its samples kept as they are wherever they can be."""

from typing import TYPE_CHECKING

import numpy as np

from tfgeval.arrays import Array

if TYPE_CHECKING:
    from av import VideoFrame

_LAYOUTS = {(2, 2): "yuv420p", (2, 1): "yuv422p", (1, 1): "yuv444p"}
"""By the pixels across and down that share one sample of colour."""
HALVED = (2, 2)


def sampling(frame: "VideoFrame") -> tuple[int, int]:
    """The pixels across and down that share one sample of colour."""
    layout, side = frame.format, 16
    return side // layout.chroma_width(side), side // layout.chroma_height(side)


def rebuilt(frame: "VideoFrame", halve: bool, size: tuple[int, int] | None) -> "VideoFrame":
    """With 8 bits a sample; as 4:2:0 if `halve`; cut or padded to `size` at the right and the bottom."""
    import av

    found = sampling(frame) if sampling(frame) in _LAYOUTS else (1, 1)
    wanted = HALVED if halve else found
    planes = _planes(frame, _LAYOUTS[found])
    if size:  # an odd last row that is cut off may have lent its colour to padding
        width, height = (
            max(1, min(a, b) // n) for a, b, n in zip(size, planes[0].shape[::-1], found, strict=True)
        )
        planes[1:] = [plane[:height, :width] for plane in planes[1:]]
    planes[1:] = [_averaged(plane, wanted[0] // found[0], wanted[1] // found[1]) for plane in planes[1:]]
    made = av.VideoFrame(*(size or (frame.width, frame.height)), _LAYOUTS[wanted])
    for target, samples in zip(made.planes, planes, strict=True):
        target.update(_fitted(samples, target.line_size, target.height).tobytes())
    return made


def _planes(frame: "VideoFrame", layout: str) -> list[Array]:
    from av.video.reformatter import VideoReformatter

    span = "JPEG" if is_full_range(frame) else "MPEG"
    frame = VideoReformatter().reformat(
        frame, format=layout, src_color_range=span, dst_color_range=span, threads=1
    )
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes[:3]
    ]


def is_full_range(frame: "VideoFrame") -> bool:
    from av.video.reformatter import ColorRange

    return frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")


def _averaged(plane: Array, across: int, down: int) -> Array:
    """Plain means, with halves rounded to even. FFmpeg's filters would move the colours by half a pixel."""
    if across == down == 1:
        return plane
    height, width = -(-plane.shape[0] // down), -(-plane.shape[1] // across)
    whole = _fitted(plane, width * across, height * down).astype(np.float32)
    parts = [whole[row::down, column::across] for row in range(down) for column in range(across)]
    return np.rint(sum(parts) / len(parts)).astype(np.uint8)


def _fitted(plane: Array, width: int, height: int) -> Array:
    kept = plane[:height, :width]
    return np.pad(kept, [(0, height - kept.shape[0]), (0, width - kept.shape[1])], "edge")
