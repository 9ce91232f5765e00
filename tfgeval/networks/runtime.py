"""What features compute with: the weights, loaded networks and a pool of threads."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self, TypeVar

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.networks import on_cpu
from tfgeval.networks.backends import Device, choose_device
from tfgeval.networks.network import Network
from tfgeval.networks.weights import Weights
from tfgeval.notices import Notice

T = TypeVar("T")
U = TypeVar("U")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runtime:
    """Threads start and networks load when first needed. `close`, or the end of a `with`, lets them go."""

    def __init__(
        self, weights: Weights | None = None, device: str = "auto", threads: int | None = None
    ) -> None:
        self.weights = weights or Weights()
        self.threads = threads or core_count()
        self._device = None if device == "auto" else choose_device(device)
        self._pool = ThreadPoolExecutor(self.threads, "tfgeval")
        self._shared: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """A runtime that is used again afterwards starts anew."""
        self.end_threads()
        had_sessions = any(isinstance(made, on_cpu.Session) for made in self._shared.values())
        self._shared.clear()
        if had_sessions:
            on_cpu.release_memory()

    def end_threads(self) -> None:
        """The networks stay loaded."""
        self._pool.shutdown(cancel_futures=True)
        self._pool = ThreadPoolExecutor(self.threads, "tfgeval")

    @property
    def device(self) -> str:
        """As torch names it."""
        self._device = self._device or choose_device("auto")
        return self._device.name

    @property
    def device_label(self) -> str:
        """Where networks have run, in a reader's words."""
        return (self._device or Device()).label

    @property
    def notices(self) -> list[Notice]:
        """Of a GPU that networks would have run on, but that cannot be used."""
        problem = self._device and self._device.problem
        return [Notice(code="gpu_unused", message=f"Networks ran on the CPU. {problem}")] if problem else []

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
        return _stacked(self.run_each(network, *inputs))

    def run_each(self, network: Network, *inputs: Sequence[Array] | Array) -> list[Sequence[Array]]:
        """Each item's outputs. The items may differ in shape."""
        loaded, items = self.shared(network, lambda: self._load(network)), list(zip(*inputs, strict=True))
        return self.map(loaded, items) if isinstance(loaded, on_cpu.Session) else loaded(items)

    def run_onnx(self, weights: str, *inputs: Sequence[Array] | Array) -> tuple[Array, ...]:
        """The same for a registry entry that is an ONNX file. It runs on the CPU."""
        session = self.shared(("onnx", weights), lambda: self._load_onnx(weights))
        return _stacked(self.map(session, zip(*inputs, strict=True)))

    def _load_onnx(self, weights: str) -> on_cpu.Session:
        path = self.weights.path(weights)
        try:
            return on_cpu.Session(path.read_bytes())
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InputError(f"{path} is not an ONNX model. Pass the maker's file for {weights}.") from error

    def _load(self, network: Network) -> Callable[[Any], Any]:
        path = self.weights.path(network.weights)
        if self.device == "cpu":
            return on_cpu.load(network, path)
        from tfgeval.networks.on_torch import Batches

        return Batches(network, path, self.device)


def _stacked(outputs: Iterable[Sequence[Array]]) -> tuple[Array, ...]:
    return tuple(np.stack(parts) for parts in zip(*outputs, strict=True))
