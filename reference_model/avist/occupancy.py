"""Which cells of the box may hold something, so that rays can skip the rest."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.footage.camera import BOX, CELLS, cell_centres
from tfgeval.arrays import Array

REFRESH_STEPS = 16
EMPTY = 2.0
"""The density below which a cell is skipped: it would stop under 6% of a ray's light."""
FULL = 30.0
"""Higher densities are remembered as this one, so that a cell that empties is soon skipped."""
HAIR_SHELL = 1.5
"""Off the face the rough shape is a guess, so the shell is this much thicker."""
PARTS = 4
"""Each refresh looks at one part in so many of the cells."""


class Occupancy(nn.Module):
    """Cells are indexed [z, x, y], so that a ray from the front reads neighbouring bytes."""

    occupied: Tensor
    cells: Tensor
    """The flat indices of the cells in the shell, which alone can be occupied."""
    density: Tensor
    """For each of them, a decaying maximum over frames and places."""

    def __init__(self, cells: Tensor, decay: float) -> None:
        super().__init__()
        self.decay = decay
        self.register_buffer("cells", cells)
        self.register_buffer("density", torch.full((len(cells),), 2 * EMPTY))
        self.register_buffer("occupied", torch.zeros((CELLS,) * 3, dtype=torch.bool))
        self.occupied.view(-1)[cells] = True

    @torch.no_grad()
    def refresh(
        self, density_at: Callable[[Tensor], Tensor], number: int, random: np.random.Generator
    ) -> None:
        """`density_at` takes points (3, n) of the unit cube."""
        part = slice(number % PARTS, None, PARTS)
        z, x, y = torch.unravel_index(self.cells[part], self.occupied.shape)
        jitter = torch.from_numpy(random.random((3, len(z)), np.float32)).to(z.device)
        fresh = density_at((torch.stack([x, y, z]) + jitter) / CELLS)
        self.density[part] = (self.density[part] * self.decay**PARTS).maximum(fresh.clamp(max=FULL))
        self.occupied.view(-1)[self.cells] = self.density > EMPTY


def shell_cells(head_shape: Array, thickness: float) -> Tensor:
    """The cells within `thickness` of the head's rough shape, wherever a training frame showed the head."""
    depth, cover, face = torch.tensor(head_shape)[:, None]

    def highest(values: Tensor) -> Tensor:
        return nn.functional.max_pool2d(values, 3, 1, 1)

    reach = thickness * torch.where(face > 0, 1, HAIR_SHELL)
    front, back = -highest(reach - depth)[0, ..., None], highest(depth + reach)[0, ..., None]
    y = torch.tensor(cell_centres(BOX[1]))
    return ((highest(cover)[0, ..., None] > 0) & (y >= front) & (y <= back)).flatten().nonzero()[:, 0]
