"""From prepared data to an AVIST model."""

from collections.abc import Mapping
from pathlib import Path

from reference_model.avist.backends import choose_backend
from reference_model.avist.batches import Sampler
from reference_model.avist.losses import PatchLoss
from reference_model.avist.model import restore
from reference_model.avist.trainer import Trainer, new_model
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import default_runtime
from reference_model.settings import PRESETS, Settings
from reference_model.training.checkpoint import Card, Checkpoint
from reference_model.training.loop import new_card, train_into, variant_of
from reference_model.training.perception import best_trunk, lpips_loss
from tfgeval.arrays import Array
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard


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
) -> Card[Settings]:
    """Train into `folder`, going on from its checkpoint if it has one of the same training.

    `sounds` replaces the sound of the takes that it names. `depth_bias`, (size, size) in scene units, is
    added to every depth label.
    """
    runtime = runtime or default_runtime()
    chosen = choose_backend(backend, runtime.device)
    data = data.with_sounds(sounds, runtime, progress) if sounds else data
    sampler = Sampler(data, settings, depth_bias)
    coarse, fine = settings.steps(sampler.count)
    trunk = best_trunk(runtime.weights) if fine and settings.lpips_weight else None
    replaced = dict(sorted((sounds or {}).items())) | ({} if depth_bias is None else {"": depth_bias})
    card = new_card(
        data, settings, coarse + fine, variant=variant_of(replaced), lpips_trunk=trunk, backend=chosen.name
    )

    def start(saved: Checkpoint[Settings] | None) -> Trainer:
        if saved:
            trainer = Trainer(restore(saved, backend, runtime.device), sampler)
            for name, moment in trainer.moments().items():
                moment.copy_(saved.moments.get(name, moment))  # it has none if it never had a gradient
        else:
            trainer = Trainer(new_model(data, sampler, settings, chosen, runtime.device), sampler)
        if used := (saved.card if saved else card).lpips_trunk:
            trainer.patch_loss = PatchLoss(lpips_loss(used, runtime))
        return trainer

    with chosen.running():
        return train_into(Path(folder), card, start, restart, progress)
