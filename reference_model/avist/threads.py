"""The kernels' threads. Each is told its number and how many there are, and takes its share of the work."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from threadpoolctl import threadpool_limits

MOST_THREADS = 8
"""A step has only some dozens of blocks to share out."""

_threads = ContextVar("threads", default=1)
_workers = cache(ThreadPoolExecutor)


def thread_count() -> int:
    return _threads.get()


def on_threads(kernel: Callable[..., Any], *arguments: Any, most: int = MOST_THREADS) -> list[Any]:
    threads = min(thread_count(), most)
    others = [_workers(thread_count()).submit(kernel, *arguments, n, threads) for n in range(1, threads)]
    return [kernel(*arguments, 0, threads), *(other.result() for other in others)]


@contextmanager
def kernels_take_threads() -> Iterator[None]:
    """Hand torch's threads to the kernels. Between operations its own would spin on the cores they need."""
    token = _threads.set(min(torch.get_num_threads(), MOST_THREADS))
    try:
        with _torch_threads(1), threadpool_limits(1, "blas"):
            yield
    finally:
        _threads.reset(token)


def torch_shares_threads() -> AbstractContextManager[None]:
    """For work in which torch's operations are large enough to outweigh the spinning."""
    return _torch_threads(max(torch.get_num_threads(), _threads.get()))


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
