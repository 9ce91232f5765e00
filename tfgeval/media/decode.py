"""A video's frames with their timestamps. Damage is an error, never concealed."""

from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval.errors import Unreadable
from tfgeval.media.container import damaged, opened, picture_stream
from tfgeval.media.probe import Probe

if TYPE_CHECKING:
    from av import VideoFrame
    from av.video.stream import VideoStream

END_SLACK_SECONDS = 0.5


def can_seek(path: Path, probe: Probe, start: float) -> bool:
    """Some containers land too late, or between key frames."""
    try:
        with closing(decoded(path, probe, start)) as frames:
            time, frame = next(frames, (None, None))
    except Unreadable:
        return False
    return frame is not None and frame.key_frame and time is not None and time <= start


def decoded(
    path: Path, probe: Probe, start: float = 0.0
) -> "Generator[tuple[float | None, VideoFrame], None, None]":
    """Each frame with its seconds from the clip's start, where the file states them.

    With `start`, it begins at the key frame before that time.
    """
    with opened(path) as container:
        if (stream := picture_stream(container)) is None:
            raise Unreadable(f"{path} holds no picture. Pass a video.")
        stream.codec_context.thread_count = 1  # frame threads lose the flags that mark damage
        stream.codec_context.options = {"err_detect": "explode"}
        if start and stream.time_base:
            container.seek(int((probe.start + start) / stream.time_base), stream=stream)
        slots: deque[float] = deque()  # AVI numbers its packets, and FFmpeg only guesses at frames' times
        packets, end = 0, 0.0
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise damaged(path, f"it is cut off or damaged at {end:.2f} s")
            packets += packet.size > 0
            if container.format.name == "avi" and packet.dts is not None:
                slots.append(float(packet.dts * packet.time_base))
            for frame in packet.decode():
                if frame.is_corrupt:
                    raise damaged(path, f"its picture is damaged at {end:.2f} s")
                stamp = slots.popleft() if slots else frame.time
                time = None if stamp is None else stamp - probe.start
                end = (time or 0.0) + float(frame.duration * (frame.time_base or 0))
                yield time, frame
        if not start and end < (promised := _promised_seconds(stream, packets, probe)) - END_SLACK_SECONDS:
            raise damaged(path, f"it is cut off at {end:.2f} s of {promised:.2f} s")


def _promised_seconds(stream: "VideoStream", packets: int, probe: Probe) -> float:
    """The length that the header states, where fewer packets came than it counts, or it counts none."""
    if stream.frames > packets and probe.rate:
        return stream.frames / probe.rate
    try:  # Matroska tags a stream with its end, as in 00:00:03.200000000
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
    except ValueError:
        return 0.0
    return 3600 * hours + 60 * minutes + seconds - probe.start
