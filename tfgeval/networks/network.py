"""A network is a graph without weights, which ships in `graphs/`, and the registry entry that fills it."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfgeval.arrays import Array
from tfgeval.networks.checkpoints import read_tensors

GRAPHS = Path(__file__).with_name("graphs")
ITEM = "item"
"""A graph's inputs are `item0`, `item1` and so on, each a batch of one, and then the checkpoint's tensors."""


@dataclass(frozen=True)
class Network:
    graph: str
    weights: str
    winograd: Container[int] = ()
    """On a CPU, convolutions with these numbers of output channels take Winograd's form.

    Leave out layers under 64 channels, which gain nothing, and a layer on the whole picture, whose tiles
    would double the peak memory.
    """
    length: int | None = None
    """Fixes the graph's free axis, so that the sizes of its layers are known when it is loaded."""

    def load(self, checkpoint: Path) -> tuple[Any, dict[str, Array]]:
        """The `onnx.ModelProto`, and by name every tensor that it reads but does not compute."""
        import onnx

        model = onnx.load(GRAPHS / f"{self.graph}.onnx")
        for axis in model.graph.input[0].type.tensor_type.shape.dim:
            if self.length and axis.dim_param:
                axis.dim_value = self.length
        model = onnx.shape_inference.infer_shapes(model)
        graph = model.graph
        wanted = {value.name: shape_of(value) for value in graph.input if not value.name.startswith(ITEM)}
        tensors = read_tensors(checkpoint, wanted)
        for node in graph.node:
            if node.op_type == "Constant":
                tensors[node.output[0]] = onnx.numpy_helper.to_array(node.attribute[0].t)
        steps = [node for node in graph.node if node.op_type != "Constant"]
        del graph.node[:], graph.input[len(graph.input) - len(wanted) :]
        graph.node.extend(steps)
        return model, tensors


def shape_of(value: Any) -> tuple[int, ...]:
    """Of an `onnx.ValueInfoProto`. A length that varies is 0."""
    return tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim)


def attributes_of(node: Any) -> dict[str, Any]:
    from onnx.helper import get_attribute_value

    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}


def drop_unread(graph: Any, nodes: list[Any]) -> None:
    """Give the graph those of these nodes that lead to its outputs."""
    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if node.output[0] in needed:
            kept.append(node)
            needed.update(node.input)
    del graph.node[:]
    graph.node.extend(reversed(kept))
