"""Scoring the clips of a run, here or on workers."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from uuid import uuid4

from tfgeval.engine import corpus
from tfgeval.engine import workers as executors
from tfgeval.engine.clip import ScoredClip, score_clip
from tfgeval.engine.plan import Plan
from tfgeval.inspection.context import Context
from tfgeval.metrics.base import Metric
from tfgeval.networks.backends import check_device_name
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.options import Options
from tfgeval.runs.model import Item
from tfgeval.store import Store


@dataclass(frozen=True)
class _Order:
    """What a worker needs besides the clip. Paths must mean the same there."""

    session: str
    folder: Path
    cache: Path
    weights: Weights
    device: str
    batch_size: int | None
    metrics: Sequence[Metric]
    options: Options


_worker_lock = threading.Lock()
_worker_runtimes: dict[str, Runtime] = {}


def _work(order: _Order, item: Item) -> ScoredClip:
    with _worker_lock:  # a clip uses all of the worker's threads, and its working folder
        os.chdir(order.folder)
        store = Store(order.cache)
        if order.session not in _worker_runtimes:
            _worker_runtimes.clear()
            _worker_runtimes[order.session] = Runtime(order.weights, order.device, executors.worker_threads())
        context = Context(_worker_runtimes[order.session], order.options)
        return score_clip(item, order.metrics, context, store, order.batch_size)


class Engine:
    """Networks and workers are started when first needed, and serve every run until the engine closes."""

    def __init__(
        self,
        weights: Weights,
        store: Store,
        device: str,
        batch_size: int | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> None:
        self.weights, self.store = weights, store
        check_device_name(device)
        self.runtime = Runtime(weights, "cpu" if scheduler else device)  # a login node may have no GPU
        self._device, self._batch_size = device, batch_size
        self._jobs, self._scheduler = jobs, scheduler
        self._session = uuid4().hex
        self._stack = ExitStack()
        self._workers: tuple[executors.Submit, executors.Room] | None = None

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._stack.close()
        self.runtime.close()

    def scored(self, plan: Plan, progress: Callable[[float, float], None]) -> Iterator[ScoredClip]:
        """In the run's order. `progress` hears how many clips are done, in fractions, and of how many."""
        items, metrics, options = plan.run.items, plan.clip_metrics, plan.options
        progress(0, len(items))
        context = Context(self.runtime, options)
        corpus.fill_cache(items, metrics, context, self.store)
        if self._scheduler or (self._jobs > 1 and len(items) > 1):
            clips = self._on_workers(items, metrics, options)
        else:
            clips = (
                score_clip(item, metrics, context, self.store, self._batch_size, _from(done, items, progress))
                for done, item in enumerate(items)
            )
        for done, scored in enumerate(clips, 1):
            progress(done, len(items))
            yield scored

    def _on_workers(
        self, items: Sequence[Item], metrics: Sequence[Metric], options: Options
    ) -> Iterator[ScoredClip]:
        self._workers = self._workers or self._stack.enter_context(
            executors.workers(self._jobs, self._scheduler)
        )
        self.store.grown = True
        order = _Order(
            self._session,
            Path.cwd(),
            self.store.folder,
            self.weights,
            self._device,
            self._batch_size,
            metrics,
            options,
        )
        results = executors.in_order(*self._workers, _work, ((order, item) for item in items))
        for item, result in zip(items, results, strict=True):
            if isinstance(result, executors.WorkerLost):
                message = f"{item.generated.path} was not scored: {result}. Try fewer --jobs."
                yield ScoredClip.unreadable(item.name, message)
            else:
                yield result


def _from(
    done: int, items: Sequence[Item], progress: Callable[[float, float], None]
) -> Callable[[float], None]:
    return lambda share: progress(done + share, len(items))
