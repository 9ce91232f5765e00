"""S3FD, FAN and SyncNet, from `face-alignment` and `syncnet-python`. They take uint8 RGB."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from tfgeval.networks import fan, syncnet
from tfgeval.networks.export.tracing import Blueprint, picture, planes
from tfgeval.networks.export.upstream import definitions

_MEAN_RGB = torch.tensor([123.0, 117.0, 104.0]).view(3, 1, 1)
_TO_BGR = [2, 1, 0]


@dataclass(frozen=True)
class Detector:
    """S3FD in two halves. The first holds far more for each pixel, and can take a picture in pieces.

    Each of six levels gives five planes: the log-odds of a face, and the box's offsets.
    """

    net: Any
    bgr: bool
    stages: Sequence[Callable[[Tensor], Tensor]]
    """From one level's features to the next's."""
    norms: Sequence[Any]
    heads: Sequence[tuple[nn.Conv2d, nn.Conv2d]]

    def front(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """The two finest levels, and the features that `back` takes."""
        centred = planes(pixels) - _MEAN_RGB
        features, levels = self._levels(centred[:, _TO_BGR] if self.bgr else centred, range(2))
        return *levels, nn.functional.max_pool2d(features, 2)

    def back(self, features: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._levels(features, range(2, 6))[1])

    def _levels(self, features: Tensor, numbers: range) -> tuple[Tensor, list[Tensor]]:
        levels = []
        for number in numbers:
            features = self.stages[number](features)
            normed = _normed(features, self.norms[number]) if number < len(self.norms) else features
            classes, offsets = (head(normed) for head in self.heads[number])
            levels.append(torch.cat([classes[:, -1:] - classes[:, :-1].amax(1, keepdim=True), offsets], 1))
        return features, levels


def _normed(features: Tensor, norm: Any) -> Tensor:
    lengths = (features * features).sum(1, keepdim=True).sqrt()
    return features / (lengths + norm.eps) * norm.weight.view(1, -1, 1, 1)


def _rectified(*layers: nn.Module) -> nn.Module:
    return nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))


def fan_detector() -> Detector:
    net = definitions("face_alignment.detection.sfd.net_s3fd").s3fd()
    halve = nn.MaxPool2d(2)

    def block(number: int, count: int) -> nn.Module:
        return _rectified(*(getattr(net, f"conv{number}_{place + 1}") for place in range(count)))

    stages = [
        nn.Sequential(block(1, 2), halve, block(2, 2), halve, block(3, 3)),
        nn.Sequential(halve, block(4, 3)),
        block(5, 3),
        nn.Sequential(halve, _rectified(net.fc6, net.fc7)),
        block(6, 2),
        block(7, 2),
    ]
    levels = ("conv3_3_norm", "conv4_3_norm", "conv5_3_norm", "fc7", "conv6_2", "conv7_2")
    heads = [(getattr(net, f"{name}_mbox_conf"), getattr(net, f"{name}_mbox_loc")) for name in levels]
    return Detector(net, True, stages, [getattr(net, name) for name in levels[:3]], heads)


def syncnet_detector() -> Detector:
    net = definitions("syncnet_python.detectors.s3fd.nets").S3FDNet("cpu")
    trunk = nn.Sequential(*net.vgg)
    stages: list[nn.Module] = [trunk[:16], trunk[16:23], trunk[24:30], trunk[30:]]
    stages += [_rectified(*net.extras[:2]), _rectified(*net.extras[2:])]
    norms = [net.L2Norm3_3, net.L2Norm4_3, net.L2Norm5_3]
    return Detector(net, False, stages, norms, list(zip(net.conf, net.loc, strict=True)))


def front(detector: Detector) -> Blueprint:
    return Blueprint(detector.front, detector.net, (picture(64),), (0, 1))


def back(detector: Detector) -> Blueprint:
    return Blueprint(detector.back, detector.net, (torch.zeros(512, 4, 4),), (1, 2))


def heatmaps() -> Blueprint:
    """2D-FAN with four hourglasses: 68 maps of 64 x 64."""
    net = definitions("face_alignment.models.fan").FAN(4)
    return Blueprint(lambda pixels: net(planes(pixels) / 255)[-1], net, (picture(fan.SIDE),))


def syncnet_lips() -> Blueprint:
    """Only the first layer spans time, and it spans all five frames. So faster 2-D layers will do."""
    net = definitions("syncnet_python.SyncNetModel").S()

    def forward(frames: Tensor) -> Tensor:
        features = (
            frames.permute(0, 4, 1, 2, 3)[:, _TO_BGR].reshape(1, -1, syncnet.SIDE, syncnet.SIDE).float()
        )
        for layer in net.netcnnlip:
            features = _without_time(layer, features)
        return net.netfclip(features.flatten(1))

    return Blueprint(forward, net, (torch.stack([picture(syncnet.SIDE)] * syncnet.WINDOW),))


def _without_time(layer: Any, features: Tensor) -> Tensor:
    if isinstance(layer, nn.Conv3d):
        weight = layer.weight.reshape(layer.out_channels, -1, *layer.kernel_size[1:])
        return nn.functional.conv2d(features, weight, layer.bias, layer.stride[1:], layer.padding[1:])
    if isinstance(layer, nn.BatchNorm3d):
        return nn.functional.batch_norm(
            features, layer.running_mean, layer.running_var, layer.weight, layer.bias
        )
    if isinstance(layer, nn.MaxPool3d):
        return nn.functional.max_pool2d(features, 3, 2, padding=1 if layer.padding else 0)
    return layer(features)


def syncnet_sound() -> Blueprint:
    net = definitions("syncnet_python.SyncNetModel").S()

    def forward(cepstra: Tensor) -> Tensor:
        return net.netfcaud(net.netcnnaud(cepstra.reshape(1, 1, 13, 20)).flatten(1))

    return Blueprint(forward, net, (torch.zeros(13, 20),))


BLUEPRINTS: dict[str, Callable[[], Blueprint]] = {
    "fan": heatmaps,
    "fan_s3fd_front": lambda: front(fan_detector()),
    "fan_s3fd_back": lambda: back(fan_detector()),
    "syncnet_s3fd_front": lambda: front(syncnet_detector()),
    "syncnet_s3fd_back": lambda: back(syncnet_detector()),
    "syncnet_lips": syncnet_lips,
    "syncnet_sound": syncnet_sound,
}
