"""One step of Talk3D's training. First the identity triplane is fitted; then it is frozen and edited."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.model import window_rows
from reference_model.footage.cues import lip_shape
from reference_model.footage.dataset import DEPTH_UNIT, Dataset
from reference_model.footage.masks import PLATE
from reference_model.rendering.windows import MOUTH_WINDOW, as_pictures, as_planes
from reference_model.talk3d.attention_figure import draw_attention
from reference_model.talk3d.judges import Judges
from reference_model.talk3d.model import Rendering, Talk3d
from reference_model.talk3d.sampling import UPSCALE
from reference_model.talk3d.settings import Settings
from reference_model.talk3d.sync import MOUTH_SHAPE
from reference_model.talk3d.tokens import Cues, cues_of
from reference_model.training import previews
from reference_model.training.descent import Descent, rise_and_fall
from reference_model.training.loop import seeded
from tfgeval.arrays import Array

PRIOR_WEIGHTS = {"depth": 0.3, "outline": 0.1, "symmetry": 0.02, "wall": 0.02}
LISTENING_FRAMES = 48
SPEECH_NOISE = 0.5
"""In standard deviations. It keeps the sync network from learning takes by heart."""
CHUNK = 256


class Trainer:
    curves: tuple[str, ...] = ("picture", "mouth", "sync")

    def __init__(self, model: Talk3d, data: Dataset, judges: Judges, moments: dict[str, Tensor]) -> None:
        self.model, self.data, self.judges = model, data, judges
        self.count, settings = len(data.rows("train")), model.settings
        model.sync.requires_grad_(False)
        planes, audio = [model.identity, model.wall], [*model.tokens.audio.parameters()]
        special = {*planes, *audio, *model.sync.parameters()}
        groups = [
            {"params": planes, "lr": settings.plane_rate},
            {"params": audio, "lr": settings.audio_rate},
            {"params": [p for p in model.parameters() if p not in special], "lr": settings.network_rate},
        ]
        self.descent = Descent(torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-12, fused=True), moments)
        named = ("mouth", "sync", "lpips", "identity")
        self.weights = PRIOR_WEIGHTS | {name: getattr(settings, f"{name}_weight") for name in named}

    def step(self, number: int) -> dict[str, float]:
        model, settings = self.model, self.model.settings
        random, moved = np.random.default_rng([settings.seed, number]), number - settings.identity_steps
        rows = random.integers(self.count, size=settings.frames)
        cues = own_cues(self.data, rows)
        for frozen in (model.identity, model.wall):
            frozen.requires_grad_(moved < 0)
        planes = model.identity.expand(len(rows), -1, -1, -1, -1)
        if moved >= 0:
            planes = planes + model.deltaplane(model.deltaplane.encode(model.identity), model.tokens(cues))[0]
        made = model.render(planes, self.data.poses[rows], random.random(len(rows)))

        real = as_planes(self.data.pictures[rows], planes.device)
        small = nn.functional.avg_pool2d(real, UPSCALE, ceil_mode=True)
        losses = {"picture": (made.picture - real).abs().mean(), "small": (made.small - small).abs().mean()}
        losses |= self._priors(made, rows)
        if moved < 0:
            losses |= self._first_priors(made, planes)
            return self.descent.step(losses, self.weights, rise_and_fall(number, settings.identity_steps))
        mouths = [MOUTH_WINDOW.cut(self.data, rows, pictures) for pictures in (made.picture, real)]
        losses["mouth"] = nn.functional.mse_loss(mouths[0], mouths[1])
        if settings.sync_loss:
            seen = MOUTH_WINDOW.cut(self.data, rows, made.picture, MOUTH_SHAPE)
            losses["sync"] = model.sync(model.tensor(cues.speech), seen)
        if moved % settings.judged_steps == 0:
            pairs = [(a[:1], b[:1]) for a, b in ((made.picture, real), (made.small, small), mouths)]
            losses |= self.judges.losses(pairs[0], pairs[1], pairs[2], random)
        return self.descent.step(losses, self.weights, rise_and_fall(moved, settings.motion_steps))

    def _priors(self, made: Rendering, rows: Array) -> dict[str, Tensor]:
        """The face lies at its depth labels, and only the person stops rays before the wall."""

        def blocks(values: Array) -> Tensor:
            return nn.functional.avg_pool2d(self.model.tensor(values)[:, None], UPSCALE, ceil_mode=True)

        labels = self.data.depths[rows].astype(np.float32)
        on_face, depths = blocks(labels > 0) == 1, blocks(labels * DEPTH_UNIT)
        return {
            "depth": ((made.depth - depths) * on_face).square().sum() / on_face.sum().clamp(min=1),
            "outline": nn.functional.mse_loss(made.opacity, blocks(self.data.regions[rows] != PLATE)),
        }

    def _first_priors(self, made: Rendering, planes: Tensor) -> dict[str, Tensor]:
        """The head's shape is the same in a mirror, and the wall goes on smoothly behind it."""
        points, own = made.points[:1], made.thickness[:1]
        mirrored = self.model.decode(planes[:1], points * points.new_tensor([-1, 1, 1]))[1]
        on_head = (points[..., 0].abs() < 0.3) & (points[..., 2].abs() < 0.4)
        wall = self.model.wall
        return {
            "symmetry": (((-own).exp() - (-mirrored).exp()) * on_head).square().mean(),
            "wall": wall.diff(dim=0).square().sum(-1).mean() + wall.diff(dim=1).square().sum(-1).mean(),
        }

    def moments(self) -> dict[str, Tensor]:
        return self.descent.moments()

    @torch.no_grad()
    def preview(self, folder: Path, step: int) -> float:
        model, rows = self.model, previews.validation_rows(self.data)
        tokens = model.tokens(own_cues(self.data, rows))
        offsets, attention = model.deltaplane(model.deltaplane.encode(model.identity), tokens)
        made = model.render(model.identity + offsets, self.data.poses[rows], np.full(len(rows), 0.5)).picture
        draw_attention(attention.mean(0)[0], model, previews.picture_path(folder, step, "attention"))
        real = list(self.data.pictures[rows])
        return previews.compare(real, list(as_pictures(made)), previews.picture_path(folder, step))


