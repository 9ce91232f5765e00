"""Where a ray takes its samples: at equal steps, in occupied cells only."""

from collections.abc import Callable

import torch
from torch import Tensor

from reference_model.avist import kernels
from reference_model.avist.kernels import SAMPLES

NONE = -1

Marcher = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
"""Takes each ray's start and stride in cells, its number of steps and the occupied cells [z, x, y].

Gives (rays, 16): the first steps that land in occupied cells, then `NONE`.
"""


def torch_march(starts: Tensor, strides: Tensor, steps: Tensor, occupied: Tensor) -> Tensor:
    every = torch.arange(max(int(steps.max()), SAMPLES), device=starts.device)
    cells = (starts[:, None] + every[:, None] * strides[:, None]).long()
    inside = ((cells >= 0) & (cells < len(occupied))).all(-1) & (every < steps[:, None])
    x, y, z = cells.clamp(0, len(occupied) - 1).unbind(-1)
    first = torch.where(inside & occupied[z, x, y], every, len(every)).topk(SAMPLES, largest=False).values
    return first.masked_fill(first == len(every), NONE)


def numba_march(starts: Tensor, strides: Tensor, steps: Tensor, occupied: Tensor) -> Tensor:
    found = torch.full((len(starts), SAMPLES), NONE)
    kernels.march(*(part.contiguous().numpy() for part in (starts, strides, steps, occupied)), found.numpy())
    return found
