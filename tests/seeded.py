"""Seeded random checkpoints in the makers' formats, for networks whose weights may be out of reach.

They let our code and the upstream packages be compared, and timed, on the same arithmetic.
Scores computed with them mean nothing.
"""

import numpy as np
import torch
from torch import nn

from tfgeval.networks import fan, s3fd, syncnet
from tfgeval.networks.export.faces import fan_detector, syncnet_detector
from tfgeval.networks.export.upstream import definitions
from tfgeval.networks.sampling import rescale


def randomised(make):
    """A module whose activations keep their size from layer to layer."""
    torch.manual_seed(0)
    return _randomise(make())


def _randomise(module):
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
    torch.save(module.state_dict(), path)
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
    detector = _randomised_detector(fan_detector)
    _set_heads(detector, images, box)
    return saved(detector.net, path)


def syncnet_s3fd_checkpoint(path, images, box=None):
    detector, scale = _randomised_detector(syncnet_detector), s3fd.SYNCNET_SCALE
    _set_heads(detector, [rescale(image, scale) for image in images], None if box is None else box * scale)
    return saved(detector.net, path)


def _randomised_detector(make):
    torch.manual_seed(0)
    detector = make()
    _randomise(detector.net)
    return detector


@torch.no_grad()
def _set_heads(detector, images, box):
    heads, levels = detector.heads, []
    for classes, _ in heads:
        classes.register_forward_pre_hook(lambda _, inputs: levels.append(inputs[0]))
    detector.back(detector.front(torch.from_numpy(np.stack(images)))[-1])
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


def linear_onnx(path, side=112):
    """A seeded stand-in with ArcFace's input and output; returns its matrix."""
    import onnx

    matrix = np.random.default_rng(1).standard_normal((3 * 14 * 14, 512)).astype(np.float32)
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> g (float[N, 3, {side}, {side}] x) => (float[N, 512] y) {{'
        "p = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (x) f = Flatten(p) y = MatMul(f, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "w"))
    onnx.save(model, path)
    return matrix
