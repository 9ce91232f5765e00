"""Sound as mono float32 at 16 kHz, placed on the picture's clock by its timestamps."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Array
from tfgeval.errors import Unreadable
from tfgeval.media.container import opened
from tfgeval.media.probe import probe_file, too_long

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet

RATE = 16_000
GAP_SECONDS = 0.03
"""A jump in the timestamps that is larger than their rounding."""
BLOCK = RATE
CANCELLED = 0.5
"""Channels cancel where their mean has under this share of the power that it has with some turned over."""


def read_sound(
    path: Path, start: float = 0.0, seconds: float | None = None, track: int | None = None
) -> Array:
    """Samples from `start` seconds after the file's first frame. Channels are averaged; gaps are silence.

    Of several tracks it reads the one that a player takes, or `track`, counted from 1.
    """
    probe = probe_file(path)
    if not probe.tracks:
        raise Unreadable(f"{path} holds no sound. Pass a file that does.")
    number = track_number(path, probe.tracks, probe.default_track, track)
    origin, stop = probe.start + start, None if seconds is None else round(seconds * RATE)
    samples = _placed(path, number, origin, stop, mixer := _Mixer())
    if signs := mixer.signs_that_do_not_cancel():
        samples = _placed(path, number, origin, stop, _Mixer(signs))
    return samples


def track_number(path: Path, tracks: int, default: int, asked: int | None) -> int:
    """What was asked holds only for a file that offers a choice."""
    if tracks < 2 or asked is None:
        return default
    if asked > tracks:
        raise Unreadable(f"{path} has {tracks} sound tracks, so --sound-track {asked} names none. Lower it.")
    return asked


class _Mixer:
    """Averages channels, and keeps the sums of their products. Both are by the number of channels."""

    def __init__(self, signs: dict[int, Array] | None = None) -> None:
        self._signs = signs or {}
        self._products: dict[int, Array] = {}

    def mono(self, channels: Array) -> Array:
        count, channels = len(channels), np.nan_to_num(channels, posinf=1, neginf=-1)
        if count == 1:
            return channels[0]
        self._products[count] = self._products.get(count, 0) + np.cov(channels, bias=True) * channels.shape[1]
        return (channels * self._signs.get(count, np.float32(1))).mean(axis=0)

    def signs_that_do_not_cancel(self) -> dict[int, Array]:
        """Where the plain mean cancels: -1 for each channel that runs against the loudest."""
        found = {}
        for count, products in self._products.items():
            power = products.diagonal()
            signs = np.where(products[np.argmax(power >= 0.8 * power.max())] < 0, -1, 1)
            if products.sum() < CANCELLED * (signs @ products @ signs):
                found[count] = signs.astype(np.float32)[:, None]
        return found


def _placed(path: Path, track: int, origin: float, stop: int | None, mixer: _Mixer) -> Array:
    held = bytearray()  # it grows in place, where joining pieces would need all of them twice
    with closing(_blocks(path, track)) as blocks:
        for time, offset, channels in blocks:
            place, length = round((time - origin) * RATE) + offset, len(held) // 4
            if place + channels.shape[1] > limits.CLIP_SECONDS * RATE:
                raise too_long(path)
            held += bytes(4 * max(place - length, 0))
            held += mixer.mono(channels)[max(length - place, 0) :].tobytes()
            if stop is not None and len(held) // 4 >= stop:
                break
    return np.frombuffer(held, np.float32)[:stop]


def _blocks(path: Path, track: int) -> Generator[tuple[float, int, Array], None, None]:
    """Channels x samples, each with the timestamp of its stretch and its place in that stretch."""
    with opened(path) as container:
        stretch, expected, is_mp4 = None, 0.0, "mp4" in container.format.name
        for packet in container.demux(container.streams.audio[track - 1]):
            for frame in (_with_padding(packet) if is_mp4 else packet).decode():
                time = expected if frame.time is None else frame.time
                if stretch is None or abs(time - expected) > GAP_SECONDS or not stretch.takes(frame):
                    yield from stretch.add(None) if stretch else ()
                    stretch, expected = _Stretch(time, frame), time
                expected += frame.samples / frame.sample_rate
                yield from stretch.add(frame)
        yield from stretch.add(None) if stretch else ()


def _with_padding(packet: "Packet[AudioStream]") -> "Packet[AudioStream]":
    """PyAV 19 drops the encoder's padding from the end of an MP4's sound, and 18 does not. Both keep it."""
    if packet.has_sidedata("skip_samples"):
        skipped = packet.get_sidedata("skip_samples")  # 4 bytes for the start, 4 for the end, 2 of reasons
        skipped.update(bytes(memoryview(skipped))[:4].ljust(skipped.buffer_size, b"\0"))
        packet.set_sidedata(skipped)
    return packet


class _Stretch:
    """Sound without a break, resampled a block at a time."""

    def __init__(self, time: float, first: "AudioFrame") -> None:
        from av import AudioResampler

        self._time, self._form, self._done = time, self._form_of(first), 0
        self._resampler = AudioResampler("fltp", rate=RATE)
        self._pieces: list[Array] = []
        self._waiting = 0

    @staticmethod
    def _form_of(frame: "AudioFrame") -> tuple[int, str, str]:
        return frame.sample_rate, frame.layout.name, frame.format.name

    def takes(self, frame: "AudioFrame") -> bool:
        return self._form_of(frame) == self._form

    def add(self, frame: "AudioFrame | None") -> Iterator[tuple[float, int, Array]]:
        """None ends the stretch."""
        if frame is not None:
            frame.pts = None
        for part in self._resampler.resample(frame):
            self._pieces.append(part.to_ndarray())
            self._waiting += part.samples
        if self._waiting >= (1 if frame is None else BLOCK):
            yield self._time, self._done, np.concatenate(self._pieces, axis=1)
            self._pieces, self._done, self._waiting = [], self._done + self._waiting, 0


def to_pcm16(samples: Array) -> Array:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
