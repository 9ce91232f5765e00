"""How well the lips follow the sound, at every shift between the two.

A fitted table turns the sound's cues into the lip motion that they call for: three blends of the lip
measures at the pace of phones, and three at that of syllables. The curve is the mean of their correlations
with the motion seen, over the speech alone. `benchmarks/fit_sync.py` fits the table.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Maybe, Side, T
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.facts import Fact, has_pictures
from tfgeval.features.lips.motion import LipMotion, Lips, require_alike
from tfgeval.features.lips.paths import leading_components
from tfgeval.features.speech.acoustics import STEP, no_speech
from tfgeval.features.speech.cues import Cues, SoundCues
from tfgeval.features.speech.same_track import SameTrack, TrackMatch
from tfgeval.features.track import Track
from tfgeval.files import file_digest
from tfgeval.networks.runtime import Runtime

TABLE = Path(__file__).with_suffix(".json")
REACH = 60
SHIFTS = np.arange(-REACH, REACH + 1) * STEP
"""Seconds by which the sound is late."""
BLOCK = 100
LEAST_SECONDS = 0.6
STILL = 2e-4
"""Motion under this many eye distances is rounding, and correlates with nothing."""


@dataclass(frozen=True)
class Pace:
    """One band of tempo, between two Gaussian smoothings, with its share of the table."""

    fine: float
    coarse: float
    lags: Sequence[int]
    """The steps, before and after, whose cues count."""
    sound: Array
    """Lags x cues x blends."""
    lips: Array
    """Measures x blends."""
    weight: Array


@dataclass(frozen=True)
class Curves:
    """One row for each second that holds speech."""

    time: Array
    seconds: Array
    """Of speech in the block."""
    curve: Array
    """The correlation at each of `SHIFTS`."""

    def mean(self) -> Array:
        """The whole clip's curve."""
        return np.average(self.curve, axis=0, weights=self.seconds)


class FromTable(Feature[T]):
    """A feature that reads the fitted table."""

    def checksums(self) -> Mapping[str, str]:
        return {"sync_table": file_digest(TABLE)}


class SyncCurve(FromTable[Curves]):
    """The lips against the motion that the sound calls for."""

    id = "synccurve"
    version = 2
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return Cues(self.side), Lips(self.side)

    def compute(self, runtime: Runtime, cues: SoundCues, lips: LipMotion) -> Curves:
        return sync_curve(cues, lips.measures())


@dataclass(frozen=True)
class Talk:
    speech: Array
    """Whether each step of the sound is speech."""
    blocks: Curves | None
    """None where the lips do not show during it."""


class Speaking(Feature[Talk]):
    """A video with enough speech, for metrics that a system must not escape by losing the face."""

    id = "speaking"
    side: Side

    def requires(self) -> tuple[Fact, ...]:
        return (has_pictures(self.side),)

    def inputs(self) -> tuple[Feature, ...]:
        return Cues(self.side), Mesh(self.side), Maybe(SyncCurve(self.side))

    def compute(self, runtime: Runtime, cues: SoundCues, mesh: FaceMeshes, blocks: Curves | None) -> Talk:
        speech = cues.speech[: round(mesh.time[-1] / STEP) + 1]
        if not speech.any():
            raise no_speech(len(speech) * STEP)
        if blocks is None and speech.sum() * STEP < 2 * LEAST_SECONDS:
            raise Unmeasurable(f"the picture lasts through only {speech.sum() * STEP:.1f} s of speech")
        return Talk(speech, blocks)


class LagCurve(FromTable[Curves]):
    """The generated lips against the reference's, once the two sounds are in step."""

    id = "lagcurve"
    version = 2

    def inputs(self) -> tuple[Feature, ...]:
        return SameTrack(), Lips(REFERENCE), Lips(GENERATED)

    def compute(self, runtime: Runtime, track: TrackMatch, real: LipMotion, made: LipMotion) -> Curves:
        if np.isnan(track.lag):
            raise Unmeasurable("its sound is silent or not the reference's recording, so they share no clock")
        return lag_curve(real, made, float(track.lag))


@cache
def table() -> list[Pace]:
    paces = json.loads(TABLE.read_text("utf-8"))["paces"]
    arrays = ("sound", "lips", "weight")
    return [Pace(**pace | {name: np.array(pace[name]) for name in arrays}) for pace in paces]


def sync_curve(cues: SoundCues, measures: Track, paces: Sequence[Pace] | None = None) -> Curves:
    """The value of `SyncCurve`."""
    paces = paces or table()
    if not cues.speech.any():
        raise no_speech(len(cues.speech) * STEP)
    wanted = np.hstack([_called_for(Track(cues.cues, 1 / STEP), pace) for pace in paces])
    seen = _blended(at_steps(measures), paces)
    return correlate(wanted, seen, speech_weight(cues), np.concatenate([pace.weight for pace in paces]))


