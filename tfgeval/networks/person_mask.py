"""MediaPipe's selfie segmentation: which pixels show a person."""

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.networks.litert import load_graph
from tfgeval.networks.weights import Weights

SIDE = 256


def person_probability(weights: Weights, image: Image) -> Array:
    """Height x width, from 0 to 1. Any number of threads may call it."""
    import PIL.Image

    bilinear = PIL.Image.Resampling.BILINEAR
    square = np.asarray(PIL.Image.fromarray(image).resize((SIDE, SIDE), bilinear), np.float32) / 255
    (mask,) = load_graph(weights.path("person_mask"), (SIDE, SIDE, 3))(square)
    return np.asarray(PIL.Image.fromarray(mask[..., 0]).resize((image.shape[1], image.shape[0]), bilinear))
