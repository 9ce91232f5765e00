"""Where a network runs: ONNX Runtime on the CPU, torch on an accelerator. Both compute in float32."""

import ctypes
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError

if TYPE_CHECKING:
    import torch

Forward = Callable[..., tuple[Array, ...]]
"""Takes one sequence of items per input; returns one stacked array per output."""
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]

# Users can act on none of what building and tracing a network say. This happens on worker threads,
# where `catch_warnings` is not safe.
warnings.filterwarnings("ignore", module=r"torch\.onnx|torchvision\.models|_tfgeval_|tfgeval\.networks")
warnings.filterwarnings("ignore", message=r".* the trace ")


@dataclass(frozen=True)
class Network:
    """A torch module and the registry entry that fills it.

    Every input and output has the batch as its first axis. Raise `version` when `build` changes.
    """

    name: str
    weights: str
    build: Callable[[Path], "torch.nn.Module"]
    example: tuple[tuple[tuple[int, ...], str], ...]
    """The shape, without the batch, and the dtype of each input."""
    free_axes: tuple[int, ...] = ()
    """Axes of an item whose length varies from call to call: (0, 1) for pictures of any size."""
    version: int = 1


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"Unknown device {device!r}. Choose auto, cpu, cuda or cuda:N.")
    if device.startswith("cuda") and int(device.partition(":")[2] or 0) >= gpu_count():
        raise InputError(f"--device {device}: this machine has no such GPU. Use --device cpu.")


def resolve_device(device: str) -> str:
    """`auto` is CUDA where there is a GPU, else the CPU."""
    check_device(device)
    device = device if device != "auto" else "cuda" if gpu_count() else "cpu"
    own = os.environ.get("TFGEVAL_GPU")  # each of several workers is given one
    return f"cuda:{own}" if device == "cuda" and own else device


def gpu_count() -> int:
    try:  # without the driver there is no need to pay for importing torch
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def export(network: Network, path: Path) -> bytes:
    """The network, with its weights, as an ONNX graph for one item at a time."""
    import torch

    example = tuple(torch.from_numpy(np.zeros((1, *shape), dtype)) for shape, dtype in network.example)
    names = [f"input{index}" for index in range(len(example))]
    axes = {name: {axis + 1: f"{name}_{axis}" for axis in network.free_axes} for name in names}
    graph: Any = io.BytesIO()
    with torch.no_grad():
        module = network.build(path).eval()
        torch.onnx.export(
            module, example, graph, input_names=names, dynamic_axes=axes, opset_version=17, dynamo=False
        )
    return graph.getvalue()


def on_onnx(graph: bytes, each: Mapper) -> Forward:
    """One item per call and one thread per item: the bits depend on neither batch nor thread count."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.enable_mem_pattern = False  # it takes a third more memory, and saves no time
    settings.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, settings, providers=["CPUExecutionProvider"])
    names = [node.name for node in session.get_inputs()]

    def one(item: tuple[Array, ...]) -> list[Array]:
        return session.run(None, {name: part[None] for name, part in zip(names, item, strict=True)})

    def forward(*inputs: Sequence[Array]) -> tuple[Array, ...]:
        outputs = each(one, zip(*inputs, strict=True))
        return tuple(np.concatenate(parts) for parts in zip(*outputs, strict=True))

    return forward


def on_torch(module: "torch.nn.Module", device: str) -> Forward:
    import torch

    module = module.eval().to(device)
    torch.backends.cudnn.allow_tf32 = False  # TF32 keeps ten bits, which moves the scores
    torch.backends.cuda.matmul.allow_tf32 = False

    def forward(*inputs: Sequence[Array]) -> tuple[Array, ...]:
        with torch.inference_mode():
            outputs = module(*(torch.from_numpy(np.stack(items)).to(device) for items in inputs))
        outputs = (outputs,) if isinstance(outputs, torch.Tensor) else outputs
        return tuple(output.cpu().numpy() for output in outputs)

    return forward
