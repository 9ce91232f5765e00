"""DINOv2 (ViT-S/14), with its tensors named as in the maker's file.

transformers renames this network's tensors between releases, so it only serves as the oracle in tests.
"""

from typing import Any

import torch
from torch import Tensor, nn

from tfgeval.networks.dinov2 import SIDE, WIDTH
from tfgeval.networks.export.attention import attend
from tfgeval.networks.export.tracing import Blueprint

PATCH = 14
TRAINED_GRID = 37
LAYERS = 12
EPSILON = 1e-6


def _group(**members: nn.Module | nn.Parameter) -> Any:
    group = nn.Module()
    for name, member in members.items():
        setattr(group, name, member)
    return group


def _parameter(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = (nn.LayerNorm(WIDTH, EPSILON) for _ in range(2))
        self.layer_scale1, self.layer_scale2 = (_group(lambda1=_parameter(WIDTH)) for _ in range(2))
        query, key, value, dense = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.attention = _group(
            attention=_group(query=query, key=key, value=value), output=_group(dense=dense)
        )
        self.mlp = _group(fc1=nn.Linear(WIDTH, 4 * WIDTH), fc2=nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        normed, inner = self.norm1(tokens), self.attention.attention
        mixed = attend(inner.query(normed), inner.key(normed), inner.value(normed), WIDTH)
        tokens = tokens + self.attention.output.dense(mixed) * self.layer_scale1.lambda1
        hidden = nn.functional.gelu(self.mlp.fc1(self.norm2(tokens)))
        return tokens + self.mlp.fc2(hidden) * self.layer_scale2.lambda1


class ClassToken(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = _group(
            cls_token=_parameter(1, 1, WIDTH),
            position_embeddings=_parameter(1, 1 + TRAINED_GRID**2, WIDTH),
            patch_embeddings=_group(projection=nn.Conv2d(3, WIDTH, PATCH, PATCH)),
        )
        self.encoder = _group(layer=nn.Sequential(*(_Layer() for _ in range(LAYERS))))
        self.layernorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, pixels: Tensor) -> Tensor:
        places = self.embeddings.position_embeddings
        grid = places[:, 1:].transpose(1, 2).reshape(1, WIDTH, TRAINED_GRID, TRAINED_GRID)
        grid = nn.functional.interpolate(grid, (SIDE // PATCH,) * 2, mode="bicubic")
        patches = (self.embeddings.patch_embeddings.projection(pixels) + grid).reshape(1, WIDTH, -1)
        tokens = torch.cat([self.embeddings.cls_token + places[:, :1], patches.transpose(1, 2)], 1)
        return self.layernorm(self.encoder.layer(tokens))[:, 0]


def class_token() -> Blueprint:
    module = ClassToken()
    return Blueprint(module, module, (torch.zeros(3, SIDE, SIDE),))


BLUEPRINTS = {"dinov2": class_token}
