"""From a CCLCap model to a run folder, whose sound is the converted voice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from reference_model.cclcap.lips import REACH, frame_spectra
from reference_model.cclcap.model import Cclcap
from reference_model.cclcap.settings import Settings
from reference_model.cclcap.spectra import spectrogram, vocoded
from reference_model.cclcap.voices import recordings_in
from reference_model.footage.camera import AHEAD, View
from reference_model.footage.dataset import Dataset, Take
from reference_model.footage.folders import building
from reference_model.footage.speech import FRAME_SAMPLES, Hearing, whole_frames
from reference_model.rendering.runs import RunWriter, Shot, Timing, back_and_forth
from reference_model.rendering.windows import JAW_WINDOW, as_pictures
from reference_model.training.checkpoint import Checkpoint
from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError
from tfgeval.media.write import write_sound
from tfgeval.runs.listing import name_key

CHUNK = 50


class Renderer(RunWriter):
    kind = Settings
    title = "CCLCap-AE-AVSS"
    note = "The voice and the face from nose to throat are made. The rest of each frame is the real video."
    scope = (
        "lip pictures and blending, 50 frames at a time; not voice conversion, the vocoder or video encoding"
    )
    batch = CHUNK
    makes_sound = True

    def load(self, saved: Checkpoint[Settings]) -> None:
        self.model = Cclcap(saved.card.settings).to(self.runtime.device)
        saved.load_into(self.model)

    def readings(self, run: str | Path, folder: Path) -> Timing:
        """Convert the recordings that are named like test takes. Those takes' real sound is the reference."""
        files = {name_key(file.stem): file for file in recordings_in(folder)}
        takes = self.data.takes("test")
        sounds = {t.name: self.read(files[name_key(t.name)]) for t in takes if name_key(t.name) in files}
        if missing := [take.name for take in takes if take.name not in sounds]:
            raise InputError(
                f"{folder} has no reading of the test take {missing[0]}. Add a recording of the same words "
                "under that name, or pass any speech as --audio."
            )
        with building(Path(run), "run") as scratch:
            shots = []
            for take in takes:
                write_sound(scratch / "reference" / f"{take.name}.wav", self.data.sound(take))
                rows = back_and_forth(take.rows, len(sounds[take.name]) // FRAME_SAMPLES)
                shots.append(Shot(take.name, rows, *self.hear(sounds[take.name], None), take.transcript))
            return self.write(scratch, shots, "one-shot")

    def frames(self, shot: Shot, view: View) -> Iterator[Image]:
        if view != AHEAD:
            raise InputError(f"{self.title} makes flat pictures, so it cannot turn the head.")
        assert not isinstance(shot.cues, Hearing)
        return talking(self.model, self.data, shot.rows, self.model.tensor(shot.cues))

    def shots_of(self, takes: Sequence[Take], sounds: Mapping[str, Array] | None) -> list[Shot]:
        shots = []
        for take in takes:
            shot = Shot(take.name, take.rows, *self.hear(self.data.sound(take), None), take.transcript)
            if sounds and take.name in sounds:
                other = spectrogram(whole_frames(sounds[take.name], len(take.rows)))
                shot = replace(shot, cues=self.model.convert(other).cpu().numpy())
            shots.append(shot)
        return shots

    def hear(self, sound: Array, speech: Path | None) -> tuple[Array, Array]:
        converted = self.model.convert(spectrogram(sound))
        return vocoded(self.model.unscaled(converted)), converted.cpu().numpy()

    def check_speech_file(self, files: Sequence[Path], speech: Path | None) -> None:
        if speech:
            raise InputError(f"{self.title} listens to the sound itself. Leave out the speech features.")


@torch.no_grad()
def talking(model: Cclcap, data: Dataset, rows: Array, converted: Tensor) -> Iterator[Image]:
    """The frames `rows` of the data, with the lips of the converted voice."""
    spectra = frame_spectra(converted)
    for start in range(0, len(rows), CHUNK):
        first, shown = max(start - REACH, 0), rows[start : start + CHUNK]
        lips = model.lips(spectra[None, first : start + CHUNK + REACH])[0, start - first :]
        yield from as_pictures(JAW_WINDOW.blended(data, shown, lips[: len(shown)]))
