"""The `paper` protocol's columns from the stock packages, one after another, as evaluation scripts run them.

    python -m benchmarks.paper_stock REFERENCE GENERATED NAME=WEIGHTS...

Its last line of output is JSON: each value, and the seconds that each package took. It needs `ffmpeg`.
"""

import json
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from benchmarks.picture_stock import lpips, planes, psnr, read, ssim


def by_scikit_image(real, made):
    return {"psnr": psnr(real, made, {}), "ssim": ssim(real, made, {})}


def by_lpips(real, made, weights):
    return {"lpips": lpips(real, made, {"alexnet": str(weights["alexnet"])})}


def by_pytorch_fid(real, made, weights):
    from pytorch_fid import fid_score, inception

    with mock.patch.object(
        inception, "load_state_dict_from_url", return_value=torch.load(weights["inception"])
    ):
        net = inception.InceptionV3().eval()
    moments = []
    for frames in (real, made):
        batches = [net(planes(frames[at : at + 50]))[0].flatten(1) for at in range(0, len(frames), 50)]
        features = torch.cat(batches).double().numpy()
        moments += [features.mean(axis=0), np.cov(features, rowvar=False)]
    return {"fid": fid_score.calculate_frechet_distance(*moments)}


def by_face_alignment(real, made, weights):
    import face_alignment

    with mock.patch.object(face_alignment.api, "load_file_from_url", return_value=weights["fan"]):
        finder = face_alignment.FaceAlignment(
            face_alignment.LandmarksType.TWO_D,
            device="cpu",
            flip_input=False,
            compile=False,
            face_detector_kwargs={"path_to_detector": weights["fan_s3fd"]},
        )

    def lips(frame):
        (points,) = finder.get_landmarks(frame)
        return points[48:] - points[48:].mean(axis=0)

    pairs = zip(real, made, strict=True)
    return {"lmd": np.mean([np.linalg.norm(lips(a) - lips(b), axis=1).mean() for a, b in pairs])}


def by_syncnet_python(path, weights):
    from syncnet_python import SyncNetPipeline

    files = {"s3fd_weights": weights["syncnet_s3fd"], "syncnet_weights": weights["syncnet"]}
    _, (confidence,), (distance,), *_ = SyncNetPipeline({**files, "min_track": 20}, device="cpu").inference(
        path
    )
    return {"lse_c": confidence, "lse_d": distance}


@torch.no_grad()
def main():
    reference, generated, *named = sys.argv[1:]
    weights = {name: Path(file) for name, _, file in (argument.partition("=") for argument in named)}
    real, made, values, seconds = read(reference), read(generated), {}, {}
    for step, arguments in (
        (by_scikit_image, (real, made)),
        (by_lpips, (real, made, weights)),
        (by_pytorch_fid, (real, made, weights)),
        (by_face_alignment, (real, made, weights)),
        (by_syncnet_python, (generated, weights)),
    ):
        start = time.perf_counter()
        values |= {name: float(value) for name, value in step(*arguments).items()}
        seconds[step.__name__.removeprefix("by_")] = round(time.perf_counter() - start, 1)
    print(json.dumps({"values": values, "seconds": seconds}))


if __name__ == "__main__":
    main()
