"""An MP4 file that every browser plays, with a sound track for each system.

Only Safari lets a page choose a sound track. The page therefore hides all tracks but one before it plays the
file: it renames their boxes from `trak` to `free`, which the format defines as padding.
"""

import io
import struct
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain

from tfgeval.arrays import Array, Image
from tfgeval.media.sound import RATE
from tfgeval.media.write import AAC_OPTIONS, mux_sound

_PICTURE = {"crf": "24", "preset": "veryfast"}
_SOUND = {"b": "24k", **AAC_OPTIONS}
_BT601 = 5
_HEADER = struct.Struct(">I4s")
"""A box starts with its size and its kind."""


def encoded(frames: Iterator[Image], rate: float, sounds: Sequence[Array]) -> bytes:
    import av
    from av.stream import Disposition

    first, file = next(frames), io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        video = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), _PICTURE)
        video.codec_context.height, video.codec_context.width = first.shape[:2]
        video.codec_context.pix_fmt, video.codec_context.colorspace = "yuv420p", _BT601
        tracks = [container.add_stream("aac", RATE, _SOUND, layout="mono") for _ in sounds]
        for track in tracks:
            track.disposition = Disposition.default
        for track, sound in zip(tracks, sounds, strict=True):
            mux_sound(container, track, sound)
        for index, pixels in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = index
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return file.getvalue()


def sound_boxes(mp4: bytes) -> list[int]:
    """For each sound track, the place of the word `trak`."""
    ((start, end),) = _boxes(mp4, 0, len(mp4), b"moov")
    _picture, *sounds = _boxes(mp4, start, end, b"trak")
    return [start - len(b"trak") for start, _ in sounds]


def _boxes(mp4: bytes, start: int, end: int, wanted: bytes) -> Iterator[tuple[int, int]]:
    """Where the content of each such box starts and ends."""
    while start < end:
        size, kind = _HEADER.unpack_from(mp4, start)
        if kind == wanted:
            yield start + _HEADER.size, start + size
        start += size
