"""A figure of spectrograms, one below the other."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reference_model.cclcap.spectra import BANDS, HOP, QUIETEST
from tfgeval.arrays import Array
from tfgeval.files import replacing
from tfgeval.media.sound import RATE

MOST_STEPS = 400


def draw_spectra(mels: Mapping[str, Array], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2 * len(mels)), layout="constrained")
    panels = figure.subplots(len(mels), sharex=True)
    for panel, (title, mel) in zip(panels, mels.items(), strict=True):
        box = (0, min(mel.shape[1], MOST_STEPS) * HOP / RATE, 0, BANDS)
        panel.imshow(
            mel[:, :MOST_STEPS], origin="lower", aspect="auto", extent=box, vmin=np.log(QUIETEST), vmax=0
        )
        panel.set(title=title, ylabel="Mel band")
    panels[-1].set_xlabel("Seconds")
    with replacing(path) as scratch:
        figure.savefig(scratch)
