"""Work in a caller's process, which must be left as it was."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tfgeval.networks.runtime import Runtime


@contextmanager
def as_guest(runtime: Runtime) -> Iterator[None]:
    """Afterwards no thread is left, nor any warning filter that a library added as it was imported."""
    try:
        with warnings.catch_warnings():
            yield
    finally:
        runtime.end_threads()
