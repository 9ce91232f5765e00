"""The single pass: each side is decoded once, and all missing features read the same batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tfgeval.arrays import Array, Arrays, Image
from tfgeval.errors import NoValue, Unmeasurable
from tfgeval.features.base import (
    GENERATED,
    REFERENCE,
    Feature,
    FrameFeature,
    Frames,
    Maybe,
    PairFeature,
    Pairs,
    Side,
)
from tfgeval.inspection.pair import ClipPair, OpenClip
from tfgeval.media.clip import Frame
from tfgeval.media.pairing import Arrival, merged

BATCH_FRAMES = 16
BATCH_BYTES = 64 * 2**20

Outcome = Arrays | NoValue
Streamed = FrameFeature | PairFeature


class _Shown(NamedTuple):
    number: int
    time: float
    until: float
    pixels: Image


@dataclass
class _Step:
    frames: dict[Side, list[_Shown]] = field(default_factory=lambda: {REFERENCE: [], GENERATED: []})
    pairs: list[tuple[_Shown, _Shown]] = field(default_factory=list)
    first_pair: int = 0


def _read_ahead(frames: Iterator[Frame], count: int, reader: ThreadPoolExecutor) -> Iterator[_Shown]:
    """Decodes the next `count` frames on the reader's thread while the caller works on the last."""

    def read() -> list[_Shown]:
        return [_Shown(frame.index, frame.time, frame.until, frame.load()) for frame in islice(frames, count)]

    def shown(pending: Future[list[_Shown]]) -> Iterator[_Shown]:
        while batch := pending.result():
            pending = reader.submit(read)
            yield from batch

    return shown(reader.submit(read))


def _steps(arrivals: Iterable[Arrival[_Shown]], size: int) -> Iterator[_Step]:
    step = _Step()
    for arrival in arrivals:
        frames = step.frames[REFERENCE if arrival.is_reference else GENERATED]
        if len(frames) == size:
            yield step
            step = _Step(first_pair=step.first_pair + len(step.pairs))
            frames = step.frames[REFERENCE if arrival.is_reference else GENERATED]
        frames.append(arrival.frame)
        step.pairs += [arrival.pair] if arrival.pair else []
    yield step


def _batch(shown: Sequence[_Shown], opened: OpenClip) -> Frames:
    numbers, times, _, pixels = zip(*shown, strict=True)
    return Frames(list(pixels), np.array(numbers), np.array(times), opened.face)


class _Rows:
    """A feature's rows so far. A pair reaches back at most to the batch before the latest."""

    def __init__(self, known: Outcome | None = None) -> None:
        self.failure = known if isinstance(known, NoValue) else None
        self.chunks: list[Arrays] = [known] if isinstance(known, dict) else []
        self._starts = deque([0, 0], maxlen=2)
        self._count = 0

    def add(self, rows: Arrays) -> None:
        if rows:
            self.chunks.append(rows)
            self._starts.append(self._count)
            self._count += len(next(iter(rows.values())))

    def take(self, index: Array) -> Arrays:
        if self.failure:
            raise self.failure
        if index[0] >= self._starts[1]:
            return {name: rows[index - self._starts[1]] for name, rows in self.chunks[-1].items()}
        return {name: rows[index - self._starts[0]] for name, rows in _joined(self.chunks[-2:]).items()}

    def outcome(self) -> Outcome:
        if self.failure or not self.chunks:
            return self.failure or Unmeasurable("the clip gave nothing to measure")
        return _joined(self.chunks)


def _joined(chunks: list[Arrays]) -> Arrays:
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


