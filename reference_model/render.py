"""From an AVIST model to a run folder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from reference_model.avist.animation import animate
from reference_model.avist.model import restore
from reference_model.footage.camera import View
from reference_model.footage.dataset import Dataset
from reference_model.footage.speech import Hearing, read_speech, whole_frames
from reference_model.rendering.runs import RunWriter, Shot
from reference_model.settings import Settings
from reference_model.training.checkpoint import Checkpoint
from tfgeval.arrays import Array, Image
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard


class Renderer(RunWriter):
    kind = Settings
    title = "AVIST"
    note = "Pose, blink and the shoulders of the real torso come from the real video; head and neck do not."
    scope = "audio encoder, field, compositing and lip tracking; not speech features or video encoding"

    def __init__(
        self,
        model: str | Path,
        runtime: Runtime | None = None,
        *,
        data: Dataset | None = None,
        backend: str = "auto",
        name: str = title,
        progress: Progress = unheard,
    ) -> None:
        self._backend = backend
        super().__init__(model, runtime, data=data, name=name, progress=progress)

    def load(self, saved: Checkpoint[Settings]) -> None:
        self.model = restore(saved, self._backend, self.runtime.device)
        self.model.find_mean_audio(self.data)

    def frames(self, shot: Shot, view: View) -> Iterator[Image]:
        assert isinstance(shot.cues, Hearing)
        return animate(self.model, self.data, shot.rows, shot.cues, self.runtime.weights, view)

    def running(self) -> AbstractContextManager[None]:
        return self.model.backend.running()

    def read(self, file: Path) -> Array:
        """Whether the lips rest in silence is one of the paper's claims, so silence may be rendered."""
        return whole_frames(read_speech(file, may_be_silent=True))
