"""A clip whose frames are an array."""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from tfgeval.arrays import Array, Image
from tfgeval.files import digest_of
from tfgeval.media.clip import Clip, Frame, View
from tfgeval.media.probe import Probe


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayClip(Clip):
    """Its `path` only names it in messages."""

    pixels: Array = field(repr=False)
    """Frames x height x width x 3, uint8 RGB, in C order."""
    rate: float
    sound: Path | None = None
    """A file with the sound that goes with it."""

    @cached_property
    def stills(self) -> None:
        return None

    @property
    def is_photo(self) -> bool:
        return len(self.pixels) == 1

    @cached_property
    def digest(self) -> str:
        return digest_of(self.pixels.shape, self.rate, hashlib.sha256(self.pixels.data).hexdigest())

    @cached_property
    def probe(self) -> Probe:
        frames, height, width, _ = self.pixels.shape
        return Probe(width, height, rate=self.rate, tick=1 / self.rate, frames=frames)

    def frames(self, view: View | None = None) -> Generator[Frame, None, None]:
        for index in range(len(self.pixels)):
            load = partial(self._frame, index, view or View())
            yield Frame(index, index / self.rate, (index + 1) / self.rate, load)

    def frames_from(self, start: float, view: View | None = None) -> Generator[Frame, None, None]:
        return (frame for frame in self.frames(view) if frame.until > start + 1e-6)

    def _frame(self, index: int, view: View) -> Image:
        return view.apply(self.pixels[index])
