"""From prepared data to a model."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import numpy as np

from reference_model.avist import checkpoint, previews
from reference_model.avist.backends import choose_backend
from reference_model.avist.batches import Sampler
from reference_model.avist.checkpoint import Card, Point
from reference_model.avist.losses import PatchLoss, best_trunk
from reference_model.avist.model import Avist
from reference_model.avist.trainer import Trainer, new_model
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import default_runtime
from reference_model.settings import PRESETS, Settings
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import digest_of
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard

DIVERGED = 1e3


def train(
    data: Dataset,
    folder: str | Path,
    settings: Settings = PRESETS["cpu"],
    runtime: Runtime | None = None,
    *,
    sounds: Mapping[str, Array] | None = None,
    depth_bias: Array | None = None,
    backend: str = "auto",
    restart: bool = False,
    progress: Progress = unheard,
) -> Card:
    """Train into `folder`, going on from its checkpoint if it has one of the same training.

    `sounds` replaces the sound of the takes that it names. `depth_bias`, (size, size) in scene units, is
    added to every depth label.
    """
    started, folder, runtime = time.perf_counter(), Path(folder), runtime or default_runtime()
    chosen = choose_backend(backend, runtime.device)
    data = data.with_sounds(sounds, runtime, progress) if sounds else data
    sampler = Sampler(data, settings, depth_bias)
    coarse, fine = settings.steps(sampler.count)
    card = Card(
        settings=settings,
        data=str(data.folder.resolve()),
        data_digest=data.manifest.digest,
        variant=_variant(sounds, depth_bias),
        speech_source=data.manifest.speech_source,
        event_source=data.manifest.event_source,
        lpips_trunk=best_trunk(runtime.weights) if fine and settings.lpips_weight else None,
        backend=chosen.name,
        steps=coarse + fine,
    )
    if (folder / checkpoint.FILE).exists() and not restart:
        earlier, tensors = checkpoint.read(folder)
        _check_same(earlier, card, folder)
        if earlier.step == earlier.steps:
            return earlier
        card = earlier.model_copy(update={"data": card.data})
        trainer = Trainer(checkpoint.restore(card, tensors, backend, runtime.device), sampler)
        checkpoint.restore_moments(trainer.learner.named_moments(), tensors)
    else:
        previews.clear(folder, restart)
        folder.mkdir(parents=True, exist_ok=True)
        with chosen.running():
            trainer = Trainer(new_model(data, sampler, settings, chosen, runtime.device), sampler)
    if trunk := card.lpips_trunk:
        key = ("avist-lpips", trunk)
        trainer.patch_loss = runtime.shared(key, lambda: PatchLoss(trunk, runtime.weights).to(runtime.device))
    with trainer.model.backend.running():
        _run(trainer, card, data, folder, started - card.seconds, progress)
    return card


def _run(
    trainer: Trainer, card: Card, data: Dataset, folder: Path, origin: float, progress: Progress
) -> None:
    recent: list[dict[str, float]] = []
    for number in range(card.step, card.steps):
        recent.append(losses := trainer.step(number))
        due = (number + 1) % card.settings.checkpoint_steps == 0 or number + 1 == card.steps
        if not losses["total"] < DIVERGED or (due and not _finite(trainer.model)):
            kept = f"The checkpoint of step {card.step} is kept" if card.step else "No checkpoint was reached"
            raise InputError(
                f"The loss diverged at step {number + 1}. {kept} in {folder}. "
                "Train again with a lower grid_rate and network_rate."
            )
        if due:
            depths = [step["depth"] for step in recent if "depth" in step]
            point = Point(
                step=number + 1,
                validation_psnr=previews.validate(trainer.model, data, folder, number + 1),
                seconds=time.perf_counter() - origin,
                colour_loss=fmean(step["colour"] for step in recent),
                depth_loss=fmean(depths) if depths else None,
            )
            card.curve.append(point)
            checkpoint.save(folder, card, trainer.model, trainer.learner.named_moments())
            previews.write_curves(card, folder)
            recent.clear()
        progress("Training", number + 1, card.steps)


def _finite(model: Avist) -> bool:
    return all(parameter.isfinite().all() for parameter in model.parameters())


def _variant(sounds: Mapping[str, Array] | None, depth_bias: Array | None) -> str:
    arrays = [*sorted((sounds or {}).items()), *([] if depth_bias is None else [("", depth_bias)])]
    digests = [
        (name, hashlib.sha256(np.asarray(values, np.float32).tobytes()).hexdigest())
        for name, values in arrays
    ]
    return digest_of(*digests) if digests else ""


def _check_same(earlier: Card, card: Card, folder: Path) -> None:
    differences = [name for name, value in card.settings if getattr(earlier.settings, name) != value]
    if (earlier.data_digest, earlier.variant) != (card.data_digest, card.variant):
        differences.insert(0, "data")
    if differences:
        raise InputError(
            f"{folder} holds a model that differs in {', '.join(differences)}. "
            "Name another folder, or pass --restart to replace it."
        )
