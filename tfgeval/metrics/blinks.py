"""How often the eyes blink, and for how long. Each is best near the real video's own value.

Openness is the gap between the lids over the eye's width, averaged over both eyes. A blink is a dip of at
least 35% against the half second before it and the half second after. Its duration is its width at half
depth.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED
from tfgeval.features.face.landmarks import openness
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.stretches import stretches
from tfgeval.metrics.base import Metric, Rows

DEPTH = 0.35
LEAST_DIP = 0.06
"""In eye widths. Without it, the noise on closed eyes would count."""
REACH_SECONDS = 0.5
ROW_SECONDS = 1.0


def find_blinks(time: Array, opened: Array) -> tuple[Array, Array]:
    """The time and duration, in seconds, of each blink in an unbroken track."""
    from scipy.signal import find_peaks

    reach = round(REACH_SECONDS / np.median(np.diff(time)))
    closed = -opened.astype(float) + 1e-12 * np.arange(len(opened))  # of equal depths, one is the deepest
    peaks, dips = find_peaks(closed, prominence=LEAST_DIP, width=0, wlen=2 * reach + 1)
    deep = dips["prominences"] >= DEPTH * (opened[peaks] + dips["prominences"])
    start, end = (
        np.interp(dips[edge][deep], np.arange(len(time)), time) for edge in ("left_ips", "right_ips")
    )
    return time[peaks[deep]], end - start


def measure_rate(mesh: FaceMeshes) -> Rows:
    time, opened = mesh.time, openness(mesh.shapes)
    count, seconds = np.zeros(len(time)), np.zeros(len(time))
    for part in stretches(time, mesh.found):
        count[np.searchsorted(time, find_blinks(time[part], opened[part])[0])] = 1
        seconds[part] = np.gradient(time[part])
    slots, row = np.unique(time[seconds > 0] // ROW_SECONDS, return_inverse=True)
    blinks, weight = (np.bincount(row, track[seconds > 0]) for track in (count, seconds))
    return Rows(slots * ROW_SECONDS, 60 * blinks / weight, weight)


def measure_duration(mesh: FaceMeshes) -> Rows:
    time, opened = mesh.time, openness(mesh.shapes)
    when, seconds = np.hstack([find_blinks(time[part], opened[part]) for part in stretches(time, mesh.found)])
    if not len(when):
        raise Unmeasurable("the eyes never blink")
    return Rows(when, 1000 * seconds)


METRICS = (
    Metric(
        name="blink_rate",
        label="Blink rate",
        aspect="motion",
        summary="Blinks in a minute",
        unit="/min",
        direction="reference",
        inputs=(Mesh(GENERATED),),
        measure=measure_rate,
        beside_reference=True,
        tolerance=5,
        bounds=(0, None),
        digits=1,
    ),
    Metric(
        name="blink_duration",
        label="Blink length",
        aspect="motion",
        summary="Length of a blink, at half its depth",
        unit="ms",
        direction="reference",
        inputs=(Mesh(GENERATED),),
        measure=measure_duration,
        beside_reference=True,
        tolerance=30,
        bounds=(0, None),
        digits=0,
    ),
)
