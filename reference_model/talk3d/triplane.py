"""Reading a triplane: a point's features are the sum of its three bilinear samples.

Planes are (frames, 3, side, side, channels). Points are (frames, n, 3), from -1 to 1.
"""

from typing import Any

import numba
import torch
from torch import Tensor, nn

from tfgeval.arrays import Array

AXES = ((0, 2), (0, 1), (1, 2))
"""The axes along each plane's columns and rows. The first plane faces the camera."""


def features_at(planes: Tensor, points: Tensor) -> Tensor:
    """(frames, n, channels). No gradient reaches the points."""
    if planes.device.type == "cpu":
        return _OnKernel.apply(planes.contiguous(), points.contiguous())
    return plain_features_at(planes, points)


def plain_features_at(planes: Tensor, points: Tensor) -> Tensor:
    places = torch.stack([points[..., axes] for axes in AXES], 1).flatten(0, 1)[:, None]
    pictures = planes.flatten(0, 1).permute(0, 3, 1, 2)
    samples = nn.functional.grid_sample(pictures, places, padding_mode="border", align_corners=True)
    return samples[:, :, 0].unflatten(0, (-1, len(AXES))).sum(1).mT


class _OnKernel(torch.autograd.Function):
    """On a CPU, torch's own sampler would take longer than all the networks together."""

    @staticmethod
    def forward(context: Any, planes: Tensor, points: Tensor) -> Tensor:
        context.points, context.shape = points, planes.shape
        features = planes.new_zeros(*points.shape[:2], planes.shape[-1])
        _exchange(planes.detach().numpy(), points.numpy(), features.numpy(), False)
        return features

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        planes = gradient.new_zeros(context.shape)
        _exchange(planes.numpy(), context.points.numpy(), gradient.contiguous().numpy(), True)
        return planes, None


@numba.njit(cache=True, nogil=True, fastmath=True)
def _exchange(planes: Array, points: Array, features: Array, backwards: bool) -> None:
    """Add the planes' samples to `features`, or `backwards` spread the features over the planes."""
    last = planes.shape[2] - 1
    for frame in range(len(points)):
        for index in range(points.shape[1]):
            feature = features[frame, index]
            for plane, (across, down) in enumerate(AXES):
                x = min(max((points[frame, index, across] + 1) * last / 2, 0), last)
                y = min(max((points[frame, index, down] + 1) * last / 2, 0), last)
                left, top = max(min(int(x), last - 1), 0), max(min(int(y), last - 1), 0)
                for row in (top, top + 1):
                    for column in (left, left + 1):
                        share = numba.float32((1 - abs(x - column)) * (1 - abs(y - row)))
                        cell = planes[frame, plane, row, column]
                        source, target = (feature, cell) if backwards else (cell, feature)
                        for channel in range(len(cell)):
                            target[channel] += share * source[channel]
