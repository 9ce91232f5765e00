"""A capsule network on spectrograms, with routing by agreement (Sabour, Frosst and Hinton, 2017)."""

import torch
from torch import Tensor, nn

FEATURES = 16
KINDS, PRIMARY_SIZE = 4, 8
"""Primary capsules at each place, and the numbers in one."""
KERNEL = 9
ROUNDS = 3
PRESENT, ABSENT = 0.9, 0.1


def squash(vectors: Tensor) -> Tensor:
    """The same directions, with the length n made n² / (1 + n²)."""
    squares = vectors.square().sum(-1, keepdim=True)
    return vectors * (squares + 1e-9).sqrt() / (1 + squares)


def route(votes: Tensor) -> Tensor:
    """From votes (batch, classes, primary capsules, size) to class capsules (batch, classes, size)."""
    agreement, fixed = votes.new_zeros(votes.shape[:3]), votes.detach()
    for _ in range(ROUNDS - 1):
        classes = squash(agreement.softmax(1)[:, :, None] @ fixed)
        agreement = agreement + (classes @ fixed.mT)[:, :, 0]
    return squash(agreement.softmax(1)[:, :, None] @ votes)[:, :, 0]


def margin_loss(capsules: Tensor, labels: Tensor) -> Tensor:
    """The capsule of each label should be long, and the others short."""
    lengths, right = capsules.norm(dim=-1), nn.functional.one_hot(labels, capsules.shape[1])
    short, long = (PRESENT - lengths).relu().square(), (lengths - ABSENT).relu().square()
    return (right * short + (1 - right) * long / 2).sum(1).mean()


class Capsules(nn.Module):
    def __init__(self, shape: tuple[int, int], classes: int, size: int) -> None:
        """It takes spectrograms (batch, *shape), and gives (batch, classes, size)."""
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, FEATURES, 5, 2, 2),
            nn.ReLU(),
            nn.Conv2d(FEATURES, KINDS * PRIMARY_SIZE, KERNEL, 3),
        )
        primary = self.layers(torch.zeros(1, 1, *shape)).numel() // PRIMARY_SIZE
        spread = classes / (primary * size) ** 0.5
        self.transforms = nn.Parameter(spread * torch.randn(primary, PRIMARY_SIZE, classes, size))

    def forward(self, mels: Tensor) -> Tensor:
        maps = self.layers(mels[:, None]).permute(0, 2, 3, 1)
        primary = squash(maps.reshape(len(mels), -1, PRIMARY_SIZE))
        return route(torch.einsum("bpi,pics->bcps", primary, self.transforms).contiguous())
