"""How likely each phone is in each 10 ms of sound, whatever comes before and after it.

`phone_model.npz` is the context-free part of CMU Sphinx's English acoustic model, under the terms in
`phone_model.LICENSE`. `benchmarks/copy_phone_model.py` takes it from pocketsphinx.
"""

from functools import cache
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.speech.phones import CLASS_OF
from tfgeval.files import file_digest

FILE = Path(__file__).with_suffix(".npz")
PHONES = sorted([*CLASS_OF, "+NSN+", "+SPN+", "SIL"])
"""In the model's order."""
NOT_SPEECH = [PHONES.index(name) for name in ("+NSN+", "+SPN+", "SIL")]
_BLOCK = 64


def checksums() -> dict[str, str]:
    return {"phone_model": file_digest(FILE)}


def phone_scores(cepstra: Array) -> Array:
    """Steps x `PHONES`: the log-likelihood of each phone's best state."""
    return state_scores(cepstra).max(axis=2)


def state_scores(cepstra: Array) -> Array:
    """Steps x `PHONES` x 3: the log-likelihood of each phone's start, middle and end."""
    c = np.pad(cepstra, ((3, 3), (0, 0)), "edge")
    streams = np.stack([c[3:-3], c[5:-1] - c[1:-5], c[6:] - c[2:-4] - c[4:-2] + c[:-6]])
    terms = np.concatenate([streams**2, streams, np.ones_like(streams[..., :1])], axis=2)
    return np.concatenate([_scores(terms[:, i : i + _BLOCK]) for i in range(0, terms.shape[1], _BLOCK)])


def _scores(terms: Array) -> Array:
    gaussians, weights = _model()
    density = gaussians @ terms.transpose(0, 2, 1)[:, None]
    top = density.max(axis=2, keepdims=True)
    density -= top
    np.exp(np.maximum(density, -30, out=density), out=density)
    return (np.log(weights @ density) + top).sum(axis=0).transpose(2, 0, 1)


@cache
def _model() -> tuple[Array, Array]:
    """Per stream and phone: each Gaussian's log-density as a polynomial, and each state's mixture weights."""
    with np.load(FILE) as stored:
        mean, precision = stored["mean"].astype(np.float32), stored["precision"].astype(np.float32)
        weights = 1.0001 ** (-1024.0 * stored["weight_code"])
    constant = (np.log(precision / (2 * np.pi)) - mean**2 * precision).sum(axis=3, keepdims=True) / 2
    gaussians = np.concatenate([-precision / 2, mean * precision, constant], axis=3)
    return np.ascontiguousarray(gaussians), np.ascontiguousarray(weights, np.float32)
