"""DINOv2 (ViT-S/14): the class token of a square picture."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

SIDE = 112
WIDTH = 384
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)
NETWORK = Network("dinov2", "dinov2")


def embed(runtime: Runtime, crops: Array) -> Array:
    """n x 384, from RGB crops (n, side, side, 3) in 0 to 255."""
    return runtime.run(NETWORK, np.ascontiguousarray(((crops - MEAN) / SPREAD).transpose(0, 3, 1, 2)))[0]
