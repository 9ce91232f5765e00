"""How long work tells its caller where it stands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the items done and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress report that nobody reads."""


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
