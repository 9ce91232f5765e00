"""How a training is going: a validation score, pictures and curves."""

from pathlib import Path

import numpy as np
import PIL.Image

from reference_model.avist.checkpoint import Card, Point
from reference_model.avist.model import Avist, Drive, window_rows
from reference_model.footage.dataset import Dataset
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


def validate(model: Avist, data: Dataset, folder: Path, step: int) -> float:
    """The PSNR of some validation frames, with mean lips as feedback. They are drawn below the real ones."""
    rows = data.rows("validation")
    rows = rows[((np.arange(FRAMES) + 0.5) * len(rows) / FRAMES).astype(int)]
    rendered = []
    for row in rows[:, None]:
        speech = data.speech[window_rows(row, data.bounds[row])]
        drive = Drive(speech, data.events[row], data.blinks[row], model.mean_lips[None])
        rendered.append(model.picture(data.camera, data.poses[row[0]], drive, data.backdrop.whole(row[0])))
    real, made = np.hstack(list(data.pictures[rows])), np.hstack(rendered)
    with replacing(folder / "previews" / f"step-{step:06}.png") as scratch:
        PIL.Image.fromarray(np.vstack([real, made])).save(scratch)
    return float(10 * np.log10(255**2 / max(np.square(real - made.astype(float)).mean(), 1e-5)))


def write_curves(card: Card, folder: Path) -> None:
    rows = [["" if value is None else f"{value:.7g}" for _, value in point] for point in card.curve]
    write_text(
        folder / "curves.csv", "".join(",".join(row) + "\n" for row in [list(Point.model_fields), *rows])
    )
    if len(card.curve) > 1:
        _plot(card.curve, folder / "curves.png")


def _plot(curve: list[Point], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.2), layout="constrained")
    titles = {
        "colour_loss": "Colour loss",
        "depth_loss": "Depth loss",
        "validation_psnr": "Validation PSNR (dB)",
    }
    for axes, (name, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        axes.plot([point.step for point in curve], np.array([getattr(p, name) for p in curve], float), "o-")
        axes.set(title=title, xlabel="Step")
    with replacing(path) as scratch:
        figure.savefig(scratch)
