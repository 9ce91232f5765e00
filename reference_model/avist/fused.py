"""The field on the CPU's kernels: the same weights and the same function as `field.py`."""

from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist import kernels
from reference_model.avist.encoders import AUDIO_FEATURES
from reference_model.avist.field import CODE, GEOMETRY, HARMONICS, Field
from reference_model.avist.threads import on_threads
from reference_model.avist.triplane import FEATURES
from reference_model.avist.volume import Rays, Rendering
from tfgeval.arrays import Array


def plain(tensor: Tensor) -> Array:
    """The same memory, as NumPy sees it."""
    return tensor.detach().numpy()


class FusedField(Field):
    def density(self, points: Tensor, controls: Tensor, frames: Tensor) -> Tensor:
        out = torch.empty(len(frames))
        inputs = (plain(part.contiguous()) for part in (points, frames, controls.T, out))
        on_threads(kernels.densities, self.network(), *inputs)
        return out

    def trace(
        self, occupied: Tensor, rays: Rays, controls: Tensor, codes: Tensor, cutoff: float
    ) -> Rendering:
        """`render_rays`, without gradients."""
        parts = (*vars(rays).values(), controls.T, codes.T, occupied)
        scene = kernels.Scene._make([*(plain(part.contiguous()) for part in parts), float(cutoff)])
        totals = torch.empty(len(rays.frames), 7)
        on_threads(kernels.trace, self.network(), scene, totals.numpy())
        return Rendering(totals[:, :3], 1 - totals[:, 3])

    def network(self) -> kernels.Network:
        """The weights as they are now, in the order of the kernels' layers."""
        *matrices, geometry, colour, last = map(plain, self._layers)
        joined = np.hstack([colour[:, :GEOMETRY] @ geometry[1:], colour[:, GEOMETRY:]])
        matrices += [geometry[:1], joined, last]
        weights, transposed = (np.concatenate([m.ravel(order) for m in matrices]) for order in ("C", "F"))
        shapes = tuple(matrix.shape for matrix in matrices[len(self._attention) : 2 * len(self._attention)])
        table = plain(self.triplane.get_parameter("table"))
        return kernels.Network(table, weights, transposed, *_layout(shapes, len(joined)))

    def gradients(self, packed: Array) -> dict[Tensor, Array]:
        """Those of the parameters, from those of the `network`'s weights."""
        *direct, geometry, colour, _ = self._layers
        sizes = [*(layer.numel() for layer in direct), geometry.shape[1], colour.numel()]
        *found, by_density, by_joined, by_last = np.split(packed, np.cumsum(sizes))
        by_product, by_view = np.hsplit(by_joined.reshape(colour.shape), [GEOMETRY])
        by_geometry = np.vstack([by_density, plain(colour)[:, :GEOMETRY].T @ by_product])
        by_colour = np.hstack([by_product @ plain(geometry)[1:].T, by_view])
        return dict(zip(self._layers, [*found, by_geometry, by_colour, by_last], strict=True))

    @cached_property
    def _attention(self) -> list[Any]:
        return [
            part.weights for part in (self.audio_attention, self.blink_attention, self.lip_attention) if part
        ]

    @cached_property
    def _layers(self) -> list[nn.Parameter]:
        first, second = zip(*self._attention, strict=True)
        return [*first, *second, *self.geometry.weights, *self.colour.weights]


@cache
def _layout(attention: tuple[tuple[int, int], ...], width: int) -> tuple[Any, ...]:
    """The rest of a `Network`. `attention` has the outputs and the hidden units of each region attention."""
    count, inner = (sum(sizes) for sizes in zip(*attention, strict=True))
    sizes = (FEATURES, count, count, inner, width, width, HARMONICS + CODE, width)
    gated, attended, hidden, first, second, views, mixed, outputs = accumulate(sizes)
    inners = accumulate((units for _, units in attention), initial=hidden)
    layers, target = [], attended
    for (size, units), source in zip(attention, inners, strict=False):
        layers.append((source, units, target, size, 0))
        target += size
    layers = [(0, FEATURES, source, units, 1) for source, units, *_ in layers] + layers
    layers += [
        (0, FEATURES + count, first, width, 1),
        (first, width, second, width, 1),
        (second, width, outputs, 1, 0),
        (second, width + HARMONICS + CODE, mixed, width, 1),
        (mixed, width, outputs + 1, 3, 0),
    ]
    table = np.array(layers)
    weights = table[:, 1] * table[:, 3]
    table = np.insert(table, 4, weights.cumsum() - weights, axis=1)
    return table, 2 * len(attention), gated, attended, AUDIO_FEATURES, views, outputs
