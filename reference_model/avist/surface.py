"""How true AVIST's surface is on frames that it has not seen. The truth is their depth labels."""

import numpy as np
import torch

from reference_model.avist.field import CODE
from reference_model.avist.model import Avist, drive_of
from reference_model.avist.volume import Rays, Rendering, render_rays
from reference_model.footage.camera import FACE_WIDTH, View
from reference_model.footage.dataset import DEPTH_UNIT, Dataset
from tfgeval.arrays import Array

SIDE_YAW = 30
PIXELS = 600
"""About so many of a frame's labelled pixels are tried."""


def surface_errors(model: Avist, data: Dataset, row: int) -> tuple[float, float]:
    """The mean error of the depth, in percent of the face's width, and the PSNR from the sides.

    For the second, each real pixel is put where its label says. The model must show its colour there from
    30 degrees to the side that this half of the face lies on, so that the nose hides nothing.
    """
    labelled = np.flatnonzero(data.depths[row])
    pixels = labelled[:: max(len(labelled) // PIXELS, 1)]
    pose, labels = data.poses[row], data.depths[row].ravel()[pixels] * DEPTH_UNIT
    ahead = data.camera.all_directions[pixels] @ pose[:, :3].T
    points = pose[:, 3] + labels[:, None] * ahead
    from_left, from_right = (View(yaw).of(pose)[:, 3] for yaw in (SIDE_YAW, -SIDE_YAW))
    cameras = np.where(points[:, :1] < 0, from_left, from_right)

    front = _looking(model, data, row, np.broadcast_to(pose[:, 3], points.shape), points)
    assert front.shape
    met = front.opacity > 0
    depth_error = (front.shape.depth - model.tensor(labels))[met].abs().mean().item()
    behind = model.tensor(data.backdrop.whole(row).reshape(-1, 3)[pixels] / 255)
    real = model.tensor(data.pictures[row].reshape(-1, 3)[pixels] / 255)
    colour_error = (_looking(model, data, row, cameras, points).over(behind) - real).square().mean().item()
    return 100 * depth_error / FACE_WIDTH, float(-10 * np.log10(colour_error))


@torch.enable_grad()  # only a rendering for training keeps the depth
def _looking(model: Avist, data: Dataset, row: int, cameras: Array, points: Array) -> Rendering:
    directions, looks = (
        torch.nn.functional.normalize(model.tensor(points - start))
        for start in (cameras, data.poses[row, :, 3])
    )
    frames = directions.new_zeros(len(directions), dtype=torch.long)
    rays = Rays(model.tensor(cameras), directions, frames, frames + 0.5, looks)
    controls = model.controls(drive_of(data, np.array([row]), model.mean_lips[None]))
    codes = model.codes.new_zeros(CODE, 1)
    return render_rays(model.field, model.occupancy.occupied, rays, controls, codes, model.settings.cutoff)
