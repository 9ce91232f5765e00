"""From a Talk3D model to a run folder."""

from collections.abc import Iterator

import numpy as np
import torch

from reference_model.avist.model import window_rows
from reference_model.footage.camera import View
from reference_model.footage.speech import Hearing
from reference_model.rendering.runs import RunWriter, Shot
from reference_model.rendering.windows import as_pictures
from reference_model.talk3d.model import Talk3d
from reference_model.talk3d.settings import Settings
from reference_model.talk3d.tokens import cues_of
from reference_model.training.checkpoint import Checkpoint
from tfgeval.arrays import Image


class Renderer(RunWriter):
    kind = Settings
    title = "Talk3D"
    note = "Pose and blink come from the real video; no pixel does."
    scope = "tokens, deltaplane, volume and super-resolution; not speech features or video encoding"

    def load(self, saved: Checkpoint[Settings]) -> None:
        self.model = Talk3d(saved.card.settings, self.data).to(self.runtime.device).requires_grad_(False)
        saved.load_into(self.model)
        self._maps = self.model.deltaplane.encode(self.model.identity)

    @torch.no_grad()
    def frames(self, shot: Shot, view: View) -> Iterator[Image]:
        """The tokens describe the footage's pose, whatever the view."""
        assert isinstance(shot.cues, Hearing)
        model, bounds = self.model, np.array([0, len(shot.rows) - 1])
        for index, row in enumerate(shot.rows[:, None]):
            cues = cues_of(self.data, row, shot.cues.speech[window_rows(np.array([index]), bounds)])
            planes = model.identity + model.deltaplane(self._maps, model.tokens(cues))[0]
            yield from as_pictures(
                model.render(planes, view.of(self.data.poses[row]), np.array([0.5])).picture
            )
