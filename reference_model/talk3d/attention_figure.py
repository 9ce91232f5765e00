"""A figure of where on the bust each token is heeded."""

from pathlib import Path

import numpy as np
from torch import Tensor

from reference_model.talk3d.model import EXTENT, Talk3d
from tfgeval.files import replacing


def draw_attention(attention: Tensor, model: Talk3d, path: Path) -> None:
    """`attention` is (rows, columns, tokens), for the plane that faces the camera."""
    from matplotlib.figure import Figure

    names, shares = model.tokens.names, attention.cpu().numpy()
    figure = Figure(figsize=(1 + 2.5 * len(names), 3), layout="constrained")
    panels = figure.subplots(1, len(names), squeeze=False)[0]
    box = (-EXTENT[0], EXTENT[0], -EXTENT[2], EXTENT[2])
    for panel, name, share in zip(panels, names, np.moveaxis(shares, -1, 0), strict=True):
        drawn = panel.imshow(share, origin="lower", extent=box, vmin=0, vmax=shares.max())
        panel.contour(model.bust[0].cpu().numpy(), 5, extent=(-1, 1, -1, 1), colors="white", linewidths=0.4)
        panel.set(title=name, xticks=[], yticks=[], xlim=box[:2], ylim=box[2:])
    figure.colorbar(drawn, ax=panels, label="Share of attention")
    figure.supxlabel("Seen from the front. The lines are the head's rough shape.", size=9)
    with replacing(path) as scratch:
        figure.savefig(scratch)
