"""Whisper tiny (Radford et al., 2022), as far as its first token: which of 99 languages is spoken."""

from functools import cache

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.network import Network
from tfgeval.networks.runtime import Runtime

_STEPS, _HOP, _WINDOW, _BANDS = 3000, 160, 400, 80
NETWORK = Network("whisper", "whisper")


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
