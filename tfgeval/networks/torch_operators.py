"""The ONNX operators that the graphs use, in torch.

Each takes a node's inputs, and its attributes by name. A setting that no graph uses is not covered.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_TYPES = {1: torch.float32, 7: torch.int64}


def _convolve(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, pads: list[int], **given: Any
) -> Tensor:
    convolve = functional.conv1d if x.ndim == 3 else functional.conv2d
    settings = {"stride": given["strides"], "dilation": given["dilations"], "groups": given["group"]}
    return convolve(x, weight, bias, padding=pads[: x.ndim - 2], **settings)


def _max_pool(x: Tensor, **given: Any) -> Tensor:
    window = given["kernel_shape"], given["strides"], given["pads"][:2]
    return functional.max_pool2d(x, *window, ceil_mode=bool(given["ceil_mode"]))


def _average_pool(x: Tensor, **given: Any) -> Tensor:
    window = given["kernel_shape"], given["strides"], given["pads"][:2]
    return functional.avg_pool2d(x, *window, count_include_pad=bool(given["count_include_pad"]))


def _batch_norm(
    x: Tensor, scale: Tensor, shift: Tensor, mean: Tensor, variance: Tensor, **given: Any
) -> Tensor:
    return functional.batch_norm(x, mean, variance, scale, shift, eps=given["epsilon"])


def _resize(x: Tensor, _: None, scales: Tensor, sizes: Tensor | None = None, **given: Any) -> Tensor:
    mode = {b"nearest": "nearest", b"linear": "bilinear", b"cubic": "bicubic"}[given["mode"]]
    if sizes is None:
        return functional.interpolate(x, scale_factor=scales.tolist()[2:], mode=mode)
    return functional.interpolate(x, sizes.tolist()[2:], mode=mode)


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor, steps: Tensor | None = None) -> Tensor:
    axis, step = int(axes), 1 if steps is None else int(steps)
    if step < 0:  # only ever the whole axis
        return x.flip(axis)
    return x[(slice(None),) * axis + (slice(int(starts), min(int(ends), x.shape[axis]), step),)]


def _gather(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    return x[(slice(None),) * axis + (index.tolist(),)]


def _reshape(x: Tensor, shape: Tensor, allowzero: int = 0) -> Tensor:
    return x.reshape([length or x.shape[axis] for axis, length in enumerate(shape.tolist())])


def _pad(x: Tensor, pads: Tensor, *_: Tensor | None, mode: bytes) -> Tensor:
    return functional.pad(x, pads.reshape(2, -1).T.flip(0).flatten().tolist())


def _reducer(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reducer(x: Tensor, axes: Tensor | Sequence[int], keepdims: int = 1) -> Tensor:
        return function(x, dim=[int(axis) for axis in axes], keepdim=bool(keepdims))

    return reducer


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": lambda x, to: x.to(_TYPES[to]),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _convolve,
    "Div": torch.div,
    "Erf": torch.erf,
    "Flatten": lambda x, axis: x.flatten(axis),
    "Gather": _gather,
    "Gemm": lambda x, weight, bias, **_: functional.linear(x, weight, bias),
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "InstanceNormalization": lambda x, scale, bias, epsilon: functional.group_norm(
        x, x.shape[1], scale, bias, epsilon
    ),
    "LayerNormalization": lambda x, scale, bias, epsilon, axis: functional.layer_norm(
        x, x.shape[axis:], scale, bias, epsilon
    ),
    "MatMul": torch.matmul,
    "Max": lambda *parts: reduce(torch.maximum, parts),
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Pad": _pad,
    "ReduceL2": _reducer(torch.linalg.vector_norm),
    "ReduceMax": _reducer(torch.amax),
    "ReduceMean": _reducer(torch.mean),
    "ReduceSum": _reducer(torch.sum),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Resize": _resize,
    "Shape": lambda x: torch.tensor(x.shape, device="cpu"),
    "Slice": _slice,
    "Softmax": lambda x, axis: x.softmax(axis),
    "Sqrt": torch.sqrt,
    "Sub": torch.sub,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": lambda x, axes: x.unsqueeze(int(axes)),
}
