"""AVIST's kernels beside its plain torch back end: python benchmarks/avist_speed.py MODEL [THREADS]

For frames and steps, both start from the same trained model and take turns; figures are medians.
Then each trains the `quick` preset from the start.
"""

import sys
import time
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

import torch

from reference_model.avist.animation import animate
from reference_model.avist.batches import Sampler
from reference_model.avist.trainer import Trainer
from reference_model.render import Renderer
from reference_model.settings import PRESETS
from reference_model.train import train

TURNS = 3


def rendering(renderer):
    data, take = renderer.data, renderer.data.takes("test")[0]
    frames = animate(renderer.model, data, take.rows, data.hearing(take), renderer.runtime.weights)
    return lambda: next(frames)


def training(renderer, batch):
    """Steps on the batches of one preset. The rates are 0, so both back ends keep the same field."""
    sampler = Sampler(renderer.data, PRESETS[batch])
    trainer = Trainer(renderer.model, sampler)
    trainer.rates = [0.0] * len(trainer.rates)
    return lambda: trainer.step(1)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def compare(title, renderers, make, repeats):
    works = {name: make(renderer) for name, renderer in renderers.items()}
    times = {name: [] for name in works}
    for turn in range(TURNS + 1):
        for name, work in works.items():
            with renderers[name].model.backend.running():
                measured = [timed(work) for _ in range(repeats if turn else 1)]
            times[name] += measured if turn else []  # the first turn warms up
    show(title, times)


def whole_training(data, backend, settings=PRESETS["quick"]):
    with TemporaryDirectory() as folder:
        train(data, folder, settings, backend=backend)


def show(title, times):
    (wall, cpu), (plain_wall, plain_cpu) = (
        [1000 * median(x) for x in zip(*measured, strict=True)] for measured in times.values()
    )
    print(
        f"{title}: numba {wall:.0f} ms ({cpu:.0f} CPU), torch {plain_wall:.0f} ms ({plain_cpu:.0f} CPU): "
        f"{plain_wall / wall:.1f}x ({plain_cpu / cpu:.1f}x)"
    )


def main(model, threads=None):
    torch.set_num_threads(int(threads or torch.get_num_threads()))
    renderers = {name: Renderer(model, backend=name) for name in ("numba", "torch")}
    compare("A frame", renderers, rendering, 8)
    compare("A step of 4,096 rays", renderers, lambda renderer: training(renderer, "cpu"), 8)
    compare("A step of 65,536 rays", renderers, lambda renderer: training(renderer, "paper"), 1)
    data = renderers["numba"].data
    data.pictures.max(), data.depths.max()  # or the first back end would pay for reading them
    for name in renderers:  # to load the libraries
        brief = {"coarse_steps": 20, "fine_steps": 2, "listening_steps": 2, "checkpoint_steps": 11}
        whole_training(data, name, PRESETS["quick"].changed(**brief))
    show("A training", {name: [timed(partial(whole_training, data, name))] for name in renderers})


if __name__ == "__main__":
    main(*sys.argv[1:])
