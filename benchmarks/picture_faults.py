"""Known faults of the picture, laid on the frames of a real clip. Sizes are in eye distances."""

from collections.abc import Callable
from functools import partial

import numpy as np
import PIL.Image
import PIL.ImageFilter
from scipy.ndimage import gaussian_filter

from tfgeval.arrays import Array, Image
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS_OUTER, eye_distance

Fault = Callable[[Image, Array, np.random.Generator, float], Image]
"""Takes a frame, its face mesh, a source of chance and the fault's strength."""


def _places(image: Image, points: Array) -> tuple[Array, Array]:
    """How far down and across each pixel is from between the eyes."""
    (x, y), size = points[EYE_CORNERS, :2].mean(axis=0), eye_distance(points)
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    return ((rows - y) / size).astype(np.float32), ((columns - x) / size).astype(np.float32)


def _blend(image: Image, other: Array, share: Array) -> Image:
    mixed = image + (other.astype(np.float32) - image) * np.clip(share, 0, 1)[..., None]
    return mixed.round().clip(0, 255).astype(np.uint8)


def _moved(image: Image, by: Array) -> Image:
    picture, matrix = (
        PIL.Image.fromarray(np.pad(image, ((32, 32), (32, 32), (0, 0)), "edge")),
        (1, 0, by[0], 0, 1, by[1]),
    )
    moved = picture.transform(picture.size, PIL.Image.Transform.AFFINE, matrix, PIL.Image.Resampling.BICUBIC)
    return np.asarray(moved)[32:-32, 32:-32]


def blur(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    radius = float(strength * eye_distance(points))
    return np.asarray(PIL.Image.fromarray(image).filter(PIL.ImageFilter.GaussianBlur(radius)))


def blurred_mouth(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    down, across = _places(image, points)
    mouth = (points[LIPS_OUTER, 1].mean() - points[EYE_CORNERS, 1].mean()) / eye_distance(points)
    return _blend(
        image, blur(image, points, chance, strength), 4 - 5 * np.hypot(across, 1.3 * (down - mouth))
    )


def flicker(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    """Blotches of `strength` grey levels that change with every frame."""
    blotches = PIL.Image.fromarray(chance.normal(0, strength, (12, 12)).astype(np.float32))
    field = np.asarray(blotches.resize(image.shape[1::-1], PIL.Image.Resampling.BICUBIC))
    return (image + field[..., None]).round().clip(0, 255).astype(np.uint8)


def seam(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    """The lower face in a box that is `strength` grey levels too bright."""
    down, across = _places(image, points)
    return _blend(image, image + np.float32(strength), (abs(across) < 0.55) & (down > 0.35) & (down < 1.5))


def floating_head(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    down, across = _places(image, points)
    moved = _moved(image, chance.normal(0, strength * eye_distance(points), 2))
    return _blend(image, moved, 10 * (1 - np.hypot(across / 1.2, down / 1.5)) + 1)


def torn_background(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    """Patches beside the head that slip about and change their shade."""
    down, across = _places(image, points)
    patches = PIL.Image.fromarray(gaussian_filter(chance.normal(size=(24, 24)), 1).astype(np.float32))
    torn = np.asarray(patches.resize(image.shape[1::-1])) > 0.1
    moved = _moved(image, chance.normal(0, strength * eye_distance(points), 2)) - np.float32(150 * strength)
    return _blend(image, moved, torn & (abs(across) > 1.1) & (down < 1))


def shake(image: Image, points: Array, chance: np.random.Generator, strength: float) -> Image:
    """A fault of motion, which leaves the picture whole."""
    return _moved(image, chance.normal(0, strength * eye_distance(points), 2))


LADDERS: dict[str, tuple[Fault, tuple[float, ...]]] = {
    "blur": (blur, (0.01, 0.02, 0.04)),
    "blurred mouth": (blurred_mouth, (0.015, 0.03, 0.06)),
    "flicker": (flicker, (1.5, 3, 6)),
    "seam": (seam, (6, 12, 24)),
    "floating head": (floating_head, (0.005, 0.01, 0.02)),
    "torn background": (torn_background, (0.02, 0.04, 0.08)),
    "shaking": (shake, (0.01, 0.02)),
}


def with_fault(frames: Array, meshes: Array, name: str, strength: float) -> Array:
    laid_on = partial(LADDERS[name][0], chance=np.random.default_rng(0), strength=strength)
    return np.stack([laid_on(image, points) for image, points in zip(frames, meshes, strict=True)])
