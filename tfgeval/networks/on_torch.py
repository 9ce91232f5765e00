"""The same graphs on torch, for a GPU. Import this only where torch is wanted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tfgeval.arrays import Array
from tfgeval.errors import Unavailable
from tfgeval.networks.network import Network, attributes_of
from tfgeval.networks.torch_operators import OPERATORS


class GraphModule(nn.Module):
    """A network as a torch module, through which gradients pass."""

    def __init__(self, network: Network, checkpoint: Path) -> None:
        super().__init__()
        model, arrays = network.load(checkpoint)
        graph = model.graph
        self._inputs, self._outputs = ([value.name for value in side] for side in (graph.input, graph.output))
        self._nodes = [
            (node.op_type, [*node.input], attributes_of(node), node.output[0]) for node in graph.node
        ]
        self._last_read = {name: node.output[0] for node in graph.node for name in node.input}
        tensors = {
            name: torch.from_numpy(np.require(array, requirements="W")) for name, array in arrays.items()
        }
        scales = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
        moved = [
            name for name, tensor in tensors.items() if tensor.is_floating_point() and name not in scales
        ]
        self._moved = {name: f"tensor{number}" for number, name in enumerate(moved)}
        for name, buffer in self._moved.items():
            self.register_buffer(buffer, tensors.pop(name), persistent=False)
        self._lengths = tensors  # these are read as Python numbers, so they stay on the CPU

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        values: dict[str, Any] = {name: self.get_buffer(buffer) for name, buffer in self._moved.items()}
        values |= self._lengths | dict(zip(self._inputs, inputs, strict=True))
        for operator, names, attributes, output in self._nodes:
            values[output] = OPERATORS[operator](
                *(values[name] if name else None for name in names), **attributes
            )
            for name in names:
                if self._last_read[name] == output and name not in self._outputs:
                    values.pop(name, None)
        return tuple(values[name] for name in self._outputs)


class Lpips(GraphModule):
    """LPIPS as a loss: the distances between two batches of RGB planes in [-1, 1]."""

    def forward(self, *pair: Tensor) -> Any:
        maps = super().forward(*((planes.permute(0, 2, 3, 1) + 1) * 127.5 for planes in pair))
        return sum(layer.mean((1, 2, 3)) for layer in maps)


class Batches:
    """Runs a network on as many items at once as the device's memory allows."""

    def __init__(self, network: Network, checkpoint: Path, device: str) -> None:
        self._module, self._device = GraphModule(network, checkpoint), device
        self._most: dict[tuple[int, ...], int] = {}
        """By an item's shape, once a larger batch has run out of memory."""

    def __call__(self, items: Sequence[Sequence[Array]]) -> list[Sequence[Array]]:
        """Each item's outputs. Neighbours of one shape go together."""
        outputs: list[Sequence[Array]] = []
        for shape, alike in groupby(items, lambda item: item[0].shape):
            left = list(alike)
            while left:
                batch = left[: self._most.get(shape)]
                try:
                    outputs += self._run(batch)
                    del left[: len(batch)]
                except torch.cuda.OutOfMemoryError as error:
                    if len(batch) == 1:
                        raise Unavailable(
                            "the GPU ran out of memory; free some, or use --device cpu"
                        ) from error
                    self._most[shape] = len(batch) // 2
        return outputs

    def _run(self, batch: list[Sequence[Array]]) -> Iterator[Sequence[Array]]:
        with torch.no_grad(), _in_float32(self._device):
            inputs = (torch.from_numpy(np.stack(parts)) for parts in zip(*batch, strict=True))
            module = self._module.to(self._device)
            outputs = torch.vmap(module)(*(parts[:, None].to(self._device) for parts in inputs))
        return zip(*(output[:, 0].cpu().numpy() for output in outputs), strict=True)


@contextmanager
def _in_float32(device: str) -> Iterator[None]:
    """TF32 and mixed precision move the scores. The caller gets its own settings back."""
    backends: Any = torch.backends
    if hasattr(backends.cudnn, "conv"):  # since torch 2.9, which refuses the older flag beside this one
        flags, flag, exact = (backends.cuda.matmul, backends.cudnn.conv), "fp32_precision", "ieee"
    else:
        flags, flag, exact = (backends.cuda.matmul, backends.cudnn), "allow_tf32", False  # type: ignore[assignment]
    before = [getattr(holder, flag) for holder in flags]
    try:
        for holder in flags:
            setattr(holder, flag, exact)
        with torch.autocast(torch.device(device).type, enabled=False):
            yield
    finally:
        for holder, value in zip(flags, before, strict=True):
            setattr(holder, flag, value)
