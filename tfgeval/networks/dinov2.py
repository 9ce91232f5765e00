"""DINOv2 (ViT-S/14): the class token of a square picture.

The layers are torch's own. transformers renames this network's tensors between releases, so it only serves as
the oracle in tests.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.networks.backends import Network
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import fill, load_state

if TYPE_CHECKING:
    import torch

SIDE = 112
PATCH = 14
TRAINED_GRID = 37
WIDTH, HEADS, LAYERS = 384, 6, 12
EPSILON = 1e-6
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)


def build(path: Path) -> "torch.nn.Module":
    import torch
    from torch import nn

    class ClassToken(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
            self.start = nn.Parameter(torch.empty(1, 1 + (SIDE // PATCH) ** 2, WIDTH))
            layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, "gelu", EPSILON, norm_first=True)
            self.encoder = nn.TransformerEncoder(layer, LAYERS, nn.LayerNorm(WIDTH, EPSILON), False)

        def forward(self, pixels: torch.Tensor) -> torch.Tensor:
            patches = self.patches(pixels).flatten(2).transpose(1, 2)
            tokens = self.start + nn.functional.pad(patches, (0, 0, 1, 0))
            return self.encoder(tokens.transpose(0, 1))[0]  # batch first would take kernels that ONNX lacks

    module = ClassToken()
    try:
        state = _converted(load_state(path))
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{path} is for another network. Pass facebook/dinov2-small's file.") from error
    fill(module, state, path)
    return module


def _converted(state: "dict[str, torch.Tensor]") -> "dict[str, torch.Tensor]":
    """The checkpoint under torch's names, with each layer scale folded into the projection before it."""
    import torch

    places = state["embeddings.position_embeddings"]
    grid = places[0, 1:].T.reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID)
    grid = torch.nn.functional.interpolate(grid, SIDE // PATCH, mode="bicubic").flatten(2).transpose(1, 2)
    tensors = {"start": torch.cat([state["embeddings.cls_token"] + places[:, :1], grid], dim=1)}
    for kind in ("weight", "bias"):
        tensors[f"patches.{kind}"] = state[f"embeddings.patch_embeddings.projection.{kind}"]
        tensors[f"encoder.norm.{kind}"] = state[f"layernorm.{kind}"]
        for index in range(LAYERS):
            old, new = f"encoder.layer.{index}.", f"encoder.layers.{index}."
            parts = [state[f"{old}attention.attention.{part}.{kind}"] for part in ("query", "key", "value")]
            tensors[f"{new}self_attn.in_proj_{kind}"] = torch.cat(parts)
            for name, source in (("norm1", "norm1"), ("norm2", "norm2"), ("linear1", "mlp.fc1")):
                tensors[f"{new}{name}.{kind}"] = state[f"{old}{source}.{kind}"]
            for name, source, scale in (
                ("self_attn.out_proj", "attention.output.dense", 1),
                ("linear2", "mlp.fc2", 2),
            ):
                scaled = state[f"{old}{source}.{kind}"].t() * state[f"{old}layer_scale{scale}.lambda1"]
                tensors[f"{new}{name}.{kind}"] = scaled.t()
    return tensors


NETWORK = Network("dinov2", "dinov2", build, (((3, SIDE, SIDE), "float32"),))


def embed(runtime: Runtime, crops: Array) -> Array:
    """n x 384, from RGB crops (n, side, side, 3) in 0 to 255."""
    return runtime.run(NETWORK, np.ascontiguousarray(((crops - MEAN) / SPREAD).transpose(0, 3, 1, 2)))[0]
