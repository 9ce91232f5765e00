"""The size of each choice that makes published numbers differ, on one real clip.

python -m benchmarks.pitfalls REFERENCE GENERATED [--weights alexnet=FILE]
"""

import argparse
import io
from pathlib import Path

import numpy as np
import PIL.Image
from skimage.metrics import structural_similarity

import tfgeval
from tfgeval.media.clip import Clip, View, resized
from tfgeval.metrics.fid import fid
from tfgeval.metrics.lpips import lpips
from tfgeval.metrics.psnr import psnr
from tfgeval.metrics.ssim import ssim
from tfgeval.networks import inception
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights, parse_overrides

STRIDE = 8
"""For SSIM and LPIPS."""


def mean(metric, real, made):
    return np.mean([metric(*pair) for pair in zip(real, made, strict=False)])


def as_jpeg(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    return np.array(PIL.Image.open(file))


def luma(pixels):
    return np.array(PIL.Image.fromarray(pixels).convert("L").convert("RGB"))


def show(metric, ours, choices):
    for choice, value in choices.items():
        print(f"| {metric} | {choice} | {ours:.4g} | {value:.4g} |")


def psnr_choices(real, made, other_matrix, mouth):
    error = mean(lambda a, b: np.mean((a.astype(float) - b) ** 2), real, made)
    return {
        "The other colour matrix for an untagged output": mean(psnr, real, other_matrix),
        "One frame out of step": mean(psnr, real, made[1:]),
        "A rotation tag ignored": mean(psnr, real, map(np.rot90, made)),
        "The error pooled before the logarithm, as in torchmetrics": 10 * np.log10(255**2 / error),
        "Luma in place of RGB": mean(psnr, map(luma, real), map(luma, made)),
        "Both sides resized to 256 px": mean(
            psnr, *([resized(f, (256, 256)) for f in s] for s in (real, made))
        ),
        "Output frames saved as JPEG at quality 75": mean(psnr, real, map(as_jpeg, made)),
        "The mouth alone": mouth,
    }


def learned(real, made, runtime):
    def distance(change=lambda pixels: pixels, trunk="alex", stride=STRIDE):
        return mean(lambda a, b: lpips(change(a), change(b), runtime, trunk), real[::stride], made[::stride])

    def features(frames):
        return runtime.run(inception.NETWORKS["inception_tv"], frames)[0]

    choices = {
        "Input left in [0, 1]": distance(lambda pixels: pixels // 2 + 128),
        "BGR in place of RGB": distance(lambda pixels: np.ascontiguousarray(pixels[..., ::-1])),
        "Both sides resized to 256 px": distance(lambda pixels: resized(pixels, (256, 256))),
        "VGG16 in place of AlexNet": distance(trunk="vgg"),
    }
    show("LPIPS", distance(), choices)
    sides = [features(side[: len(made)]) for side in (real, made)]
    choices = {
        f"{len(made[::4])} frames in place of {len(made)}": fid(*(side[::4] for side in sides)),
        "Output frames saved as JPEG at quality 75": fid(sides[0], features(list(map(as_jpeg, made)))),
    }
    show("FID (torchvision)", fid(*sides), choices)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", nargs=2, type=Path)
    parser.add_argument("--weights", action="append", default=[], metavar="NAME=FILE")
    arguments = parser.parse_args()
    reference, generated = arguments.clips
    (clip,) = tfgeval.score(generated, reference, metrics="psnr_mouth").clips.values()
    other = "bt601" if clip.generated.matrix == "bt709" else "bt709"
    real, made, misread = (
        [frame.load() for frame in Clip(path).frames(View(matrix))]
        for path, matrix in ((reference, None), (generated, clip.generated.matrix), (generated, other))
    )
    show("PSNR", mean(psnr, real, made), psnr_choices(real, made, misread, clip.metrics["psnr_mouth"]))
    few = real[::STRIDE], made[::STRIDE]
    choices = {
        "scikit-image's default 7x7 window": mean(lambda *p: structural_similarity(*p, channel_axis=2), *few),
        "Luma in place of RGB": mean(ssim, *(map(luma, side) for side in few)),
    }
    show("SSIM", mean(ssim, *few), choices)
    learned(real, made, Runtime(Weights(parse_overrides(arguments.weights))))


if __name__ == "__main__":
    main()
