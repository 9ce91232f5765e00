"""Voice conversion: one encoder with a narrow code, and a decoder for each speaker.

Spectrograms here are (batch, bands, steps), less a timbre and divided by `SPREAD`.
"""

from itertools import pairwise

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor, nn

from reference_model.cclcap.settings import Settings
from reference_model.cclcap.spectra import BANDS

SPREAD = 2.0
OUTLINE = 16
"""The encoder hears only so many slow waves across the bands: the formants, but not the pitch."""
FLOOR = -1.5
"""The encoder hears nothing below this, so that a studio's silence and a room's hum are alike to it."""


def _convolutions(inputs: int, width: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise((inputs, width, width, width)):
        layers += [nn.Conv1d(before, after, 5, padding=2), nn.BatchNorm1d(after), nn.ReLU()]
    return nn.Sequential(*layers)


class Encoder(nn.Module):
    cosines: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.code_steps = settings.code_steps
        self.convolutions = _convolutions(OUTLINE, settings.voice_width)
        cosines = torch.tensor(dct(np.eye(BANDS, dtype=np.float32), norm="ortho", axis=0)[:OUTLINE])
        self.register_buffer("cosines", cosines, persistent=False)
        self.memory = nn.LSTM(
            settings.voice_width, settings.code_size, 2, batch_first=True, bidirectional=True
        )

    def forward(self, mels: Tensor) -> Tensor:
        heard = nn.functional.softplus(mels - FLOOR, SPREAD) + FLOOR
        states = self.memory(self.convolutions(self.cosines @ heard).mT)[0].mT
        return nn.functional.avg_pool1d(states, self.code_steps, ceil_mode=True)


class Decoder(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.code_steps, width = settings.code_steps, settings.voice_width
        self.convolutions = _convolutions(2 * settings.code_size, width)
        self.memory = nn.LSTM(width, width // 2, 3, batch_first=True, bidirectional=True)
        self.out = nn.Linear(width + 2 * (width // 2), BANDS)

    def forward(self, codes: Tensor) -> Tensor:
        steps = nn.functional.interpolate(codes, scale_factor=self.code_steps, mode="linear")
        hidden = self.convolutions(steps).mT
        return self.out(torch.cat([hidden, self.memory(hidden)[0]], -1)).mT
