"""Seeded random checkpoints in the makers' formats, for networks whose weights may be out of reach.

They let our code and the upstream packages be compared, and timed, on the same arithmetic.
Scores computed with them mean nothing.
"""

import numpy as np
import torch
from torch import nn

from tfgeval.networks import fan, s3fd, syncnet
from tfgeval.networks.face_modules import FanDetector, SyncDetector
from tfgeval.networks.sampling import rescale
from tfgeval.networks.upstream import definitions

_FAN_HEADS = ("conv3_3_norm", "conv4_3_norm", "conv5_3_norm", "fc7", "conv6_2", "conv7_2")


def randomised(make):
    """A module whose activations keep their size from layer to layer."""
    torch.manual_seed(0)
    module = make()
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Conv3d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
    return module


def calibrate(module, run):
    """Set the batch-norm statistics to those of what `run` feeds the module."""
    for layer in module.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.momentum = None
    module.train()
    with torch.no_grad():
        run()
    module.eval()


def saved(module, path):
    """In the maker's format, without what tiling a convolution adds."""
    state = {key: tensor for key, tensor in module.state_dict().items() if not key.endswith(".kernels")}
    torch.save({key.replace(".plain.", "."): tensor for key, tensor in state.items()}, path)
    return path


def fan_checkpoint(path, image, box):
    net = randomised(lambda: definitions("face_alignment.models.fan").FAN(4))
    calibrate(net, lambda: net(torch.from_numpy(fan.crop(image, box)).permute(2, 0, 1)[None] / 255))
    return saved(net, path)


def syncnet_checkpoint(path, images, pcm):
    """`images` are a dozen or more consecutive frames, and `pcm` is a second or more of int16 speech."""
    from python_speech_features import mfcc

    net = randomised(definitions("syncnet_python.SyncNetModel").S)
    crops = torch.from_numpy(np.stack([syncnet.whole(image)[..., ::-1] for image in images])).float()
    lips = crops.unfold(0, 5, max(len(crops) // 6, 1)).permute(0, 3, 4, 1, 2).contiguous()
    sound = torch.from_numpy(mfcc(pcm)).float().unfold(0, 20, 8)[:32, None].contiguous()
    calibrate(net, lambda: (net.forward_lip(lips), net.forward_aud(sound)))
    return saved(net, path)


def fan_s3fd_checkpoint(path, images, box=None):
    """With `box`, it finds that one face in frames like `images`. Without, a few boxes at every level."""
    saved(randomised(definitions("face_alignment.detection.sfd.net_s3fd").s3fd), path)
    detector = FanDetector(path)
    heads = [
        [getattr(detector.net, f"{name}_mbox_{part}") for part in ("conf", "loc")] for name in _FAN_HEADS
    ]
    _set_heads(detector, heads, images, box)
    return saved(detector.net, path)


def syncnet_s3fd_checkpoint(path, images, box=None):
    saved(randomised(definitions("syncnet_python.detectors.s3fd.nets").S3FDNet), path)
    detector, scale = SyncDetector(path), s3fd.SYNCNET_SCALE
    heads = list(zip(detector.net.conf, detector.net.loc, strict=True))
    _set_heads(
        detector, heads, [rescale(image, scale) for image in images], None if box is None else box * scale
    )
    return saved(detector.net, path)


@torch.no_grad()
def _set_heads(detector, heads, images, box):
    levels = []
    for classes, _ in heads:
        classes.register_forward_pre_hook(lambda _, inputs: levels.append(inputs[0]))
    detector(torch.from_numpy(np.stack(images)))
    chosen = None if box is None else round(np.log2(np.mean(box[2:] - box[:2]) / 16))
    for number, ((classes, offsets), level) in enumerate(zip(heads, list(levels), strict=True)):
        for head, size in ((classes, 3), (offsets, 1 if box is None else 0.1)):
            head.bias.zero_()
            head.weight *= size / head(level).square().mean().sqrt()
        if box is None:
            planes = classes(level)
            classes.bias[-1] = 3 - torch.quantile(planes[:, -1] - planes[:, :-1].amax(1), 0.97)
        elif number == chosen:
            _fit_face(classes, offsets, level, box / (4 << number))
        else:
            classes.bias[-1] = -100


def _fit_face(classes, offsets, level, box):
    """Ridge regression from the random features to the one cell that holds the box, given in cells."""
    centre, size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    target = torch.zeros(len(level), *level.shape[2:])
    target[:, int(centre[1]), int(centre[0])] = 20
    patches = nn.functional.unfold(level, 3, padding=1).transpose(1, 2).flatten(0, 1).double()
    gram = patches @ patches.T
    ridge = 1e-4 * gram.diagonal().mean() * torch.eye(len(gram))
    classes.weight.zero_()
    classes.weight[-1] = (patches.T @ torch.linalg.solve(gram + ridge, target.flatten().double())).view(
        -1, 3, 3
    )
    classes.bias[-1] = -8
    offsets.bias[:] = torch.tensor([*(centre % 1 - 0.5) / 0.4, *np.log(size / 4) / 0.2])


def inception_checkpoint(path, images):
    """In the format of pytorch-fid's `pt_inception-2015-12-05`."""
    from torchvision.models import Inception3

    net = randomised(lambda: Inception3(num_classes=1008, aux_logits=False, init_weights=False))
    planes = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 127.5 - 1
    calibrate(net, lambda: net(nn.functional.interpolate(planes, (299, 299), mode="bilinear")))
    return saved(net, path)
