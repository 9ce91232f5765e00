"""Sound as pocketsphinx's English model hears it, in steps of 10 ms.

Its decoder reports no absolute scores and normalises over pauses too, so the front end and the scores of the
context-free phones are computed here. Step `i` is centred on `(i + 0.5) * STEP` seconds.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech.phones import CLASS_OF
from tfgeval.media.sound import RATE

STEP = 0.01
HOP = 160
LEAST_SPEECH = 0.4
"""Seconds in a stretch."""
PHONES = sorted([*CLASS_OF, "+NSN+", "+SPN+", "SIL"])
"""In the model's order."""
NOT_SPEECH = [PHONES.index(name) for name in ("+NSN+", "+SPN+", "SIL")]

_WINDOW, _FFT, _BANDS, _CEPSTRA = 410, 512, 25, 13
_STREAMS, _DENSITIES, _STATES, _SENONES = 3, 128, 3, 5126
_BLOCK = 50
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


def phone_scores(cepstra: Array) -> Array:
    """Steps x `PHONES`: the log-likelihood of each phone's best state."""
    c = np.pad(cepstra, ((3, 3), (0, 0)), "edge")
    streams = np.stack([c[3:-3], c[5:-1] - c[1:-5], c[6:] - c[2:-4] - c[4:-2] + c[:-6]])
    terms = np.concatenate([streams**2, streams, np.ones_like(streams[..., :1])], axis=2)
    return np.concatenate([_scores(terms[:, i : i + _BLOCK]) for i in range(0, terms.shape[1], _BLOCK)])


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


def _scores(terms: Array) -> Array:
    gaussians, weights = _model()
    density = gaussians @ terms.transpose(0, 2, 1)[:, None]
    top = density.max(axis=2, keepdims=True)
    density -= top
    np.exp(np.maximum(density, -30, out=density), out=density)
    return (np.log(weights @ density) + top).sum(axis=0).max(axis=1).T


def model_folder() -> Path:
    """The model inside the pocketsphinx wheel, whatever `POCKETSPHINX_PATH` says."""
    import pocketsphinx

    return Path(pocketsphinx.__file__).parent / "model" / "en-us"


@cache
def _model() -> tuple[Array, Array]:
    """Per stream and phone: each Gaussian's log-density as a polynomial, and each state's mixture weights."""
    folder, shape = model_folder() / "en-us", (len(PHONES), _STREAMS, _DENSITIES, _CEPSTRA)
    mean, variance = (  # each file ends with its numbers and a checksum
        np.frombuffer((folder / name).read_bytes()[-4 * np.prod(shape) - 4 : -4], "<f4").reshape(shape)
        for name in ("means", "variances")
    )
    precision = 1 / np.maximum(variance, 1e-4)
    constant = (np.log(precision / (2 * np.pi)) - mean**2 * precision).sum(axis=3, keepdims=True) / 2
    gaussians = np.concatenate([-precision / 2, mean * precision, constant], axis=3).swapaxes(0, 1)
    codes = np.fromfile(folder / "sendump", np.uint8)[-_STREAMS * _DENSITIES * _SENONES :]
    codes = codes.reshape(_STREAMS, _DENSITIES, _SENONES)[..., : len(PHONES) * _STATES]
    weights = 1.0001 ** (-1024.0 * codes.reshape(_STREAMS, _DENSITIES, len(PHONES), _STATES))
    return np.ascontiguousarray(gaussians), np.ascontiguousarray(weights.transpose(0, 2, 3, 1), np.float32)
