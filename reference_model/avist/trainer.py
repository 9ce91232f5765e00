"""One step of AVIST's training."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.backends import Backend
from reference_model.avist.batches import Sampler
from reference_model.avist.encoders import AUDIO_FEATURES, WINDOW
from reference_model.avist.fused import FusedField
from reference_model.avist.fused_learner import FusedLearner
from reference_model.avist.learner import Learner, Objective
from reference_model.avist.losses import PatchLoss
from reference_model.avist.model import Avist, drive_of
from reference_model.avist.occupancy import REFRESH_STEPS, shell_cells
from reference_model.footage.cues import lip_shape
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import CHARACTERS, STEPS
from reference_model.settings import Settings
from reference_model.training import previews
from reference_model.training.loop import seeded

FINE_RATES = (0.09, 0.05)
"""At the start and the end of the fine stage, as shares of the first rates."""
CODE_RATE = 1e-4
SCALE_RATE = 2e-6
"""The labels share the scene's unit. A scale that moved faster would excuse a surface in the wrong place."""
SETTLING_STEPS = 100
LISTENING_FRAMES = 64
REFRESH_FRAMES = 32
REFRESH_POINTS = 16_384


class Trainer:
    curves: tuple[str, ...] = ("colour", "depth")

    def __init__(self, model: Avist, sampler: Sampler, patch_loss: PatchLoss | None = None) -> None:
        self.model, self.sampler, self.patch_loss = model, sampler, patch_loss
        settings = model.settings
        self.coarse_steps, self.fine_steps = settings.steps(sampler.count)
        grids = list(model.field.triplane.parameters())
        networks = [p for p in model.field.parameters() if not any(p is grid for grid in grids)]
        self.rates = [settings.grid_rate, settings.network_rate, settings.audio_rate, CODE_RATE, SCALE_RATE]
        groups = [grids, [*networks, *model.lips.parameters()], [*model.audio.parameters()]]
        self.learner = _learner(model, [*groups, [model.codes], [model.depth_scale]], settings.momentum)

    def step(self, number: int) -> dict[str, float]:
        """The step's losses, unweighted, and their weighted `total`."""
        random = np.random.default_rng([self.model.settings.seed, number])
        if number and number % REFRESH_STEPS == 0:
            self._refresh(number // REFRESH_STEPS, random)
        fine = number >= self.coarse_steps
        batch = self.sampler.fine(number % 2 == 0, random) if fine else self.sampler.coarse(random)
        losses = self.learner.study_pixels(batch, self.objective(number))
        self.learner.descend([rate * self._rate_share(number) for rate in self.rates], number)
        return losses

    def moments(self) -> dict[str, Tensor]:
        return self.learner.named_moments()

    def preview(self, folder: Path, step: int) -> float:
        """The feedback is the mean lips."""
        model, data = self.model, self.sampler.data
        rows, made = previews.validation_rows(data), []
        for row in rows:
            drive = drive_of(data, row[None], model.mean_lips[None])
            made.append(model.picture(data.camera, data.poses[row], drive, data.backdrop.whole(row)))
        return previews.compare(list(data.pictures[rows]), made, previews.picture_path(folder, step))

    def objective(self, number: int) -> Objective:
        settings = self.model.settings
        settled = min(number / SETTLING_STEPS, 1)  # a surface must find its place before it hardens
        thinness = settled * settings.thinness_weight
        if number < self.coarse_steps:
            return Objective(thinness, settings.depth_weight if settings.depth else None)
        patch_loss = partial(self.patch_loss, side=self.sampler.patch_side) if self.patch_loss else None
        return Objective(thinness, None, settings.lpips_weight, patch_loss)

    def _rate_share(self, number: int) -> float:
        if number < self.coarse_steps:
            return 0.5 ** (number / self.coarse_steps)
        start, end = FINE_RATES
        return start * (end / start) ** ((number - self.coarse_steps) / self.fine_steps)

    @torch.no_grad()
    def _refresh(self, number: int, random: np.random.Generator) -> None:
        """Each cell is tried with one of several frames, so that over time it sees every expression."""
        model = self.model
        controls = model.controls(
            self.sampler.drive(random.integers(self.sampler.count, size=REFRESH_FRAMES), random)
        )

        def density(points: Tensor) -> Tensor:
            frames = torch.from_numpy(random.integers(REFRESH_FRAMES, size=points.shape[1])).to(points.device)
            return model.field.density(points, controls, frames)

        model.occupancy.refresh(
            lambda points: torch.cat([*map(density, points.split(REFRESH_POINTS, 1))]), number, random
        )


def new_model(data: Dataset, sampler: Sampler, settings: Settings, backend: Backend, device: str) -> Avist:
    with seeded(settings.seed):
        model = Avist(settings, backend, shell_cells(data.head_shape, settings.shell), sampler.count).to(
            device
        )
        model.audio.standardise.fit(model.tensor(data.speech[: sampler.count, STEPS // 2]))
        model.blink.fit(model.tensor(data.blinks[: sampler.count, None]))
        model.lips.standardise.fit(model.tensor(sampler.shapes))
        learn_to_listen(model, sampler, lip_shape(data.lips[: sampler.count], data.manifest.size, True))
    return model


def learn_to_listen(model: Avist, sampler: Sampler, shapes: np.ndarray) -> None:
    """Teach the audio encoder to predict `shapes`, the lips. Pixels alone teach it far more slowly."""
    settings = model.settings
    steps, random = settings.listening_steps, np.random.default_rng([settings.seed])
    if not steps:
        return
    targets = (shapes - shapes.mean(0)) / max((shapes - shapes.mean(0)).std(), 1e-6)
    head = nn.Linear(AUDIO_FEATURES, targets.shape[1]).to(model.codes.device)
    learner = _learner(
        model, [[*model.audio.parameters(), *head.parameters()]], 0.9, settings.listening_decay
    )
    spread = settings.listening_noise * model.audio.standardise.spread.item()
    noises = spread * random.standard_normal((8 * LISTENING_FRAMES, WINDOW, STEPS, CHARACTERS), np.float32)
    for step in range(steps):
        rows = random.integers(sampler.count, size=LISTENING_FRAMES)
        drive, first = sampler.drive(rows, random), random.integers(7 * LISTENING_FRAMES)
        drive.speech[:] += noises[
            first : first + LISTENING_FRAMES
        ]  # fresh noise would cost more than the step
        learner.study_lips(drive, head, targets[rows])
        learner.descend([4e-3 * min((step + 1) / 20, 1 - step / steps)], step)


def _learner(
    model: Avist, groups: Sequence[Sequence[Tensor]], momentum: float, decay: float = 0.0
) -> Learner:
    kind = FusedLearner if isinstance(model.field, FusedField) else Learner
    return kind(model, groups, momentum, decay)
