"""The network behind the sync loss. It learns which mouth goes with which sound, from the training frames."""

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.encoders import AUDIO_FEATURES, AudioEncoder, Standardise
from reference_model.footage.cues import MOUTH

MOUTH_SHAPE = (24, 32)
EMBEDDING = 16
TEMPERATURE = 0.2


class SyncNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ear = AudioEncoder(gated=False)
        self.heard, self.lips = (
            nn.Linear(AUDIO_FEATURES, EMBEDDING),
            nn.Linear(AUDIO_FEATURES, 2 * len(MOUTH)),
        )
        self.standardise = Standardise(3 * int(np.prod(MOUTH_SHAPE)))
        self.eye = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 4), nn.SiLU(), nn.Conv2d(16, 32, 3, 2, 1), nn.SiLU(), nn.Flatten()),
            nn.Linear(32 * int(np.prod(MOUTH_SHAPE)) // 64, EMBEDDING),
        )

    def agreement(self, heard: Tensor, mouths: Tensor) -> Tensor:
        """The cosines (sounds, mouths) between what the ear heard and pictures of mouths."""
        seen = self.eye(self.standardise(mouths.flatten(1)).view_as(mouths))
        return nn.functional.normalize(self.heard(heard)) @ nn.functional.normalize(seen).T

    def lessons(self, speech: Tensor, mouths: Tensor, lips: Tensor) -> dict[str, Tensor]:
        """Its own losses: each sound must pick its mouth, and tell the lips' shape."""
        heard = self.ear(speech)
        logits, own = (
            self.agreement(heard, mouths) / TEMPERATURE,
            torch.arange(len(heard), device=lips.device),
        )
        return {
            "contrast": nn.functional.cross_entropy(logits, own) / 4,
            "lips": nn.functional.mse_loss(self.lips(heard), lips),
        }

    def forward(self, speech: Tensor, mouths: Tensor) -> Tensor:
        """The sync loss."""
        return 1 - self.agreement(self.ear(speech), mouths).diagonal().mean()
