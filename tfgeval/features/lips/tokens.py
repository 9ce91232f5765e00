"""Vowel-consonant-vowel tokens, and the lip paths that they are measured on.

Noise in landmarks lengthens a path, which would reward flicker. A video's path is therefore smoothed, brought
to one rate and projected onto the reference's leading components. A mesh sequence is taken as it is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfgeval.arrays import Array, Arrays
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Context, Feature, Maybe, Side
from tfgeval.features.face.landmarks import LIPS
from tfgeval.features.inputs import SamePerformance
from tfgeval.features.lips.motion import Lips, is_video, path_of, require_alike
from tfgeval.features.speech.alignment import Alignment
from tfgeval.features.speech.phones import CONSONANTS, UNKNOWN, VOWELS
from tfgeval.features.speech.same_track import SameTrack
from tfgeval.features.timeline import Pairing
from tfgeval.features.track import Track
from tfgeval.options import Options

LIP_SIGMA = 0.04
VIDEO_RATE = 25.0
COMPONENTS = 3
DRIFT_SIGMA = 0.2
LEAST_MOTION = 0.005
"""In eye distances. The ratio is blind to gain, so it would take a still mouth's noise for lively speech."""
TOUCHING = 0.011
"""Seconds between two phones that are rounding, not a pause."""
WITHIN, ACROSS, NO_WORDS = 1, 0, -1


@dataclass(frozen=True)
class Tokens(Feature):
    """Per token: its phones' `centres` (n x 3, seconds), its `consonant` and its `scope` among the words.

    Also the `path` at its `rate`, and the number of `unknown` stretches of speech.
    """

    side: Side
    version = 2

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return Lips(self.side), Alignment(self.side), Maybe(Lips(REFERENCE))

    def compute(self, context: Context, lips: Arrays, phones: Arrays, real: Arrays | None) -> Arrays:
        path = treated(lips, real if real and is_video(real) else lips)
        if is_video(lips) and (size := motion(path)) < LEAST_MOTION:
            raise Unmeasurable(
                f"the lips move by {size:.2%} of the eye distance, which is the tracker's noise"
            )
        return find_tokens(phones) | {"path": path.values, "rate": np.array(path.rate)}


@dataclass(frozen=True)
class RealPath(Feature):
    """The reference's `path` and `rate`, as for `Tokens`. It shows at `t - lag` what is said at `t`."""

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return SamePerformance(), Lips(REFERENCE), Lips(GENERATED), Maybe(SameTrack()), Maybe(Pairing())

    def settings(self, options: Options) -> tuple[str, ...]:
        return ("shift",) if options.lip_vertices and options.shift else ()

    def compute(
        self, context: Context, _: bool, real: Arrays, made: Arrays, track: Any, pairs: Any
    ) -> Arrays:
        require_alike(real, made)
        if track and np.isfinite(track["lag"]):
            lag = track["lag"]
        elif pairs:
            lag = np.median(pairs["time"] - pairs["reference"] / real["rate"]) * bool(context.options.shift)
        else:
            lag = 0.0 if is_video(real) else -context.options.shift / real["rate"]
        path = treated(real, real)
        return {"path": path.values, "rate": np.array(path.rate), "lag": np.array(lag, float)}


def find_tokens(phones: Arrays) -> Arrays:
    """Every consonant between two vowels, with no pause in between."""
    vowel, consonant = np.isin(phones["phone"], VOWELS), np.isin(phones["phone"], CONSONANTS)
    joined = phones["start"][1:] - phones["end"][:-1] < TOUCHING
    middle = 1 + np.flatnonzero(vowel[:-2] & consonant[1:-1] & vowel[2:] & joined[:-1] & joined[1:])
    three = middle[:, None] + np.arange(-1, 2)
    words = phones["word"][three]
    return {
        "centres": (phones["start"] + phones["end"])[three] / 2,
        "consonant": phones["label"][middle],
        "scope": np.select([words.min(axis=1) < 0, np.ptp(words, axis=1) == 0], [NO_WORDS, WITHIN], ACROSS),
        "unknown": np.sum(phones["phone"] == UNKNOWN),
    }


def treated(lips: Arrays, basis: Arrays) -> Track:
    """The path to measure, on the components of `basis`."""
    if not is_video(lips):
        return path_of(lips)
    axes = leading_components(path_of(basis).smoothed(LIP_SIGMA))
    path = path_of(lips)
    return Track(path.values @ axes, path.rate).smoothed(LIP_SIGMA).resampled(VIDEO_RATE)


def motion(path: Track) -> float:
    """How far a lip point strays from its drift, as the RMS over the liveliest quarter of frames."""
    squares = np.square(path.values - path.smoothed(DRIFT_SIGMA).values)[path.known].sum(axis=1)
    return (
        float(np.sqrt(np.sort(squares)[len(squares) * 3 // 4 :].mean() / len(LIPS))) if len(squares) else 0.0
    )


def leading_components(path: Track) -> Array:
    """Dimensions x `COMPONENTS`, the largest first."""
    known = path.values[path.known]
    known = known - known.mean(axis=0)
    return np.linalg.eigh(known.T @ known)[1][:, ::-1][:, :COMPONENTS]
