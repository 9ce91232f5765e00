"""Opening a media file: local only, and with FFmpeg's errors turned into ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfgeval.errors import Unreadable
from tfgeval.files import FileState, file_state

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

PLAYLISTS = {"hls", "dash", "concat", "imf"}


def damaged(path: Path, problem: str) -> Unreadable:
    return Unreadable(f"{path} cannot be read: {problem}. Write or copy the file again.")


def check_file(path: Path) -> FileState:
    try:
        return file_state(path)
    except OSError as error:
        raise damaged(path, str(error.strerror).lower()) from error


@contextmanager
def opened(path: Path) -> "Iterator[InputContainer]":
    import av

    check_file(path)
    settings = {"protocol_whitelist": "file", "pattern_type": "none"}
    odd_tags: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    try:
        with av.open(f"file:{path}", "r", options=settings, **odd_tags) as container:
            if container.format.name in PLAYLISTS:
                raise Unreadable(f"{path} is a playlist of other files. Pass the video itself.")
            yield container
    except av.FFmpegError as error:
        raise damaged(path, str(error.strerror).lower()) from error


def picture_stream(container: "InputContainer") -> "VideoStream | None":
    """The first moving picture; a sound file's cover is none."""
    from av.stream import Disposition

    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)


def default_track(container: "InputContainer") -> int:
    """The sound track that a player takes, counted from 1: the one marked as the default, else the first."""
    from av.stream import Disposition

    tracks = enumerate(container.streams.audio, 1)
    return next((number for number, stream in tracks if stream.disposition & Disposition.default), 1)