def own_cues(data: Dataset, rows: Array) -> Cues:
    return cues_of(data, rows, data.speech[window_rows(rows, data.bounds[rows])])


def new_model(data: Dataset, settings: Settings, device: str) -> Talk3d:
    """The audio token's encoder starts as the sync network's ear. Pixels alone teach it far more slowly."""
    with seeded(settings.seed):
        model = Talk3d(settings, data).to(device)
    rows = data.rows("train")
    model.tokens.fit(own_cues(data, rows[:: max(len(rows) // 500, 1)]))
    model.sync.ear.load_state_dict(model.tokens.audio.state_dict())
    _learn_to_listen(model, data, rows)
    model.tokens.audio.load_state_dict(model.sync.ear.state_dict())
    return model


def _learn_to_listen(model: Talk3d, data: Dataset, rows: Array) -> None:
    sync, steps = model.sync, model.settings.listening_steps
    random = np.random.default_rng([model.settings.seed])
    parts = np.array_split(rows, -(-len(rows) // CHUNK))
    mouths = torch.cat([MOUTH_WINDOW.cut_real(data, part, MOUTH_SHAPE) for part in parts]).to(
        model.bust.device
    )
    sync.standardise.fit(mouths.flatten(1))
    shapes = lip_shape(data.lips[rows], data.manifest.size, True)
    targets = model.tensor((shapes - shapes.mean(0)) / max((shapes - shapes.mean(0)).std(), 1e-6))
    noises = random.standard_normal(
        own_cues(data, np.zeros(8 * LISTENING_FRAMES, int)).speech.shape, np.float32
    )
    noises *= SPEECH_NOISE * sync.ear.standardise.spread.item()
    descent = Descent(torch.optim.AdamW(sync.parameters(), 3e-3, weight_decay=0.3, fused=True))
    for step in range(steps):
        chosen, first = (
            random.integers(len(rows), size=LISTENING_FRAMES),
            random.integers(7 * LISTENING_FRAMES),
        )
        speech = own_cues(data, chosen).speech + noises[first : first + LISTENING_FRAMES]
        lessons = sync.lessons(model.tensor(speech), mouths[chosen], targets[chosen])
        descent.step(lessons, {}, rise_and_fall(step, steps))
