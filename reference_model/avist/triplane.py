"""The tri-plane hash grid: a point of the unit cube becomes 36 features."""

import numpy as np
import torch
from torch import Tensor, nn

PRIME = 2_654_435_761
ENTRIES = 2**14
PLANES = ((0, 1), (1, 2), (0, 2))
RESOLUTIONS = np.geomspace(64, 512, 12).round().astype(int).tolist()
LEVELS = np.array([(*plane, resolution) for plane in PLANES for resolution in RESOLUTIONS])
FEATURES = len(LEVELS)


class TorchTriPlane(nn.Module):
    """For any device, and the definition that the kernels are tested against."""

    levels: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(FEATURES, ENTRIES).uniform_(-1e-4, 1e-4))
        self.register_buffer("levels", torch.tensor(LEVELS), persistent=False)

    def forward(self, points: Tensor) -> Tensor:
        """(36, n) from (3, n)."""
        resolution = self.levels[:, 2:]
        x, y = (points[self.levels[:, axis]] * resolution for axis in (0, 1))
        column, row = x.long().minimum(resolution - 1), y.long().minimum(resolution - 1)

        def entry(column: Tensor, row: Tensor) -> Tensor:
            direct, hashed = column + row * (resolution + 1), (column ^ (row * PRIME)) & (ENTRIES - 1)
            return self.table.gather(1, torch.where((resolution + 1) ** 2 <= ENTRIES, direct, hashed))

        near = entry(column, row).lerp(entry(column + 1, row), x - column)
        far = entry(column, row + 1).lerp(entry(column + 1, row + 1), x - column)
        return near.lerp(far, y - row)


class CudaTriPlane(nn.Module):
    """tiny-cuda-nn's grids. They lay out their tables in their own way, so its models need it to render."""

    def __init__(self) -> None:
        import tinycudann

        super().__init__()
        layout = {
            "otype": "HashGrid",
            "n_levels": len(RESOLUTIONS),
            "n_features_per_level": 1,
            "log2_hashmap_size": ENTRIES.bit_length() - 1,
            "base_resolution": RESOLUTIONS[0],
            "per_level_scale": (RESOLUTIONS[-1] / RESOLUTIONS[0]) ** (1 / (len(RESOLUTIONS) - 1)),
        }
        seeds = torch.randint(2**31, (len(PLANES),)).tolist()
        self.planes = nn.ModuleList(tinycudann.Encoding(2, layout, seed, torch.float32) for seed in seeds)

    def forward(self, points: Tensor) -> Tensor:
        return torch.cat(
            [grid(points[list(axes)].T) for grid, axes in zip(self.planes, PLANES, strict=True)], 1
        ).T
