"""MediaPipe's attention mesh on one 192 px face crop.

LiteRT lacks the three operators that cut patches for the lips and eyes out of the trunk's feature map
and carry the refined points back. The graph is cut around them, and their work is done on arrays.
"""

import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.networks.litert import Graph, part_of, wrong_model

SIDE = 192
POINTS = 478
_MAP_STRIDE = 4
_PATCH = 16
_PATCHES = [
    "transform_tensor_bilinear_v2",
    "transform_tensor_bilinear_v2_1",
    "transform_tensor_bilinear_v2_2",
]
_HEADS = ["conv_lips", "conv_left_eye", "conv_right_eye", "conv_left_iris", "conv_right_iris"]
_EYELID_POINTS = 16
_INNER_EYE_CORNERS = [133, 362]
BLANK_CONTRAST = 0.015
"""A part with less than this share of the crop's contrast has been painted over."""


@dataclass(frozen=True)
class _Attention:
    """Where one head looks: at `points`, turned so that the two of `level` are level, and enlarged."""

    points: Array
    level: tuple[int, int]
    enlargement: Array

    def matrix(self, mesh: Array) -> Array:
        """2 x 3, from the patch's coordinates to the crop's."""
        turn = rotation(mesh[self.level[1], :2] - mesh[self.level[0], :2])
        upright = mesh[self.points, :2] @ turn
        low, high = upright.min(axis=0), upright.max(axis=0)
        return placement(turn, turn @ (low + high) / 2, (high - low) * self.enlargement, _PATCH)


def rotation(direction: Array) -> Array:
    """The 2 x 2 matrix that turns the x axis into `direction`."""
    angle = np.arctan2(float(direction[1]), float(direction[0]))
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def placement(turn: Array, centre: Array, size: Array | float, side: int) -> Array:
    """The 2 x 3 matrix that lays a square of `side` onto a turned rectangle."""
    matrix = np.empty((2, 3))
    matrix[:, :2] = turn * (size / side)
    matrix[:, 2] = centre - (matrix[:, 0] + matrix[:, 1]) * (side / 2)
    return matrix


def carried(points: Array, matrix: Array) -> Array:
    return points @ matrix[:, :2].T + matrix[:, 2]


@dataclass(frozen=True)
class MeshModel:
    trunk: Graph
    heads: Graph
    attention: tuple[_Attention, ...]
    """The lips, then the eye on the picture's left, then the other."""

    def __call__(self, crop: Array) -> tuple[Array, float] | None:
        """478 x 3 in the crop's pixels, and the logit that this is a face, for RGB in [0, 1].

        None where no face shows.
        """
        from tfgeval.networks.sampling import sample

        coarse, features, presence = self.trunk(crop)
        if not presence.item() >= 0:
            return None
        mesh = np.empty((POINTS, 3))
        mesh[:468] = coarse.reshape(-1, 3)
        if _blank(crop, mesh[self.attention[0].points, :2]) and _blank(crop, mesh[_INNER_EYE_CORNERS, :2]):
            return None
        matrices = [part.matrix(mesh) for part in self.attention]
        patches = [sample(features, _between_centres(matrix), _PATCH, 1.0, False) for matrix in matrices]
        *refined, left_iris, right_iris = (head.reshape(-1, 2) / _MAP_STRIDE for head in self.heads(*patches))
        for part, matrix, points in zip(self.attention, matrices, refined, strict=True):
            mesh[part.points, :2] = carried(points, matrix)
        for eye, rows, iris in ((1, slice(468, 473), left_iris), (2, slice(473, 478), right_iris)):
            mesh[rows, :2] = carried(iris, matrices[eye])
            mesh[rows, 2] = mesh[self.attention[eye].points[:_EYELID_POINTS], 2].mean()
        return mesh, presence.item()


def _blank(crop: Array, points: Array) -> bool:
    """The network, given a head's outline, draws a face on a flat box inside it. That is no face."""
    (left, top), (right, bottom) = np.clip([points.min(axis=0), points.max(axis=0)], 0, SIDE - 1).astype(int)
    inside = crop[top : bottom + 1 : 2, left : right + 1 : 2]
    return _contrast(inside) <= BLANK_CONTRAST * _contrast(crop[::8, ::8])


def _contrast(pixels: Array) -> float:
    """From the first decile to the last, in the channel where that is most."""
    ranked = np.sort(pixels.reshape(-1, 3), axis=0)
    tenth = len(ranked) // 10
    return float((ranked[-1 - tenth] - ranked[tenth]).max())


def _between_centres(matrix: Array) -> Array:
    """The same map from the patch's indices to the feature map's, both counted at pixel centres."""
    indexed = matrix / _MAP_STRIDE
    indexed[:, 2] += (indexed[:, 0] + indexed[:, 1] - 1) / 2
    return indexed


@cache
def load_mesh_model(path: Path) -> MeshModel:
    from ai_edge_litert.schema_py_generated import ModelT

    try:
        model = ModelT.InitFromPackedBuf(path.read_bytes())
        trunk = part_of(model, ["input_1"], ["output_mesh", "p_re_lu_3", "conv_faceflag"])
        return MeshModel(trunk, part_of(model, _PATCHES, _HEADS), _attention(model))
    except (KeyError, IndexError, TypeError, ValueError, struct.error) as error:
        raise wrong_model(path) from error


def _attention(model: Any) -> tuple[_Attention, ...]:
    from flatbuffers import flexbuffers

    parameters = [
        flexbuffers.Loads(bytes(operator.customOptions))
        for operator in model.subgraphs[0].operators
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix"
    ]
    return tuple(
        _Attention(
            np.array(part["subset_idxs"]),
            (part["left_rotation_idx"], part["right_rotation_idx"]),
            np.array([part["scale_x"], part["scale_y"]]),
        )
        for part in parameters
    )
