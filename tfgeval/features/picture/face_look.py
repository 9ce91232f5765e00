"""How the face looks in every fifth frame: its size-free sharpness and the colour of its skin.

Neither needs a frame to compare with. The face is first brought to 80 px between the outer eye corners.
"""

from dataclasses import dataclass

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Feature, FrameFeature, Frames
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS_OUTER, eye_distance
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.networks.runtime import Runtime

STRIDE = 5
EYE_PIXELS = 80
FINE, COARSE = 0.7, 2.5
"""The two smoothings, in those pixels, whose slopes are compared."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SKIN = np.array([50, 280, 101, 330, 36, 266, 6, 195, 9])
"""On the cheeks, the nose and between the brows, where no beard grows."""

_SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


@dataclass(frozen=True)
class Looks:
    """One row for each frame that was looked at; NaN where it shows no face."""

    time: Array
    eyes: Array
    """The `sharpness` around the eyes."""
    mouth: Array
    colour: Array
    """Of the skin, as CIELAB."""

    @property
    def sharpness(self) -> Array:
        return (self.eyes + self.mouth) / 2

    def require_face(self) -> None:
        if np.isnan(self.eyes).all():
            raise Unmeasurable("no face was found")


class FaceLook(FrameFeature[Looks]):
    id = "facelook"

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def extract(self, runtime: Runtime, frames: Frames, mesh: FaceMeshes) -> Looks | None:
        if not len(taken := np.flatnonzero(frames.index % STRIDE == 0)):
            return None
        rows = np.array([_look(frames.pixels[number], mesh.points[number]) for number in taken])
        return Looks(frames.time[taken], rows[:, 0], rows[:, 1], rows[:, 2:])


def sharpness(grey: Array) -> float:
    """By how many percent the edges are steeper after slight smoothing than after strong smoothing.

    It is 0 for a picture without detail. Only slope along the coarse edges counts, so grain averages out.
    """
    from scipy.ndimage import gaussian_filter

    fine, coarse = (
        np.array(np.gradient(gaussian_filter(grey, sigma)))[:, 4:-4, 4:-4] for sigma in (FINE, COARSE)
    )
    strength = np.square(coarse).sum(axis=0)
    along = (fine * coarse).sum(axis=0)
    return float(100 * (strength * (along - strength)).sum() / (np.square(strength).sum() + 1e-6))


def cielab(rgb: Array) -> Array:
    """From sRGB in 0 to 255, under daylight (D65)."""
    share = rgb / 255
    linear = np.where(share > 0.04045, ((share + 0.055) / 1.055) ** 2.4, share / 12.92)
    xyz = _SRGB_TO_XYZ @ linear / _SRGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def _look(image: Image, points: Array) -> Array:
    if np.isnan(points[0, 0]):
        return np.full(5, np.nan)
    image, step = np.ascontiguousarray(image), float(eye_distance(points)) / EYE_PIXELS
    eyes = _around(image, points[EYE_CORNERS], step, 48, 96) @ LUMA
    mouth = _around(image, points[LIPS_OUTER], step, 48, 72) @ LUMA
    skin = np.median([_around(image, points[[point]], 2 * step, 3, 3) for point in SKIN], axis=(0, 1, 2))
    return np.array([sharpness(eyes), sharpness(mouth), *cielab(skin)])


def _around(image: Image, points: Array, step: float, height: int, width: int) -> Array:
    from tfgeval.features.picture.kernels import cut_out

    x, y = points[:, :2].mean(axis=0).tolist()
    return cut_out(image, x - step * width / 2, y - step * height / 2, step, height, width)
