"""Sound as pocketsphinx's English model hears it, in steps of 10 ms.

Step `i` is centred on `(i + 0.5) * STEP` seconds.
"""

from collections.abc import Iterator

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech.phone_model import NOT_SPEECH
from tfgeval.media.sound import RATE

STEP = 0.01
HOP = 160
LEAST_SPEECH = 0.4
"""Seconds in a stretch."""

_WINDOW, _FFT, _BANDS, _CEPSTRA = 410, 512, 25, 13
_SHORTEST, _LONGEST = 700, 2400
_SPEECH_LEAD, _CLEAR_LEAD = 2.0, 5.5
"""Nats a step."""
_LIVE_RANGE = 14.0
"""About 60 dB."""


def stretches(samples: Array) -> Iterator[tuple[int, Array]]:
    """The first step and the `log_bands` of each stretch of at most 24 s, cut where it is quietest."""
    start, steps = 0, len(samples) // HOP
    while start < steps:
        bands = log_bands(samples[start * HOP : (start + _LONGEST) * HOP])
        if start + len(bands) < steps:
            level = np.convolve(bands.mean(axis=1), np.hanning(25), "same")
            bands = bands[: _SHORTEST + int(level[_SHORTEST:-_SHORTEST].argmin())]
        yield start, bands
        start += len(bands)


def log_bands(samples: Array) -> Array:
    """Steps x 25: the log power in the model's mel bands, on the scale of 16-bit samples."""
    steps, margin = len(samples) // HOP, (_WINDOW - HOP) // 2
    padded = np.pad(samples * 32768.0, (margin + 1, _WINDOW))
    emphasised = padded[1:] - 0.97 * padded[:-1]
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, _WINDOW)[::HOP][:steps]
    power = np.abs(np.fft.rfft(windows * np.hamming(_WINDOW), _FFT)) ** 2
    return np.log(power @ _mel_filters() + 1e-4)


def without_dead_air(bands: Array) -> tuple[Array, Array]:
    """The bands with digital silence, which the model never met, raised to the quietest live sound.

    Also gives which steps are live.
    """
    level = bands.mean(axis=1)
    live = level > level.max() - _LIVE_RANGE
    floor = bands[live & (level <= np.quantile(level[live], 0.05))].mean(axis=0)
    flutter = np.random.default_rng(0).normal(0, 0.3, bands.shape)
    return np.where(live[:, None], bands, floor + flutter), live


def _mel_filters() -> Array:
    low, high = np.log1p(np.array([130, 6800]) / 700)
    edges = np.rint(700 * np.expm1(np.linspace(low, high, _BANDS + 2)) * _FFT / RATE)
    bins = np.arange(_FFT // 2 + 1)
    filters = np.stack([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(_BANDS)], axis=1)
    return filters / filters.sum(axis=0) * _FFT / RATE


def cepstra(bands: Array) -> Array:
    """Steps x 13: the liftered cosine transform of `log_bands`, less its mean over the live steps."""
    from scipy.fft import dct

    bands, live = without_dead_air(bands)
    lifter = 1 + 11 * np.sin(np.pi * np.arange(_CEPSTRA) / 22)
    return (dct(bands - bands[live].mean(axis=0), norm="ortho")[:, :_CEPSTRA] * lifter).astype(np.float32)


def speaking(scores: Array) -> Array:
    """The steps around which the phones explain the sound better than silence and noise do."""
    return _lead(scores) > _SPEECH_LEAD


def holds_speech(scores: Array) -> bool:
    """Whether a stretch has enough such steps, with a lead that music and the babble of crowds lack."""
    lead = _lead(scores)[speaking(scores)]
    return len(lead) * STEP >= LEAST_SPEECH and bool(np.quantile(lead, 0.75) > _CLEAR_LEAD)


def no_speech(seconds: float) -> Unmeasurable:
    return Unmeasurable(f"no clear speech was heard in {seconds:.1f} s of sound")


def _lead(scores: Array) -> Array:
    from scipy.ndimage import gaussian_filter1d

    lead = np.delete(scores, NOT_SPEECH, axis=1).max(axis=1) - scores[:, NOT_SPEECH].max(axis=1)
    return gaussian_filter1d(lead, 4)
