"""Whisper tiny (Radford et al., 2022), as far as its first token: which of 99 languages is spoken."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.backends import Network
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import fill, load_state

if TYPE_CHECKING:
    import torch

_STEPS, _HOP, _WINDOW, _BANDS = 3000, 160, 400, 80
_WIDTH, _HEADS, _LAYERS = 384, 6, 4
_START, _LANGUAGES = 50258, slice(50259, 50358)
"""Token numbers. English is the first language."""


def _build(path: Path) -> "torch.nn.Module":
    import torch
    from torch import Tensor, nn
    from torch.nn.functional import gelu

    class Attention(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.q_proj, self.v_proj, self.out_proj = (nn.Linear(_WIDTH, _WIDTH) for _ in range(3))
            self.k_proj = nn.Linear(_WIDTH, _WIDTH, bias=False)

        def forward(self, asking: Tensor, told: Tensor) -> Tensor:
            query, key, value = (
                part.reshape(len(part), -1, _HEADS, _WIDTH // _HEADS).transpose(1, 2)
                for part in (self.q_proj(asking), self.k_proj(told), self.v_proj(told))
            )
            mixed = nn.functional.scaled_dot_product_attention(query, key, value)
            return self.out_proj(mixed.transpose(1, 2).flatten(2))

    class Layer(nn.Module):
        def __init__(self, listens: bool) -> None:
            super().__init__()
            self.self_attn, self.self_attn_layer_norm = Attention(), nn.LayerNorm(_WIDTH)
            if listens:
                self.encoder_attn, self.encoder_attn_layer_norm = Attention(), nn.LayerNorm(_WIDTH)
            self.fc1, self.fc2 = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
            self.final_layer_norm = nn.LayerNorm(_WIDTH)

        def forward(self, states: Tensor, heard: Tensor | None) -> Tensor:
            normed = self.self_attn_layer_norm(states)
            states = states + self.self_attn(normed, normed)
            if heard is not None:
                states = states + self.encoder_attn(self.encoder_attn_layer_norm(states), heard)
            return states + self.fc2(gelu(self.fc1(self.final_layer_norm(states))))

    class Stack(nn.Module):
        def __init__(self, listens: bool, positions: int) -> None:
            super().__init__()
            self.embed_positions = nn.Embedding(positions, _WIDTH)
            self.layers = nn.ModuleList(Layer(listens) for _ in range(_LAYERS))
            self.layer_norm = nn.LayerNorm(_WIDTH)

        def forward(self, states: Tensor, heard: Tensor | None = None) -> Tensor:
            states = states + self.embed_positions.weight[: states.shape[1]]
            for layer in self.layers:
                states = layer(states, heard)
            return self.layer_norm(states)

    class Languages(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder, self.decoder = Stack(False, _STEPS // 2), Stack(True, 448)
            convolutions = nn.Conv1d(_BANDS, _WIDTH, 3, 1, 1), nn.Conv1d(_WIDTH, _WIDTH, 3, 2, 1)
            self.convolve = nn.Sequential(convolutions[0], nn.GELU(), convolutions[1], nn.GELU())
            tokens = nn.Embedding.from_pretrained(torch.empty(51865, _WIDTH))
            self.encoder.conv1, self.encoder.conv2 = convolutions
            self.decoder.embed_tokens = tokens
            stacks = nn.ModuleDict({"encoder": self.encoder, "decoder": self.decoder})
            fill(nn.ModuleDict({"model": stacks}), load_state(path), path)
            del self.decoder.embed_tokens  # only these rows are ever read
            self.start = nn.Parameter(tokens.weight[_START].clone())
            self.names = nn.Parameter(tokens.weight[_LANGUAGES].T.clone())

        def forward(self, bands: Tensor) -> Tensor:
            heard = self.encoder(self.convolve(bands).transpose(1, 2))
            said = self.decoder(self.start.expand(len(bands), 1, -1), heard)
            return (said[:, 0] @ self.names).softmax(1)

    return Languages()


NETWORK = Network("whisper_languages", "whisper", _build, (((_BANDS, _STEPS), "float32"),))


def language_chances(runtime: Runtime, samples: Array) -> Array:
    """99 chances, English first, for the first 30 s of mono 16 kHz sound."""
    return runtime.run(NETWORK, [_log_bands(samples)])[0][0]


def _log_bands(samples: Array) -> Array:
    samples = samples[: _STEPS * _HOP]
    padded = np.pad(np.pad(samples, (0, _STEPS * _HOP - len(samples))), _WINDOW // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP][:_STEPS]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    levels = np.log10(np.maximum(_mel_filters() @ power.T, 1e-10))
    return (np.maximum(levels, levels.max() - 8) / 4 + 1).astype(np.float32)


@cache
def _mel_filters() -> Array:
    """On Slaney's scale, which is linear up to 15 mel (1 kHz), with equal areas."""
    per_mel = np.log(6.4) / 27
    mel = np.linspace(0, 15 + np.log(8) / per_mel, _BANDS + 2)
    edges = np.where(mel < 15, mel * 200 / 3, 1000 * np.exp(per_mel * (mel - 15)))
    hertz = np.linspace(0, 8000, _WINDOW // 2 + 1)
    peaks = 2 / (edges[2:] - edges[:-2])
    return np.stack([np.interp(hertz, edges[i : i + 3], [0, peak, 0]) for i, peak in enumerate(peaks)])
