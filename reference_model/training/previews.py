"""How a training is going: a validation score, pictures and curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from reference_model.footage.dataset import Dataset
from reference_model.training.checkpoint import Point
from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError
from tfgeval.files import replacing, write_text

FRAMES = 6


def clear(folder: Path, replace: bool) -> None:
    """Remove the curves and pictures of an earlier training. Unless `replace`, they are somebody else's."""
    for path in filter(
        Path.exists, (folder / "curves.csv", folder / "curves.png", *folder.glob("previews/step-*.png"))
    ):
        if not replace:
            raise InputError(f"{path} belongs to no model there. Name another folder, or pass --restart.")
        path.unlink()


def validation_rows(data: Dataset) -> Array:
    rows = data.rows("validation")
    return rows[((np.arange(FRAMES) + 0.5) * len(rows) / FRAMES).astype(int)]


def picture_path(folder: Path, step: int, subject: str = "") -> Path:
    return folder / "previews" / f"step-{step:06}{subject and '-'}{subject}.png"


def compare(real: Sequence[Image], made: Sequence[Image], path: Path) -> float:
    """Draw the made frames below the real ones. Returns their PSNR."""
    above, below = np.hstack(real), np.hstack(made)
    with replacing(path) as scratch:
        PIL.Image.fromarray(np.vstack([above, below])).save(scratch)
    return float(10 * np.log10(255**2 / max(np.square(above - below.astype(float)).mean(), 1e-5)))


def write_curves(curve: Sequence[Point], folder: Path) -> None:
    columns = {name: [point.figures.get(name) for point in curve] for name in curve[-1].figures}
    rows = [["" if x is None else f"{x:.7g}" for x in row] for row in zip(*columns.values(), strict=True)]
    write_text(folder / "curves.csv", "".join(",".join(row) + "\n" for row in [list(columns), *rows]))
    if len(curve) > 1:
        _plot(columns, folder / "curves.png")


def _plot(columns: dict[str, list[float | None]], path: Path) -> None:
    from matplotlib.figure import Figure

    drawn = [name for name in columns if name not in ("step", "seconds")]
    figure = Figure(figsize=(3.6 * len(drawn), 3.2))
    figure.subplots_adjust(
        0.2 / len(drawn), 0.15, 0.99, 0.9, wspace=0.3
    )  # a found layout takes twice as long
    for axes, name in zip(figure.subplots(1, len(drawn)), drawn, strict=True):
        axes.plot(np.array(columns["step"]), np.array(columns[name], float), "o-")
        axes.set(title=name.capitalize().replace("_", " ").replace("psnr", "PSNR (dB)"), xlabel="Step")
    with replacing(path) as scratch:
        figure.savefig(scratch)
