"""Do a generator's lips follow the sound? python -m benchmarks.generator_sync MODEL OUTPUT OTHER_FILE...

It scores the test split with its own sound, then with each next take's sound, then other speakers.
"""

import sys
from importlib import import_module
from pathlib import Path

import tfgeval
from reference_model.experiment import PACKAGES
from reference_model.training.checkpoint import generator_of

SYNC = ["av_offset", "sync_corr"]
PICTURE = ["psnr", "psnr_face", "psnr_mouth", "lmd_mesh", "lip_dynamics", "beta_equivalent"]


def show(run, metrics):
    print(run.name)
    result = tfgeval.score(run, metrics=metrics)
    for name in metrics:
        score = result.metrics[name]
        print(f"  {name}: {score.reason if score.value is None else f'{score.value:.3f} {score.ci95}'}")
        if score.reference is not None:
            print(f"    the real video: {score.reference:.3f}")


def main(model, output, *others):
    renderer = import_module(f"{PACKAGES[generator_of(model)]}.render").Renderer(model)
    takes = renderer.data.takes("test")
    following = zip(takes, takes[1:] + takes[:1], strict=True)
    renderer.test_split(output / "own")
    show(output / "own", PICTURE + SYNC)
    renderer.test_split(
        output / "wrong", sounds={take.name: renderer.data.sound(other) for take, other in following}
    )
    show(output / "wrong", PICTURE + SYNC)
    if others:
        renderer.speak(output / "others", others)
        show(output / "others", SYNC)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
