"""The cepstra that SyncNet was trained on: those of `python_speech_features.mfcc` with its defaults."""

from functools import cache

import numpy as np

from tfgeval.arrays import Array

_RATE, _WINDOW, _HOP, _SPECTRUM = 16_000, 400, 160, 512
_BANDS, _CEPSTRA, _LIFTER = 26, 13, 22


def mfcc(pcm: Array) -> Array:
    """steps x 13, a hundred a second, for 16 kHz int16 samples. The first is the log of the energy."""
    from scipy.fft import dct

    emphasised = pcm - 0.97 * np.append(0, pcm[:-1])
    padded = np.pad(emphasised, (0, max(_WINDOW - len(pcm), (_WINDOW - len(pcm)) % _HOP)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(windows, _SPECTRUM)) ** 2 / _SPECTRUM
    cepstra = dct(_log(power @ _filters().T), norm="ortho")[:, :_CEPSTRA]
    cepstra *= 1 + _LIFTER / 2 * np.sin(np.pi * np.arange(_CEPSTRA) / _LIFTER)
    cepstra[:, 0] = _log(power.sum(axis=1))
    return cepstra


def _log(energies: Array) -> Array:
    return np.log(np.where(energies == 0, np.finfo(float).eps, energies))


@cache
def _filters() -> Array:
    """Triangles that are evenly spaced in mel, with their corners on whole bins."""
    hertz = np.geomspace(700, 700 + _RATE / 2, _BANDS + 2) - 700
    corners, bins = np.floor((_SPECTRUM + 1) * hertz / _RATE), np.arange(_SPECTRUM // 2 + 1)
    return np.stack([np.interp(bins, corners[band : band + 3], [0, 1, 0]) for band in range(_BANDS)])
