"""ArcFace, as InsightFace runs its `w600k_r50.onnx`. The weights are for non-commercial research only."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.networks.runtime import Runtime

SIDE = 112
WIDTH = 512
TEMPLATE = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
"""Where the eyes, the tip of the nose and the mouth's corners belong, as pixel indices of the crop."""


def embed(runtime: Runtime, crops: Array) -> Array:
    """n x 512, from RGB crops (n, 112, 112, 3) in 0 to 255."""
    path = runtime.weights.path("arcface")
    problem = f"{path} does not turn a face of 3x{SIDE}x{SIDE} into {WIDTH} numbers. Pass an ArcFace model."
    try:
        vectors = runtime.run_onnx("arcface", np.ascontiguousarray((crops / 127.5 - 1).transpose(0, 3, 1, 2)))
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(problem) from error
    if vectors[0].shape != (len(crops), WIDTH):
        raise InputError(problem)
    return vectors[0]
