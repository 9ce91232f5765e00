"""What the sound alone says about the mouth. It needs no words, so it serves for any language."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Feature, Side
from tfgeval.features.inputs import Sound
from tfgeval.features.speech import acoustics, phone_model
from tfgeval.features.speech.phones import CLASS_OF
from tfgeval.networks.runtime import Runtime

CLASSES = (*dict.fromkeys(CLASS_OF.values()), "pause")
BANDS = 8
CUES = (*CLASSES, *(f"band {number + 1}" for number in range(BANDS)))

_MEMBERS = np.array(
    [[CLASS_OF.get(phone, "pause") == name for name in CLASSES] for phone in phone_model.PHONES]
)
_SHARPNESS = 0.5
_BAND_RANGE = 8.0
"""About 35 dB."""


@dataclass(frozen=True)
class SoundCues:
    """One row for each 10 ms."""

    cues: Array
    speech: Array
    """Whether it is clear speech."""
    quiet: Array
    """Whether it is free of any voice."""


class Cues(Feature[SoundCues]):
    id = "cues"
    version = 2
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Sound(self.side),)

    def checksums(self) -> Mapping[str, str]:
        return phone_model.checksums()

    def compute(self, runtime: Runtime, samples: Array) -> SoundCues:
        return from_sound(samples)


def from_sound(samples: Array) -> SoundCues:
    parts = [_of_stretch(bands) for _, bands in acoustics.stretches(samples)]
    if not parts:
        raise Unmeasurable("the sound lasts under 10 ms")
    return SoundCues(
        np.concatenate([part.cues for part in parts]),
        np.concatenate([part.speech for part in parts]),
        np.concatenate([part.quiet for part in parts]),
    )


def _of_stretch(bands: Array) -> SoundCues:
    scores = phone_model.phone_scores(acoustics.cepstra(bands))
    speaking = acoustics.speaking(scores)
    cues = np.hstack([_class_chances(scores), 0.2 * _levels(bands)]).astype(np.float16)
    return SoundCues(cues, speech=speaking & acoustics.holds_speech(scores), quiet=~speaking)


def _class_chances(scores: Array) -> Array:
    """The square root of each class's probability, so that a faint sign of one still counts."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.special import softmax

    chances = softmax(_SHARPNESS * gaussian_filter1d(scores, 1, axis=0), axis=1) @ _MEMBERS
    return np.sqrt(gaussian_filter1d(chances, 2, axis=0))


def _levels(bands: Array) -> Array:
    """The log power of broad bands, standardised."""
    from scipy.ndimage import gaussian_filter1d

    power = np.exp(acoustics.without_dead_air(bands)[0])
    levels = np.log(np.stack([part.mean(axis=1) for part in np.array_split(power, BANDS, axis=1)], axis=1))
    levels = np.maximum(levels, np.quantile(levels, 0.95, axis=0) - _BAND_RANGE)
    return gaussian_filter1d((levels - levels.mean(axis=0)) / (levels.std(axis=0) + 1e-3), 1.5, axis=0)
