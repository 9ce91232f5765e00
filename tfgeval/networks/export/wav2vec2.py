"""wav2vec2 on the layers of transformers, without its masks."""

import torch
from torch import Tensor
from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

from tfgeval.networks.export.attention import attend
from tfgeval.networks.export.tracing import Blueprint
from tfgeval.networks.wav2vec2 import VOCABULARY

_OLDER_NAMES = {
    "parametrizations.weight.original0": "weight_g",
    "parametrizations.weight.original1": "weight_v",
}


def logits() -> Blueprint:
    config = Wav2Vec2Config(vocab_size=len(VOCABULARY), mask_time_prob=0.0)
    model = Wav2Vec2ForCTC(config)
    trunk, encoder = model.wav2vec2, model.wav2vec2.encoder

    def forward(samples: Tensor) -> Tensor:
        states, _ = trunk.feature_projection(trunk.feature_extractor(samples).transpose(1, 2))
        states = encoder.layer_norm(states + encoder.pos_conv_embed(states))
        for layer in encoder.layers:
            inner = layer.attention
            mixed = attend(
                inner.q_proj(states), inner.k_proj(states), inner.v_proj(states), config.hidden_size
            )
            states = layer.layer_norm(states + inner.out_proj(mixed))
            states = layer.final_layer_norm(states + layer.feed_forward(states))
        return model.lm_head(states)

    checkpoint = {_makers_name(name): tensor for name, tensor in model.state_dict(keep_vars=True).items()}
    return Blueprint(forward, model, (torch.zeros(16_000),), (0,), checkpoint)


def _makers_name(name: str) -> str:
    for new, old in _OLDER_NAMES.items():
        name = name.replace(new, old)
    return name


BLUEPRINTS = {"wav2vec2": logits}
