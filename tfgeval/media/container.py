"""Opening a media file: local only, and with FFmpeg's errors turned into ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval.errors import Unreadable

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

PLAYLISTS = {"hls", "dash", "concat", "imf"}


def damaged(path: Path, problem: str) -> Unreadable:
    return Unreadable(f"{path} cannot be read: {problem}. Write or copy the file again.")


@contextmanager
def opened(path: Path) -> "Iterator[InputContainer]":
    import av

    settings = {"protocol_whitelist": "file", "pattern_type": "none"}
    try:
        with av.open(f"file:{path}", "r", options=settings, metadata_errors="replace") as container:
            if container.format.name in PLAYLISTS:
                raise Unreadable(f"{path} is a playlist of other files. Pass the video itself.")
            yield container
    except av.FFmpegError as error:
        raise damaged(path, str(error.strerror).lower()) from error


def picture_stream(container: "InputContainer") -> "VideoStream | None":
    """The first moving picture; a sound file's cover is none."""
    from av.stream import Disposition

    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)
