"""What a clip is, from its header and first frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval import limits
from tfgeval.errors import Unreadable
from tfgeval.files import FileState
from tfgeval.media import colour, planes, stills
from tfgeval.media.container import check_file, damaged, default_track, opened, picture_stream

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

DECODING_VERSION = 2
"""Raise it when any file gives other frames or samples. It is in the key of all that the cache keeps."""
DEFAULT_RATE = 25.0
ENCODER_DELAY_SECONDS = 0.3


@dataclass(frozen=True)
class Probe:
    width: int = 0
    """Of the upright picture; 0 for a sound file."""
    height: int = 0
    pixel_aspect: float = 1.0
    rate: float | None = None
    """Mean frames a second; None for stills, which state none."""
    tick: float | None = None
    """The usual seconds between frames, which at a variable rate is not the mean."""
    frames: int = 0
    """An estimate; decoding gives the count."""
    yuv: bool = False
    halved: bool = False
    """Whether it is YUV 4:2:0, with one sample of colour for four pixels."""
    matrix: str | None = None
    """The tagged colour matrix."""
    hdr: bool = False
    has_sound: bool = False
    tracks: int = 0
    """How many sound tracks there are."""
    default_track: int = 1
    start: float = 0.0
    """The first frame's timestamp, which is time 0 for picture and sound alike."""


def probe_stills(files: Sequence[Path]) -> Probe:
    _check_length(files[0].parent, len(files), 0)
    height, width, _ = stills.read_still(files[0]).shape
    return Probe(width, height, frames=len(files))


def probe_file(path: Path) -> Probe:
    """A process opens an unchanged file once for this."""
    return _probe_file(path, check_file(path))


@lru_cache(maxsize=64)
def _probe_file(path: Path, _state: FileState) -> Probe:
    with opened(path) as container:
        stream = picture_stream(container)
        _check_length(path, stream.frames if stream else 0, (container.duration or 0) / 1e6)
        tracks = len(container.streams.audio)
        if stream is not None:
            probe = _probe_video(path, container, stream)
        elif tracks:
            probe = Probe(start=(container.start_time or 0) / 1e6)
        else:
            raise damaged(path, "it holds neither picture nor sound")
        return replace(probe, has_sound=tracks > 0, tracks=tracks, default_track=default_track(container))


def _probe_video(path: Path, container: "InputContainer", stream: "VideoStream") -> Probe:
    if stream.codec_context is None:
        raise damaged(path, "its video codec is unknown")
    stills.check_size(path, stream.codec_context.width, stream.codec_context.height)
    stream.codec_context.thread_count = 1  # starting threads costs more than one frame
    frame = next(container.decode(stream), None)
    if frame is None:
        raise damaged(path, "it holds no frame")
    rate = float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)
    usual = float(stream.guessed_rate or rate)
    if container.format.name in ("mpeg", "mpegts", "avi"):  # these state a field rate or a bare clock
        rate = usual = min(rate, usual)
    aspect = float(stream.sample_aspect_ratio or 1)
    turned = colour.orientation(frame).transpose
    return Probe(
        width=frame.height if turned else frame.width,
        height=frame.width if turned else frame.height,
        pixel_aspect=1 / aspect if turned else aspect,
        rate=rate,
        tick=1 / (usual if rate <= usual <= 4 * rate else rate),
        frames=stream.frames or max(1, round((container.duration or 0) / 1e6 * rate)),
        yuv=colour.is_yuv(frame),
        halved=colour.is_yuv(frame) and planes.sampling(frame) == planes.HALVED,
        matrix=colour.tagged_matrix(frame),
        hdr=frame.color_trc in colour.HDR_TRANSFERS,
        start=_avi_start(path, 1 / rate) if container.format.name == "avi" else frame.time or 0.0,
    )


def _avi_start(path: Path, tick: float) -> float:
    """AVI cannot start its picture late, so FFmpeg holds frame 0 for the sound encoder's delay."""
    with opened(path) as container:
        stream = picture_stream(container)
        assert stream
        packets = islice(container.demux(stream), 2)
        stamps = [float(packet.dts * packet.time_base) for packet in packets if packet.dts is not None] or [
            0.0
        ]
    return stamps[1] - tick if len(stamps) == 2 and stamps[1] < ENCODER_DELAY_SECONDS else stamps[0]


def _check_length(path: Path, frames: int, seconds: float) -> None:
    if frames > limits.CLIP_FRAMES or seconds > limits.CLIP_SECONDS:
        raise too_long(path)


def too_long(path: Path) -> Unreadable:
    return Unreadable(
        f"{path} is over the limit of {limits.CLIP_SECONDS // 3600} hours or {limits.CLIP_FRAMES:,} frames. "
        "Cut it into clips."
    )
