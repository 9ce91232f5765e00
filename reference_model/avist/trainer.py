"""One step of training. What a step draws depends on the seed and its number alone, so a run can resume."""

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.backends import Backend
from reference_model.avist.batches import Batch, Sampler
from reference_model.avist.encoders import AUDIO_FEATURES
from reference_model.avist.losses import PatchLoss, depth_loss, regularisers
from reference_model.avist.model import Avist
from reference_model.avist.occupancy import REFRESH_STEPS, shell_cells
from reference_model.avist.volume import Rays, per_sample
from reference_model.footage.cues import lip_shape
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import STEPS
from reference_model.settings import Settings

FINE_RATES = (0.09, 0.05)
"""At the start and the end of the fine stage, as shares of the first rates."""
CODE_RATE = 1e-4
SCALE_RATE = 2e-6
"""The labels share the scene's unit. A scale that moved faster would excuse a surface in the wrong place."""
SETTLING_STEPS = 100
REFRESH_FRAMES = 32
REFRESH_POINTS = 16_384


class Trainer:
    def __init__(self, model: Avist, sampler: Sampler, patch_loss: PatchLoss | None = None) -> None:
        self.model, self.sampler, self.patch_loss = model, sampler, patch_loss
        settings = model.settings
        self.coarse_steps, self.fine_steps = settings.steps(sampler.count)
        grids = list(model.field.triplane.parameters())
        networks = [p for p in model.field.parameters() if not any(p is grid for grid in grids)]
        self.rates = [settings.grid_rate, settings.network_rate, settings.audio_rate, CODE_RATE, SCALE_RATE]
        groups = [
            grids,
            [*networks, *model.lips.parameters()],
            model.audio.parameters(),
            [model.codes],
            [model.depth_scale],
        ]
        self.optimiser = torch.optim.AdamW(
            [{"params": group} for group in groups],
            betas=(settings.momentum, 0.99),
            eps=1e-12,
            weight_decay=0,
            fused=True,
        )

    def step(self, number: int) -> dict[str, float]:
        """The step's losses, unweighted, and their weighted `total`."""
        random = np.random.default_rng([self.model.settings.seed, number])
        if number and number % REFRESH_STEPS == 0:
            self._refresh(number // REFRESH_STEPS, random)
        fine = number >= self.coarse_steps
        batch = self.sampler.fine(number % 2 == 0, random) if fine else self.sampler.coarse(random)
        losses = self.losses(batch, fine, random)
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * self._rate_share(number)
        settled = min(number / SETTLING_STEPS, 1)  # a surface must find its place before it hardens
        losses["total"] = losses["total"] + settled * self.model.settings.thinness_weight * losses.pop(
            "spread"
        )
        self.optimiser.zero_grad()
        if losses["total"].requires_grad:
            losses["total"].backward()
        self.optimiser.step()
        return {name: value.item() for name, value in losses.items()}

    def losses(self, batch: Batch, fine: bool, random: np.random.Generator) -> dict[str, Tensor]:
        model, settings, tensor = self.model, self.model.settings, self.model.tensor
        frames, rows = (
            torch.from_numpy(index).to(model.codes.device) for index in (batch.frames, batch.rows)
        )
        rays = Rays(
            tensor(batch.origins), tensor(batch.directions), frames, tensor(random.random(len(frames)))
        )
        rendering = model.render(rays, model.controls(batch.drive), model.codes.index_select(0, rows).T)
        colours, real, labels = (
            rendering.over(tensor(batch.backdrop)),
            tensor(batch.colours),
            tensor(batch.depths),
        )
        losses = {"colour": nn.functional.mse_loss(colours, real)}
        assert rendering.shape
        total = losses["colour"] + regularisers(rendering, labels != 0)
        losses["spread"] = rendering.shape.spread.mean()
        if settings.depth and not fine:
            losses["depth"] = depth_loss(rendering, labels, model.depth_scale)
            total = total + settings.depth_weight * losses["depth"]
        if self.patch_loss and fine:
            losses["lpips"] = self.patch_loss(colours, real, self.sampler.patch_side)
            total = total + settings.lpips_weight * losses["lpips"]
        return losses | {"total": total}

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
            return model.field.density(points, per_sample(controls, frames))

        model.occupancy.refresh(
            lambda points: torch.cat([*map(density, points.split(REFRESH_POINTS, 1))]), number, random
        )


def new_model(data: Dataset, sampler: Sampler, settings: Settings, backend: Backend, device: str) -> Avist:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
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
    steps, random = model.settings.listening_steps, np.random.default_rng([model.settings.seed])
    if not steps:
        return
    targets = model.tensor((shapes - shapes.mean(0)) / max((shapes - shapes.mean(0)).std(), 1e-6))
    head = nn.Linear(AUDIO_FEATURES, targets.shape[1]).to(targets.device)
    optimiser = torch.optim.AdamW(
        [*model.audio.parameters(), *head.parameters()], weight_decay=0.1, fused=True
    )
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 4e-3 * min((step + 1) / 20, 1 - step / steps)
        rows = random.integers(sampler.count, size=64)
        drive = sampler.drive(rows, random)
        heard = model.audio(model.tensor(drive.speech), model.tensor(drive.events))
        optimiser.zero_grad()
        nn.functional.mse_loss(head(heard), targets[rows]).backward()
        optimiser.step()
