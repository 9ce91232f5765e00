"""Graphs on ONNX Runtime. A call is one item on one thread, so batch size and cores change no bit."""

import ctypes
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks import winograd
from tfgeval.networks.network import Network

_NO_REPORTS = "ORT_DISABLE_TELEMETRY"


class Session:
    """A whole ONNX model. `fixed` are inputs that are the same in every call."""

    def __init__(self, model: bytes, fixed: Mapping[str, Array] | None = None) -> None:
        library = _library()
        settings = library.SessionOptions()
        settings.intra_op_num_threads = 1
        settings.enable_mem_pattern = False  # it takes a third more memory, and saves no time
        settings.log_severity_level = 3
        settings.add_session_config_entry("session.use_env_allocators", "1")
        settings.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        self._session = library.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
        self._session._model_bytes = None  # a copy of the weights, kept only for changing providers
        self._fixed = dict(fixed or {})
        self._names = [value.name for value in self._session.get_inputs() if value.name not in self._fixed]

    def __call__(self, item: Sequence[Array], options: Any = None) -> Sequence[Array]:
        """The outputs for one item. Neither inputs nor outputs have a batch axis."""
        given = {name: part[None] for name, part in zip(self._names, item, strict=True)}
        outputs = self._session.run(None, given | self._fixed, options)
        return [output[0].copy() for output in outputs]  # kept in the pool, they would break up its free room


def load(network: Network, checkpoint: Path) -> Session:
    session = Session(*_filled(network, checkpoint))
    _trim_heap()
    return session


def _filled(network: Network, checkpoint: Path) -> tuple[bytes, dict[str, Array]]:
    from onnx import TensorProto, helper, numpy_helper

    model, tensors = network.load(checkpoint)
    graph = model.graph
    kernels = winograd.rewrite(graph, tensors, network.winograd)
    for name, kernel in kernels.items():
        graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, kernel.shape))
    read = {name for node in graph.node for name in node.input}
    graph.initializer.extend(
        numpy_helper.from_array(tensors.pop(name), name) for name in sorted(read & set(tensors))
    )
    return model.SerializeToString(), kernels


def release_memory() -> None:
    """Hand back the working memory that no call is using. Only a call can ask for that."""
    from onnx.parser import parse_model

    options = _library().RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    model = parse_model('<ir_version: 8, opset_import: ["": 17]> g (float[1] x) => (float[1] y) {y = Neg(x)}')
    Session(model.SerializeToString())([np.zeros((), np.float32)], options)
    _trim_heap()


def _trim_heap() -> None:
    """glibc keeps what is freed, and loading a network frees several copies of its weights."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)


@cache
def _library() -> Any:
    """ONNX Runtime with its reporting off, and one pool of working memory for all networks."""
    before = os.environ.get(_NO_REPORTS)
    os.environ[_NO_REPORTS] = "1"  # read once, as the library starts
    try:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        pooled = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
        place = onnxruntime.OrtMemoryInfo("Cpu", pooled, 0, onnxruntime.OrtMemType.DEFAULT)
        with suppress(RuntimeError):  # the caller has made a pool already
            onnxruntime.create_and_register_allocator(place, onnxruntime.OrtArenaCfg({}))
        return onnxruntime
    finally:
        del os.environ[_NO_REPORTS]
        os.environ.update({} if before is None else {_NO_REPORTS: before})
