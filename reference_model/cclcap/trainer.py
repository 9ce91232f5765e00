"""One step of CCLCap's training. First the voices are learnt; then the lips, from the converted voice."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.cclcap.capsules import margin_loss
from reference_model.cclcap.converter import SPREAD
from reference_model.cclcap.lips import frame_spectra
from reference_model.cclcap.model import MADE, SOURCE, TARGET, Cclcap
from reference_model.cclcap.render import talking
from reference_model.cclcap.spectra import BANDS, spectrogram
from reference_model.cclcap.spectra_figure import draw_spectra
from reference_model.cclcap.voices import EXCERPT, Voice
from reference_model.footage.dataset import Dataset
from reference_model.rendering.windows import JAW_WINDOW
from reference_model.training import previews
from reference_model.training.descent import Descent, rise_and_fall
from tfgeval.arrays import Array

CLIP_FRAMES = 6
TILT = 0.15
"""In training the encoder's input is also bent by slow waves of this height across the bands."""
LIP_NOISE = 0.1
LIPS_WEIGHT = 100
LIPS_REACH = 0.55
"""Errors count less from the middle outwards, where the collar and the background move with no sound."""


class Trainer:
    curves: tuple[str, ...] = ("reconstruction", "cycle", "adversarial", "lips")

    def __init__(
        self, model: Cclcap, data: Dataset, voices: tuple[Voice, Voice], moments: dict[str, Tensor]
    ) -> None:
        self.model, self.data, self.voices, settings = model, data, voices, model.settings
        self.descent = Descent(torch.optim.RAdam(model.parameters(), settings.rate, (0.9, 0.98)), moments)
        self.weights = {"cycle": settings.cycle_weight, "adversarial": settings.adversarial_weight}

    def step(self, number: int) -> dict[str, float]:
        settings = self.model.settings
        random, spoken = np.random.default_rng([settings.seed, number]), number - settings.voice_steps
        if spoken < 0:
            share = rise_and_fall(number, settings.voice_steps)
            return self.descent.step(self._voice_losses(random), self.weights, share)
        share = rise_and_fall(spoken, settings.lip_steps)
        return self.descent.step({"lips": self._lip_loss(random)}, {"lips": LIPS_WEIGHT}, share)

    def _voice_losses(self, random: np.random.Generator) -> dict[str, Tensor]:
        """Half of a batch is the source's, and half the target's."""
        model, settings = self.model.train(), self.model.settings
        half = -(-settings.batch // 2)
        whole, centred = zip(*(voice.excerpts(half, random) for voice in self.voices), strict=True)
        real = ((model.tensor(np.stack(whole)) - model.timbres[:, None]) / SPREAD).flatten(0, 1)
        codes = model.encoder(model.tensor(_disguised(np.vstack(centred) / SPREAD, settings.warp, random)))
        own = self._decoded(codes.split(half))
        losses = {"reconstruction": nn.functional.l1_loss(own, real)}
        if settings.cycle_loss:
            # Only the encoder learns from it, or the decoders would hide the code in false spectrograms.
            with torch.no_grad():
                model.decoders.eval()
                crossed = self._decoded(codes.split(half)[::-1]).roll(half, 0)
            # It is set against the codes' own spread, or shrinking them all would win.
            losses["cycle"] = nn.functional.mse_loss(model.encoder(crossed), codes) / codes.var((0, 2)).mean()
        if settings.capsules:
            # It judges no conversions. With no real spectrogram to hold them, they fool it with stripes.
            speakers = torch.tensor([SOURCE, TARGET], device=real.device).repeat_interleave(half)
            losses["adversarial"] = margin_loss(model.discriminator.requires_grad_(False)(own), speakers)
            judged = model.discriminator.requires_grad_(True)(torch.cat([real, own.detach()]))
            losses["judging"] = margin_loss(judged, torch.cat([speakers, torch.full_like(speakers, MADE)]))
        return losses

    def _decoded(self, codes: tuple[Tensor, ...]) -> Tensor:
        """The first codes by the source's decoder, then the second by the target's."""
        spoken = [decoder(part) for decoder, part in zip(self.model.decoders, codes, strict=True)]
        return torch.cat(spoken)[..., :EXCERPT]

    def _lip_loss(self, random: np.random.Generator) -> Tensor:
        spectra, pictures = self._lessons
        starts = random.integers(len(spectra), size=self.model.settings.batch)
        starts = np.minimum(starts, self.data.bounds[starts, 1] + 1 - CLIP_FRAMES).clip(min=0)
        rows = starts[:, None] + np.arange(CLIP_FRAMES)
        heard = spectra[rows]
        heard = heard + LIP_NOISE * self.model.tensor(random.standard_normal(heard.shape, np.float32))
        errors = (self.model.lips(heard) - pictures[rows].to(heard.device) / 255).square()
        y, x = (torch.linspace(-1, 1, side, device=heard.device) for side in self.model.lips.shape)
        return (errors * torch.exp(-(y[:, None] ** 2 + x**2) / LIPS_REACH**2)).mean()

    @cached_property
    def _lessons(self) -> tuple[Tensor, Tensor]:
        """For each training frame: the converted voice around it, and its lower face."""
        model, data = self.model, self.data
        spectra = torch.cat([frame_spectra(model.convert(mel)) for mel in self.voices[TARGET].mels])
        parts = np.array_split(data.rows("train"), -(-len(spectra) // 64))
        pictures = [
            (255 * JAW_WINDOW.cut_real(data, part, model.lips.shape)).round().byte() for part in parts
        ]
        return spectra, torch.cat(pictures)

    def moments(self) -> dict[str, Tensor]:
        return self.descent.moments()

    def preview(self, folder: Path, step: int) -> float:
        model, data, rows = self.model, self.data, previews.validation_rows(self.data)
        made = []
        for take in data.takes("validation"):
            mel = spectrogram(data.sound(take))
            frames = list(talking(model, data, take.rows, model.convert(mel)))
            made += [frames[row - take.start] for row in rows if take.start <= row < take.stop]
        source = self.voices[SOURCE].mels[0]
        shown = {
            "The source": source,
            "The source, converted": model.unscaled(model.convert(source)),
            "The target, on a validation take": mel,
            "That take, converted": model.unscaled(model.convert(mel)),
        }
        draw_spectra(shown, previews.picture_path(folder, step, "spectrograms"))
        return previews.compare(list(data.pictures[rows]), made, previews.picture_path(folder, step))


def _disguised(mels: Array, warp: float, random: np.random.Generator) -> Array:
    """Each excerpt with its bands stretched and bent, so that the code cannot rely on one speaker's."""
    places = (np.arange(BANDS) * random.uniform(1 - warp, 1 + warp, (len(mels), 1))).clip(max=BANDS - 1)
    stretched = np.maximum(1 - np.abs(places[..., None] - np.arange(BANDS)), 0) @ mels
    waves = np.cos(np.outer(np.arange(4), np.linspace(0, np.pi, BANDS)))
    return stretched + (TILT * random.standard_normal((len(mels), len(waves))) @ waves)[..., None]
