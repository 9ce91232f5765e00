"""AVIST: the encoders, the field and its occupancy, as one module."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.backends import Backend, choose_backend
from reference_model.avist.encoders import AUDIO_FEATURES, WINDOW, AudioEncoder, LipEncoder, Standardise
from reference_model.avist.field import CODE
from reference_model.avist.fused import FusedField
from reference_model.avist.occupancy import Occupancy
from reference_model.avist.volume import Rays, Rendering, render_rays
from reference_model.footage.camera import AHEAD, Camera, View
from reference_model.footage.dataset import Dataset
from reference_model.settings import Settings
from reference_model.training.checkpoint import Checkpoint
from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError

RAYS = 2**16
"""Rays that are rendered together."""
MEAN_FRAMES = 256


@dataclass(frozen=True)
class Drive:
    """What moves the face, for each of some frames."""

    speech: Array
    """(frames, 8, 16, 29)"""
    events: Array
    blinks: Array
    lips: Array
    """(frames, 40): the previous frame's lip shape."""

    def of(self, frames: slice) -> "Drive":
        return Drive(*(np.ascontiguousarray(part[frames], np.float32) for part in vars(self).values()))


def window_rows(rows: Array, bounds: Array) -> Array:
    """The 8 frames around each row. The first and last of its take (`bounds`) stand for those beyond."""
    return (rows[:, None] + np.arange(WINDOW) - WINDOW // 2).clip(bounds[..., :1], bounds[..., 1:])


def drive_of(data: Dataset, rows: Array, lips: Array) -> Drive:
    return Drive(
        data.speech[window_rows(rows, data.bounds[rows])], data.events[rows], data.blinks[rows], lips
    )


class Avist(nn.Module):
    def __init__(self, settings: Settings, backend: Backend, cells: Tensor, training_frames: int) -> None:
        super().__init__()
        self.settings, self.backend = settings, backend
        self.audio = AudioEncoder(settings.event_gate)
        self.lips = LipEncoder(settings.lip_features)
        self.blink = Standardise(1)
        self.field = backend.field(backend.triplane(), settings.lip_features * settings.feedback)
        self.occupancy = Occupancy(cells, settings.occupancy_decay)
        self.codes = nn.Parameter(torch.zeros(training_frames, CODE))
        """One for each training frame, for its lighting. Other frames take zeros."""
        self.depth_scale = nn.Parameter(torch.ones(()))
        self.mean_audio: Tensor | None = None

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.codes.device)

    @property
    def mean_lips(self) -> Array:
        return self.lips.standardise.mean.cpu().numpy()

    def controls(self, drive: Drive) -> Tensor:
        """Audio, blink and lips, one column for each frame."""
        parts = [
            self.audio(self.tensor(drive.speech), self.tensor(drive.events)),
            self.blink(self.tensor(drive.blinks)[:, None]),
        ]
        if self.settings.feedback:
            parts.append(self.lips(self.lips.standardise(self.tensor(drive.lips))))
        return torch.cat(parts, 1).T.contiguous()

    @torch.no_grad()
    def find_mean_audio(self, data: Dataset) -> None:
        """From now on, pictures take the `speech_gain`."""
        rows = np.linspace(0, len(self.codes) - 1, MEAN_FRAMES).astype(int)
        speech = data.speech[window_rows(rows, data.bounds[rows])]
        self.mean_audio = self.audio(self.tensor(speech), self.tensor(data.events[rows])).mean(0)[:, None]

    def render(self, rays: Rays, controls: Tensor, codes: Tensor) -> Rendering:
        occupied, cutoff = self.occupancy.occupied, self.settings.cutoff
        if isinstance(self.field, FusedField) and not torch.is_grad_enabled():
            return self.field.trace(occupied, rays, controls, codes, cutoff)
        return render_rays(self.field, occupied, rays, controls, codes, cutoff)

    @torch.no_grad()
    def picture(
        self, camera: Camera, pose: Array, drive: Drive, backdrop: Image, view: View = AHEAD
    ) -> Image:
        """One frame."""
        controls, codes, placed = (
            self.controls(drive),
            self.codes.new_zeros(CODE, 1),
            self.tensor(view.of(pose)),
        )
        if self.mean_audio is not None:
            controls[:AUDIO_FEATURES] = self.mean_audio.lerp(
                controls[:AUDIO_FEATURES], self.settings.speech_gain
            )
        through = self.tensor(camera.all_directions)
        directions, looks = through @ placed[:, :3].T, through @ self.tensor(pose)[:, :3].T
        behind = self.tensor(backdrop).view(-1, 3) / 255
        parts = []
        for ahead, look, colours in zip(
            *(part.split(RAYS) for part in (directions, looks, behind)), strict=True
        ):
            frames = ahead.new_zeros(len(ahead), dtype=torch.long)
            rays = Rays(placed[:, 3].expand_as(ahead), ahead, frames, frames + 0.5, look)
            parts.append(self.render(rays, controls, codes).over(colours))
        return (torch.cat(parts) * 255).round().clamp(0, 255).byte().cpu().numpy().reshape(backdrop.shape)


def restore(saved: Checkpoint[Settings], backend: str, device: str) -> Avist:
    """numba and torch share their tables; tinycudann's are its own."""
    card, weights = saved.card, saved.weights
    if backend == "auto" and (card.backend == "tinycudann" or device != "cpu"):
        backend = "tinycudann" if card.backend == "tinycudann" else "torch"
    try:
        chosen = choose_backend(backend, device)
        model = Avist(card.settings, chosen, weights["occupancy.cells"], len(weights["codes"]))
        model.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise InputError(
            f"This model does not fit --backend {backend}. Pass --backend {card.backend}."
        ) from error
    return model.to(device)
