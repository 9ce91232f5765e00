"""Gradients and Adam in plain torch: for any device, and what the kernels are tested against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from reference_model.avist.batches import Batch
from reference_model.avist.losses import depth_loss, regularisers
from reference_model.avist.model import Avist, Drive
from reference_model.avist.volume import Rays, Rendering
from tfgeval.arrays import Array

MOMENTS = ("exp_avg", "exp_avg_sq")
EPSILON = 1e-12


@dataclass(frozen=True)
class Objective:
    """The weights of a step's losses, beside the colour's 1. None leaves a loss out."""

    thinness: float
    depth: float | None = None
    lpips: float = 0.0
    patch_loss: Callable[[Tensor, Tensor], Tensor] | None = None
    """Takes the rendered and the real colours."""


class Learner:
    """Moves `groups` of a model's parameters, each at its own rate."""

    def __init__(
        self, model: Avist, groups: Sequence[Sequence[Tensor]], momentum: float, decay: float = 0.0
    ) -> None:
        self.model, self.groups, self.betas, self.decay = model, groups, (momentum, 0.99), decay
        self.parameters = [parameter for group in groups for parameter in group]
        self.moments = {one: [torch.zeros_like(one) for _ in MOMENTS] for one in self.parameters}

    def named_moments(self) -> dict[str, Tensor]:
        numbered = enumerate(self.moments.values())
        return {
            f"{n}.{name}": value for n, pair in numbered for name, value in zip(MOMENTS, pair, strict=True)
        }

    def study_pixels(self, batch: Batch, objective: Objective) -> dict[str, float]:
        """Find the gradients. Returns the losses, unweighted, and their weighted `total`."""
        model, rendering = self.model, self._render(batch)
        real, labels = model.tensor(batch.colours), model.tensor(batch.depths)
        colours = rendering.over(model.tensor(batch.backdrop))
        losses = {"colour": nn.functional.mse_loss(colours, real)}
        total = losses["colour"] + regularisers(rendering, labels != 0, objective.thinness)
        if objective.depth is not None:
            losses["depth"] = depth_loss(rendering, labels, model.depth_scale)
            total = total + objective.depth * losses["depth"]
        if objective.patch_loss:
            losses["lpips"] = objective.patch_loss(colours, real)
            total = total + objective.lpips * losses["lpips"]
        if total.requires_grad:
            total.backward()
        return {name: value.item() for name, value in (losses | {"total": total}).items()}

    def study_lips(self, drive: Drive, head: nn.Linear, targets: Array) -> None:
        """Find the gradients of the mean squared error with which `head` reads `targets` off the sound."""
        heard = self.model.audio(self.model.tensor(drive.speech), self.model.tensor(drive.events))
        nn.functional.mse_loss(head(heard), self.model.tensor(targets)).backward()

    @torch.no_grad()
    def descend(self, rates: Sequence[float], number: int) -> None:
        """Step `number` of AdamW, counted from 0. It uses up the gradients."""
        from torch.optim.adamw import adamw

        fixed: dict[str, Any] = {
            "beta1": self.betas[0],
            "beta2": self.betas[1],
            "weight_decay": self.decay,
            "eps": EPSILON,
            "fused": True,
        }
        for group, rate in zip(self.groups, rates, strict=True):
            moved = [one for one in group if one.grad is not None]
            first, second = ([self.moments[one][index] for one in moved] for index in (0, 1))
            steps = [one.new_full((), number) for one in moved]
            state: tuple[Any, ...] = moved, [one.grad for one in moved], first, second, [], steps
            adamw(*state, amsgrad=False, maximize=False, lr=rate, **fixed)
        for parameter in self.parameters:
            parameter.grad = None

    def _render(self, batch: Batch) -> Rendering:
        model, tensor = self.model, self.model.tensor
        frames, rows = (
            torch.tensor(index, device=model.codes.device) for index in (batch.frames, batch.rows)
        )
        directions = tensor(batch.directions)
        rays = Rays(tensor(batch.origins), directions, frames, tensor(batch.offsets), directions)
        return model.render(rays, model.controls(batch.drive), model.codes.index_select(0, rows).T)
