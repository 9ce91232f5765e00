"""Convolutions with a fraction of the multiplications, for the graphs that run on the CPU.

Winograd's method (Lavin and Gray, 2016) takes a tile and a kernel for polynomials and evaluates both at a few
points, where convolving is multiplying. The result is the same but for float32 rounding. ONNX Runtime has no
such kernel, so a graph's convolutions are rewritten here as gathers and matrix products.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.network import attributes_of, drop_unread, shape_of
from tfgeval.networks.steps import Steps, Value

FEWEST_TILES = 36
"""With fewer, reading the enlarged kernels costs about what is saved."""

_OUTPUTS_PER_TILE = {1: 1, 3: 4, 5: 4, 7: 6}
"""By the kernel's length along an axis. Longer tiles lose precision."""
_POINTS = np.array([0, 1, -1, 1 / 2, -2, -1 / 2, 2, 3 / 4, -4 / 3, -3 / 4, 4 / 3])


@dataclass(frozen=True)
class _Axis:
    """The method along one axis. `length` is the picture's: a number, or a `Value` where it varies."""

    kernel: int
    padding: int
    length: Any

    @property
    def step(self) -> int:
        return _OUTPUTS_PER_TILE[self.kernel]

    @property
    def tile(self) -> int:
        return self.step + self.kernel - 1

    def evaluation(self, terms: int) -> Array:
        """From a polynomial's coefficients to its values at the points and at infinity."""
        finite = np.vander(_POINTS[: self.tile - 1], terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    @cached_property
    def outputs(self) -> Any:
        return self.length + (2 * self.padding - self.kernel + 1)

    @cached_property
    def tiles(self) -> Any:
        return (self.outputs + (self.step - 1)) // self.step

    @cached_property
    def padded(self) -> Any:
        return self.tiles * self.step + (self.kernel - 1)

    @property
    def far_margin(self) -> Any:
        return self.padded - self.length - self.padding


@dataclass(frozen=True)
class _Tiling:
    """Of `count` pictures."""

    steps: Steps
    count: int
    y: _Axis
    x: _Axis

    def kernels(self, weight: Array) -> Array:
        """points x channels taken x channels given."""
        both = np.kron(self.y.evaluation(self.y.kernel), self.x.evaluation(self.x.kernel))
        taps = np.asarray(weight.transpose(2, 3, 1, 0), float, order="C").reshape(both.shape[1], -1)
        kernels = np.empty((len(both), taps.shape[1]), np.float32)
        for start in range(0, taps.shape[1], 4096):  # parts that stay in the processor's cache
            kernels[:, start : start + 4096] = both @ taps[:, start : start + 4096]
        return kernels.reshape(len(both), *weight.shape[1::-1])

    def convolve(self, planes: Value, kernels: Value, shape: tuple[int, ...]) -> Value:
        """count x height x width x channels, by kernels of this shape."""
        steps, y, x, (points, taken, given) = self.steps, self.y, self.x, shape
        margins = steps.vector(0, y.padding, x.padding, 0, 0, y.far_margin, x.far_margin, 0)
        pixels = steps.add("Pad", steps.add("Transpose", planes, perm=(0, 2, 3, 1)), margins)
        tiles = pixels.reshape(-1, taken).take(self._tile_indices())
        tiles = _along_both_axes([np.linalg.inv(axis.evaluation(axis.tile)).T for axis in (y, x)], tiles)
        products = tiles.reshape(points, -1, taken) @ kernels
        pixels = _along_both_axes([axis.evaluation(axis.step).T for axis in (y, x)], products)
        pixels = pixels.reshape(-1, given).take(self._pixel_indices())
        return pixels.reshape(self.count, y.outputs, x.outputs, given)

    def _tile_indices(self) -> Any:
        """Into the padded pictures: every tile's first pixel, then every tile's second, and so on."""
        y, x = self.y, self.x
        within = np.arange(y.tile)[:, None] * x.padded + np.arange(x.tile)
        rows = np.arange(self.count)[:, None] * y.padded + self.steps.count_to(y.tiles) * y.step
        corners = (rows * x.padded).reshape(-1, 1) + self.steps.count_to(x.tiles) * x.step
        return (within.reshape(-1, 1) + corners.reshape(-1)).reshape(-1)

    def _pixel_indices(self) -> Any:
        """The way back from that order, for the tiles of the output."""
        y, x = self.y, self.x
        down, across = self.steps.count_to(y.outputs), self.steps.count_to(x.outputs)
        each = y.tiles * x.tiles
        rows = down % y.step * x.step * self.count * each + down // y.step * x.tiles
        rows = np.arange(self.count)[:, None] * each + rows
        return (rows.reshape(-1, 1) + (across % x.step * self.count * each + across // x.step)).reshape(-1)


def _along_both_axes(matrices: list[Array], tiles: Value) -> Value:
    before = 1
    for matrix in matrices:
        rows, columns = matrix.shape
        tiles = matrix.astype(np.float32) @ tiles.reshape(before, columns, -1) if columns > 1 else tiles
        before *= rows
    return tiles


def rewrite(graph: Any, tensors: dict[str, Array], widths: Container[int]) -> dict[str, Array]:
    """Replace, in place, the plain convolutions with these numbers of output channels.

    The enlarged kernels are returned, to be passed as inputs: so ONNX Runtime makes no copies of them.
    """
    rewriter = _Rewriter(graph, tensors, widths)
    for node in graph.node:
        rewriter.take(node)
    drop_unread(graph, rewriter.steps.nodes)
    return rewriter.kernels


class _Rewriter:
    def __init__(self, graph: Any, tensors: dict[str, Array], widths: Container[int]) -> None:
        self.steps, self.kernels = Steps(tensors), dict[str, Array]()
        self._widths = widths
        self._shapes = {value.name: shape_of(value) for value in (*graph.input, *graph.value_info)}
        self._makers = {node.output[0]: node for node in graph.node}
        self._reads = Counter(name for node in graph.node for name in node.input)
        self._normed = {node.input[0] for node in graph.node if node.op_type == "BatchNormalization"}

    def take(self, node: Any) -> None:
        """Write the node, or what replaces it. A convolution waits for the batch norm that follows it."""
        norm = node if node.op_type == "BatchNormalization" and self._waits(node.input[0]) else None
        convolution = self._makers.get(node.input[0]) if norm else node
        if (norm or not self._waits(node.output[0])) and (tiling := self._tiling(convolution)):
            self._write(tiling, convolution, norm)
        else:
            self.steps.nodes.append(node)

    def _waits(self, name: str) -> bool:
        return name in self._normed and self._reads[name] == 1

    def _tiling(self, node: Any) -> _Tiling | None:
        if node is None or node.op_type != "Conv" or not _is_plain(settings := attributes_of(node)):
            return None
        if len(self._constant(node.input[1])) not in self._widths:
            return None
        count, _, *lengths = self._shapes[node.input[0]]
        y, x = (
            _Axis(kernel, settings["pads"][axis], lengths[axis] or self._length(node.input[0], axis + 2))
            for axis, kernel in enumerate(settings["kernel_shape"])
        )
        too_few = all(lengths) and count * y.tiles * x.tiles < FEWEST_TILES
        return None if too_few else _Tiling(self.steps, count, y, x)

    def _length(self, name: str, axis: int) -> Value:
        return self.steps.add("Shape", Value(self.steps, name)).take(axis)

    def _constant(self, name: str) -> Array:
        """A tensor of the checkpoint, as the graph lays it out."""
        if name in self.steps.tensors:
            return self.steps.tensors[name]
        node = self._makers[name]
        first, *shape = map(self._constant, node.input)
        return first.reshape(*shape) if shape else first.transpose(attributes_of(node)["perm"])

    def _write(self, tiling: _Tiling, node: Any, norm: Any) -> None:
        weight, *biases = map(self._constant, node.input[1:])
        if norm:
            scale, shift, mean, variance = map(self._constant, norm.input[1:])
            scale = scale / np.sqrt(variance + attributes_of(norm)["epsilon"])
            weight, biases = weight * scale[:, None, None, None], [(sum(biases) - mean) * scale + shift]
        name = "/".join(["kernels", node.input[1], *(norm.output if norm else ())])
        if name not in self.kernels:  # LPIPS runs each layer twice
            self.kernels[name] = tiling.kernels(weight)
        planes, kernels = Value(self.steps, node.input[0]), Value(self.steps, name)
        pixels = sum(biases, tiling.convolve(planes, kernels, self.kernels[name].shape))
        self.steps.add("Transpose", pixels, perm=(0, 3, 1, 2), output=(norm or node).output[0])


def _is_plain(settings: dict[str, Any]) -> bool:
    kernel, pads = settings["kernel_shape"], settings["pads"]
    known = len(kernel) == 2 and set(kernel) <= set(_OUTPUTS_PER_TILE) and max(kernel) > 1
    return (
        known
        and pads[:2] == pads[2:]
        and {*settings["strides"], *settings["dilations"], settings["group"]} == {1}
    )
