"""The attention U-Net: from the identity triplane and a frame's tokens to an offset for each plane."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from reference_model.talk3d.tokens import TOKEN
from reference_model.talk3d.triplane import AXES

CHANNELS = 32
HEADS = 4
LEAK = 0.2


class Deltaplane(nn.Module):
    """The three planes go through the convolutions apart, and meet in the self-attention."""

    def __init__(self, plane_size: int, width: int) -> None:
        super().__init__()
        widths = (CHANNELS, width, 3 * width // 2, 2 * width)
        deep = widths[-1]
        self.down = nn.ModuleList(nn.Conv2d(outer, inner, 4, 2, 1) for outer, inner in pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(inner, 4 * outer, 3, 1, 1) for outer, inner in pairwise(widths[1:]))
        self.out = nn.Conv2d(width, 4 * CHANNELS, 1, bias=False)
        nn.init.zeros_(self.out.weight)
        self.places = nn.Parameter(torch.randn(len(AXES) * (plane_size // 8) ** 2, deep) / 2)
        self.across = nn.MultiheadAttention(
            deep, HEADS, kdim=TOKEN, vdim=TOKEN, add_zero_attn=True, batch_first=True
        )
        self.within = nn.TransformerEncoderLayer(deep, 1, 2 * deep, 0, batch_first=True, norm_first=True)

    def encode(self, identity: Tensor) -> list[Tensor]:
        """The maps at a half, a quarter and an eighth of the size. They are the same for every frame."""
        maps = [identity.permute(0, 3, 1, 2)]
        for layer in self.down:
            maps.append(nn.functional.leaky_relu(layer(maps[-1]), LEAK))
        return maps[1:]

    def forward(self, maps: list[Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The offsets (frames, 3, side, side, 32), and how much each place heeds each token."""
        *skipped, deepest = maps
        cells = deepest.permute(0, 2, 3, 1)
        queries = (cells.flatten(0, 2) + self.places).expand(len(tokens), -1, -1)
        told, attention = self.across(queries, tokens, tokens)
        hidden = self.within(queries + told).reshape(-1, *cells.shape[1:]).permute(0, 3, 1, 2)
        for layer, skip in zip(self.up[::-1], skipped[::-1], strict=True):
            finer = nn.functional.pixel_shuffle(layer(hidden), 2).unflatten(0, (-1, len(AXES)))
            hidden = nn.functional.leaky_relu(finer + skip, LEAK).flatten(0, 1)
        offsets = nn.functional.pixel_shuffle(self.out(hidden), 2).permute(0, 2, 3, 1)
        return offsets.unflatten(0, (-1, len(AXES))), attention.unflatten(1, cells.shape[:3])[..., :-1]
