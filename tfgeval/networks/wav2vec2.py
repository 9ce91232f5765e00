"""wav2vec2-base-960h: character logits of English speech, 50 times a second."""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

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
NETWORK = Network("wav2vec2", "wav2vec2")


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
