"""How much the head turns, and how smoothly it moves. Each is best near the real video's own value.

The pose of each frame is a similarity fit on the mesh's rigid points. Its smooth path is a parabola through
the poses around each frame (Gaussian weights, sigma 100 ms). `head_motion` is that path's angular speed.
`head_jitter` is how far the head lies off the path in the picture, in percent of the eye distance.
"""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED
from tfgeval.features.face.landmarks import RIGID, Similarity, eye_distance, similarity_fit
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.features.face.pose import cuts
from tfgeval.features.face.stretches import stretches
from tfgeval.metrics.base import Metric, Rows

SIGMA_SECONDS = 0.1


def local_parabola(time: Array, values: Array, derivative: int) -> Array:
    """At each time, the value (0) or slope (1) of the weighted least-squares parabola, for any steps."""
    reach = round(3 * SIGMA_SECONDS / np.median(np.diff(time)))
    near = np.arange(len(time))[:, None] + np.arange(-reach, reach + 1)
    index = near.clip(0, len(time) - 1)
    offset = time[index] - time[:, None]
    root = np.exp(-((offset / SIGMA_SECONDS) ** 2) / 4) * (near == index)
    taps = np.linalg.pinv(offset[..., None] ** np.arange(3) * root[..., None])[:, derivative] * root
    terms = (np.einsum("i,i...->i...", tap, values[at]) for tap, at in zip(taps.T, index.T, strict=True))
    return reduce(np.add, terms)


def angular_speed(time: Array, points: Array) -> Array:
    """Degrees a second. A rotation matrix changes at sqrt(2) times its angular speed."""
    change = local_parabola(time, _pose(points).rotation, 1)
    return np.degrees(np.linalg.norm(change, axis=(1, 2)) / np.sqrt(2))


def jitter(time: Array, points: Array) -> Array:
    head = _pose(points)(points[0, RIGID])[..., :2]
    return (
        100 * np.linalg.norm(head - local_parabola(time, head, 0), axis=2).mean(axis=1) / eye_distance(points)
    )


def _pose(points: Array) -> Similarity:
    return similarity_fit(points[0, RIGID], points[:, RIGID])


def measure(quantity: Callable[[Array, Array], Array], mesh: FaceMeshes) -> Rows:
    time, shapes = mesh.time, mesh.shapes
    parts = stretches(time, mesh.found & ~cuts(shapes))
    values = [quantity(time[part], shapes[part[0] : part[-1] + 1]) for part in parts]
    return Rows(time[np.concatenate(parts)], np.concatenate(values))


METRICS = tuple(
    Metric(
        name=name,
        label=name.replace("_", " ").capitalize(),
        aspect="motion",
        summary=summary,
        unit=unit,
        direction="reference",
        inputs=(Mesh(GENERATED),),
        measure=partial(measure, quantity),
        beside_reference=True,
        tolerance=tolerance,
        relative_tolerance=0.1,
        bounds=(0, None),
        digits=2,
        version=2,
    )
    for name, summary, unit, quantity, tolerance in (
        ("head_motion", "How fast the head turns", "°/s", angular_speed, 1),
        ("head_jitter", "How far the head strays from a smooth path", "%", jitter, 0.05),
    )
)
