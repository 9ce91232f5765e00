"""The script that a paper's authors would write, on OpenCV, scikit-image, lpips and pytorch-fid.

python benchmarks/picture_stock.py REFERENCE GENERATED METRIC,... [NAME=WEIGHTS ...]
"""

import json
import sys
import warnings

import cv2
import numpy as np

FID_BATCH = 50  # pytorch-fid's default


def read(path):
    video, frames = cv2.VideoCapture(path), []
    while (frame := video.read()[1]) is not None:
        frames.append(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    return frames


def state(path):
    import safetensors.torch
    import torch

    return safetensors.torch.load_file(path) if path.endswith(".safetensors") else torch.load(path)


def planes(frames):
    import torch

    return torch.stack([torch.from_numpy(frame).permute(2, 0, 1).float() / 255 for frame in frames])


def psnr(real, made, weights):
    from skimage.metrics import peak_signal_noise_ratio

    return np.mean(list(map(peak_signal_noise_ratio, real, made)))


def ssim(real, made, weights):
    from skimage.metrics import structural_similarity

    settings = {"channel_axis": 2, "gaussian_weights": True, "use_sample_covariance": False}
    return np.mean([structural_similarity(*pair, **settings) for pair in zip(real, made, strict=True)])


def lpips(real, made, weights, trunk="alex", entry="alexnet"):
    import lpips as package
    import torch

    model, tensors = package.LPIPS(net=trunk, pnet_rand=True, verbose=False), state(weights[entry])
    model.net.load_state_dict(
        {key: tensors[f"features.{key.split('.', 1)[1]}"] for key in model.net.state_dict()}
    )
    with torch.no_grad():
        return np.mean(
            [model(planes([a]), planes([b]), normalize=True).item() for a, b in zip(real, made, strict=True)]
        )


def lpips_vgg(real, made, weights):
    return lpips(real, made, weights, "vgg", "vgg16")


def inception_features(sides, weights):
    import torch
    import torchvision
    from pytorch_fid import inception

    network = torchvision.models.inception_v3(init_weights=False)
    network.load_state_dict(state(weights["inception_tv"]), strict=False)
    inception._inception_v3 = lambda **arguments: network  # in place of its download
    model = inception.InceptionV3(use_fid_inception=False).eval()
    with torch.no_grad():
        for side in sides:
            batches = [side[start : start + FID_BATCH] for start in range(0, len(side), FID_BATCH)]
            yield torch.cat([model(planes(batch))[0].flatten(1) for batch in batches]).double()


def fid_tv(real, made, weights):
    from pytorch_fid.fid_score import calculate_frechet_distance

    sides = [features.numpy() for features in inception_features((real, made), weights)]
    return calculate_frechet_distance(
        *(x for side in sides for x in (side.mean(0), np.cov(side, rowvar=False)))
    )


def kid_tv(real, made, weights):
    from torchmetrics.image.kid import poly_mmd

    return poly_mmd(*inception_features((real, made), weights)).item()


def main(reference, generated, metrics, *named):
    warnings.simplefilter("ignore")
    real, made, weights = read(reference), read(generated), dict(pair.split("=", 1) for pair in named)
    known = {metric.__name__: metric for metric in (psnr, ssim, lpips, lpips_vgg, fid_tv, kid_tv)}
    print(json.dumps({name: float(known[name](real, made, weights)) for name in metrics.split(",")}))


if __name__ == "__main__":
    main(*sys.argv[1:])
