"""wav2vec2-base-960h: character logits of English speech, 50 times a second."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unavailable
from tfgeval.networks.backends import Network
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import fill, load_state

if TYPE_CHECKING:
    import torch

VOCABULARY = ("<pad>", "<s>", "</s>", "<unk>", "|", *"ETAONIHSRDLUMWCFGYPBVK'XJQZ")
"""`<pad>` is the CTC blank and `|` parts words."""
HOP = 320
"""Samples of 16 kHz sound per step."""
OVERHANG = 40
"""A step sees 400 samples: its own and this many on each side."""
WINDOW = 750
"""Steps in one pass. Attention is quadratic, and the network was trained on utterances this long."""
CONTEXT = 75
"""Steps at each inner end of a window that are computed but taken from its neighbour."""


def _build(path: Path) -> "torch.nn.Module":
    import torch

    try:
        from transformers import Wav2Vec2Config, Wav2Vec2ForCTC
    except ImportError as error:
        raise Unavailable("wav2vec2 needs transformers; run `pip install transformers`") from error

    class Logits(torch.nn.Module):
        def __init__(self, model: torch.nn.Module) -> None:
            super().__init__()
            self.model = model

        def forward(self, samples: torch.Tensor) -> torch.Tensor:
            return self.model(samples).logits

    config = Wav2Vec2Config(vocab_size=len(VOCABULARY), mask_time_prob=0.0, attn_implementation="eager")
    with torch.device("meta"):  # random initial values take seconds, and all are replaced
        model = Wav2Vec2ForCTC(config)
    model.to_empty(device="cpu")
    state = {
        key.replace(".weight_g", ".parametrizations.weight.original0").replace(
            ".weight_v", ".parametrizations.weight.original1"
        ): tensor
        for key, tensor in load_state(path).items()
    }
    fill(model, state, path)
    return Logits(model)


NETWORK = Network("wav2vec2", "wav2vec2", _build, (((16_000,), "float32"),), free_axes=(0,))


def logits(runtime: Runtime, samples: Array) -> Array:
    """(steps, 32) for mono 16 kHz sound of any length. Step `i` covers the 320 samples from `320 * i`."""
    steps = -(-len(samples) // HOP)
    result = np.zeros((steps, len(VOCABULARY)), np.float32)
    length = min(steps, WINDOW)
    starts = [*range(0, steps - length, WINDOW - 2 * CONTEXT), steps - length] if steps else []
    for first in range(0, len(starts), runtime.threads):
        batch = starts[first : first + runtime.threads]
        (outputs,) = runtime.run(NETWORK, [_window(samples, start, length) for start in batch])
        for start, output in zip(batch, outputs, strict=True):
            skip = CONTEXT if start else 0
            result[start + skip : start + length] = output[skip:]
    return result


def _window(samples: Array, start: int, length: int) -> Array:
    """The samples under `length` steps, at zero mean and unit variance as in training."""
    begin, end = start * HOP - OVERHANG, (start + length) * HOP + OVERHANG
    part = np.asarray(samples[max(begin, 0) : end], np.float32)
    part = (part - part.mean()) / np.sqrt(part.var() + np.float32(1e-7))
    return np.pad(part, (max(-begin, 0), max(end - len(samples), 0)))
