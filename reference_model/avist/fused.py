"""The field on the CPU's kernels: the same weights and the same function as `field.py`."""

from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reference_model.avist import kernels
from reference_model.avist.encoders import AUDIO_FEATURES
from reference_model.avist.field import CODE, HARMONICS, Field, Samples, exponential
from reference_model.avist.kernels import BLOCK, Layout
from reference_model.avist.threads import on_threads
from reference_model.avist.triplane import FEATURES, LEVELS
from reference_model.avist.volume import Rays, Rendering, through_box, views_of
from reference_model.footage.camera import CELLS


class FusedField(Field):
    def forward(self, points: Tensor, controls: Tensor, views: Tensor) -> Samples:
        inputs = (part.contiguous() for part in (self.triplane(points), controls, views))
        logits, attention = _Networks.apply(*self._packed(), *inputs)
        return Samples(exponential(logits[0]), logits[1:].sigmoid(), attention)

    def density(self, points: Tensor, controls: Tensor) -> Tensor:
        return self(points, controls, points.new_zeros(HARMONICS + CODE, points.shape[1])).density

    def trace(
        self, occupied: Tensor, rays: Rays, controls: Tensor, codes: Tensor, cutoff: float
    ) -> Rendering:
        """`render_rays` for one frame, without gradients."""
        _, starts, strides, steps = through_box(rays)
        paths = tuple(
            part.contiguous().numpy() for part in (starts * CELLS, strides * CELLS, steps, occupied)
        )
        weights, layout = self._packed()
        field = (self.triplane.get_parameter("table").detach().numpy(), LEVELS, weights.numpy(), layout)
        out = torch.tensor([0.0, 0, 0, 1]).repeat(len(steps), 1)
        inputs = (controls[:, 0].contiguous().numpy(), views_of(rays, codes).numpy())
        samples = on_threads(kernels.trace, paths, field, *inputs, cutoff, out.numpy())
        return Rendering(out[:, :3], 1 - out[:, 3], sum(samples))

    def _packed(self) -> tuple[Tensor, Layout]:
        """All weights in one vector, in the order of the layout's layers."""
        attention = [
            part for part in (self.audio_attention, self.blink_attention, self.lip_attention) if part
        ]
        to_density, joined, from_view = self.heads()
        matrices = [
            *(part.weights[0] for part in attention),
            *(part.weights[1] for part in attention),
            self.geometry.weights[0],
            self.geometry.weights[1],
            to_density,
            torch.cat([joined, from_view], 1),
            self.colour.weights[1],
        ]
        shapes = tuple(tuple(part.weights[1].shape) for part in attention)
        return torch.cat([matrix.flatten() for matrix in matrices]), _layout(shapes, len(joined))


@cache
def _layout(attention: tuple[tuple[int, int], ...], width: int) -> Layout:
    """`attention` has the outputs and the hidden units of each region attention."""
    count, inner = (sum(sizes) for sizes in zip(*attention, strict=True))
    sizes = (FEATURES, count, count, count, inner, width, width, HARMONICS + CODE, width)
    gated, controls, attended, hidden, first, second, views, mixed, outputs = accumulate(sizes)
    layers, source, target = [(0, FEATURES, hidden, inner, 1)], hidden, attended
    for size, units in attention:
        layers.append((source, units, target, size, 0))
        source, target = source + units, target + size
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
    return Layout(gated, controls, attended, AUDIO_FEATURES, views, outputs, table, 1 + len(attention))


class _Networks(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, layout: Layout, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        count = inputs[0].shape[1]
        sheets = torch.empty(-(-count // BLOCK), layout.outputs + 4, BLOCK)
        outputs = torch.empty(4, count), torch.empty(AUDIO_FEATURES, count)
        context.state = weights.detach().numpy(), layout, sheets.numpy()
        context.shapes = [part.shape for part in inputs]
        on_threads(kernels.networks, _arrays(inputs), *context.state, _arrays(outputs))
        return outputs

    @staticmethod
    def backward(context: Any, *given: Tensor) -> tuple[Tensor | None, ...]:
        found = tuple(torch.empty(shape) for shape in context.shapes)
        sums = on_threads(kernels.networks_backward, _arrays(given), *context.state, _arrays(found))
        return torch.from_numpy(np.sum(sums, axis=0)), None, *found


def _arrays(tensors: tuple[Tensor, ...]) -> tuple[np.ndarray, ...]:
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)
