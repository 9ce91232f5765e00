"""Where tasks run: in processes on this machine, or on a Dask cluster. A killed worker loses nothing."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from tfgeval.errors import InputError
from tfgeval.networks.backends import gpu_count
from tfgeval.networks.runtime import core_count

T = TypeVar("T")
Submit = Callable[..., Any]
"""Takes a function and its arguments, and returns a future."""
Room = Callable[[], int]
"""How many tasks to keep in flight. It grows when workers join."""

ATTEMPTS = 3
CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2.0
FEWEST_IN_FLIGHT = 64
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class WorkerLost(Exception):
    """A task killed every worker that took it."""


def workers(jobs: int, scheduler: str | None) -> AbstractContextManager[tuple[Submit, Room]]:
    """A way to submit tasks, and how many to keep in flight."""
    return _cluster(scheduler) if scheduler else _processes(jobs)


def in_order(
    submit: Submit, room: Room, function: Callable[..., T], tasks: Iterable[tuple[Any, ...]]
) -> Iterator[T | WorkerLost]:
    """The results in the tasks' order, with at most `room()` of them waiting in memory."""
    waiting, pending = iter(tasks), deque[Any]()
    while True:
        pending.extend(submit(function, *task) for task in islice(waiting, max(room() - len(pending), 0)))
        if not pending:
            return
        if _finishes_soon(pending[0]):
            yield _result(pending.popleft())


def _finishes_soon(future: Any) -> bool:
    with suppress(Exception):  # a timeout, or the task's own error, which `_result` raises
        future.result(RECOUNT_SECONDS)
    return bool(future.done())


def _result(future: Any) -> Any:
    try:
        return future.result()
    except Exception as error:
        if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
            return WorkerLost("its worker died each time, perhaps for lack of memory")
        raise


def worker_threads() -> int:
    """This worker's share of the cores."""
    if count := os.environ.get("TFGEVAL_THREADS"):
        return int(count)
    from distributed import get_worker

    return int(get_worker().state.nthreads)


def _die_with_parent(lifeline: Connection) -> None:
    """The parent holds the pipe's other end, which the system closes however the parent ends."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(2)

    threading.Thread(target=watch, daemon=True).start()


class _Worker:
    """One process with its own share of the cores and its own GPU. It is replaced when it dies."""

    def __init__(self, number: int, jobs: int) -> None:
        threads = max(1, (core_count() + jobs - 1 - number) // jobs)
        self._environment = dict.fromkeys(("TFGEVAL_THREADS", *_THREAD_VARIABLES), str(threads))
        if (gpus := gpu_count()) > 1:
            self._environment["TFGEVAL_GPU"] = str(number % gpus)
        self._process: Any = None
        self._retired = False
        self._lifeline, self._held_end = Pipe(duplex=False)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        from loky import ProcessPoolExecutor

        for _ in range(ATTEMPTS):
            if self._retired:
                break
            self._process = self._process or ProcessPoolExecutor(
                1, env=self._environment, initializer=_die_with_parent, initargs=(self._lifeline,)
            )
            try:
                return self._process.submit(function, *arguments).result()
            except BrokenExecutor:
                self._stop()
        raise BrokenExecutor

    def retire(self) -> None:
        self._retired = True
        self._stop()
        self._held_end.close()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.shutdown(kill_workers=True)


@contextmanager
def _processes(jobs: int) -> Iterator[tuple[Submit, Room]]:
    team = [_Worker(number, jobs) for number in range(jobs)]
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in team:
        idle.put(worker)

    def call(function: Callable[..., T], *arguments: Any) -> T:
        worker = idle.get()
        try:
            return worker.call(function, *arguments)
        finally:
            idle.put(worker)

    def submit(function: Callable[..., T], *arguments: Any) -> Future[T]:
        return threads.submit(call, function, *arguments)

    threads = ThreadPoolExecutor(jobs)
    try:
        yield submit, lambda: 8 * jobs
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in team:
            worker.retire()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, Room]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. In the checkout, run: pip install '.[cluster]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start `dask scheduler`, or check the address."
        ) from error

    def submit(function: Callable[..., T], *arguments: Any) -> Any:
        return client.submit(function, *arguments, pure=False)

    with client:
        yield submit, lambda: max(FEWEST_IN_FLIGHT, 4 * len(client.nthreads()))
