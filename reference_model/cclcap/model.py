"""CCLCap: the voice converter, its discriminator and the lips, as one module."""

import torch
from torch import Tensor, nn

from reference_model.cclcap.capsules import Capsules
from reference_model.cclcap.converter import SPREAD, Decoder, Encoder
from reference_model.cclcap.lips import Lips
from reference_model.cclcap.settings import Settings
from reference_model.cclcap.spectra import BANDS, timbre
from reference_model.cclcap.voices import EXCERPT
from tfgeval.arrays import Array

SOURCE, TARGET, MADE = range(3)
"""The speakers, and the discriminator's classes."""


class Cclcap(nn.Module):
    timbres: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(settings)
        self.decoders = nn.ModuleList(Decoder(settings) for _ in (SOURCE, TARGET))
        self.discriminator = Capsules((BANDS, EXCERPT), MADE + 1, 16)
        self.lips = Lips(settings)
        self.register_buffer("timbres", torch.zeros(2, BANDS, 1))

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.timbres.device)

    @torch.no_grad()
    def convert(self, mel: Array) -> Tensor:
        """Anyone's spectrogram in the target's voice, as the networks scale it."""
        self.eval()
        heard = self.tensor(mel - timbre(mel))[None] / SPREAD
        return self.decoders[TARGET](self.encoder(heard))[0, :, : mel.shape[1]]

    def unscaled(self, converted: Tensor) -> Array:
        return (converted * SPREAD + self.timbres[TARGET]).cpu().numpy()
