"""How much a head, its brows and its eyelids move in a clip, and how much the head shakes.

A speed is taken after smoothing. Whatever is too fast for a head is shake or the tracker's noise, and the
share of it that the smoothing lets through is taken off, so that grain does not pass for motion.
"""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import Feature, Side
from tfgeval.features.face.head import Head, HeadMotion
from tfgeval.features.track import Track
from tfgeval.networks.runtime import Runtime

SLOW_SIGMA, FAST_SIGMA = 0.12, 0.06
STOPPED = 0.25
"""Percent of the eye distance a second. The stillest real head travels faster in any half second."""
_ROLL_ARM = np.radians(50)
"""How far a degree of roll moves an eye's outer corner, in percent of the eye distance."""


@dataclass(frozen=True)
class Amounts:
    turning: float
    """Of yaw and pitch, in degrees a second. Moving a photo about gives none."""
    travel: float
    """In percent of the eye distance a second."""
    brows: float
    """In the same unit."""
    lids: float
    """The root mean square of how far the eyes are shut, in percent of their usual opening."""
    shake: float
    """In percent of the eye distance."""
    moving: float
    """The share of the time in which the head has not stopped."""
    seconds: float


class Liveliness(Feature[Amounts]):
    id = "liveliness"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Head(self.side),)

    def compute(self, runtime: Runtime, head: HeadMotion) -> Amounts:
        return amounts_of(head)


def amounts_of(head: HeadMotion) -> Amounts:
    rate, angles = head.place.rate, head.angles.values
    in_picture = Track(np.column_stack([head.place.values, _ROLL_ARM * angles[:, 2]]), rate)
    return Amounts(
        turning=_amount(Track(angles[:, :2], rate)),
        travel=_amount(head.place),
        brows=_amount(head.brows),
        lids=float(100 * np.sqrt(np.nanmean(_shut(head.lids) ** 2))),
        shake=float(np.nanmean(_sizes(_fast(in_picture)))),
        moving=_moving(in_picture),
        seconds=float(head.place.known.sum() / rate),
    )


def _amount(track: Track) -> float:
    pulse = Track(np.eye(2 * round(track.rate) + 9)[:, [round(track.rate) + 4]], track.rate)
    leak = np.nansum(_velocity(pulse).values ** 2) / max(np.nansum(_fast(pulse).values ** 2), 1e-9)
    speed, noise = np.nanmean(_sizes(_velocity(track))), np.nanmean(_sizes(_fast(track)))
    return float(np.sqrt(max(speed**2 - leak * noise**2, 0)))


def _velocity(track: Track) -> Track:
    return track.smoothed(SLOW_SIGMA).by_run(lambda run: np.gradient(run, axis=0) * track.rate)


def _fast(track: Track) -> Track:
    """Smoothing is taken off twice, so that a quick nod leaves little."""
    for _ in range(2):
        track = Track(track.values - track.smoothed(FAST_SIGMA).values, track.rate)
    return track


def _sizes(track: Track) -> Array:
    return np.linalg.norm(track.values, axis=1)


def _shut(lids: Track) -> Array:
    """Against the eyes' usual opening in the second around each frame."""
    from scipy.ndimage import percentile_filter

    usual = lids.by_run(lambda run: percentile_filter(run, 70, (max(round(lids.rate), 1), 1)))
    return np.maximum(1 - lids.values / np.maximum(usual.values, 0.1), 0) * (usual.values > 0.1)


def _moving(track: Track) -> float:
    """A frame has stopped if it lies in any half second that is slower than `STOPPED` throughout."""
    from scipy.ndimage import grey_closing

    speed = Track(_sizes(_velocity(track))[:, None], track.rate)
    fastest = speed.by_run(lambda run: grey_closing(run, (round(track.rate / 2) | 1, 1)))
    return float((fastest.values[speed.known] > STOPPED).mean())
