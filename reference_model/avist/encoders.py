"""From a frame's sound, previous lips and blink to the numbers that steer the field."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from reference_model.footage.speech import CHARACTERS, EVENT_GROUPS

WINDOW = 8
"""Frames of speech features around the current one."""
AUDIO_FEATURES = 32
LEAK = 0.02
GATE_BIAS = 2.0


class Standardise(nn.Module):
    """Centres each input and scales all alike, by fixed figures from the training frames."""

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(()))

    def fit(self, values: Tensor) -> None:
        self.mean = values.flatten(0, -2).mean(0)
        self.spread = (values - self.mean).square().mean().sqrt().clamp(min=1e-3)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


class Convolution(nn.Linear):
    """Kernel 3 over (batch, steps, channels), as one matrix product: at these sizes, the fastest form."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__(3 * inputs, outputs)
        self.stride = stride

    def forward(self, input: Tensor) -> Tensor:
        padded, steps = nn.functional.pad(input, (0, 0, 1, 1)), input.shape[1]
        taps = torch.cat([padded[:, tap : tap + steps : self.stride] for tap in range(3)], -1)
        return nn.functional.leaky_relu(super().forward(taps), LEAK)


def _convolutions(channels: tuple[int, ...], stride: int) -> list[nn.Module]:
    return [Convolution(inputs, outputs, stride) for inputs, outputs in pairwise(channels)]


def _perceptron(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, 64), nn.LeakyReLU(LEAK), nn.Linear(64, outputs)]


class AudioEncoder(nn.Module):
    def __init__(self, gated: bool) -> None:
        super().__init__()
        self.gated = gated
        self.standardise = Standardise(CHARACTERS)
        self.gate = nn.Linear(len(EVENT_GROUPS), CHARACTERS)
        nn.init.constant_(self.gate.bias, GATE_BIAS)
        self.frame = nn.Sequential(
            *_convolutions((CHARACTERS, 32, 32, 64, 64), 2), nn.Flatten(), *_perceptron(64, AUDIO_FEATURES)
        )
        self.attention = nn.Sequential(
            *_convolutions((AUDIO_FEATURES, 16, 8, 4, 2, 1), 1),
            nn.Flatten(),
            nn.Linear(WINDOW, WINDOW),
            nn.Softmax(1),
        )
        for layer in self.frame:
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_uniform_(layer.weight, LEAK)

    def forward(self, speech: Tensor, events: Tensor | None = None) -> Tensor:
        """(frames, 32) from speech (frames, 8, 16, 29) and, for the gate, events (frames, 10)."""
        speech = self.standardise(speech)
        if self.gated:
            speech = speech * self.gate(events).sigmoid()[:, None, None]  # Eq. 6
        encoded = self.frame(speech.flatten(0, 1)).unflatten(0, (-1, WINDOW))
        return (encoded * self.attention(encoded)[..., None]).sum(1)


class LipEncoder(nn.Module):
    """Eq. 7. It takes standardised shapes, in which 0 is the mean lips."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.standardise = Standardise(40)
        self.layers = nn.Sequential(*_perceptron(40, features))

    def forward(self, shapes: Tensor) -> Tensor:
        return self.layers(shapes)
