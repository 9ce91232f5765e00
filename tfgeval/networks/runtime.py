"""What features compute with: the weights, loaded networks and a pool of threads."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import digest_of
from tfgeval.networks import backends
from tfgeval.networks.backends import Forward, Network
from tfgeval.networks.weights import Weights
from tfgeval.store import Store

T = TypeVar("T")
U = TypeVar("U")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runtime:
    """One per process. With a `store`, a network is converted for the CPU once and kept there."""

    def __init__(
        self,
        weights: Weights | None = None,
        device: str = "auto",
        threads: int | None = None,
        store: Store | None = None,
    ) -> None:
        backends.check_device(device)
        self.weights = weights or Weights()
        self.threads = threads or core_count()
        self._device = device
        self._store = store
        self._pool = ThreadPoolExecutor(self.threads, "tfgeval")
        self._shared: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    @cached_property
    def device(self) -> str:
        return backends.resolve_device(self._device)

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Apply on all threads, in order. `function` must not call `map` or `run` itself."""
        return list(self._pool.map(function, items))

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """An object that is costly to make, made once per process."""
        if key not in self._shared:
            with self._lock:
                if key not in self._shared:
                    self._shared[key] = make()
        return self._shared[key]

    def run(self, network: Network, *inputs: Sequence[Array] | Array) -> tuple[Array, ...]:
        """The network's outputs for a batch of one or more items of one shape."""
        return self.shared(network, lambda: self._load(network))(*inputs)

    def run_onnx(self, weights: str, *inputs: Sequence[Array] | Array) -> tuple[Array, ...]:
        """The same for a registry entry that is an ONNX file. It runs on the CPU."""
        return self.shared(("onnx", weights), lambda: self._load_onnx(weights))(*inputs)

    def _load_onnx(self, weights: str) -> Forward:
        path = self.weights.path(weights)
        try:
            return backends.on_onnx(path.read_bytes(), self.map)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(f"{path} is not an ONNX model. Pass the maker's file for {weights}.") from error

    def _load(self, network: Network) -> Forward:
        path = self.weights.path(network.weights)
        if self.device != "cpu":
            return backends.on_torch(network.build(path), self.device)
        return backends.on_onnx(self._graph(network, path), self.map)

    def _graph(self, network: Network, path: Path) -> bytes:
        if self._store is None:
            return backends.export(network, path)
        key = digest_of("onnx", network.name, network.version, self.weights.checksum(network.weights))
        kept = self._store.fetch(
            key, lambda: {"graph": np.frombuffer(backends.export(network, path), np.uint8)}
        )
        return kept["graph"].tobytes()
