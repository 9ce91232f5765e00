"""The encoders on the CPU's kernels, with their gradients: the same weights and function as `encoders.py`.

Each piece keeps what its `forward` saw. Its `backward` takes the gradient by its output, adds the gradients
by its weights to `sums`, and returns the gradient by its input.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import expit, softmax
from torch import Tensor, nn

from reference_model.avist.encoders import (
    AUDIO_FEATURES,
    LEAK,
    WINDOW,
    AudioEncoder,
    Convolution,
    Standardise,
)
from reference_model.avist.fused import plain
from reference_model.avist.matrices import add_product, compiled
from reference_model.avist.model import Avist, Drive
from tfgeval.arrays import Array

Sums = Mapping[Tensor, Array]


class Layer:
    """A convolution over (batch, steps, channels), or a linear layer over all but the first axis."""

    def __init__(self, layer: nn.Linear, sums: Sums, leak: float = 1) -> None:
        self._weights, self._sums = (
            (plain(layer.weight), plain(layer.bias)),
            (sums[layer.weight], sums[layer.bias]),
        )
        self._stride, self._leak = layer.stride if isinstance(layer, Convolution) else 0, float(leak)

    def forward(self, values: Array) -> Array:
        self._shape = values.shape
        self._rows = _taps(values, self._stride) if self._stride else values.reshape(len(values), -1)
        self._out = _dense(self._rows, *self._weights, self._leak)
        return self._out.reshape(len(values), -1, self._out.shape[1]) if self._stride else self._out

    def backward(self, slopes: Array) -> Array:
        given = slopes.reshape(self._out.shape).copy()
        found = _dense_backward(self._rows, self._out, given, self._weights[0], *self._sums, self._leak)
        return (
            _taps_backward(found, self._shape, self._stride) if self._stride else found.reshape(self._shape)
        )


class Chain:
    """The linear layers of a `Sequential`. All but the last are leaky."""

    def __init__(self, modules: Iterable[nn.Module], sums: Sums) -> None:
        *inner, last = (module for module in modules if isinstance(module, nn.Linear))
        self._layers = [*(Layer(layer, sums, LEAK) for layer in inner), Layer(last, sums)]

    def forward(self, values: Array) -> Array:
        for layer in self._layers:
            values = layer.forward(values)
        return values

    def backward(self, slopes: Array) -> Array:
        for layer in reversed(self._layers):
            slopes = layer.backward(slopes)
        return slopes


class FusedAudio:
    def __init__(self, audio: AudioEncoder, sums: Sums) -> None:
        self._standardise, self._gate = audio.standardise, Layer(audio.gate, sums) if audio.gated else None
        self._frame, self._attention = Chain(audio.frame, sums), Chain(audio.attention, sums)

    def forward(self, drive: Drive) -> Array:
        frames, _, steps, characters = drive.speech.shape
        self._speech, self._mean = drive.speech.reshape(frames, -1, characters), plain(self._standardise.mean)
        self._open = np.ones((frames, characters), np.float32)
        if self._gate:
            self._open = expit(self._gate.forward(drive.events))
        heard = _scaled(self._speech, self._mean, self._open / self._standardise.spread.item())
        self._encoded = self._frame.forward(heard.reshape(-1, steps, characters)).reshape(frames, WINDOW, -1)
        self._shares = softmax(self._attention.forward(self._encoded), 1)
        return (self._shares[:, None] @ self._encoded)[:, 0]

    def backward(self, slopes: Array) -> None:
        by_shares = (self._encoded @ slopes[..., None])[..., 0] * self._shares
        by_encoded = self._attention.backward(by_shares - self._shares * by_shares.sum(1, keepdims=True))
        by_heard = self._frame.backward(by_encoded + self._shares[..., None] * slopes[:, None])
        if self._gate:
            by_open = _scaled_backward(self._speech, self._mean, by_heard.reshape(self._speech.shape))
            self._gate.backward(by_open * self._open * (1 - self._open) / self._standardise.spread.item())


class FusedControls:
    """`Avist.controls`, with a row for each frame."""

    def __init__(self, model: Avist, sums: Sums) -> None:
        self._model, self._audio = model, FusedAudio(model.audio, sums)
        self._lips = Chain(model.lips.layers, sums) if model.settings.feedback else None

    def forward(self, drive: Drive) -> Array:
        parts = [self._audio.forward(drive), _standardised(self._model.blink, drive.blinks[:, None])]
        if self._lips:
            parts.append(self._lips.forward(_standardised(self._model.lips.standardise, drive.lips)))
        return np.hstack(parts)

    def backward(self, slopes: Array) -> None:
        self._audio.backward(slopes[:, :AUDIO_FEATURES])
        if self._lips:
            self._lips.backward(slopes[:, AUDIO_FEATURES + 1 :])


def _standardised(figures: Standardise, values: Array) -> Array:
    return (values - plain(figures.mean)) / figures.spread.item()


@compiled
def _dense(rows: Array, weight: Array, bias: Array, leak: float) -> Array:
    out = np.empty((len(rows), len(bias)), np.float32)
    for row in range(len(rows)):
        for column in range(len(bias)):
            out[row, column] = bias[column]
    add_product(rows, weight.T.copy(), out, leak)
    return out


@compiled
def _dense_backward(
    rows: Array, out: Array, slopes: Array, weight: Array, by_weight: Array, by_bias: Array, leak: float
) -> Array:
    for row in range(len(rows)):
        for column in range(len(by_bias)):
            slopes[row, column] *= np.float32(1 if out[row, column] > 0 else leak)
            by_bias[column] += slopes[row, column]
    found = np.zeros_like(rows)
    add_product(slopes.T, rows, by_weight, 1)
    add_product(slopes, weight, found, 1)
    return found


@compiled
def _taps(values: Array, stride: int) -> Array:
    """For each output step, its three input steps side by side. Beyond the ends they are 0."""
    count, steps, channels = values.shape
    taps = np.zeros((count, steps // stride, 3, channels), np.float32)
    for item, step, tap in np.ndindex(count, steps // stride, 3):
        source = step * stride + tap - 1
        if 0 <= source < steps:
            for channel in range(channels):
                taps[item, step, tap, channel] = values[item, source, channel]
    return taps.reshape(-1, 3 * channels)


@compiled
def _taps_backward(slopes: Array, shape: tuple[int, int, int], stride: int) -> Array:
    count, steps, channels = shape
    taps, found = slopes.reshape(count, -1, 3, channels), np.zeros(shape, np.float32)
    for item, step, tap in np.ndindex(count, steps // stride, 3):
        source = step * stride + tap - 1
        if 0 <= source < steps:
            for channel in range(channels):
                found[item, source, channel] += taps[item, step, tap, channel]
    return found


@compiled
def _scaled(speech: Array, mean: Array, scales: Array) -> Array:
    out = np.empty_like(speech)
    for frame, step in np.ndindex(speech.shape[:2]):
        for index in range(len(mean)):
            out[frame, step, index] = (speech[frame, step, index] - mean[index]) * scales[frame, index]
    return out


@compiled
def _scaled_backward(speech: Array, mean: Array, slopes: Array) -> Array:
    found = np.zeros((len(speech), len(mean)), np.float32)
    for frame, step in np.ndindex(speech.shape[:2]):
        for index in range(len(mean)):
            found[frame, index] += (speech[frame, step, index] - mean[index]) * slopes[frame, step, index]
    return found
