"""Where the generated clip's sound lies in the reference's, if both are one recording."""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED, REFERENCE, Feature
from tfgeval.features.facts import SAME_SPEECH, Fact
from tfgeval.features.inputs import Sound
from tfgeval.media.sound import RATE
from tfgeval.networks.runtime import Runtime

BLOCK = 4 * RATE
REACH = 2 * RATE
SLACK = RATE // 200
ALIKE = 0.2
"""The correlation of the whitened waveforms: near 1 for a re-encode and under 0.1 for other speech."""
_LOWEST, _HIGHEST = 100, 3500


@dataclass(frozen=True)
class TrackMatch:
    lag: float
    """Seconds by which the generated sound is later than the reference's; NaN for another recording."""
    throughout: bool
    """Whether every audible part of it is in the reference's at that lag."""


class SameTrack(Feature[TrackMatch]):
    id = "sametrack"

    def requires(self) -> tuple[Fact, ...]:
        return (SAME_SPEECH,)

    def inputs(self) -> tuple[Feature, ...]:
        return Sound(REFERENCE), Sound(GENERATED)

    def compute(self, runtime: Runtime, reference: Array, generated: Array) -> TrackMatch:
        return TrackMatch(*sound_lag(reference, generated))


def sound_lag(reference: Array, generated: Array) -> tuple[float, bool]:
    """Re-encoding, gain, filtering and moderate noise do not disturb it."""
    blocks = np.array_split(generated, max(1, round(len(generated) / BLOCK)))
    starts = np.cumsum([0, *map(len, blocks)])
    power = np.array([block.var() for block in blocks])
    audible = np.flatnonzero(power > 0.02 * power.max())
    if not len(audible):
        return np.nan, False
    top = int(power.argmax())
    if (lag := _find(reference, blocks[top], starts[top])) is None:
        return np.nan, False
    alike = [_match(reference, blocks[i], starts[i] - lag, SLACK)[0] > ALIKE for i in audible]
    if np.mean(alike) < 0.5:
        return np.nan, False
    covered = min(len(generated), len(reference) + lag) - max(lag, 0) > len(generated) - RATE // 2
    return lag / RATE, covered and all(alike)


def _find(reference: Array, block: Array, start: int) -> int | None:
    """The lag of the match nearest to `start`."""
    places = range(start % REACH - REACH, len(reference), REACH)
    for place in sorted(places, key=lambda place: abs(place - start)):
        likeness, lag = _match(reference, block, place, REACH)
        if likeness > ALIKE:
            return start - place + lag
    return None


def _match(reference: Array, block: Array, start: int, reach: int) -> tuple[float, int]:
    """The peak of the phase-transform correlation within `reach` samples of `start`, and its lag."""
    from scipy import fft

    first, stop = start - reach, start + len(block) + reach
    around = np.zeros(stop - first, np.float32)
    piece = reference[max(first, 0) : max(stop, 0)]
    around[max(-first, 0) :][: len(piece)] = piece
    size = fft.next_fast_len(len(around), real=True)
    cross = fft.rfft(around, size) * fft.rfft(block, size).conj()
    hertz = fft.rfftfreq(size, 1 / RATE)
    kept = (hertz > _LOWEST) & (hertz < _HIGHEST)
    curve = np.abs(fft.irfft(kept * cross / (np.abs(cross) + 1e-20), size)[: 2 * reach + 1]) / kept.mean()
    return float(curve.max()), reach - int(curve.argmax())
