"""Vowel-consonant-vowel tokens, and the lip paths that they are measured on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Maybe, Option, Side
from tfgeval.features.facts import SAME_SPEECH, Fact
from tfgeval.features.lips.motion import LipMotion, Lips, require_alike
from tfgeval.features.lips.offsets import OUT_OF_SYNC, RealOffset, between_steps
from tfgeval.features.lips.paths import motion, treated
from tfgeval.features.lips.sync import Curves, LagCurve
from tfgeval.features.speech.alignment import Alignment, Phones
from tfgeval.features.speech.phones import CONSONANTS, UNKNOWN, VOWELS
from tfgeval.features.speech.same_track import SameTrack, TrackMatch
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.features.track import Track
from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options

LEAST_MOTION = 0.005
"""In eye distances. The ratio is blind to gain, so it would take a still mouth's noise for lively speech."""
TOUCHING = 0.011
"""Seconds between two phones that are rounding, not a pause."""
WITHIN, ACROSS, NO_WORDS = 1, 0, -1
_SLACK = 20
"""Milliseconds by which an offset from the sound alone may be wrong."""


@dataclass(frozen=True)
class SpokenTokens:
    """One row for each token."""

    centres: Array
    """The middles of its three phones, in seconds."""
    labels: Array
    """Those phones, as written."""
    scope: Array
    """`WITHIN`, `ACROSS` or `NO_WORDS`."""
    unknown: int
    """How many stretches of speech have no known phones."""
    basis: str = "words"
    """As for `Phones`."""

    @property
    def consonant(self) -> Array:
        return self.labels[:, 1]

    def only(self, chosen: Array) -> "SpokenTokens":
        return replace(
            self, centres=self.centres[chosen], labels=self.labels[chosen], scope=self.scope[chosen]
        )


@dataclass(frozen=True)
class TokenPath:
    tokens: SpokenTokens
    path: Track


class Tokens(Feature[TokenPath]):
    id = "tokens"
    version = 2
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return Lips(self.side), Alignment(self.side), Maybe(Lips(REFERENCE))

    def compute(self, runtime: Runtime, lips: LipMotion, phones: Phones, real: LipMotion | None) -> TokenPath:
        path = treated(lips, real if real and real.is_video else lips)
        if lips.is_video and (size := motion(path)) < LEAST_MOTION:
            raise Unmeasurable(
                f"the lips move by {size:.2%} of the eye distance, which is the tracker's noise"
            )
        return TokenPath(find_tokens(phones), path)


@dataclass(frozen=True)
class LaggedPath:
    """It shows at `t - lag` what the generated clip says at `t`."""

    path: Track
    lag: float


class RealPath(Feature[LaggedPath]):
    """The reference's path, treated as for `Tokens`.

    A reference that is out of sync is moved towards its sound as far as the generated lips are, so that
    neither keeping to the sound nor keeping to the real lips opens a gap.
    """

    id = "realpath"
    version = 2
    shift: Option[int | None] = None

    def configured(self, options: Options) -> Self:
        return super().configured(options) if options.shift else self

    def requires(self) -> tuple[Fact, ...]:
        return (SAME_SPEECH,)

    def inputs(self) -> tuple[Feature, ...]:
        clocks: tuple[Feature, ...] = SameTrack(), Pairing(), RealOffset(), LagCurve()
        return Lips(REFERENCE), Lips(GENERATED), *map(Maybe, clocks)

    def compute(
        self,
        runtime: Runtime,
        real: LipMotion,
        made: LipMotion,
        track: TrackMatch | None,
        pairs: FramePairs | None,
        real_offset: float | None,
        between_lips: Curves | None,
    ) -> LaggedPath:
        require_alike(real, made)
        lag = 0.0
        if track and np.isfinite(track.lag):
            lag = track.lag
        elif self.shift and pairs:
            lag = float(np.median(pairs.time - pairs.reference / real.path.rate))
        elif self.shift and not real.is_video:
            lag = -self.shift / real.path.rate
        if between_lips and real_offset and abs(real_offset) > OUT_OF_SYNC:
            lag -= _mended(between_lips.mean(), real_offset) / 1000
        return LaggedPath(treated(real, real), lag)


def _mended(between_lips: Array, real_offset: float) -> float:
    """The generated lips' lead over the real ones, in milliseconds, as far as that brings them into sync."""
    lead = between_steps(between_lips, int(between_lips.argmax()))
    return float(np.clip(lead, min(0, -real_offset) - _SLACK, max(0, -real_offset) + _SLACK))


def find_tokens(phones: Phones) -> SpokenTokens:
    """Every consonant between two vowels, with no pause in between."""
    vowel, consonant = np.isin(phones.phone, VOWELS), np.isin(phones.phone, CONSONANTS)
    joined = phones.start[1:] - phones.end[:-1] < TOUCHING
    middle = 1 + np.flatnonzero(vowel[:-2] & consonant[1:-1] & vowel[2:] & joined[:-1] & joined[1:])
    three = middle[:, None] + np.arange(-1, 2)
    words = phones.word[three]
    return SpokenTokens(
        centres=(phones.start + phones.end)[three] / 2,
        labels=phones.label[three],
        scope=np.select([words.min(axis=1) < 0, np.ptp(words, axis=1) == 0], [NO_WORDS, WITHIN], ACROSS),
        unknown=int(np.sum(phones.phone == UNKNOWN)),
        basis=phones.basis,
    )
