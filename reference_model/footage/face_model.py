"""A linear morphable model, fitted to the tracked landmarks, as the surface for depth labels."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from reference_model.footage.cues import MOUTH
from tfgeval.arrays import Array, Arrays
from tfgeval.errors import InputError
from tfgeval.features.face.landmarks import similarity_fit

_BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
_NOSE = [168, 197, 5, 4, 75, 97, 2, 326, 305]
_EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
MESH_POINTS = np.array([148, 152, 377, *_BROWS, *_NOSE, *_EYES, *MOUTH])
LANDMARKS = np.array([7, 8, 9, *range(17, 68)])
"""Of the 68, the chin and the inner face. The rest of the outline slides over the cheeks."""
FLAME_IDENTITIES = 300
TRACKING_ERROR = 0.015
"""In scene units. With coefficients of unit variance, it sets how far the fit follows the landmarks."""
FACE_RADIUS = 0.5


@dataclass(frozen=True)
class FaceModel:
    neutral: Array
    identity: Array
    """(components, vertices, 3), as offsets; so is `expression`."""
    expression: Array
    triangles: Array
    corners: Array
    """(68, k) vertices, which `shares` mixes into each landmark."""
    shares: Array

    def landmarks(self, vertices: Array) -> Array:
        return (vertices[..., self.corners[LANDMARKS], :] * self.shares[LANDMARKS, :, None]).sum(-2)


def read_face_model(path: Path) -> FaceModel:
    """An `.npz` file in the layout of ICT's light model or of FLAME."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            model = _from_arrays(archive)
        model.landmarks(np.concatenate([model.neutral[None], model.identity[:1], model.expression[:1]]))
        model.neutral[model.triangles[:, [0, 1, 2]]]
    except (ValueError, KeyError, IndexError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path} is no face model. Pass an .npz file with neutral, identity, expression, triangles and "
            "landmarks68, or with FLAME's v_template, shapedirs, f, full_lmk_faces_idx and "
            "full_lmk_bary_coords."
        ) from error
    return model


def _from_arrays(arrays: Arrays) -> FaceModel:
    if "v_template" not in arrays:
        neutral, identity, expression = (arrays[name] for name in ("neutral", "identity", "expression"))
        corners = arrays["landmarks68"].reshape(68, 1)
        return FaceModel(
            neutral, identity, expression, arrays["triangles"].astype(int), corners, np.ones((68, 1))
        )
    offsets, triangles = arrays["shapedirs"].transpose(2, 0, 1), arrays["f"].astype(int)
    corners = triangles[arrays["full_lmk_faces_idx"].reshape(68)]
    shares = arrays["full_lmk_bary_coords"].reshape(68, 3)
    identity, expression = np.split(offsets, [FLAME_IDENTITIES])
    return FaceModel(arrays["v_template"], identity, expression, triangles, corners, shares)


class MorphableSurface:
    """One identity and placement for the mean face; an expression for each frame."""

    def __init__(self, model: FaceModel, mean: Array) -> None:
        target, face = mean[MESH_POINTS], model.neutral
        for _ in range(5):
            place = similarity_fit(model.landmarks(face), target)
            turn = place.scale * place.rotation.T
            miss = target - place(model.landmarks(model.neutral))
            identity = _solver(model.landmarks(model.identity) @ turn) @ miss.ravel()
            face = model.neutral + np.tensordot(identity, model.identity, 1)
        self._face = place(face).astype(np.float32)
        self._expression = (model.expression @ turn).astype(np.float32)
        self._rest = model.landmarks(self._face)
        self._solver = _solver(model.landmarks(self._expression))
        near = np.linalg.norm(self._face - mean.mean(0), axis=1) < FACE_RADIUS
        self.triangles = model.triangles[near[model.triangles].all(1)]

    def vertices(self, shape: Array) -> Array:
        expression = self._solver @ (shape[MESH_POINTS] - self._rest).ravel()
        return self._face + np.tensordot(expression.astype(np.float32), self._expression, 1)


def _solver(offsets: Array) -> Array:
    """The ridge regression from the landmarks' displacement to coefficients."""
    basis = offsets.reshape(len(offsets), 3 * len(LANDMARKS))
    return np.linalg.solve(basis @ basis.T + TRACKING_ERROR**2 * np.eye(len(basis)), basis)
