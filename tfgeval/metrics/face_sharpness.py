"""How sharp the eyes and mouth are, with no frame to compare with and whatever the picture's size.

It is the percentage by which edges are steeper after slight smoothing than after strong smoothing. Grain does
not raise it. Sharpening does, so the best value is the real face's.
"""

from tfgeval.features.base import GENERATED
from tfgeval.features.picture.face_look import FaceLook, Looks
from tfgeval.metrics.base import Metric, Rows


def _measure(looks: Looks) -> Rows:
    looks.require_face()
    return Rows(looks.time, looks.sharpness)


METRICS = (
    Metric(
        name="face_sharpness",
        label="Face sharpness",
        summary="How sharp the edges of the eyes and mouth are; blur lowers it",
        aspect="picture",
        unit="%",
        direction="reference",
        inputs=(FaceLook(GENERATED),),
        measure=_measure,
        beside_reference=True,
        tolerance=2,
        relative_tolerance=0.07,
        digits=1,
    ),
)
