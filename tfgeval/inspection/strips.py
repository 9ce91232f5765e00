"""A clip in miniature: its thumbnails, with their times."""

from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from tfgeval.arrays import Array
from tfgeval.inspection import framing
from tfgeval.inspection.pair import OpenClip
from tfgeval.inspection.thumbnails import SIDE, thumbnail
from tfgeval.media.pairing import Clocks


class Span(NamedTuple):
    number: int
    time: float
    until: float


@dataclass(frozen=True)
class Strip:
    grey: Array
    time: Array
    tick: float
    aspect: float
    held: bool
    """Whether a frame stays on screen until the next, as a video's does and a still does not."""

    @classmethod
    def of(cls, opened: OpenClip, grey: Array, time: Array) -> "Strip":
        return cls(grey, time, opened.tick, opened.aspect, held=opened.clip.stills is None)

    @classmethod
    def opening(cls, opened: OpenClip, seconds: float, size: tuple[int, int] = (SIDE, SIDE)) -> "Strip":
        """The clip's first seconds, decoded for this alone."""
        with closing(opened.clip.frames(opened.view)) as frames:
            early = takewhile(lambda frame: frame.time < seconds, frames)
            time, grey = zip(*((frame.time, thumbnail(frame.load(), size)) for frame in early), strict=True)
        return cls.of(opened, np.stack(grey), np.array(time))

    @property
    def spans(self) -> list[Span]:
        """When each frame is on screen."""
        until = np.append(self.time[1:], self.seconds) if self.held else self.time + self.tick
        return [
            Span(*span) for span in zip(range(len(until)), self.time.tolist(), until.tolist(), strict=True)
        ]

    @property
    def seconds(self) -> float:
        return float(self.time[-1]) + self.tick

    @property
    def typical(self) -> Array:
        return np.median(self.grey[framing.spread(len(self.grey))], axis=0)

    def at(self, clocks: Clocks) -> Array:
        """The thumbnails on an even grid at the common rate."""
        moments = np.arange(clocks.middle, max(self.seconds, clocks.tick), clocks.tick)
        shown = np.searchsorted(self.time, moments, side="right") - 1
        return self.grey if np.array_equal(shown, np.arange(len(self.grey))) else self.grey[shown]


def lined_up(real: Array, made: Array, lead: int) -> tuple[Array, Array]:
    """The thumbnails that both have, where generated frame `i` shows the reference's `i + lead`."""
    real, made = real[max(lead, 0) :], made[max(-lead, 0) :]
    return real[: len(made)], made[: len(real)]
