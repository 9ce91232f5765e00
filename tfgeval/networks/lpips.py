"""LPIPS 0.1 (Zhang et al., 2018): the makers' linear layers, on trunk weights from the registry."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks.network import Network
from tfgeval.networks.pieces import Pieces
from tfgeval.networks.runtime import Runtime

Trunk = Literal["alex", "vgg"]
WEIGHTS: dict[Trunk, str] = {"alex": "alexnet", "vgg": "vgg16"}
SMALLEST_SIDE: dict[Trunk, int] = {"alex": 31, "vgg": 16}
NETWORKS = {
    trunk: Network(f"lpips_{trunk}", weights, winograd=(128, 192, 256, 384, 512))
    for trunk, weights in WEIGHTS.items()
}
"""Each takes two RGB pictures in 0 to 255, and gives five maps whose means add up to their distance."""
PIECES: dict[Trunk, Pieces] = {
    "alex": Pieces(strides=(4, 8, 16, 16, 16), margin=96, pixels=1_500_000),
    "vgg": Pieces(strides=(1, 2, 4, 8, 16), margin=96, pixels=270_000),
}


def distances(
    runtime: Runtime, trunk: Trunk, reference: Sequence[Image], generated: Sequence[Image]
) -> Array:
    """One for each pair of uint8 RGB pictures, all of one size."""
    maps = PIECES[trunk].run(runtime, NETWORKS[trunk], reference, generated)
    return np.sum([layer.mean(axis=(1, 2, 3), dtype=float) for layer in maps], axis=0).astype(np.float32)


def lpips_module(trunk: Trunk, path: Path) -> Any:
    """The same as a torch module, for training. It takes two batches of RGB planes in [-1, 1]."""
    from tfgeval.networks.on_torch import Lpips

    return Lpips(NETWORKS[trunk], path)
