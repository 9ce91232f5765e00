"""A unit vector for the aligned face of every frame."""

from typing import Literal

import numpy as np

from tfgeval.arrays import Array, Image
from tfgeval.features.base import Feature, FrameFeature, Frames, Timed
from tfgeval.features.face.landmarks import similarity_fit
from tfgeval.features.face.mesh import FaceMeshes, Mesh
from tfgeval.networks import arcface, dinov2
from tfgeval.networks.runtime import Runtime

FIVE_POINTS = np.array([(33, 133), (362, 263), (1, 1), (61, 61), (291, 291)])
"""Each point of the template lies midway between two of the mesh. Irises would move with the gaze."""


class FaceEmbedding(FrameFeature[Timed]):
    """512 numbers a frame for ArcFace, or 384 for DINOv2, NaN where no face shows."""

    id = "faceembedding"
    network: Literal["arcface", "dinov2"]

    def inputs(self) -> tuple[Feature, ...]:
        return (Mesh(self.side),)

    def weights(self) -> tuple[str, ...]:
        return (self.network,)

    def extract(self, runtime: Runtime, frames: Frames, mesh: FaceMeshes) -> Timed:
        network = {"arcface": arcface, "dinov2": dinov2}[self.network]
        vectors = np.full((len(frames.pixels), network.WIDTH), np.nan, np.float32)
        shapes, antialias = mesh.shapes, network is dinov2
        crops = [
            aligned_face(frames.pixels[index], shapes[index], network.SIDE, antialias, frames.pixel_aspect)
            for index in np.flatnonzero(mesh.found)
        ]
        if crops:
            vectors[mesh.found] = network.embed(runtime, np.stack(crops))
        return Timed(frames.time, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def aligned_face(image: Image, mesh: Array, side: int, antialias: bool, pixel_aspect: float = 1.0) -> Array:
    """The face on ArcFace's template, as float32 RGB in 0 to 255, black beyond the picture.

    ArcFace's own pipeline samples bilinearly whatever the face's size. With `antialias`, a crop's pixel is
    the mean of all that it covers.
    """
    from tfgeval.networks.sampling import sample

    five = mesh[FIVE_POINTS, :2].mean(axis=1)
    fit = similarity_fit(five, arcface.TEMPLATE * side / arcface.SIDE)
    back = fit.rotation.T / fit.scale
    fine = int(np.ceil(1 / fit.scale)) if antialias else 1
    matrix = np.column_stack([back / fine, back @ (0.5 / fine - 0.5 - fit.translation)])
    crop = sample(
        np.ascontiguousarray(image), matrix / [[pixel_aspect], [1]], side * fine, 1 / fine**2, False
    )
    return crop.reshape(side, fine, side, fine, 3).sum(axis=1).sum(axis=2)
