"""Identity: the cosine between embeddings of the generated face and the real one.

Each generated frame is set against the matching frame of the reference. Where frames do not correspond (a
source photo, other speech, another view), it is set against the reference's mean embedding. Keeping still
raises that, so the real video's own value stands beside it. The drift is the mean of a clip's last quarter
minus that of its first: negative when the likeness fades.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Maybe, Timed
from tfgeval.features.face.embedding import FaceEmbedding
from tfgeval.features.timeline import FramePairs, Pairing
from tfgeval.figures import Line, Plot
from tfgeval.metrics.base import Metric, Rows

DRIFT_SECONDS = 2.0
PLOT_POINTS = 60


def likeness(reference: Array, generated: Array) -> Array:
    """The cosine between each generated unit vector and the mean direction of the reference's."""
    centre = np.nansum(reference, axis=0, dtype=float)
    return np.einsum("ij,j->i", generated, centre / np.linalg.norm(centre))


def measure(reference: Timed, generated: Timed, pairing: FramePairs | None) -> Rows:
    real, made = reference.value, generated.value
    for side, vectors in ((REFERENCE, real), (GENERATED, made)):
        if np.isnan(vectors[:, 0]).all():
            raise Unmeasurable(f"no face was found in the {side} clip")
    if len(real) == 1 and np.array_equal(real, made):
        raise Unmeasurable("a photo is set against itself")
    if pairing is None or len(real) == 1:
        time, cosine = generated.time, likeness(real, made)
    elif np.array_equal(real, made, equal_nan=True):  # the real video's own value; `pairing` is not of it
        time, cosine = generated.time, np.einsum("ij,ij->i", real, real, dtype=float)
    else:
        time = pairing.time
        cosine = np.einsum("ij,ij->i", real[pairing.reference], made[pairing.generated], dtype=float)
    if not (shown := np.isfinite(cosine)).any():
        raise Unmeasurable("no frame shows a face in both clips")
    return Rows(time[shown], cosine[shown].clip(-1, 1))


def measure_drift(reference: Timed, generated: Timed, pairing: FramePairs | None) -> Rows:
    rows = measure(reference, generated, pairing)
    start, end = rows.time[[0, -1]]
    if end - start < DRIFT_SECONDS:
        raise Unmeasurable(f"the face shows for under {DRIFT_SECONDS:g} s, too short for a drift")
    quarter = (end - start) / 4
    first, last = (
        rows.value[rows.time <= start + quarter].mean(),
        rows.value[rows.time >= end - quarter].mean(),
    )
    time, cosine = (
        [round(part.mean(), 4) for part in np.array_split(track, min(PLOT_POINTS, len(track)))]
        for track in (rows.time, rows.value)
    )
    middles = [start + quarter / 2, end - quarter / 2]
    lines = [
        Line(label="likeness", x=time, y=cosine),
        Line(label="first and last quarter", x=middles, y=[first, last], marks=[0, 1]),
    ]
    plot = Plot(title="Identity over time", x_label="seconds", y_label="cosine", lines=lines)
    return Rows(np.zeros(1), np.array([last - first]), figures=[plot])


def _pair(name: str, label: str, network: str, reference: FaceEmbedding) -> tuple[Metric, Metric]:
    inputs = (reference, FaceEmbedding(GENERATED, reference.network), Maybe(Pairing()))
    return (
        Metric(
            name=name,
            label=label,
            aliases=("csim", "id_sim") if name == "identity" else (),
            aspect="identity",
            summary=f"Likeness to the real face, by {network}",
            direction="higher",
            inputs=inputs,
            measure=measure,
            beside_reference=True,
            tolerance=0.01,
            bounds=(-1, 1),
        ),
        Metric(
            name=f"{name}_drift",
            label=f"{label} drift",
            aspect="identity",
            summary=f"Change in {name} from a clip's first quarter to its last",
            direction="zero",
            inputs=inputs,
            measure=measure_drift,
            tolerance=0.02,
            bounds=(-2, 2),
        ),
    )


METRICS = (
    *_pair("identity", "CSIM", "ArcFace (non-commercial weights)", FaceEmbedding(REFERENCE, "arcface")),
    *_pair("identity_dino", "CSIM (DINOv2)", "DINOv2", FaceEmbedding(REFERENCE, "dinov2")),
)
