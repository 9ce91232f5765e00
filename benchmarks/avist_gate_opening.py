"""How far AVIST's event gate opens: python -m benchmarks.avist_gate_opening NOISE MODEL...

For each model: the mean share of the speech features that it lets through on the first test take's speech,
and on the noise recordings alone at that loudness.
"""

import sys

import numpy as np

from reference_model.footage.speech import FRAME_SAMPLES, Listener
from reference_model.render import Renderer
from tfgeval.experiments.noise import Noises, active_speech


def main(noise, *models):
    for model in models:
        renderer = Renderer(model)
        speech = renderer.data.sound(renderer.data.takes("test")[0])
        listener, gate = Listener(renderer.runtime, renderer.card.event_source), renderer.model.audio.gate
        drowned = [Noises.read(noise).added(speech, -60, seed, "", "test").samples for seed in range(10)]
        heard = {
            "speech": listener.events(speech)[active_speech(speech)[::FRAME_SAMPLES]],
            "noise": np.vstack([listener.events(sound * speech.std() / sound.std()) for sound in drowned]),
        }
        opening = {
            name: gate(renderer.model.tensor(events)).sigmoid().mean() for name, events in heard.items()
        }
        print(model, *(f"{name} {share:.3f}" for name, share in opening.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
