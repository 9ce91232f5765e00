"""Writing videos and sound files."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.files import replacing
from tfgeval.media.sound import RATE, to_pcm16

AAC_OPTIONS = {"aac_coder": "fast"}
"""In PyAV 19.2, the default coder never ends on some sounds."""
_BT601 = 5


def write_sound(path: Path, samples: Array, comment: str = "") -> None:
    """Mono 16 kHz samples in [-1, 1] as a 16-bit WAV file."""
    import av

    with replacing(path) as scratch, av.open(f"file:{scratch}", "w", "wav", {"fflags": "bitexact"}) as file:
        file.metadata.update({"comment": comment} if comment else {})
        _add_sound(file, "pcm_s16le", samples)


def write_video(
    path: Path,
    frames: Iterable[Image],
    rate: float = 25,
    sound: Array | None = None,
    crf: int | None = None,
    comment: str = "",
) -> None:
    """RGB frames as H.264: exact by default, or with `crf` the tagged 4:2:0 that every player shows."""
    import av

    pictures = iter(frames)
    first = next(pictures)
    with replacing(path) as scratch, av.open(f"file:{scratch}", "w") as container:
        container.metadata.update({"comment": comment} if comment else {})
        video = container.add_stream(
            "libx264rgb" if crf is None else "libx264",
            Fraction(rate).limit_denominator(1001),
            {"crf": str(crf or 0), "preset": "ultrafast" if crf is None else "veryfast"},
        )
        assert isinstance(video, av.VideoStream)
        video.codec_context.height, video.codec_context.width = first.shape[:2]
        video.codec_context.pix_fmt = "rgb24" if crf is None else "yuv420p"
        if crf is not None:
            video.codec_context.colorspace = _BT601
        if sound is not None and len(sound):
            _add_sound(container, "flac" if crf is None else "aac", sound)
        for index, pixels in enumerate(chain([first], pictures)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts = index
            container.mux(video.encode(frame))
        container.mux(video.encode(None))


def mux_sound(container: Any, stream: Any, samples: Array) -> None:
    """Encode the whole of a sound into a stream of the container."""
    import av

    block = av.AudioFrame.from_ndarray(to_pcm16(samples)[None], "s16", "mono")
    block.sample_rate, block.pts = RATE, 0
    container.mux(stream.encode(block) + stream.encode(None))


def _add_sound(container: Any, codec: str, samples: Array) -> None:
    stream = container.add_stream(codec, RATE, AAC_OPTIONS if codec == "aac" else {}, layout="mono")
    container.start_encoding()
    if len(samples):
        mux_sound(container, stream, samples)
