"""The videos that raters see. All systems' versions of a clip get one size, rate, length and loudness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError
from tfgeval.media.clip import Clip, Frame, View, resized
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.media.sound import RATE
from tfgeval.media.write import write_video
from tfgeval.options import parse_panel
from tfgeval.runs.model import Item, Run, SoundFile

SIDES = 512, 960
"""The least and the most pixels on a video's longer side."""
SCREEN_RATE = 60
"""For versions of unlike rates. Each frame then stays as long as it would on a screen."""
QUALITY = 18
"""x264's constant rate factor, at which the encoding itself is hard to see."""
LOUDNESS = 0.07
"""The sound's root mean square: 23 dB below full scale."""
CHECK_FROM = 0.5
"""How far into a video an attention check's words appear."""


@dataclass(frozen=True)
class Version:
    """One system's video of one clip."""

    clip: Clip
    view: View
    sound: SoundFile

    @classmethod
    def of(cls, item: Item, run: Run) -> "Version":
        options = run.settings.options
        if not item.generated.probe.width:
            raise InputError(f"{item.generated.path} holds no picture. Remove it from the run.")
        view = View(matrix=options.matrix, panel=parse_panel(options.panel), rate=options.fps or DEFAULT_RATE)
        return cls(item.generated, view, _sound(item, run))

    @cached_property
    def size(self) -> tuple[float, int]:
        """Width and height on a screen."""
        height, width, _ = next(self.clip.frames(self.view)).pixels.shape
        return width * self.clip.probe.pixel_aspect, height

    @property
    def rate(self) -> float:
        return 1 / self.clip.probe.tick if self.clip.probe.tick else self.view.rate

    def seconds(self, most: float) -> float:
        until = 0.0
        for frame in self.clip.frames(self.view):
            if (until := frame.until) >= most:
                return most
        return until


def _sound(item: Item, run: Run) -> SoundFile:
    def track(clip: Clip | None) -> SoundFile | None:
        return SoundFile(clip.path) if clip and clip.probe.has_sound else None

    sound = item.audio or track(item.generated) or item.spare_audio
    if not sound and (run.settings.task or run.settings.options.task) != "cross-driven":
        sound = track(item.reference) or item.reference_audio
    if not sound:
        raise InputError(
            f"{item.generated.path} has no sound, and raters would know it by that. "
            "Pass --ref with the real videos, or put the sound in the run's folder audio/."
        )
    return replace(sound, track=run.settings.options.sound_track or sound.track)


@dataclass(frozen=True)
class Encoding:
    size: tuple[int, int]
    rate: float
    seconds: float


def common_encoding(versions: Sequence[Version], seconds: float) -> Encoding:
    """The shape of the widest version and the detail of the largest."""
    aspect = max(width / height for width, height in (version.size for version in versions))
    side = np.clip(max(max(version.size) for version in versions), *SIDES)
    width, height = side * min(aspect, 1), side / max(aspect, 1)
    rates = [version.rate for version in versions]
    rate = min(rates[0], SCREEN_RATE) if np.allclose(rates, rates[0], rtol=2e-3) else SCREEN_RATE
    return Encoding((_even(width), _even(height)), rate, seconds)


def _even(pixels: float) -> int:
    return max(2 * round(pixels / 2), 2)


def encode(version: Version, encoding: Encoding, path: Path, words: str = "") -> None:
    """`words` are written across the video's second half."""
    count = round(encoding.seconds * encoding.rate)
    sound = _levelled(version.sound, count / encoding.rate)
    pictures = (
        _captioned(pixels, words) if words and index >= CHECK_FROM * count else pixels
        for index, pixels in enumerate(_pictures(version, encoding, count))
    )
    write_video(path, pictures, encoding.rate, sound, QUALITY)


def _pictures(version: Version, encoding: Encoding, count: int) -> Iterator[Image]:
    """For each new frame, the one that was on the screen in the middle of it."""
    index = 0
    for frame in version.clip.frames(version.view):
        pixels = _boxed(frame, version.size, encoding.size)
        while index < count and (index + 0.5) / encoding.rate < frame.until + 1e-6:
            yield pixels
            index += 1
        if index == count:
            return


def _boxed(frame: Frame, shape: tuple[float, int], size: tuple[int, int]) -> Image:
    """As tall as `size`, between black bars where it is narrower."""
    width = min(_even(size[1] * shape[0] / shape[1]), size[0])
    bar = (size[0] - width) // 2
    return np.pad(resized(frame.pixels, (width, size[1])), ((0, 0), (bar, bar), (0, 0)))


def _levelled(sound: SoundFile, seconds: float) -> Array:
    samples = sound.read(seconds)
    if not samples.any():
        raise InputError(f"{sound.path} is silent, and raters would know it by that. Give it its sound.")
    gain = min(LOUDNESS / np.sqrt(np.mean(samples**2)), 1 / np.abs(samples).max())
    return np.pad(samples * gain, (0, round(seconds * RATE) - len(samples)))


def _captioned(pixels: Image, words: str) -> Image:
    import PIL.Image
    import PIL.ImageDraw

    picture = PIL.Image.fromarray(pixels)
    pen, size = PIL.ImageDraw.Draw(picture), min(picture.size) / 12
    middle = picture.width / 2, picture.height / 2
    pen.rectangle((0, middle[1] - 2.2 * size, picture.width, middle[1] + 2.2 * size), fill="black")
    pen.multiline_text(middle, words, fill="white", anchor="mm", align="center", font_size=size)
    return np.asarray(picture)
