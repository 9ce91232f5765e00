"""Mel-cepstra of the WORLD spectral envelope, every 5 ms of speech."""

from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unavailable, Unmeasurable
from tfgeval.features.base import Feature, Option, Side, Timed
from tfgeval.features.facts import GENERATED, REFERENCE, SAME_WORDS, Fact
from tfgeval.features.inputs import OwnSound
from tfgeval.media.sound import RATE
from tfgeval.networks.runtime import Runtime

HOP = 80
STEP_SECONDS = HOP / RATE
ORDER = 24
ALPHA = 0.42
"""The all-pass constant that is customary for the mel scale at 16 kHz."""
POWER_STEPS = 5
SILENCE_DB = -20
"""Against the clip's mean power, so that the volume does not matter."""
HISS_MARGIN = 1.15
"""Steps this near the level of steady noise are silence too. If all were kept, whole sentences would be
warped onto one fricative of the other side, and noisier speech would score better."""
STEADY_SHARE = 0.9
"""A sound without any pause is not all hiss."""
QUIETEST_POWER = 1e-8
"""-80 dB of full scale: dither and the rounding of 16 bits lie below it."""
CHUNK_STEPS = 3000
MARGIN_STEPS = 100


class Cepstra(Feature[Timed]):
    """c1 to c24 at each step that is not silence."""

    id = "cepstra"
    version = 2

    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (OwnSound(self.side),)

    def compute(self, runtime: Runtime, samples: Array) -> Timed:
        if not len(steps := speech_steps(samples)):
            raise Unmeasurable("the generated clip or its reference is silent")
        return Timed(steps * STEP_SECONDS, mel_cepstra(samples, steps))


@dataclass(frozen=True)
class BothCepstra:
    reference: Timed
    generated: Timed


class SameWords(Feature[BothCepstra]):
    """The cepstra of two sides that say the same. Made speech may differ in timing and still do so."""

    id = "samewords"
    task: Option[str] = "self-driven"

    def requires(self) -> tuple[Fact, ...]:
        return (SAME_WORDS,)

    def inputs(self) -> tuple[Feature, ...]:
        return Cepstra(REFERENCE), Cepstra(GENERATED)

    def compute(self, runtime: Runtime, reference: Timed, generated: Timed) -> BothCepstra:
        return BothCepstra(reference, generated)


def speech_steps(samples: Array) -> Array:
    """The numbers of the steps whose surrounding 25 ms are not silence."""
    blocks = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    if len(blocks) < POWER_STEPS:
        return np.zeros(0, int)
    window = np.full(POWER_STEPS, 1 / POWER_STEPS)
    level = np.convolve(blocks.mean(axis=1, dtype=float), window, "same")
    power = np.convolve(np.einsum("ij,ij->i", blocks, blocks, dtype=float) / HOP, window, "same") - level**2
    if np.median(np.sort(power)[-4 * POWER_STEPS :]) < QUIETEST_POWER:
        return np.zeros(0, int)
    hiss = np.percentile(power[power > power.mean() * 1e-6], 5)  # not of padding with zeros
    share = np.clip(HISS_MARGIN * hiss / power.mean(), 10 ** (SILENCE_DB / 10), STEADY_SHARE)
    return np.flatnonzero(power > share * power.mean())


def mel_cepstra(samples: Array, steps: Array) -> Array:
    """c1 to c24 at these steps. Long sound is analysed in overlapping stretches of 15 s."""
    world, rows = load_world(), []
    for chunk in np.split(steps, np.flatnonzero(np.diff(steps // CHUNK_STEPS)) + 1):
        start = chunk[0] // CHUNK_STEPS * CHUNK_STEPS
        first = max(start - MARGIN_STEPS, 0)
        sound = samples[first * HOP : (start + CHUNK_STEPS + MARGIN_STEPS) * HOP].astype(float)
        pitch, time = (
            track[chunk - first] for track in world.dio(sound, RATE, frame_period=1000 * STEP_SECONDS)
        )
        envelope = world.cheaptrick(sound, world.stonemask(sound, pitch, time, RATE), time, RATE)
        rows.append((np.log(envelope) @ _mel_basis(envelope.shape[1])).astype(np.float32))
    return np.concatenate(rows)


@cache
def _mel_basis(bins: int) -> Array:
    """From a log power spectrum to c1..c24: the cosine series of the log amplitude over warped frequency."""
    frequency = np.linspace(0, np.pi, bins)
    warped = frequency + 2 * np.arctan2(ALPHA * np.sin(frequency), 1 - ALPHA * np.cos(frequency))
    width = (1 - ALPHA**2) / (1 - 2 * ALPHA * np.cos(frequency) + ALPHA**2) / (bins - 1)
    width[[0, -1]] /= 2
    return np.cos(np.outer(warped, np.arange(1, ORDER + 1))) * width[:, None]


@cache
def load_world() -> ModuleType:
    """pyworld's compiled part. The package around it imports `pkg_resources`, which setuptools dropped."""
    package = find_spec("pyworld")
    spec = package and PathFinder.find_spec("pyworld.pyworld", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise Unavailable("pyworld is not installed; in the clone, run `pip install '.[speech]'`")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
