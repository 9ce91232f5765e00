"""The single pass: each side is decoded once, and all the features that are wanted read the same batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from tfgeval.arrays import Array, Arrays, Image
from tfgeval.engine.attempt import attempt
from tfgeval.engine.graph import inputs_of
from tfgeval.engine.set_aside import ArraysAside, is_large
from tfgeval.features.base import (
    GENERATED,
    REFERENCE,
    Extractor,
    Feature,
    FrameFeature,
    Frames,
    Maybe,
    PairFeature,
    Pairs,
    Side,
)
from tfgeval.features.facts import Missing
from tfgeval.inspection.pair import ClipPair, OpenClip
from tfgeval.media.clip import Frame
from tfgeval.media.pairing import Arrival, merged
from tfgeval.records import as_arrays, from_arrays

BATCH_FRAMES = 16
BATCH_BYTES = 64 * 2**20
_BATCHES_BETWEEN_CHECKS = 32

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
    return Frames(list(pixels), np.array(numbers), np.array(times), opened.face, opened.pixel_aspect)


class _Rows:
    """A feature's rows so far. A pair reaches back at most to the batch before the latest."""

    def __init__(self, known: Arrays | Missing | None = None) -> None:
        self.missing = known if isinstance(known, Missing) else None
        self._recent: list[Arrays] = [known] if isinstance(known, dict) else []
        self._older: ArraysAside[int] = ArraysAside()
        self._starts = deque([0, 0], maxlen=2)
        self._count = 0

    def add(self, record: Any) -> None:
        if not (rows := as_arrays(record)):
            return
        self._recent.append(rows)
        self._starts.append(self._count)
        self._count += len(next(iter(rows.values())))
        if len(self._recent) % _BATCHES_BETWEEN_CHECKS == 0 and is_large(*self._recent[:-2]):
            self._older.add(len(self._older), _joined(self._recent[:-2]))
            del self._recent[:-2]

    def take(self, index: Array) -> Arrays:
        if index[0] >= self._starts[1]:
            return {name: rows[index - self._starts[1]] for name, rows in self._recent[-1].items()}
        return {name: rows[index - self._starts[0]] for name, rows in _joined(self._recent[-2:]).items()}

    def whole(self) -> Arrays | Missing:
        if self.missing or not self._recent:
            return self.missing or Missing("the clip gave nothing to measure")
        return _joined([*self._older.values(), *self._recent])


def _joined(chunks: list[Arrays]) -> Arrays:
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


class Pass:
    """`wanted` lists the features to compute, inputs first; `known` has their other inputs."""

    def __init__(
        self, pair: ClipPair, wanted: Sequence[Streamed], known: Mapping[Feature, Arrays | Missing]
    ) -> None:
        self._pair, self._runtime, self._wanted = pair, pair.context.runtime, wanted
        self._inputs = {feature: inputs_of(feature, pair.context.options) for feature in wanted}
        self._rows: dict[Feature, _Rows] = {feature: _Rows(arrays) for feature, arrays in known.items()}
        self._rows |= {feature: _Rows() for feature in wanted}
        self._extractors: dict[Streamed, Extractor] = {}

    def run(
        self, batch_size: int | None, progress: Callable[[float], None]
    ) -> Iterator[tuple[Feature, Arrays | Missing]]:
        clips = self._pair.clips
        paired = any(isinstance(feature, PairFeature) for feature in self._wanted)
        sides = set(clips) if paired else {f.side for f in self._wanted if isinstance(f, FrameFeature)}
        largest = max(3 * int(np.prod(clips[side].view.size or clips[side].size)) for side in sides)
        size = batch_size or int(np.clip(BATCH_BYTES // largest, 2, BATCH_FRAMES))
        total, done = sum(clips[side].probe.frames for side in sides), 0
        with ExitStack() as stack:
            streams: dict[Side, Iterable[_Shown]] = {REFERENCE: (), GENERATED: ()}
            for side in sides:
                frames = stack.enter_context(closing(clips[side].clip.frames(clips[side].view)))
                streams[side] = _read_ahead(frames, size, stack.enter_context(ThreadPoolExecutor(1)))
            workers = stack.enter_context(ThreadPoolExecutor(len(self._wanted)))
            for step in _steps(merged(streams[REFERENCE], streams[GENERATED], self._pair.clocks), size):
                self._feed_all(step, workers)
                done += sum(map(len, step.frames.values()))
                progress(min(1.0, done / total))
        for feature, extractor in self._extractors.items():
            self._add(feature, extractor.finish)
        for feature in self._wanted:
            yield feature, self._rows.pop(feature).whole()

    def _feed_all(self, step: _Step, workers: ThreadPoolExecutor) -> None:
        """Each feature has a thread, and starts as soon as its inputs have taken the step."""
        running: dict[Feature, Future[None]] = {}

        def feed(feature: Streamed) -> None:
            for given in self._inputs[feature]:
                if earlier := running.get(_plain(given)):
                    earlier.result()
            self._feed(feature, step)

        for feature in self._wanted:
            running[feature] = workers.submit(feed, feature)
        for future in running.values():
            future.result()

    def _feed(self, feature: Streamed, step: _Step) -> None:
        rows = self._rows[feature]
        rows.missing = rows.missing or self._missing_input(feature)
        if isinstance(feature, FrameFeature):
            self._add(feature, lambda: self._of_frames(feature, step.frames[feature.side]))
        else:
            self._add(feature, lambda: self._of_pairs(feature, step))

    def _add(self, feature: Streamed, extract: Callable[[], Any]) -> None:
        rows = self._rows[feature]
        rows.missing = rows.missing or attempt(feature, lambda: rows.add(extract()))

    def _missing_input(self, feature: Streamed) -> Missing | None:
        for given in self._inputs[feature]:
            missing = self._rows[_plain(given)].missing
            if missing and not (isinstance(given, Maybe) and missing.lasting):
                return missing
        return None

    def _of_frames(self, feature: FrameFeature, shown: Sequence[_Shown]) -> Any:
        if not shown:
            return None
        if feature not in self._extractors:
            self._extractors[feature] = feature.start(self._runtime)
        frames = _batch(shown, self._pair.clips[feature.side])
        return self._extractors[feature].push(frames, *self._given(feature, {feature.side: frames}))

    def _of_pairs(self, feature: PairFeature, step: _Step) -> Any:
        if not step.pairs:
            return None
        real, made = zip(*step.pairs, strict=True)
        clips = self._pair.clips
        sides = {REFERENCE: _batch(real, clips[REFERENCE]), GENERATED: _batch(made, clips[GENERATED])}
        pairs = Pairs(sides[REFERENCE], sides[GENERATED], step.first_pair + np.arange(len(real)))
        return feature.extract(self._runtime, pairs, *self._given(feature, sides))

    def _given(self, feature: Streamed, sides: Mapping[Side, Frames]) -> Iterator[Any]:
        """The rows of its inputs for the frames in hand."""
        for given in map(_plain, self._inputs[feature]):
            if not isinstance(given, FrameFeature):
                raise TypeError(f"{feature} streams, so its input {given} must be a FrameFeature")
            rows = self._rows[given]
            yield None if rows.missing else from_arrays(given.output, rows.take(sides[given.side].index))


def _plain(feature: Feature) -> Feature:
    return feature.feature if isinstance(feature, Maybe) else feature
