"""LPIPS from `lpips`, and Inception v3 from torchvision and `pytorch-fid`."""

from collections import OrderedDict
from functools import partial

import lpips
from pytorch_fid import inception as fid
from torch import Tensor, nn
from torchvision.models import Inception3

from tfgeval.networks.export.tracing import Blueprint, picture, planes


def lpips_maps(trunk: str) -> Blueprint:
    """Each of five layers' distances, place by place. The package's linear layers stay in the graph."""
    package = lpips.LPIPS(net=trunk, pnet_rand=True, verbose=False)

    def features(pixels: Tensor) -> list[Tensor]:
        layers = package.net(package.scaling_layer(planes(pixels) / 127.5 - 1))
        return [layer / ((layer * layer).sum(1, keepdim=True).sqrt() + 1e-10) for layer in layers]

    def forward(reference: Tensor, generated: Tensor) -> tuple[Tensor, ...]:
        gaps = [one - other for one, other in zip(features(reference), features(generated), strict=True)]
        return tuple(weigh(gap * gap) for weigh, gap in zip(package.lins, gaps, strict=True))

    tensors = package.net.state_dict(keep_vars=True)
    checkpoint = {f"features.{name.partition('.')[2]}": tensor for name, tensor in tensors.items()}
    return Blueprint(forward, package, (picture(64), picture(64)), (0, 1), checkpoint)


def inception(tensorflow: bool) -> Blueprint:
    """pytorch-fid's own constructors download, so its blocks are put in place here."""
    layers = OrderedDict(Inception3(aux_logits=False, init_weights=False).named_children())
    del layers["dropout"], layers["fc"]
    if tensorflow:
        for name, inputs, pooled in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
            layers[f"Mixed_{name}"] = fid.FIDInceptionA(inputs, pooled)
        for name, channels in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
            layers[f"Mixed_{name}"] = fid.FIDInceptionC(768, channels)
        layers.update(Mixed_7b=fid.FIDInceptionE_1(1280), Mixed_7c=fid.FIDInceptionE_2(2048))
    trunk = nn.Sequential(layers)

    def forward(pixels: Tensor) -> Tensor:
        small = nn.functional.interpolate(planes(pixels), (299, 299), mode="bilinear", align_corners=False)
        return trunk(small.reshape(1, 3, 299, 299) / 127.5 - 1).flatten(1)  # states the size from here on

    return Blueprint(forward, trunk, (picture(64),), (0, 1))


BLUEPRINTS = {
    "lpips_alex": partial(lpips_maps, "alex"),
    "lpips_vgg": partial(lpips_maps, "vgg"),
    "inception": partial(inception, tensorflow=True),
    "inception_tv": partial(inception, tensorflow=False),
}
