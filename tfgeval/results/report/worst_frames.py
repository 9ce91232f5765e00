"""The worst frames of each system as pictures, from videos that still are the ones that were scored."""

import base64
import io
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval.arrays import Image
from tfgeval.documents import validate
from tfgeval.errors import InputError, Unreadable
from tfgeval.media.clip import Clip, View, resized
from tfgeval.media.container import opened, picture_stream
from tfgeval.media.pairing import Clocks, merged
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.options import Options, parse_panel
from tfgeval.results.model import Media, Result
from tfgeval.stats.sample import Sample

if TYPE_CHECKING:
    from av import VideoFrame

APART_SECONDS = 1.0
"""Neighbours of a bad frame are bad for the same reason."""
RUN_UP_SECONDS = 0.5
SIDE = 360
GAIN = 4
ROUNDING_SECONDS = 1e-3
"""Rows store their times rounded."""


@dataclass(frozen=True)
class WorstFrame:
    clip: str
    time: float
    value: float
    jpeg: str
    """In base 64: the reference, the generated frame and their difference, side by side."""


@dataclass
class Shown:
    frames: list[WorstFrame] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def worst_frames(results: Sequence[Result], homes: Sequence[Path], metric: str, count: int) -> list[Shown]:
    """For each result. A relative path is tried from here, then from the result's home and above it."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda result, home: _shown(result, home, metric, count), results, homes))


def _shown(result: Result, home: Path, metric: str, count: int) -> Shown:
    shown = Shown()
    for clip, time, value in worst_moments(result, metric, count):
        try:
            shown.frames.append(WorstFrame(clip, time, value, _jpeg(pictures(result, home, clip, time))))
        except InputError as problem:
            shown.problems.append(f"{clip} at {time:.2f} s ({value:.4g}) is not shown: {problem}")
    return shown


def worst_moments(result: Result, metric: str, count: int) -> Iterator[tuple[str, float, float]]:
    """The clip, time and value of the worst rows that are not each other's neighbours."""
    if not result.rows.get(metric):
        return
    rows = Sample.of(result.rows[metric], list(result.clips))
    direction = result.metrics[metric].direction
    badness = np.abs(rows.value) if direction == "zero" else rows.value * (-1 if direction == "higher" else 1)
    for _ in range(count):
        if not np.isfinite(badness).any():
            return
        row = badness.argmax()
        yield rows.names[rows.clip[row]], float(rows.time[row]), float(rows.value[row])
        badness[
            (rows.clip == rows.clip[row]) & (np.abs(rows.time - rows.time[row]) < APART_SECONDS)
        ] = -np.inf


def pictures(result: Result, home: Path, clip: str, time: float) -> list[Image]:
    """The reference's and the generated picture that were paired at `time`, or the latter alone."""
    options = validate(Options, result.protocol.options, f"the options of {result.name}")
    entry = result.clips[clip]
    in_step = entry.reference is not None and options.task == "self-driven"
    made, real = entry.generated, entry.reference if in_step else entry.generated
    if made is None or real is None:
        raise Unreadable("the result does not name its videos.")
    made_view = _view(made, options.panel)
    sides = [
        (_found(real, home), _view(real, None) if in_step else made_view),
        (_found(made, home), made_view),
    ]
    reference_tick, generated_tick = (clip.probe.tick or 1 / view.rate for clip, view in sides)
    clocks = Clocks(reference_tick, generated_tick, options.shift if in_step else 0)
    for start in dict.fromkeys([max(time - RUN_UP_SECONDS, 0), 0]):  # some containers seek too far
        if pair := _pair_at(sides, clocks, time, start):
            return pair if in_step else pair[1:]
    raise Unreadable("the videos have no pair of frames at that time.")


def _view(media: Media, panel: str | None) -> View:
    if media.matrix not in (None, "bt601", "bt709", "bt2020", "fcc", "smpte240m"):
        raise Unreadable(f"the colour matrix {media.matrix} is unknown.")
    return View(media.matrix, parse_panel(panel), None, media.rate or DEFAULT_RATE)


def _found(media: Media, home: Path) -> Clip:
    places = dict.fromkeys(folder / media.path for folder in (Path(), home, home / ".."))
    clips = [Clip(path) for path in places if path.is_file() or path.is_dir()]
    for clip in clips:
        if clip.digest == media.digest:
            return clip
    raise Unreadable(
        f"{media.path} is not what was scored."
        if clips
        else f"{media.path} is not here. Run `report` where `score` ran."
    )


@dataclass(frozen=True)
class _Wound(Clip):
    """A video from the key frame before `start`. The time of its first frame, and all indices, are wrong."""

    start: float = 0.0

    def _decoded(self) -> "Iterator[VideoFrame]":
        with opened(self.path) as container:
            if (stream := picture_stream(container)) and stream.time_base:
                container.seek(int((self.probe.start + self.start) / stream.time_base), stream=stream)
                yield from container.decode(stream)


def _pair_at(sides: list[tuple[Clip, View]], clocks: Clocks, time: float, start: float) -> list[Image] | None:
    real, made = (
        (_Wound(clip.path, start=at) if start and at > 0 else clip).frames(view)
        for (clip, view), at in zip(sides, (start + clocks.lead, start), strict=True)
    )
    with closing(real), closing(made):
        for arrival in merged(real, made, clocks):
            if arrival.pair and arrival.pair[1].until > time + ROUNDING_SECONDS:
                sought = any(frame.index == 0 for frame in arrival.pair) and start
                return None if sought else [frame.pixels for frame in arrival.pair]
    return None


def _jpeg(frames: list[Image]) -> str:
    import PIL.Image

    height, width = frames[0].shape[:2]
    if len(frames) == 2:
        real, made = frames[0], resized(frames[1], (width, height))
        frames = [real, made, np.minimum(GAIN * np.abs(real.astype(np.int16) - made), 255).astype(np.uint8)]
    scale = min(1, SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    out = io.BytesIO()
    PIL.Image.fromarray(np.hstack([resized(frame, size) for frame in frames])).save(out, "JPEG", quality=88)
    return base64.b64encode(out.getvalue()).decode()
