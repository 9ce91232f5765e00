"""Do AVIST's lips follow the sound? python benchmarks/avist_sync.py MODEL OUTPUT OTHER_SPEAKER_FILE...

It scores the test split with its own sound, then with each next take's sound, then other speakers.
It also says how far the event gate opens on speech, and on noise alone.
"""

import sys
from pathlib import Path

import numpy as np

import tfgeval
from reference_model.footage.speech import FRAME_SAMPLES, Listener
from reference_model.render import Renderer
from tfgeval.experiments.noise import active_speech, pink_noise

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


def show_gate(renderer):
    speech = renderer.data.sound(renderer.data.takes("test")[0])
    noise = speech.std() * pink_noise(len(speech), np.random.default_rng(0)).astype(np.float32)
    listener, model = Listener(renderer.runtime, renderer.card.event_source), renderer.model
    active = active_speech(speech)[::FRAME_SAMPLES]
    for name, events in {"speech": listener.events(speech)[active], "noise": listener.events(noise)}.items():
        print(f"The gate on {name}: {model.audio.gate(model.tensor(events)).sigmoid().mean():.2f}")


def main(model, output, *others):
    renderer, output = Renderer(model), Path(output)
    show_gate(renderer)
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
