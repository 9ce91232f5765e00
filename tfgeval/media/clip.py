"""A video or a series of stills as upright RGB frames on a clock that starts with the first."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Image
from tfgeval.errors import Unreadable
from tfgeval.files import digest_of, file_digest
from tfgeval.media import colour, stills
from tfgeval.media.container import damaged
from tfgeval.media.decode import can_seek, decoded
from tfgeval.media.probe import DEFAULT_RATE, Probe, probe_file, probe_stills, too_long

if TYPE_CHECKING:
    from av import VideoFrame

RESIZE_FILTER = "bicubic"
TINY_PIXELS = 2**20


@dataclass(frozen=True)
class View:
    """How to read a clip's pictures."""

    matrix: str | None = None
    """In place of the tag. With neither, BT.601, as in FFmpeg."""
    panel: tuple[int, int, bool] | None = None
    """Which panel (from 1), of how many, and whether they are stacked downwards."""
    size: tuple[int, int] | None = None
    """Resize to this width and height."""
    rate: float = DEFAULT_RATE
    """For stills."""
    halve: bool = False
    """Read YUV as 4:2:0, because the partner is."""
    canvas: tuple[int, int] | None = None
    """The partner's size, under which YUV is converted where a crop or a pad has changed the size."""
    area: tuple[int, int] | None = None
    """Keep this width and height, from the top left."""

    def apply(self, pixels: Image) -> Image:
        if self.panel:
            number, count, down = self.panel
            side = pixels.shape[0 if down else 1] // count
            span = slice((number - 1) * side, number * side)
            pixels = np.ascontiguousarray(pixels[span] if down else pixels[:, span])
        if self.area:
            pixels = np.ascontiguousarray(pixels[: self.area[1], : self.area[0]])
        return resized(pixels, self.size) if self.size else pixels


def resized(pixels: Image, size: tuple[int, int]) -> Image:
    """Pillow's bicubic filter, which antialiases when it shrinks."""
    import PIL.Image

    if pixels.shape[1::-1] == size:
        return pixels
    return np.array(PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling[RESIZE_FILTER.upper()]))


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    until: float
    """When it leaves the screen."""
    load: Callable[[], Image]
    under: Callable[[str], Image] | None = None
    """For a video: its pixels under another colour matrix."""

    @cached_property
    def pixels(self) -> Image:
        """Converted on first use, so a frame that nothing looks at costs only its decoding."""
        return self.load()


@dataclass(frozen=True)
class Clip:
    """A media file, a picture or a folder of frames. `selection` names the frames of a folder to take."""

    path: Path
    selection: tuple[Path, ...] | None = None

    @cached_property
    def stills(self) -> tuple[Path, ...] | None:
        if self.selection is not None or not self.path.is_dir():
            return self.selection or ((self.path,) if self.path.suffix.lower() in stills.SUFFIXES else None)
        if not (files := stills.frame_files(self.path)):
            raise Unreadable(f"{self.path} holds no PNG, JPEG, WebP or BMP frames. Check the folder.")
        return tuple(files)

    @property
    def is_photo(self) -> bool:
        return self.path.suffix.lower() in stills.SUFFIXES and not self.path.is_dir()

    @cached_property
    def slots(self) -> list[int]:
        files = self.stills or ()
        return list(range(len(files))) if self.selection else stills.frame_slots(files)

    @cached_property
    def digest(self) -> str:
        try:
            if self.stills is None:
                return file_digest(self.path)
            return digest_of(*zip(self.slots, map(file_digest, self.stills), strict=True))
        except OSError as error:
            raise damaged(Path(error.filename or self.path), str(error.strerror).lower()) from error

    @cached_property
    def probe(self) -> Probe:
        return probe_stills(self.stills) if self.stills else probe_file(self.path)

    def frames(self, view: View | None = None) -> Generator[Frame, None, None]:
        """Forward only. Raises `Unreadable` on reaching damage."""
        view = view or View()
        return self._still_frames(view) if self.stills else self._video_frames(view)

    def frames_from(self, start: float, view: View | None = None) -> Generator[Frame, None, None]:
        """From the frame that shows at `start` seconds. A video is sought, so its `index` means nothing."""
        sought = not self.stills and start > 0 and can_seek(self.path, self.probe, start)
        with closing(self._video_frames(view or View(), start) if sought else self.frames(view)) as frames:
            yield from (frame for frame in frames if frame.until > start + 1e-6)

    def _still_frames(self, view: View) -> Generator[Frame, None, None]:
        def load(path: Path) -> Image:
            pixels = stills.read_still(path)
            self._check_size(pixels.shape[1], pixels.shape[0], path)
            return view.apply(pixels)

        for index, (slot, path) in enumerate(zip(self.slots, self.stills or (), strict=True)):
            yield Frame(index, slot / view.rate, (slot + 1) / view.rate, partial(load, path))

    def _video_frames(self, view: View, start: float = 0.0) -> Generator[Frame, None, None]:
        from av.video.reformatter import VideoReformatter

        probe, converter = self.probe, VideoReformatter()
        matrix, tick = view.matrix or probe.matrix or "bt601", probe.tick or 1 / DEFAULT_RATE

        def under(frame: "VideoFrame", matrix: str) -> Image:
            width, height = (frame.height, frame.width) if turn.transpose else (frame.width, frame.height)
            self._check_size(width, height, self.path)
            canvas = None if any(turn) else view.canvas
            pixels = colour.to_rgb(frame, matrix, converter, view.halve, canvas)
            return view.apply(colour.upright(pixels, turn))

        held, time, index = None, 0.0, 0
        for stamp, frame in self._decoded(start):
            if held is None:
                turn, time = colour.orientation(frame), (stamp or 0.0) if start else 0.0
            else:
                until = stamp if stamp is not None and stamp > time else time + tick
                yield Frame(index, time, until, partial(under, held, matrix), partial(under, held))
                time, index = until, index + 1
                if index >= limits.CLIP_FRAMES or time > limits.CLIP_SECONDS:
                    raise too_long(self.path)
            held = frame
        if held is not None:
            yield Frame(index, time, time + tick, partial(under, held, matrix), partial(under, held))

    def _decoded(self, start: float) -> "Iterable[tuple[float | None, VideoFrame]]":
        return decoded(self.path, self.probe, start)

    def _check_size(self, width: int, height: int, path: Path) -> None:
        if (width, height) != (self.probe.width, self.probe.height):
            raise Unreadable(
                f"{path} has a frame of {width}x{height} in a clip of "
                f"{self.probe.width}x{self.probe.height}. Give all frames one size."
            )


class _TinyClip(Clip):
    """A video that is decoded once and kept, since opening it again would cost as much as its frames."""

    @cached_property
    def _kept(self) -> "list[tuple[float | None, VideoFrame]] | None":
        """None where the header understated its length."""
        most = 2 * self.probe.frames
        frames = list(islice(decoded(self.path, self.probe), most + 1))
        return frames if len(frames) <= most else None

    def _decoded(self, start: float) -> "Iterable[tuple[float | None, VideoFrame]]":
        return super()._decoded(start) if start or self._kept is None else self._kept


def kept_if_tiny(clip: Clip, probe: Probe) -> Clip:
    """The same clip, for one who will read it several times and then let it go."""
    tiny = type(clip) is Clip and not clip.stills and probe.frames * probe.width * probe.height <= TINY_PIXELS
    return _TinyClip(clip.path) if tiny else clip
