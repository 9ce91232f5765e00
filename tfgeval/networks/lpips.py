"""LPIPS 0.1 (Zhang et al., 2018), from the makers' package, on trunk weights from the registry."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tfgeval.networks.backends import Network
from tfgeval.networks.weights import fill, load_state

if TYPE_CHECKING:
    import torch

Trunk = Literal["alex", "vgg"]
WEIGHTS: dict[Trunk, str] = {"alex": "alexnet", "vgg": "vgg16"}
SMALLEST_SIDE: dict[Trunk, int] = {"alex": 31, "vgg": 16}


def lpips_module(trunk: Trunk, path: Path) -> "torch.nn.Module":
    """`lpips.LPIPS`, which takes two batches of RGB in [-1, 1]. `path` has torchvision's `features.*`."""
    import lpips
    import torch

    module = lpips.LPIPS(net=trunk, pnet_rand=True, verbose=False)
    features = torch.nn.ModuleDict({n: m for part in module.net.children() for n, m in part.named_children()})
    fill(torch.nn.ModuleDict({"features": features}), load_state(path), path)
    return module.requires_grad_(False)


def _on_pictures(trunk: Trunk, path: Path) -> "torch.nn.Module":
    import torch

    from tfgeval.networks.winograd import tile_convolutions

    class Distance(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.lpips = lpips_module(trunk, path)
            tile_convolutions(self.lpips, (128, 192, 256, 384, 512))

        def forward(self, reference: torch.Tensor, generated: torch.Tensor) -> torch.Tensor:
            pair = (pixels.permute(0, 3, 1, 2).float() / 127.5 - 1 for pixels in (reference, generated))
            return self.lpips(*pair).flatten()

    return Distance()


NETWORKS = {
    trunk: Network(
        f"lpips_{trunk}", weights, partial(_on_pictures, trunk), (((64, 64, 3), "uint8"),) * 2, (0, 1)
    )
    for trunk, weights in WEIGHTS.items()
}
"""Each takes two uint8 RGB pictures of one size and gives their distance."""
