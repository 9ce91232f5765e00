"""From a torch function to an ONNX graph that takes a checkpoint's tensors as further inputs."""

import io
import itertools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import onnx
import torch
from onnx.reference import ReferenceEvaluator
from torch import Tensor, nn

from tfgeval.networks.network import ITEM, drop_unread


@dataclass(frozen=True)
class Blueprint:
    forward: Callable[..., Any]
    """Takes and gives batches of one item."""
    module: nn.Module
    """Holds every tensor that `forward` reads."""
    example: tuple[Tensor, ...]
    """One item for each input, without the batch axis."""
    free_axes: tuple[int, ...] = ()
    """Axes of an item whose length varies from call to call: (0, 1) for pictures of any size."""
    checkpoint: Mapping[str, Tensor] | None = None
    """The module's tensors under the maker's names, if those differ. Any others are kept in the graph."""


def picture(side: int) -> Tensor:
    return torch.zeros(side, side, 3, dtype=torch.uint8)


def planes(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).float()


def trace(blueprint: Blueprint) -> onnx.ModelProto:
    module = blueprint.module.eval().requires_grad_(False)
    tensors = blueprint.checkpoint or module.state_dict(keep_vars=True)
    items = {f"{ITEM}{number}": item[None] for number, item in enumerate(blueprint.example)}
    axes = {name: {axis + 1: f"length{axis}" for axis in blueprint.free_axes} for name in items}

    class Traced(nn.Module):
        def forward(self, *inputs: Tensor) -> Any:
            _replace(module, dict(zip(map(id, tensors.values()), inputs[len(items) :], strict=True)))
            return blueprint.forward(*inputs[: len(items)])

    inputs = {**items, **{name: tensor.detach().clone() for name, tensor in tensors.items()}}
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        settings: dict[str, Any] = {"dynamic_axes": axes, "opset_version": 17, "dynamo": False}
        torch.onnx.export(Traced().eval(), tuple(inputs.values()), file, input_names=list(inputs), **settings)
    return _shortened(_folded(onnx.load_from_string(file.getvalue())))


def _replace(module: nn.Module, replacements: Mapping[int, Tensor]) -> None:
    """Put the traced inputs where the tensors with these ids are. `functional_call` refuses to be traced."""
    for layer in module.modules():
        held: Any
        for held in (layer._parameters, layer._buffers):
            held.update({name: replacements.get(id(tensor), tensor) for name, tensor in held.items()})


def _folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """With the steps that read only constants worked out. They would hide the shapes of what follows them."""
    graph, known = model.graph, dict[str, Any]()
    for node in graph.node:
        if all(name in known for name in node.input):
            (value,) = ReferenceEvaluator(node).run(None, {name: known[name] for name in node.input})
            known[node.output[0]] = value
            constant = onnx.numpy_helper.from_array(value)
            node.CopyFrom(onnx.helper.make_node("Constant", [], list(node.output), value=constant))
    drop_unread(graph, list(graph.node))
    return model


def _shortened(model: onnx.ModelProto) -> onnx.ModelProto:
    """Without the long names of the steps, which are most of the file."""
    graph, numbers = model.graph, itertools.count()
    short = {output: f"v{next(numbers)}" for node in graph.node for output in node.output}
    for node in graph.node:
        node.ClearField("name")
        node.input[:] = [short.get(name, name) for name in node.input]
        node.output[:] = [short[name] for name in node.output]
    for output in graph.output:
        output.name = short[output.name]
        output.type.tensor_type.ClearField("shape")
    model.ClearField("producer_version")
    return model
