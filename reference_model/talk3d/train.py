"""From prepared data to a Talk3D model."""

from collections.abc import Mapping
from pathlib import Path

from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import default_runtime
from reference_model.talk3d.judges import Judges
from reference_model.talk3d.model import Talk3d
from reference_model.talk3d.settings import PRESETS, Settings
from reference_model.talk3d.trainer import Trainer, new_model
from reference_model.training.checkpoint import Card, Checkpoint
from reference_model.training.loop import new_card, train_into, variant_of
from reference_model.training.perception import best_trunk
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
    restart: bool = False,
    progress: Progress = unheard,
) -> Card[Settings]:
    """Train into `folder`, going on from its checkpoint. `sounds` replaces some takes' sound."""
    runtime = runtime or default_runtime()
    data = data.with_sounds(sounds, runtime, progress) if sounds else data
    trunk = best_trunk(runtime.weights) if settings.lpips_weight else None
    variant = variant_of(dict(sorted((sounds or {}).items())))

    def start(saved: Checkpoint[Settings] | None) -> Trainer:
        judges = Judges(settings, saved.card.lpips_trunk if saved else trunk, runtime)
        if not saved:
            return Trainer(new_model(data, settings, runtime.device), data, judges, {})
        saved.load_into(model := Talk3d(settings, data).to(runtime.device))
        return Trainer(model, data, judges, saved.moments)

    card = new_card(data, settings, settings.steps, variant=variant, lpips_trunk=trunk)
    return train_into(Path(folder), card, start, restart, progress)
