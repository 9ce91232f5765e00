"""How a face delivers its speech: how well the lips fit it, how far they move, and whether they stop."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Feature, Maybe, Side
from tfgeval.features.lips.motion import LipMotion, Lips
from tfgeval.features.lips.sync import SHIFTS, Speaking, Talk
from tfgeval.features.speech.acoustics import STEP
from tfgeval.features.track import Track
from tfgeval.networks.runtime import Runtime

FINE, COARSE = 0.025, 0.1
"""Seconds of smoothing, between which lies the pace of syllables."""
MOMENT = 0.1
STOPPED = 0.1, 0.2
"""Shares of the clip's own motion: under the first the lips have stopped, and over the second they move."""


@dataclass(frozen=True)
class Delivered:
    curve: Array
    """The clip's sync curve."""
    seconds: float
    """Of speech in which the lips show. Where it is 0, so is all else."""
    amount: float
    """The RMS of the mouth's opening and closing during speech, in eye distances."""
    moving: float
    """The share of the speech in which the lips show and move."""


class Delivery(Feature[Delivered]):
    id = "delivery"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return Speaking(self.side), Maybe(Lips(self.side))

    def compute(self, runtime: Runtime, talk: Talk, lips: LipMotion | None) -> Delivered:
        return delivered(talk, lips.measures("gap", "height") if lips else None)


def delivered(talk: Talk, opening: Track | None) -> Delivered:
    if talk.blocks is None or opening is None:
        return Delivered(np.zeros(len(SHIFTS)), 0.0, 0.0, 0.0)
    swing = opening.resampled(1 / STEP).band(FINE, COARSE)
    power = Track(np.square(swing.values).mean(axis=1, keepdims=True), swing.rate).smoothed(MOMENT)
    in_speech = power.at(np.flatnonzero(talk.speech) * STEP)[:, 0]
    seen = in_speech[np.isfinite(in_speech)]
    amount = float(np.sqrt(seen.sum() / max(len(seen), 1)))
    moving = np.interp(np.sqrt(seen) / (amount or 1), STOPPED, (0, 1)).sum() / len(in_speech)
    return Delivered(talk.blocks.mean(), float(talk.blocks.seconds.sum()), amount, float(moving))
