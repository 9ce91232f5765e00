"""Whisper tiny as far as its first token."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from tfgeval.networks.export.attention import attend
from tfgeval.networks.export.tracing import Blueprint

_WIDTH, _HEADS, _LAYERS = 384, 6, 4
_START, _LANGUAGES = 50258, slice(50259, 50358)
"""Token numbers. English is the first language."""


def languages() -> Blueprint:
    class Attention(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.q_proj, self.v_proj, self.out_proj = (nn.Linear(_WIDTH, _WIDTH) for _ in range(3))
            self.k_proj = nn.Linear(_WIDTH, _WIDTH, bias=False)

        def forward(self, asking: Tensor, told: Tensor) -> Tensor:
            return self.out_proj(attend(self.q_proj(asking), self.k_proj(told), self.v_proj(told), _WIDTH))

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
            states = states + self.embed_positions.weight[: int(states.shape[1])]
            for layer in self.layers:
                states = layer(states, heard)
            return self.layer_norm(states)

    encoder, decoder = Stack(False, 1500), Stack(True, 448)
    first, second = encoder.conv1, encoder.conv2 = (
        nn.Conv1d(80, _WIDTH, 3, 1, 1),
        nn.Conv1d(_WIDTH, _WIDTH, 3, 2, 1),
    )
    tokens = decoder.embed_tokens = nn.Embedding(51865, _WIDTH)

    def forward(bands: Tensor) -> Tensor:
        heard = encoder(gelu(second(gelu(first(bands)))).transpose(1, 2))
        said = decoder(tokens.weight[_START].reshape(1, 1, _WIDTH), heard)
        return (said[:, 0] @ tokens.weight[_LANGUAGES].T).softmax(1)

    module = nn.ModuleDict({"model": nn.ModuleDict({"encoder": encoder, "decoder": decoder})})
    return Blueprint(forward, module, (torch.zeros(80, 3000),))


BLUEPRINTS = {"whisper": languages}
