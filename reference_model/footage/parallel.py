"""Working through many items, and telling the caller how far it has come."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tfgeval.progress import Progress

T = TypeVar("T")
U = TypeVar("U")


def counted(items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)


def in_parallel(
    function: Callable[[T], U], items: Sequence[T], threads: int, stage: str, progress: Progress
) -> list[U]:
    """`function` of each item, in order. Unlike in `Runtime.map`, it may run networks."""
    pool = ThreadPoolExecutor(threads)
    try:
        return list(counted(pool.map(function, items), len(items), stage, progress))
    finally:
        pool.shutdown(cancel_futures=True)
