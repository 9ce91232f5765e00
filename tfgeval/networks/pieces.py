"""A convolutional network on a large picture, piece by piece: the same outputs in bounded memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

_Span = tuple[slice, slice]
"""Along one axis: the pixels that a piece reads, and among those, the ones that it answers for."""


@dataclass(frozen=True)
class Pieces:
    strides: tuple[int, ...]
    """The pixels from one cell to the next, in each of the network's outputs."""
    margin: int
    """No cell sees further than this beyond its own pixels. A multiple of every stride."""
    pixels: int
    """The most that one piece should hold."""

    def run(self, runtime: Runtime, network: Network, *inputs: Sequence[Image]) -> tuple[Array, ...]:
        """As `runtime.run`, for outputs of items x channels x rows x columns."""
        rows, columns = self._grid(*inputs[0][0].shape[:2])
        if len(rows) == len(columns) == 1:
            return runtime.run(network, *inputs)
        cut = [[picture[y, x] for picture in side for y, _ in rows for x, _ in columns] for side in inputs]
        outputs = iter(runtime.run_each(network, *cut))
        pictures = [
            self._joined([[next(outputs) for _ in columns] for _ in rows], rows, columns) for _ in inputs[0]
        ]
        return tuple(np.stack(maps) for maps in zip(*pictures, strict=True))

    def _joined(
        self, outputs: list[list[Sequence[Array]]], rows: list[_Span], columns: list[_Span]
    ) -> list[Array]:
        def kept(number: int, row: int, column: int) -> Array:
            cells = (_cells(own, self.strides[number]) for _, own in (rows[row], columns[column]))
            return outputs[row][column][number][:, *cells]

        return [
            np.block(
                [[kept(number, row, column) for column in range(len(columns))] for row in range(len(rows))]
            )
            for number in range(len(self.strides))
        ]

    def _grid(self, height: int, width: int) -> tuple[list[_Span], list[_Span]]:
        """Cut the pieces' longer side once more, until they are small enough."""
        down = across = 1
        while (tall := self._extent(height, down)) * (wide := self._extent(width, across)) > self.pixels:
            down, across = (down + 1, across) if tall > wide else (down, across + 1)
        return self._spans(height, down), self._spans(width, across)

    def _extent(self, length: int, count: int) -> float:
        return length / count + self.margin * min(count - 1, 2)

    def _spans(self, length: int, count: int) -> list[_Span]:
        step = math.ceil(length / count / max(self.strides)) * max(self.strides)
        spans = []
        for start in range(0, length, step):
            first = max(start - self.margin, 0)
            stop = start + step - first if start + step < length else None
            spans.append((slice(first, start + step + self.margin), slice(start - first, stop)))
        return spans


def _cells(pixels: slice, stride: int) -> slice:
    return slice(pixels.start // stride, pixels.stop and pixels.stop // stride)
