"""Volume rendering (Eq. 1 and 8), a few samples at a time so that finished rays cost nothing more."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from reference_model.avist.field import Field, harmonics
from reference_model.footage.camera import BOX, CELLS
from reference_model.rendering.compositing import passing_light

STEP = 0.027
SAMPLES = 16
NONE = -1
LEAST_OPACITY = 1e-3
TRAINING_ROUNDS = (0, 2, 5, SAMPLES)
RENDERING_ROUNDS = tuple(range(SAMPLES + 1))
"""The samples after which rays are asked whether to go on."""


@dataclass(frozen=True)
class Rays:
    origins: Tensor
    """(n, 3) in the head's frame, like `directions`."""
    directions: Tensor
    frames: Tensor
    """For each ray, its column of the controls and codes."""
    offsets: Tensor
    """From 0 to 1: where in its first step a ray takes its sample."""
    looks: Tensor
    """The directions that the colours are asked for. From a new side they stay those of the footage, since
    the network has learnt nothing of others and would make up its colours."""


@dataclass(frozen=True)
class Shape:
    """What the losses ask of each ray, beside its colour."""

    depth: Tensor
    """Eq. 8, divided by the opacity. Undivided, it asks mainly for opacity, and the nearest cells harden."""
    spread: Tensor
    """The variance of the depth at which the ray ends, times the square of its opacity."""
    audio_attention: Tensor
    """The sum of the squared norms."""


@dataclass(frozen=True)
class Rendering:
    colour: Tensor
    """(n, 3), already multiplied by the opacity."""
    opacity: Tensor
    shape: Shape | None = None
    """Only where gradients are on."""

    def over(self, backdrop: Tensor) -> Tensor:
        return self.colour + (1 - self.opacity[:, None]) * backdrop


def render_rays(
    field: Field, occupied: Tensor, rays: Rays, controls: Tensor, codes: Tensor, cutoff: float
) -> Rendering:
    """`controls` and `codes` have one column for each frame."""
    training = torch.is_grad_enabled()
    first, starts, strides, steps = through_box(rays)
    found = march(starts * CELLS, strides * CELLS, steps, occupied)
    views = torch.cat([harmonics(rays.looks.T.contiguous()), per_sample(codes, rays.frames)])
    totals, light = first.new_zeros(6 if training else 3, len(first)), torch.ones_like(first)
    starts, strides, nearest = starts.T.contiguous(), strides.T.contiguous(), found[:, 0]
    live = (nearest != NONE).nonzero()[:, 0]
    for begin, end in pairwise(TRAINING_ROUNDS if training else RENDERING_ROUNDS):
        if not len(live):
            break
        taken = found[:, begin:end].index_select(0, live).T
        slot, member = (taken != NONE).nonzero().T
        ray, step = live[member], taken[slot, member]
        points = (per_sample(starts, ray) + per_sample(strides, ray) * step).clamp(0, 1)
        samples = field(points, per_sample(controls, rays.frames[ray]), per_sample(views, ray))
        thickness = first.new_zeros(taken.shape).index_put((slot, member), samples.density * STEP)
        passing = light[live] * passing_light(thickness)
        weights = (passing[:-1] - passing[1:])[slot, member]
        sums = samples.colour * weights
        if training:
            beyond = (step - nearest[ray]) * STEP
            attention = samples.audio_attention.square().sum(0)
            sums = torch.cat([sums, torch.stack([weights * beyond, weights * beyond**2, attention])])
        totals = totals.scatter_add(1, ray.expand_as(sums), sums)
        light = light.index_put((live,), passing[-1])
        live = live[(passing[-1] > cutoff) & (found[live, min(end, SAMPLES - 1)] != NONE)]
    opacity = 1 - light
    if not training:
        return Rendering(totals.T, opacity)
    beyond, squares, attention = totals[3:]
    depth = first + nearest * STEP + beyond / opacity.clamp(min=LEAST_OPACITY)
    return Rendering(totals[:3].T, opacity, Shape(depth, opacity * squares - beyond**2, attention))


def march(starts: Tensor, strides: Tensor, steps: Tensor, occupied: Tensor) -> Tensor:
    """(rays, 16): the first steps that land in occupied cells [z, x, y], then `NONE`. All is in cells."""
    every = torch.arange(max(int(steps.max()), SAMPLES), device=starts.device)
    cells = (starts[:, None] + every[:, None] * strides[:, None]).long()
    inside = ((cells >= 0) & (cells < len(occupied))).all(-1) & (every < steps[:, None])
    x, y, z = cells.clamp(0, len(occupied) - 1).unbind(-1)
    first = torch.where(inside & occupied[z, x, y], every, len(every)).topk(SAMPLES, largest=False).values
    return first.masked_fill(first == len(every), NONE)


def per_sample(columns: Tensor, index: Tensor) -> Tensor:
    """The columns that `index` names. A lone column serves all without a copy."""
    shape = (len(columns), len(index))
    return columns.expand(shape) if columns.shape[1] == 1 else columns.gather(1, index.expand(shape))


def through_box(rays: Rays) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The distance to each ray's first sample; that sample and the stride, in the unit cube; the steps."""
    box = rays.origins.new_tensor(BOX)
    reach, centre = box / rays.directions.abs().clamp(min=1e-9), -rays.origins / rays.directions
    centre = centre.nan_to_num(0, 0, 0)
    first = (centre - reach).amax(1).clamp(min=0) + rays.offsets * STEP
    steps = (((centre + reach).amin(1) - first) / STEP).clamp(0, 1000).ceil().long()
    starts = (rays.origins + first[:, None] * rays.directions) / (2 * box) + 0.5
    return first, starts, rays.directions * (STEP / (2 * box)), steps
