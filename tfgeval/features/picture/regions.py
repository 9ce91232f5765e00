"""A score of two pictures, taken on the whole frame or inside a box from the reference's mesh."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import REFERENCE, Feature, PairFeature, Pairs
from tfgeval.features.face.landmarks import EYE_CORNERS, LIPS_OUTER
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.networks.runtime import Runtime

Region = Literal["frame", "face", "mouth"]
REGIONS: dict[Region, tuple[str, str]] = {
    "frame": ("", "the whole frame"),
    "face": ("_face", "the reference's face box"),
    "mouth": ("_mouth", "the reference's mouth box"),
}
"""The ending of a metric's name, and the region in words."""
MOUTH_MARGIN = 0.15
"""Around the outer lips, as a share of the distance between the outer eye corners."""


def box(points: Array, region: Region) -> tuple[slice, slice]:
    """The rows and columns that hold the mesh's `points` (478 x 3, pixels), or its mouth."""
    flat, margin = points[:, :2], 0.0
    if region == "mouth":
        margin = MOUTH_MARGIN * float(np.linalg.norm(points[EYE_CORNERS[0]] - points[EYE_CORNERS[1]]))
        flat = flat[list(LIPS_OUTER)]
    left, top = np.maximum(np.floor(flat.min(axis=0) - margin), 0).astype(int)
    right, bottom = np.maximum(np.ceil(flat.max(axis=0) + margin), 0).astype(int)
    return slice(top, bottom), slice(left, right)


def check_pictures(reference: Array, generated: Array) -> None:
    """Floats are refused because their range cannot be known."""
    if reference.dtype != np.uint8 or generated.dtype != np.uint8:
        raise ValueError(f"Pictures must be uint8 in 0-255, not {reference.dtype} and {generated.dtype}.")
    if (
        reference.shape != generated.shape
        or reference.ndim != 3
        or reference.shape[2] != 3
        or not reference.size
    ):
        raise ValueError(
            f"Pictures must share a shape (h, w, 3), not {reference.shape} and {generated.shape}."
        )


@dataclass(frozen=True)
class RegionScores:
    time: Array
    score: Array
    """NaN where the reference shows no face or the region is too small."""
    found: Array


class RegionScore(PairFeature[RegionScores]):
    region: Region
    smallest_side: ClassVar[int] = 1

    def score(self, reference: Image, generated: Image) -> float:
        raise NotImplementedError

    def inputs(self) -> tuple[Feature, ...]:
        return () if self.region == "frame" else (Mesh(REFERENCE),)

    def extract(self, runtime: Runtime, pairs: Pairs, mesh: FaceMeshes | None = None) -> RegionScores:
        found = np.ones(len(pairs.index), bool) if mesh is None else mesh.found

        def one(number: int) -> float:
            if not found[number]:
                return np.nan
            inside = ... if mesh is None else box(mesh.points[number], self.region)
            reference, generated = (
                side.pixels[number][inside] for side in (pairs.reference, pairs.generated)
            )
            return (
                self.score(reference, generated) if min(reference.shape[:2]) >= self.smallest_side else np.nan
            )

        scores = runtime.map(one, range(len(found)))
        return RegionScores(pairs.time, np.array(scores), found)


def region_rows(scores: RegionScores) -> tuple[Array, Array]:
    """The times and values of a `RegionScore`."""
    if not scores.found.any():
        raise Unmeasurable(f"no face was found in the reference's {len(scores.found)} frames")
    if np.isnan(scores.score).all():
        raise Unmeasurable("the region is too small: SSIM's window is 11x11 pixels")
    return scores.time, scores.score
