"""The radiance field (Eq. 3 to 5). Tensors are (channels, samples), in which joining channels is cheap."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from reference_model.avist.encoders import AUDIO_FEATURES
from reference_model.avist.triplane import FEATURES

HARMONICS = 16
CODE = 4
GEOMETRY = 64
DENSITY_OFFSET = 2.0
"""Added to the log density, so that a new field is a thick mist that takes colour from the first step."""
LOG_DENSITY_LIMIT = 15.0


@dataclass(frozen=True)
class Samples:
    density: Tensor
    colour: Tensor
    audio_attention: Tensor


class Perceptron(nn.Module):
    """ReLU between the layers, and no biases."""

    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            nn.init.kaiming_uniform_(torch.empty(outputs, inputs), nonlinearity="linear")
            for inputs, outputs in pairwise(sizes)
        )

    def hidden(self, values: Tensor) -> Tensor:
        for layer in range(len(self.weights) - 1):
            values = (self.weights[layer] @ values).relu_()
        return values

    def forward(self, values: Tensor) -> Tensor:
        return self.weights[-1] @ self.hidden(values)


class Field(nn.Module):
    def __init__(self, triplane: nn.Module, lip_features: int) -> None:
        """With no lip features there is no feedback."""
        super().__init__()
        self.triplane = triplane
        self.audio_attention = Perceptron(FEATURES, 64, AUDIO_FEATURES)
        self.blink_attention = Perceptron(FEATURES, 16, 1)
        self.lip_attention = Perceptron(FEATURES, 64, lip_features) if lip_features else None
        self.geometry = Perceptron(FEATURES + AUDIO_FEATURES + 1 + lip_features, 64, 64, 1 + GEOMETRY)
        self.colour = Perceptron(GEOMETRY + HARMONICS + CODE, 64, 3)

    def forward(self, points: Tensor, controls: Tensor, views: Tensor) -> Samples:
        """`points` lie in the unit cube. `controls`: audio, blink, lips. `views`: harmonics, code."""
        hidden, audio_attention = self._hidden(points, controls)
        to_density, joined, from_view = self.heads()
        mixed = (from_view @ views).addmm_(joined, hidden).relu_()
        density = exponential((to_density @ hidden)[0])
        return Samples(density, (self.colour.weights[1] @ mixed).sigmoid(), audio_attention)

    def density(self, points: Tensor, controls: Tensor, frames: Tensor) -> Tensor:
        """`frames` has each point's column of `controls`."""
        return exponential(
            self.geometry.weights[-1][0] @ self._hidden(points, controls.index_select(1, frames))[0]
        )

    def heads(self) -> tuple[Tensor, Tensor, Tensor]:
        """From the last hidden layer to the density and to the colour network, and from the view to that.

        Nothing lies between the geometry's last layer and the colour's first, so their product serves.
        """
        to_density, to_geometry = self.geometry.weights[-1].split([1, GEOMETRY])
        from_geometry, from_view = self.colour.weights[0].split([GEOMETRY, HARMONICS + CODE], 1)
        return to_density, from_geometry @ to_geometry, from_view

    def _hidden(self, points: Tensor, controls: Tensor) -> tuple[Tensor, Tensor]:
        place = self.triplane(points)
        attention = [self.audio_attention(place), self.blink_attention(place).sigmoid()]
        if self.lip_attention:
            attention.append(self.lip_attention(place))
        return self.geometry.hidden(torch.cat([place, torch.cat(attention) * controls])), attention[0]


class _Exponential(torch.autograd.Function):
    """Its gradient stays finite, and never quite vanishes."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        density = (values + DENSITY_OFFSET).clamp(-LOG_DENSITY_LIMIT, LOG_DENSITY_LIMIT).exp()
        context.save_for_backward(density)
        return density

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return gradient * context.saved_tensors[0]


exponential = _Exponential.apply


def harmonics(directions: Tensor) -> Tensor:
    """The real spherical harmonics of degrees 0 to 3: (16, n) from unit vectors (3, n)."""
    return torch.stack(harmonic_terms(*directions))


def harmonic_terms(x: Any, y: Any, z: Any) -> tuple[Any, ...]:
    """Of tensors, or of the kernels' numbers."""
    xx, yy, zz = x * x, y * y, z * z
    return (
        0.282095 + 0.0 * x,
        0.488603 * y,
        0.488603 * z,
        0.488603 * x,
        1.092548 * x * y,
        1.092548 * y * z,
        0.315392 * (3 * zz - 1),
        1.092548 * x * z,
        0.546274 * (xx - yy),
        0.590044 * y * (3 * xx - yy),
        2.890611 * x * y * z,
        0.457046 * y * (5 * zz - 1),
        0.373176 * z * (5 * zz - 3),
        0.457046 * x * (5 * zz - 1),
        1.445306 * z * (xx - yy),
        0.590044 * x * (xx - 3 * yy),
    )
