"""From prepared data and a source speaker's recordings to a CCLCap model."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reference_model.cclcap.model import Cclcap
from reference_model.cclcap.settings import Settings
from reference_model.cclcap.trainer import Trainer
from reference_model.cclcap.voices import Voice, training_sounds
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import default_runtime, whole_frames
from reference_model.rendering.windows import JAW_WINDOW
from reference_model.training.checkpoint import Card, Checkpoint
from reference_model.training.loop import new_card, seeded, train_into, variant_of
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard

MEAN_FRAMES = 100


def train(
    data: Dataset,
    folder: str | Path,
    settings: Settings,
    runtime: Runtime | None = None,
    *,
    sounds: Mapping[str, Array] | None = None,
    restart: bool = False,
    progress: Progress = unheard,
) -> Card[Settings]:
    """Train into `folder`, going on from its checkpoint. `sounds` replaces some takes' sound."""
    if not settings.source:
        raise InputError("CCLCap learns two voices. Pass --source a folder of another speaker's recordings.")
    device, source, takes = (runtime or default_runtime()).device, Path(settings.source), data.takes("train")
    held_out = [take.name for take in data.manifest.takes if take.split != "train"]
    others = training_sounds(source, held_out)
    replaced = {
        t.name: whole_frames(sounds[t.name], len(t.rows)) for t in takes if sounds and t.name in sounds
    }
    own = [replaced.get(take.name, data.sound(take)) for take in takes]
    voices = Voice(list(others.values()), source), Voice(own, data.folder)

    def start(saved: Checkpoint[Settings] | None) -> Trainer:
        with seeded(settings.seed):
            model = Cclcap(settings).to(device)
        if saved:
            saved.load_into(model)
        else:
            rows = data.rows("train")
            some = rows[:: max(len(rows) // MEAN_FRAMES, 1)]
            model.lips.mean.copy_(JAW_WINDOW.cut_real(data, some, model.lips.shape).mean(0))
            model.timbres.copy_(model.tensor(np.stack([voice.timbre for voice in voices])))
        return Trainer(model, data, voices, saved.moments if saved else {})

    stated = settings.changed(source=str(source.resolve()))
    card = new_card(data, stated, settings.steps, variant=variant_of(others | replaced))
    return train_into(Path(folder), card, start, restart, progress)