class Pass:
    """`missing` lists the features to compute, inputs first; `known` has their other inputs."""

    def __init__(self, pair: ClipPair, missing: Sequence[Streamed], known: Mapping[Feature, Outcome]) -> None:
        self._pair, self._context, self._missing = pair, pair.context, missing
        self._rows: dict[Feature, _Rows] = {feature: _Rows(outcome) for feature, outcome in known.items()}
        self._rows |= {feature: _Rows() for feature in missing}
        self._extractors: dict[Feature, Any] = {}

    def run(self, batch_size: int | None, progress: Callable[[float], None]) -> dict[Feature, Outcome]:
        clips = self._pair.clips
        paired = any(isinstance(feature, PairFeature) for feature in self._missing)
        sides = set(clips) if paired else {f.side for f in self._missing if isinstance(f, FrameFeature)}
        largest = max(3 * int(np.prod(clips[side].view.size or clips[side].size)) for side in sides)
        size = batch_size or int(np.clip(BATCH_BYTES // largest, 2, BATCH_FRAMES))
        total, done = sum(clips[side].probe.frames for side in sides), 0
        with ExitStack() as stack:
            streams: dict[Side, Iterable[_Shown]] = {REFERENCE: (), GENERATED: ()}
            for side in sides:
                frames = stack.enter_context(closing(clips[side].clip.frames(clips[side].view)))
                streams[side] = _read_ahead(frames, size, stack.enter_context(ThreadPoolExecutor(1)))
            workers = stack.enter_context(ThreadPoolExecutor(len(self._missing)))
            for step in _steps(merged(streams[REFERENCE], streams[GENERATED], self._pair.clocks), size):
                self._feed_all(step, workers)
                done += sum(map(len, step.frames.values()))
                progress(min(1.0, done / total))
        for feature in self._extractors:
            self._guarded(feature, self._extractors[feature].finish)
        return {feature: self._rows.pop(feature).outcome() for feature in self._missing}

    def _feed_all(self, step: _Step, workers: ThreadPoolExecutor) -> None:
        """Each feature has a thread, and starts as soon as its inputs have taken the step."""
        running: dict[Feature, Future[None]] = {}

        def feed(feature: Streamed) -> None:
            for given in feature.inputs(self._context.options):
                if earlier := running.get(given.feature if isinstance(given, Maybe) else given):
                    earlier.result()
            self._guarded(feature, lambda: self._feed(feature, step))

        for feature in self._missing:
            running[feature] = workers.submit(feed, feature)
        for future in running.values():
            future.result()

    def _guarded(self, feature: Feature, extract: Callable[[], Arrays]) -> None:
        rows = self._rows[feature]
        try:
            rows.add({} if rows.failure else extract())
        except NoValue as failure:
            rows.failure = failure.with_traceback(None)

    def _feed(self, feature: Streamed, step: _Step) -> Arrays:
        clips = self._pair.clips
        if isinstance(feature, FrameFeature):
            if not step.frames[feature.side]:
                return {}
            if feature not in self._extractors:
                self._extractors[feature] = feature.start(self._context)
            frames = _batch(step.frames[feature.side], clips[feature.side])
            return self._extractors[feature].push(frames, *self._inputs(feature, {feature.side: frames}))
        if not step.pairs:
            return {}
        real, made = zip(*step.pairs, strict=True)
        sides = {REFERENCE: _batch(real, clips[REFERENCE]), GENERATED: _batch(made, clips[GENERATED])}
        pairs = Pairs(sides[REFERENCE], sides[GENERATED], step.first_pair + np.arange(len(real)))
        return feature.extract(self._context, pairs, *self._inputs(feature, sides))

    def _inputs(self, feature: Feature, sides: Mapping[Side, Frames]) -> Iterator[Arrays | None]:
        for given in feature.inputs(self._context.options):
            inner = given.feature if isinstance(given, Maybe) else given
            if not isinstance(inner, FrameFeature):
                raise TypeError(f"{feature} streams, so its input {inner} must be a FrameFeature")
            rows = self._rows[inner]
            absent = isinstance(given, Maybe) and isinstance(rows.failure, Unmeasurable)
            yield None if absent else rows.take(sides[inner.side].index)
