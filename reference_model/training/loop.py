"""The training loop. What a step draws depends on the seed and its number alone, so a training can resume."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from reference_model.footage.dataset import Dataset
from reference_model.training import checkpoint, previews
from reference_model.training.checkpoint import Card, Checkpoint, Point
from reference_model.training.memory import keep_freed_memory
from reference_model.training.schedule import Chosen
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import digest_of
from tfgeval.progress import Progress

DIVERGED = 1e3


class Trainer(Protocol):
    curves: tuple[str, ...]
    """The losses that are drawn."""

    @property
    def model(self) -> nn.Module: ...

    def step(self, number: int) -> dict[str, float]:
        """The step's losses, unweighted, and their weighted `total`."""

    def moments(self) -> dict[str, Tensor]:
        """The optimiser's state."""

    def preview(self, folder: Path, step: int) -> float:
        """Draw the validation frames, and return their PSNR."""


def new_card(data: Dataset, settings: Chosen, steps: int, **more: Any) -> Card[Chosen]:
    return Card.of(type(settings))(
        generator=settings.generator,
        settings=settings,
        data=str(data.folder.resolve()),
        data_digest=data.manifest.digest,
        speech_source=data.manifest.speech_source,
        event_source=data.manifest.event_source,
        steps=steps,
        **more,
    )


def variant_of(arrays: Mapping[str, Array]) -> str:
    digests = [
        (name, hashlib.sha256(np.asarray(values, np.float32).tobytes()).hexdigest())
        for name, values in arrays.items()
    ]
    return digest_of(*digests) if digests else ""


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For drawing a model's first weights, without disturbing the caller's random numbers."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def train_into(
    folder: Path,
    card: Card[Chosen],
    start: Callable[[Checkpoint[Chosen] | None], Trainer],
    restart: bool,
    progress: Progress,
) -> Card[Chosen]:
    """Go on from the folder's checkpoint if it has one of the same training."""
    started, earlier = time.perf_counter(), None
    if (folder / checkpoint.FILE).exists() and not restart:
        earlier = checkpoint.read(folder, type(card.settings))
        _check_same(earlier.card, card, folder)
        if earlier.card.step == earlier.card.steps:
            return earlier.card
        card = earlier.card.model_copy(update={"data": card.data})
    else:
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name a folder for the model.")
        previews.clear(folder, restart)
        folder.mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    _run(start(earlier), card, folder, started - card.seconds, progress)
    return card


def _run(trainer: Trainer, card: Card, folder: Path, origin: float, progress: Progress) -> None:
    recent: list[dict[str, float]] = []
    for number in range(card.step, card.steps):
        recent.append(losses := trainer.step(number))
        due = (number + 1) % card.settings.checkpoint_steps == 0 or number + 1 == card.steps
        if not losses["total"] < DIVERGED or (due and not _finite(trainer.model)):
            kept = f"The checkpoint of step {card.step} is kept" if card.step else "No checkpoint was reached"
            rates = [name for name, _ in card.settings if name.endswith("rate")]
            raise InputError(
                f"The loss diverged at step {number + 1}. {kept} in {folder}. "
                f"Train again with a lower {' or '.join(rates)}."
            )
        if due:
            psnr, seconds = trainer.preview(folder, number + 1), time.perf_counter() - origin
            means = {f"{name}_loss": _mean(recent, name) for name in trainer.curves}
            card.curve.append(Point(step=number + 1, seconds=seconds, validation_psnr=psnr, **means))
            checkpoint.save(folder, card, trainer.model, trainer.moments())
            previews.write_curves(card.curve, folder)
            recent.clear()
        progress("Training", number + 1, card.steps)


def _mean(steps: Sequence[dict[str, float]], loss: str) -> float | None:
    found = [step[loss] for step in steps if loss in step]
    return fmean(found) if found else None


def _finite(model: nn.Module) -> bool:
    return all(tensor.isfinite().all() for tensor in model.state_dict().values())


def _check_same(earlier: Card, card: Card, folder: Path) -> None:
    differences = [name for name, value in card.settings if getattr(earlier.settings, name) != value]
    if (earlier.data_digest, earlier.variant) != (card.data_digest, card.variant):
        differences.insert(0, "data")
    if differences:
        raise InputError(
            f"{folder} holds a model that differs in {', '.join(differences)}. "
            "Name another folder, or pass --restart to replace it."
        )
