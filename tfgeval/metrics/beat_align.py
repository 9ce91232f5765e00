"""Whether the head comes to rest on the beats of the sound, in the form of Bailando (Li et al., 2022).

For each onset of the sound it is exp(-d^2 / 2 sigma^2), with d the time to the nearest minimum of the head's
angular speed. More minima score higher wherever they fall. So `beat_align_shuffled` gives the mean over all
shifts of the motion in time, and the score itself is best near the real video's.
"""

from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Feature, Side, Timed
from tfgeval.features.face.head import Head, HeadMotion
from tfgeval.features.inputs import Sound
from tfgeval.features.speech import acoustics
from tfgeval.features.track import Track
from tfgeval.figures import Table
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.runtime import Runtime

SIGMA = 0.1
POSE_SIGMA = 0.08
LEAST_DIP = 0.5
"""Degrees a second. Without it, the noise on a still head would be full of minima."""
LEAST_RISE = 1.5
"""In nats of power, averaged over the bands: about 6 dB."""
RISE_STEPS, APART_STEPS = 5, 12


def onsets(samples: Array) -> Array:
    """The seconds at which the sound's bands rise most steeply."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import find_peaks

    found = [np.zeros(0)]
    for start, bands in acoustics.stretches(samples):
        bands = uniform_filter1d(acoustics.without_dead_air(bands)[0], 3, axis=0)
        rise = np.maximum(bands[RISE_STEPS:] - bands[:-RISE_STEPS], 0).mean(axis=1)
        peaks = find_peaks(rise, height=LEAST_RISE, distance=APART_STEPS)[0]
        found.append((start + peaks + (RISE_STEPS + 1) / 2) * acoustics.STEP)
    return np.concatenate(found)


def rests(angles: Track) -> Array:
    """The seconds at which the head's angular speed has a minimum."""
    from scipy.signal import find_peaks

    smooth, found = angles.smoothed(POSE_SIGMA).values, [np.zeros(0)]
    for run in angles.runs():
        speed = np.linalg.norm(np.gradient(smooth[run], axis=0), axis=1) * angles.rate
        found.append(angles.time[run][find_peaks(-speed, prominence=LEAST_DIP)[0]])
    return np.concatenate(found)


def nearness(beats: Array, rests: Array) -> Array:
    """For each beat, from 1 on a rest to 0 far from any. `rests` is sorted."""
    bounded = np.concatenate([[-np.inf], rests, [np.inf]])
    after = np.searchsorted(bounded, beats)
    distance = np.minimum(bounded[after] - beats, beats - bounded[after - 1])
    return np.exp(-((distance / SIGMA) ** 2) / 2)


class Beats(Feature[Timed]):
    """For each onset at which the face shows: its nearness to a rest, and that of an average frame."""

    id = "beats"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return Head(self.side), Sound(self.side)

    def compute(self, runtime: Runtime, head: HeadMotion, samples: Array) -> Timed:
        angles, beats = head.angles, onsets(samples)
        if not len(beats := beats[np.isfinite(angles.at(beats)[:, 0])]):
            raise Unmeasurable("the sound has no onset while the face shows")
        stops = rests(angles)
        chance = nearness(angles.time[angles.known], stops).mean()
        return Timed(beats, np.column_stack([nearness(beats, stops), np.full(len(beats), chance)]))


def _aligned(beats: Timed) -> Rows:
    table = Table(
        title="Beats against chance",
        caption="Only what lies above the value for shuffled motion comes from timing.",
        columns=["Motion", "Beat Align"],
        rows=[["As it is", round(beats.value[:, 0].mean(), 3)], ["Shuffled", round(beats.value[0, 1], 3)]],
    )
    return Rows(beats.time, beats.value[:, 0], figures=[table])


_metric = partial(Metric, aspect="motion", inputs=(Beats(GENERATED),), beside_reference=True, bounds=(0, 1))

METRICS = (
    _metric(
        name="beat_align",
        label="BAS",
        aliases=("bas", "beat_align_score"),
        summary="How near to each onset of the sound the head comes to rest",
        direction="reference",
        measure=_aligned,
        tolerance=0.1,
    ),
    _metric(
        name="beat_align_shuffled",
        label="BAS (shuffled)",
        summary="What beat_align would be if the head's motion were shifted in time at random",
        direction="none",
        measure=lambda beats: Rows(beats.time, beats.value[:, 1]),
        gate="never",
    ),
)
