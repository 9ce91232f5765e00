"""How far the skin's colour is from the real person's, with no frame to compare with.

It is the distance in CIELAB from the median colour of the reference, a video or a photo. About 2 can just be
seen. Without a reference it is the distance from the nearest colour that skin of any tone has in white light.
"""

import numpy as np

from tfgeval.arrays import Array
from tfgeval.features.base import GENERATED, REFERENCE, Maybe
from tfgeval.features.picture.face_look import FaceLook, Looks
from tfgeval.metrics.base import Metric, Rows

SKIN_HUES = np.radians([15, 80])
SKIN_CHROMAS = (8, 50)


def distance_from_skin(colours: Array) -> Array:
    """For CIELAB colours, (..., 3). Lightness does not count."""
    point = colours[..., 1] + 1j * colours[..., 2]
    middle, reach = SKIN_HUES.mean(), np.ptp(SKIN_HUES) / 2
    point = point * np.exp(-1j * middle)
    hue = np.clip(np.angle(point), -reach, reach)
    chroma = np.clip((point * np.exp(-1j * hue)).real, *SKIN_CHROMAS)
    return np.abs(point - chroma * np.exp(1j * hue))


def _measure(made: Looks, real: Looks | None) -> Rows:
    made.require_face()
    if real is None or np.isnan(real.colour).all():
        return Rows(made.time, distance_from_skin(made.colour), basis="norms")
    distance = np.linalg.norm(made.colour - np.nanmedian(real.colour, axis=0), axis=1)
    return Rows(made.time, distance, basis="real")


METRICS = (
    Metric(
        name="face_colour",
        label="Skin colour error",
        aliases=("face_color",),
        summary="How far the skin's colour is from the real person's; about 2 can just be seen",
        aspect="picture",
        unit="ΔE",
        direction="lower",
        inputs=(FaceLook(GENERATED), Maybe(FaceLook(REFERENCE))),
        measure=_measure,
        tolerance=2,
        bounds=(0, None),
        digits=1,
    ),
)
