"""Convolutions with a fraction of the multiplications, for the graphs that run on the CPU.

Winograd's method (Lavin and Gray, 2016) takes a tile and a kernel for polynomials and evaluates both at a few
points, where convolving is multiplying. The result is the same but for float32 rounding. ONNX Runtime has no
such kernel, so it is written here as gathers and matrix products. Import it where a network is built.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

FEWEST_TILES = 36
"""With fewer, reading the enlarged kernels costs about what is saved."""

_OUTPUTS_PER_TILE = {1: 1, 3: 4, 5: 4, 7: 6}
"""By the kernel's length along an axis. Longer tiles lose precision."""
_POINTS = np.array([0, 1, -1, 1 / 2, -2, -1 / 2, 2, 3 / 4, -4 / 3, -3 / 4, 4 / 3])


@dataclass(frozen=True)
class _Axis:
    """The method along one axis. Lengths of the picture are tensors while a free axis is traced."""

    kernel: int
    padding: int

    @property
    def step(self) -> int:
        return _OUTPUTS_PER_TILE[self.kernel]

    @property
    def tile(self) -> int:
        return self.step + self.kernel - 1

    def evaluation(self, terms: int) -> Tensor:
        """From a polynomial's coefficients to its values at the points and at infinity."""
        finite = np.vander(_POINTS[: self.tile - 1], terms, increasing=True)
        return torch.tensor(np.vstack([finite, np.eye(terms)[-1]]))

    def outputs(self, length: Any) -> Any:
        return length + 2 * self.padding - self.kernel + 1

    def tiles(self, length: Any) -> Any:
        return (self.outputs(length) + self.step - 1) // self.step

    def padded(self, length: Any) -> Any:
        return self.tiles(length) * self.step + self.kernel - 1

    def margins(self, length: Any) -> tuple[int, Any]:
        return self.padding, self.padded(length) - length - self.padding

    def tile_places(self, length: Any) -> Tensor:
        return torch.arange(self.tile)[:, None] + self.step * torch.arange(self.tiles(length))


class TiledConvolution(nn.Module):
    """Exports as Winograd's form, for one picture at a time. In torch it is the plain convolution."""

    def __init__(self, plain: nn.Conv2d, any_size: bool) -> None:
        super().__init__()
        self.plain, self.any_size = plain, any_size
        self.y, self.x = (_Axis(plain.kernel_size[axis], int(plain.padding[axis])) for axis in (0, 1))
        axes = self.y, self.x
        self.to_points = [
            torch.linalg.inv(axis.evaluation(axis.tile)).T.float().contiguous() for axis in axes
        ]
        self.from_points = [axis.evaluation(axis.step).T.float().contiguous() for axis in axes]
        both = torch.kron(*(axis.evaluation(axis.kernel) for axis in axes))
        taps = plain.weight.detach().permute(2, 3, 1, 0).flatten(0, 1)
        taps = taps.contiguous().double()
        self.kernels = nn.Buffer(torch.stack([torch.tensordot(point, taps, 1).float() for point in both]))

    def forward(self, planes: Tensor) -> Tensor:
        height, width = planes.shape[2:] if self.any_size else map(int, planes.shape[2:])
        gains = self.any_size or self.y.tiles(height) * self.x.tiles(width) >= FEWEST_TILES
        return (
            self._tiled(planes, height, width)
            if gains and torch.onnx.is_in_onnx_export()
            else self.plain(planes)
        )

    def _tiled(self, planes: Tensor, height: Any, width: Any) -> Tensor:
        points, taken, given = self.y.tile * self.x.tile, self.plain.in_channels, self.plain.out_channels
        margins = (0, 0, *self.x.margins(width), *self.y.margins(height))
        pixels = nn.functional.pad(planes.permute(0, 2, 3, 1), margins).reshape(-1, taken)
        tiles = _along_both_axes(self.to_points, pixels.index_select(0, self._tile_indices(height, width)))
        products = tiles.reshape(points, -1, taken) @ self.kernels
        pixels = _along_both_axes(self.from_points, products).reshape(-1, given)
        pixels = pixels.index_select(0, self._pixel_indices(height, width))
        pixels = pixels.reshape(1, self.y.outputs(height), self.x.outputs(width), given)
        return (pixels if self.plain.bias is None else pixels + self.plain.bias).permute(0, 3, 1, 2)

    def _tile_indices(self, height: Any, width: Any) -> Tensor:
        """Into the padded picture: every tile's first pixel, then every tile's second, and so on."""
        rows, columns = self.y.tile_places(height), self.x.tile_places(width)
        return (rows[:, None, :, None] * self.x.padded(width) + columns[None, :, None, :]).reshape(-1)

    def _pixel_indices(self, height: Any, width: Any) -> Tensor:
        """The way back from that order, for the tiles of the output."""
        y, x = torch.arange(self.y.outputs(height))[:, None], torch.arange(self.x.outputs(width))
        across = self.x.tiles(width)
        count = self.y.tiles(height) * across
        rows = y % self.y.step * self.x.step * count + y // self.y.step * across
        return (rows + (x % self.x.step * count + x // self.x.step)).reshape(-1)


def _along_both_axes(matrices: list[Tensor], tiles: Tensor) -> Tensor:
    before = 1
    for matrix in matrices:
        rows, columns = map(int, matrix.shape)
        tiles = matrix @ tiles.reshape(before, columns, -1) if columns > 1 else tiles
        before *= rows
    return tiles


def tile_convolutions(module: nn.Module, widths: Collection[int], any_size: bool = True) -> None:
    """Replace, in place, the plain convolutions whose number of output channels is in `widths`.

    Call it once the weights are set. Leave out layers under 64 channels, which gain nothing, and a layer on
    the whole picture, whose tiles would double the peak memory. `any_size` is for a network with free axes.
    """
    for name, layer in module.named_children():
        if isinstance(layer, nn.Conv2d) and layer.out_channels in widths and _is_plain(layer):
            setattr(module, name, TiledConvolution(layer, any_size))
        else:
            tile_convolutions(layer, widths, any_size)


def _is_plain(layer: nn.Conv2d) -> bool:
    known = set(layer.kernel_size) <= set(_OUTPUTS_PER_TILE) and max(layer.kernel_size) > 1
    return known and {*layer.stride, *layer.dilation, layer.groups} == {1}
