"""Do AVIST's lips follow the sound? python benchmarks/avist_sync.py MODEL OUTPUT OTHER_SPEAKER_FILE...

It scores the test split with its own sound, then with each next take's sound, then other speakers.
"""

import sys
from pathlib import Path

import tfgeval
from reference_model.render import Renderer

SYNC = ["av_offset", "sync_corr"]
PICTURE = ["psnr", "psnr_face", "psnr_mouth", "lmd_mesh"]


def show(run, metrics):
    print(run.name)
    result = tfgeval.score(run, metrics=metrics)
    for name in metrics:
        score = result.metrics[name]
        print(f"  {name}: {score.reason if score.value is None else f'{score.value:.3f} {score.ci95}'}")


def main(model, output, *others):
    renderer, output = Renderer(model), Path(output)
    takes = renderer.data.takes("test")
    following = zip(takes, takes[1:] + takes[:1], strict=True)
    renderer.test_split(output / "own")
    show(output / "own", PICTURE + SYNC)
    renderer.test_split(
        output / "wrong", sounds={take.name: renderer.data.sound(other) for take, other in following}
    )
    show(output / "wrong", PICTURE + SYNC)
    if others:
        renderer.speak(output / "others", [Path(file) for file in others])
        show(output / "others", SYNC)


if __name__ == "__main__":
    main(*sys.argv[1:])
