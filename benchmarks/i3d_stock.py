"""I3D in eager torch with 3-D layers, as FVD's scripts run it: our graph's oracle, and its peer in speed.

python -m benchmarks.i3d_stock REFERENCE GENERATED WEIGHTS
"""

import math
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch.nn import functional


def load(path):
    return safetensors.torch.load_file(path) if path.suffix == ".safetensors" else torch.load(path)


def prepared(frames):
    """1 x 3 x frames x 224 x 224, from uint8 RGB."""
    planes = torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2) / 255
    short = min(planes.shape[2:])
    size = [224 if side == short else math.ceil(side * (224 / short)) for side in planes.shape[2:]]
    top, left = ((side - 224) // 2 for side in size)
    middle = functional.interpolate(planes, size, mode="bilinear")[..., top : top + 224, left : left + 224]
    return (middle * 2 - 1).transpose(0, 1)[None].contiguous()


def _same(x, kernel, stride):
    margins = []
    for length, size, step in zip(x.shape[2:], kernel, stride, strict=True):
        total = max((math.ceil(length / step) - 1) * step + size - length, 0)
        margins = [total // 2, total - total // 2, *margins]
    return functional.pad(x, margins) if any(margins) else x


def _pool(x, kernel, stride):
    return functional.max_pool3d(_same(x, kernel, stride), kernel, stride)


@torch.inference_mode()
def logits(state, x):
    def unit(name, x, stride=(1, 1, 1)):
        weight = state[f"{name}.conv3d.weight"]
        x = functional.conv3d(_same(x, weight.shape[2:], stride), weight, stride=stride)
        norm = [state[f"{name}.bn.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]
        return functional.batch_norm(x, *norm, eps=1e-3).relu_()

    x = _pool(unit("Conv3d_1a_7x7", x, (2, 2, 2)), (1, 3, 3), (1, 2, 2))
    x = _pool(unit("Conv3d_2c_3x3", unit("Conv3d_2b_1x1", x)), (1, 3, 3), (1, 2, 2))
    for block in ("3b", "3c", "4b", "4c", "4d", "4e", "4f", "5b", "5c"):
        if side := {"4b": 3, "5b": 2}.get(block):
            x = _pool(x, (side,) * 3, (2, 2, 2))
        name = f"Mixed_{block}.b"
        middle = [unit(f"{name}{branch}b", unit(f"{name}{branch}a", x)) for branch in (1, 2)]
        x = torch.cat([unit(f"{name}0", x), *middle, unit(f"{name}3b", _pool(x, (3, 3, 3), (1, 1, 1)))], 1)
    x = functional.avg_pool3d(x, (2, 7, 7), 1)
    return functional.conv3d(x, state["logits.conv3d.weight"], state["logits.conv3d.bias"]).mean((2, 3, 4))


def _embedded(state, path):
    import cv2

    video, frames, vectors = cv2.VideoCapture(path), [], []
    while (frame := video.read()[1]) is not None:
        frames.append(frame[..., ::-1])
        if len(frames) == 16:
            vectors.append(logits(state, prepared(frames))[0].double().numpy())
            frames.clear()
    return np.array(vectors)


if __name__ == "__main__":
    from scipy.linalg import sqrtm

    real, made = (_embedded(load(Path(sys.argv[3])), path) for path in sys.argv[1:3])
    one, other = np.cov(real.T), np.cov(made.T)
    print(np.square(real.mean(0) - made.mean(0)).sum() + np.trace(one + other - 2 * sqrtm(one @ other).real))
