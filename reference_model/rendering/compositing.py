"""Volume rendering's one equation."""

import torch
from torch import Tensor


def passing_light(thickness: Tensor) -> Tensor:
    """The share of a ray's light that reaches each sample, and last the share that passes them all.

    `thickness` is density times step, with the samples along its first axis. A sample's weight in the ray's
    colour is the light that it stops.
    """
    return torch.exp(-torch.cat([torch.zeros_like(thickness[:1]), thickness.cumsum(0)]))
