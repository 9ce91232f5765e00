"""From the target's voice to pictures of the lower face: a capsule encoder and three 3-D convolutions."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from reference_model.cclcap.capsules import Capsules
from reference_model.cclcap.settings import Settings
from reference_model.cclcap.spectra import BANDS, FRAME_STEPS

HEARD_STEPS = 48
"""Each frame hears so many steps around its own."""
CLASSES, CLASS_SIZE = 8, 12
REACH = 3
"""How many frames to each side the convolutions look."""


def frame_spectra(mel: Tensor) -> Tensor:
    """(frames, 40, 48) from a whole spectrogram. Bands are pooled in twos: the lips do not show the pitch."""
    margin = (HEARD_STEPS - FRAME_STEPS) // 2
    padded = nn.functional.pad(mel.unflatten(0, (-1, 2)).mean(1), (margin, margin), "replicate")
    return padded.unfold(1, HEARD_STEPS, FRAME_STEPS).transpose(0, 1)


class Lips(nn.Module):
    mean: Tensor
    """The mean picture of the training frames, to which the network adds."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.shape, width = (settings.lip_rows, settings.lip_rows * 4 // 3), settings.lip_width
        self.first_shape = (width, self.shape[0] // 8, self.shape[1] // 8)
        self.encoder = Capsules((BANDS // 2, HEARD_STEPS), CLASSES, CLASS_SIZE)
        self.spread = nn.Linear(CLASSES * CLASS_SIZE, torch.Size(self.first_shape).numel())
        sizes = pairwise((width, width // 2, width // 4, 3))
        self.decoder = nn.ModuleList(nn.Conv3d(before, 4 * after, 3, padding=1) for before, after in sizes)
        self.register_buffer("mean", torch.zeros(3, *self.shape))

    def forward(self, spectra: Tensor) -> Tensor:
        """(clips, frames, 3, rows, columns) from `frame_spectra` (clips, frames, 40, 48)."""
        clips = spectra.shape[:2]
        hidden = self.spread(self.encoder(spectra.flatten(0, 1)).flatten(1)).view(-1, *self.first_shape)
        hidden = hidden.contiguous(memory_format=torch.channels_last)
        for layer in self.decoder:
            video = layer(hidden.relu().unflatten(0, clips).transpose(1, 2))
            hidden = nn.functional.pixel_shuffle(video.transpose(1, 2).flatten(0, 1), 2)
        return (self.mean + hidden / 4).unflatten(0, clips)
