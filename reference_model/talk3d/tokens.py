"""The tokens that steer the deltaplane: the sound, the eyes' opening, the head's rotation and landmarks."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.avist.encoders import AUDIO_FEATURES, AudioEncoder, Standardise
from reference_model.footage.dataset import Dataset
from reference_model.talk3d.settings import Settings
from tfgeval.arrays import Array

TOKEN = 64
FREQUENCIES = (0.5, 1.0, 2.0)
"""Of the positional encoding, in radians for each standard deviation."""
LANDMARKS = np.array([(-0.22, -0.2, 0.08), (0.22, -0.2, 0.08), (0, -0.3, 0.03), (0, -0.25, 0.35)])
"""The eyes' corners, the nose's bridge and the forehead. They are fixed in the head, so speech moves none."""
INPUTS = {"eye": 1, "rotation": 9, "landmark": 2 * len(LANDMARKS)}


@dataclass(frozen=True)
class Cues:
    """What moves each of some frames."""

    speech: Array
    """(frames, 8, 16, 29)"""
    others: dict[str, Array]


def cues_of(data: Dataset, rows: Array, speech: Array) -> Cues:
    poses = data.poses[rows]
    others = data.blinks[rows], poses[..., :3], data.camera.project(poses, LANDMARKS)[..., :2]
    return Cues(speech, {name: cue.reshape(len(rows), -1) for name, cue in zip(INPUTS, others, strict=True)})


class Encoded(nn.Module):
    """A few numbers as a token, through a positional encoding and a perceptron."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.standardise = Standardise(inputs)
        wide = inputs * (1 + 2 * len(FREQUENCIES))
        self.layers = nn.Sequential(nn.Linear(wide, TOKEN), nn.SiLU(), nn.Linear(TOKEN, TOKEN))

    def forward(self, values: Tensor) -> Tensor:
        values = self.standardise(values)
        phases = torch.cat([values * frequency for frequency in FREQUENCIES], 1)
        return self.layers(torch.cat([values, phases.sin(), phases.cos()], 1))


class Tokens(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.audio = AudioEncoder(gated=False)
        self.heard = nn.Linear(AUDIO_FEATURES, TOKEN)
        used = [name for name in INPUTS if getattr(settings, f"{name}_token")]
        self.others = nn.ModuleDict({name: Encoded(INPUTS[name]) for name in used})
        self.names = ["audio", *used]

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.heard.weight.device)

    def fit(self, cues: Cues) -> None:
        """Find each input's mean and spread."""
        self.audio.standardise.fit(self.tensor(cues.speech))
        for name, encoder in self.others.items():
            assert isinstance(encoder, Encoded)
            encoder.standardise.fit(self.tensor(cues.others[name]))

    def forward(self, cues: Cues) -> Tensor:
        """(frames, tokens, 64)"""
        heard = self.heard(self.audio(self.tensor(cues.speech)))
        others = [encoder(self.tensor(cues.others[name])) for name, encoder in self.others.items()]
        return torch.stack([heard, *others], 1)
