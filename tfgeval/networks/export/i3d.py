"""I3D (Carreira and Zisserman, 2017), with its tensors named as in VideoGPT's file.

ONNX Runtime's fast kernels are two-dimensional. So frames lie along the batch axis here, and a convolution
over time is one over the channels of neighbouring frames. Padding is TensorFlow's SAME.
"""

from functools import reduce

import torch
from torch import Tensor, nn

from tfgeval.networks.export.tracing import Blueprint, planes
from tfgeval.networks.i3d import CLASSES, SIDE, WINDOW

MIXED = {
    "3b": (192, 64, 96, 128, 16, 32, 32),
    "3c": (256, 128, 128, 192, 32, 96, 64),
    "4b": (480, 192, 96, 208, 16, 48, 64),
    "4c": (512, 160, 112, 224, 24, 64, 64),
    "4d": (512, 128, 128, 256, 24, 64, 64),
    "4e": (512, 112, 144, 288, 32, 64, 64),
    "4f": (528, 256, 160, 320, 32, 128, 128),
    "5b": (832, 256, 160, 320, 32, 128, 128),
    "5c": (832, 384, 192, 384, 48, 128, 128),
}
"""Each block's channels: those it takes, then those of b0, b1a, b1b, b2a, b2b and b3b."""
_POOLS_BEFORE = {"4b": 3, "5b": 2}


def _neighbours(frames: Tensor, kernel: int, stride: int) -> list[Tensor]:
    """For each of the kernel's steps in time, the frames that it meets, however many there are.

    With a stride, SAME centres an odd kernel on the last frame, and starts an even one on the first.
    """
    padded = nn.functional.pad(frames, (0, 0, 0, 0, 0, 0, (kernel - 1) // 2, kernel // 2))
    steps = [slice(step, step + 1 - kernel or None, stride) for step in range(kernel)]
    if stride == 1 or kernel % 2 == 0:
        return [padded[step] for step in steps]
    backwards = padded.flip(0)
    return [backwards[step].flip(0) for step in reversed(steps)]


def _pool(frames: Tensor, kernel: int, stride: int, in_time: bool = True) -> Tensor:
    """It follows a ReLU, so padding with zeros changes no maximum. All sides that are halved are even."""
    frames = nn.functional.max_pool2d(frames, kernel, stride, int(stride == 1), ceil_mode=stride > 1)
    return reduce(torch.maximum, _neighbours(frames, kernel, stride)) if in_time else frames


class _Unit(nn.Module):
    def __init__(self, taken: int, given: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv3d = nn.Conv3d(taken, given, kernel, stride, bias=False)
        self.bn = nn.BatchNorm2d(given, eps=1e-3)
        self.given, self.kernel, self.stride = given, kernel, stride

    def forward(self, frames: Tensor) -> Tensor:
        kernel, stride = self.kernel, self.stride
        margin = kernel // 2
        if stride > 1:  # the side is even
            frames, margin = nn.functional.pad(frames, (margin - 1, margin) * 2), 0
        stacked = torch.cat(_neighbours(frames, kernel, stride), 1) if kernel > 1 else frames
        weight = self.conv3d.weight.transpose(1, 2).reshape(self.given, -1, kernel, kernel)
        return self.bn(nn.functional.conv2d(stacked, weight, None, stride, margin)).relu()


class _Mixed(nn.Module):
    def __init__(self, taken: int, b0: int, b1a: int, b1b: int, b2a: int, b2b: int, b3b: int) -> None:
        super().__init__()
        self.b0, self.b3b = _Unit(taken, b0), _Unit(taken, b3b)
        self.b1a, self.b1b = _Unit(taken, b1a), _Unit(b1a, b1b, 3)
        self.b2a, self.b2b = _Unit(taken, b2a), _Unit(b2a, b2b, 3)

    def forward(self, frames: Tensor) -> Tensor:
        wide, narrow = self.b1b(self.b1a(frames)), self.b2b(self.b2a(frames))
        return torch.cat([self.b0(frames), wide, narrow, self.b3b(_pool(frames, 3, 1))], 1)


class I3d(nn.Module):
    """From 1 x frames x 224 x 224 x 3 in [-1, 1] to 1 x 400. It takes nine frames or more."""

    def __init__(self) -> None:
        super().__init__()
        self.Conv3d_1a_7x7 = _Unit(3, 64, 7, 2)
        self.Conv3d_2b_1x1 = _Unit(64, 64)
        self.Conv3d_2c_3x3 = _Unit(64, 192, 3)
        for name, channels in MIXED.items():
            self.add_module(f"Mixed_{name}", _Mixed(*channels))
        self.logits = nn.ModuleDict({"conv3d": nn.Conv3d(1024, CLASSES, 1)})

    def forward(self, window: Tensor) -> Tensor:
        frames = _pool(self.Conv3d_1a_7x7(planes(window.reshape(-1, SIDE, SIDE, 3))), 3, 2, in_time=False)
        frames = _pool(self.Conv3d_2c_3x3(self.Conv3d_2b_1x1(frames)), 3, 2, in_time=False)
        for name in MIXED:
            frames = _pool(frames, _POOLS_BEFORE[name], 2) if name in _POOLS_BEFORE else frames
            frames = self.get_submodule(f"Mixed_{name}")(frames)
        means = frames.mean((2, 3))
        pooled = ((means[:-1] + means[1:]) / 2).mean(0, keepdim=True)  # the last layer is linear
        weight, bias = self.logits["conv3d"].parameters()
        return nn.functional.linear(pooled, weight.reshape(CLASSES, -1), bias)


def logits() -> Blueprint:
    module = I3d()
    return Blueprint(module, module, (torch.zeros(WINDOW, SIDE, SIDE, 3),), free_axes=(0,))


BLUEPRINTS = {"i3d": logits}
