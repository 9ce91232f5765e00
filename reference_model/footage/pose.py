"""From tracked meshes to a camera pose and a face shape for each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from reference_model.footage.camera import DISTANCE, FACE_WIDTH, FRONTAL, Camera
from tfgeval.arrays import Array
from tfgeval.features.face.landmarks import RIGID, similarity_fit

SIDES = np.array([234, 454])
BROW_TOP, CHIN, NOSE_TIP = 10, 152, 1
NOSE_AT = (0.0, -0.36, -0.15)
POSE_SMOOTHING = 1.0
"""The standard deviation of a Gaussian, in frames."""
SCALE_SMOOTHING = 3.0


@dataclass(frozen=True)
class Fit:
    camera: Camera
    poses: Array
    shapes: Array
    """(frames, 468, 3) in the head's frame."""


def fit_poses(meshes: Array, takes: Sequence[slice], training: slice, size: int) -> Fit:
    """The head's frame is that of the mean training face. Nothing is smoothed across a cut."""
    scales = similarity_fit(_mean_face(meshes[training])[RIGID], meshes[:, RIGID]).scale
    scales = smoothed(scales, takes, SCALE_SMOOTHING).astype(np.float32)[:, None, None]
    camera = Camera(size, DISTANCE * float(np.median(scales[training])))
    ahead = (camera.focal + meshes[..., 2:] - meshes[:, RIGID, 2:].mean(1, keepdims=True)) / scales
    seen = np.concatenate([(meshes[..., :2] - size / 2) * ahead / camera.focal, ahead], -1)
    mean = _mean_face(seen[training]) @ FRONTAL.T
    rigid = (mean - mean[NOSE_TIP] + NOSE_AT)[RIGID]
    turns = nearest_rotation(smoothed(similarity_fit(seen[:, RIGID], rigid).rotation, takes, POSE_SMOOTHING))
    centres = smoothed(seen[:, RIGID].mean(1), takes, POSE_SMOOTHING)
    origins = rigid.mean(0) - np.einsum("nij,nj->ni", turns, centres)
    poses = np.concatenate([turns, origins[..., None]], -1).astype(np.float32)
    return Fit(camera, poses, seen @ poses[..., :3].mT + poses[:, None, :, 3])


def _mean_face(meshes: Array) -> Array:
    """In the mean orientation, and `FACE_WIDTH` wide."""
    some = meshes[:: max(len(meshes) // 500, 1)]
    rough = (some - some[:, RIGID].mean(1, keepdims=True)).mean(0)
    mean = similarity_fit(some[:, RIGID], rough[RIGID])(some).mean(0)
    return mean * FACE_WIDTH / np.linalg.norm(mean[SIDES[1]] - mean[SIDES[0]])


def smoothed(values: Array, takes: Sequence[slice], frames: float) -> Array:
    return np.concatenate([gaussian_filter1d(values[take], frames, axis=0, mode="nearest") for take in takes])


def nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    return left @ right