def lag_curve(real: LipMotion, made: LipMotion, lag: float) -> Curves:
    """The value of `LagCurve` for two values of `Lips`, where the generated sound is `lag` seconds later."""
    require_alike(real, made)
    if real.is_video:
        tracks, paces = [real.measures(), made.measures()], table()
    else:
        tracks, paces = _on_components(real.path, made.path)
    reference, generated = (track.resampled(1 / STEP) for track in tracks)
    time = np.arange(-REACH, len(reference.values) + REACH) * STEP
    late = _blended(Track(reference.at(time), 1 / STEP), paces)
    early = _blended(Track(generated.at(time + lag), 1 / STEP), paces)
    known = np.isfinite(late[:, 0]).astype(float)
    return correlate(np.nan_to_num(late), early, known, np.concatenate([pace.weight for pace in paces]))


def _on_components(real: Track, made: Track) -> tuple[list[Track], list[Pace]]:
    """A mesh has no named measures: the reference's leading components stand in, scaled to unit size."""
    if not real.known.any():
        raise Unmeasurable("no frame of the reference's mesh sequence is finite")
    axes = leading_components(real)
    power = (real.values[real.known] @ axes).var(axis=0) + 1e-30
    tracks = [Track(track.values @ axes / np.sqrt(power[0]), track.rate) for track in (real, made)]
    return tracks, [replace(pace, lips=np.eye(len(power)), weight=power) for pace in table()]


def _blended(measures: Track, paces: Sequence[Pace]) -> Array:
    blends = [
        Track(measures.values @ pace.lips, measures.rate).band(pace.fine, pace.coarse) for pace in paces
    ]
    return np.hstack([blend.values for blend in blends])


def at_steps(track: Track) -> Track:
    """At the middles of the sound's steps."""
    fine = track.resampled(1 / STEP)
    return Track(fine.at(fine.time + STEP / 2), fine.rate)


def speech_weight(cues: SoundCues) -> Array:
    """1 in speech and 0 in pauses, where lips move for other reasons."""
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d

    return gaussian_filter1d(maximum_filter1d(cues.speech.astype(float), 7), 3)


def lagged(values: Array, lag: int) -> Array:
    """Row `i` is row `i + lag`, or zero."""
    padded = np.pad(values, ((abs(lag), abs(lag)), (0, 0)))
    return padded[abs(lag) + lag :][: len(values)]


def _called_for(cues: Track, pace: Pace) -> Array:
    blends = [Track(cues.values @ part.astype(np.float32), cues.rate) for part in pace.sound]
    parts = zip(blends, pace.lags, strict=True)
    return np.sum([lagged(blend.band(pace.fine, pace.coarse).values, lag) for blend, lag in parts], axis=0)


def correlate(late: Array, early: Array, weight: Array, shares: Array) -> Curves:
    """The columns' correlations, blended by `shares`, for each delay of `late`. Only `early` may hold NaN.

    A shift at which less of the two overlaps scores lower, so that chance gains nothing from it.
    """
    known = np.isfinite(early).all(axis=1, keepdims=True)
    early = np.where(known, early, 0)
    weight = weight[:, None]
    products = _by_block(weight * late, early)
    overlap = _by_block(weight, known.astype(float))[..., 0]
    power_late = _by_block(weight * late**2, known.astype(float)).sum(axis=0).max(axis=0)
    power_early = _by_block(weight, early**2).sum(axis=0) + STILL**2 * overlap.sum(axis=0).max()
    parts = products / np.sqrt(power_late * power_early + 1e-30) @ (shares / shares.sum())
    seconds = overlap.max(axis=1) * STEP
    if (total := seconds.sum()) < LEAST_SECONDS:
        raise Unmeasurable(f"the lips show during only {total:.1f} s of speech; it needs {LEAST_SECONDS} s")
    kept = seconds > 0.05
    curve = parts[kept] * seconds[kept].sum() / seconds[kept, None]
    return Curves(np.flatnonzero(kept) * BLOCK * STEP, seconds[kept], curve)


def _by_block(late: Array, early: Array) -> Array:
    """Blocks x shifts x columns: the sums of `late[i] * early[i - shift]` over each block of `late`."""
    blocks = -(-len(late) // BLOCK)
    late = np.pad(late, ((0, blocks * BLOCK - len(late)), (0, 0))).reshape(blocks, BLOCK, -1)
    early = early[: blocks * BLOCK + REACH]
    early = np.pad(early, ((REACH, blocks * BLOCK + REACH - len(early)), (0, 0)))
    shifted = (
        early[start:][: blocks * BLOCK].reshape(blocks, BLOCK, -1) for start in range(2 * REACH, -1, -1)
    )
    return np.stack([np.einsum("bic,bic->bc", late, window) for window in shifted], axis=1)
