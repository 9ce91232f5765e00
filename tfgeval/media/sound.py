"""Sound as mono float32 at 16 kHz, placed on the picture's clock by its timestamps."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Array
from tfgeval.errors import Unreadable
from tfgeval.media.container import opened
from tfgeval.media.probe import probe_file, too_long

if TYPE_CHECKING:
    from av import AudioFrame

RATE = 16_000
GAP_SECONDS = 0.03
"""A jump in the timestamps that is larger than their rounding."""


def read_sound(path: Path, start: float = 0.0, seconds: float | None = None) -> Array:
    """Samples from `start` seconds after the file's first frame. Channels are averaged; gaps are silence."""
    origin = probe_file(path).start + start
    stop = None if seconds is None else round(seconds * RATE)
    pieces, length = [np.zeros(0, np.float32)], 0
    for time, samples in _stretches(path):
        place = round((time - origin) * RATE)
        if place + len(samples) > limits.CLIP_SECONDS * RATE:
            raise too_long(path)
        pieces += [np.zeros(max(place - length, 0), np.float32), samples[max(length - place, 0) :]]
        length = max(length, place + len(samples))
    return np.nan_to_num(np.concatenate(pieces)[:stop], copy=False, posinf=1, neginf=-1)


def _stretches(path: Path) -> Iterator[tuple[float, Array]]:
    """Runs of sound without a break, each with the timestamp of its start."""
    with opened(path) as container:
        if not container.streams.audio:
            raise Unreadable(f"{path} holds no sound. Pass a file that does.")
        stretch, expected = None, 0.0
        for frame in container.decode(container.streams.audio[0]):
            time = expected if frame.time is None else frame.time
            if stretch is None or abs(time - expected) > GAP_SECONDS or not stretch.takes(frame):
                if stretch:
                    yield stretch.finish()
                stretch, expected = _Stretch(time, frame), time
            stretch.add(frame)
            expected += frame.samples / frame.sample_rate
        if stretch:
            yield stretch.finish()


class _Stretch:
    def __init__(self, time: float, first: "AudioFrame") -> None:
        from av import AudioResampler

        self._time, self._form = time, self._form_of(first)
        self._resampler = AudioResampler("fltp", rate=RATE)
        self._pieces = [np.zeros(0, np.float32)]

    @staticmethod
    def _form_of(frame: "AudioFrame") -> tuple[int, str, str]:
        return frame.sample_rate, frame.layout.name, frame.format.name

    def takes(self, frame: "AudioFrame") -> bool:
        return self._form_of(frame) == self._form

    def add(self, frame: "AudioFrame | None") -> None:
        if frame is not None:
            frame.pts = None
        self._pieces += [part.to_ndarray().mean(axis=0) for part in self._resampler.resample(frame)]

    def finish(self) -> tuple[float, Array]:
        self.add(None)
        return self._time, np.concatenate(self._pieces)


def to_pcm16(samples: Array) -> Array:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
