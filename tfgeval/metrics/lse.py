"""SyncNet's lip-sync scores, as `syncnet-python` computes them.

For each shift of the sound by -15 to 15 frames, take the mean Euclidean distance between the embeddings
of lips and sound. `lse_d` is the least of those 31 means and `lse_c` is their median minus the least.
`lse_offset` is the best shift in ms, positive when the sound is late.

A clip's value is the mean over its face tracks, weighted by their length. Every clip counts equally.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED
from tfgeval.features.syncnet.distances import SyncDistances, WindowDistances
from tfgeval.metrics.base import Metric, Rows
from tfgeval.networks.syncnet import FPS, SHIFTS, WINDOW, shift_distances
from tfgeval.notices import Notice

UPSTREAM_FEWEST_FRAMES = 100
UPSTREAM_SMALLEST_FACE = 100
LEAST_SHARE_SCORED = 0.9


def lse_d(lips: Array, sound: Array) -> float:
    """From the two embeddings of one track, each windows x features."""
    return float(_distance(shift_distances(lips, sound)).mean())


def lse_c(lips: Array, sound: Array) -> float:
    return float(_confidence(shift_distances(lips, sound)).mean())


def lse_offset(lips: Array, sound: Array) -> float:
    return float(_offset(shift_distances(lips, sound)).mean())


def _ranked(distances: Array) -> Array:
    return np.argsort(distances.mean(axis=0, dtype=float), kind="stable")


def _distance(distances: Array) -> Array:
    return distances[:, _ranked(distances)[0]].astype(float)


def _confidence(distances: Array) -> Array:
    return distances[:, _ranked(distances)[len(SHIFTS) // 2]] - _distance(distances)


def _offset(distances: Array) -> Array:
    return np.full(len(distances), SHIFTS[_ranked(distances)[0]] * 1000 / FPS)


def _measure(per_window: Callable[[Array], Array], windows: WindowDistances) -> Rows:
    starts = np.flatnonzero(np.diff(windows.track)) + 1
    value = np.concatenate([per_window(track) for track in np.split(windows.distances, starts)])
    weight = np.full(len(value), 1 / len(value))
    return Rows(windows.tick / FPS, value, weight, notices=list(_notices(windows)))


def _notices(windows: WindowDistances) -> Iterator[Notice]:
    lengths = np.unique(windows.track, return_counts=True)[1] + WINDOW
    if lengths.sum() < LEAST_SHARE_SCORED * windows.ticks:
        yield Notice(
            code="syncnet_partial",
            message=f"SyncNet scored {lengths.sum()} of {windows.ticks} frames; "
            "the others lack a steady face or sound.",
        )
    size = windows.face_size.mean()
    if np.isnan(size):  # the route for crops has no lower limits
        return
    if lengths.min() <= UPSTREAM_FEWEST_FRAMES:
        yield Notice(
            code="short_track",
            message=f"SyncNet scored a face track of {lengths.min()} frames. The original pipeline drops "
            f"those of {UPSTREAM_FEWEST_FRAMES} or fewer, whose scores are less steady.",
        )
    if size <= UPSTREAM_SMALLEST_FACE:
        yield Notice(
            code="small_face",
            message=f"SyncNet scored a face of {size:.0f} px. The original pipeline drops faces of "
            f"{UPSTREAM_SMALLEST_FACE} px or less.",
        )


_metric = partial(Metric, aspect="sync", inputs=(SyncDistances(GENERATED),), beside_reference=True)

METRICS = (
    _metric(
        name="lse_c",
        label="Sync-C",
        aliases=("sync_c", "sync_conf", "avconf"),
        summary="SyncNet's confidence that lips and sound belong together",
        direction="higher",
        measure=partial(_measure, _confidence),
        tolerance=0.2,
        bounds=(0, None),
    ),
    _metric(
        name="lse_d",
        label="Sync-D",
        aliases=("sync_d", "sync_dist"),
        summary="SyncNet's distance between lips and sound at the best shift",
        direction="lower",
        measure=partial(_measure, _distance),
        tolerance=0.2,
        bounds=(0, None),
    ),
    _metric(
        name="lse_offset",
        label="SyncNet offset",
        summary="How late the sound is, by the network SyncNet; negative is early",
        unit="ms",
        direction="zero",
        measure=partial(_measure, _offset),
        tolerance=30,
        bounds=(SHIFTS[0].item() * 1000 / FPS, SHIFTS[-1].item() * 1000 / FPS),
        digits=0,
    ),
)
