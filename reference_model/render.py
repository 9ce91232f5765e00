"""From a model to a run folder that `tfgeval score` takes as it is."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from reference_model.avist import checkpoint
from reference_model.avist.animation import animate, back_and_forth
from reference_model.avist.checkpoint import Card
from reference_model.footage.dataset import MANIFEST, Dataset, Take
from reference_model.footage.folders import building
from reference_model.footage.parallel import counted
from reference_model.footage.speech import (
    FPS,
    FRAME_SAMPLES,
    Hearing,
    Listener,
    default_runtime,
    read_speech_file,
    whole_frames,
)
from reference_model.footage.stopwatch import Stopwatch
from reference_model.footage.transcripts import transcript_of
from tfgeval.arrays import Array
from tfgeval.errors import InputError
from tfgeval.files import write_text
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard

NOTE = "Pose, blink and the shoulders of the real torso come from the real video; head and neck do not."

Timing = dict[str, str | float]


@dataclass(frozen=True)
class _Job:
    name: str
    rows: Array
    hearing: Hearing
    sound: Array
    transcript: str | None


class Renderer:
    """A trained model with the data whose poses and torso it borrows."""

    def __init__(
        self,
        model: str | Path,
        runtime: Runtime | None = None,
        *,
        data: Dataset | None = None,
        backend: str = "auto",
        name: str = "AVIST",
        progress: Progress = unheard,
    ) -> None:
        self.runtime, self.name, self.progress = runtime or default_runtime(), name, progress
        self.card, tensors = checkpoint.read(Path(model))
        self.data = data or _data_of(self.card)
        if self.data.manifest.digest != self.card.data_digest:
            raise InputError(
                f"{model} was not trained on the data now in {self.data.folder}. Train it again."
            )
        self.model = checkpoint.restore(self.card, tensors, backend, self.runtime.device)
        self.model.find_mean_audio(self.data)

    def test_split(
        self, run: str | Path, takes: Sequence[str] | None = None, sounds: Mapping[str, Array] | None = None
    ) -> Timing:
        """The test takes, or those named, beside their references.

        `sounds` drives the takes that it names. The run keeps their own sound, to be scored against.
        """
        chosen = self.data.takes("test", takes)
        with building(Path(run), "run") as scratch:
            data = self.data.with_sounds(sounds, self.runtime, self.progress) if sounds else self.data
            for take in chosen:
                real = data.pictures[take.start : take.stop]
                write_video(scratch / "reference" / f"{take.name}.mp4", real, FPS, data.sound(take))
            jobs = [_Job(t.name, t.rows, data.hearing(t), data.sound(t), t.transcript) for t in chosen]
            return self._write(scratch, jobs, "self-driven")

    def speak(self, run: str | Path, files: Sequence[Path], speech: Path | None = None) -> Timing:
        """A clip for each sound file, in the poses of the test takes. `speech` is its `aud.npy`."""
        if (self.card.speech_source == "file") != (speech is not None) or (speech and len(files) != 1):
            raise InputError(
                "--speech-features goes with one --audio file, and a model that was prepared with it. "
                f"This model's features came from {self.card.speech_source.replace('file', 'a file')}."
            )
        if len({file.stem.casefold() for file in files}) < len(files):
            raise InputError(
                "Two --audio files have the same name, which their clips would share. Rename one."
            )
        takes = sorted(self.data.takes("test"), key=lambda take: -len(take.rows))
        with building(Path(run), "run") as scratch:
            jobs = [self._job(file, takes[index % len(takes)], speech) for index, file in enumerate(files)]
            return self._write(scratch, jobs, "cross-driven")

    def _job(self, file: Path, take: Take, speech: Path | None) -> _Job:
        if not len(sound := whole_frames(read_sound(file))):
            raise InputError(f"{file} holds no sound. Pass a recording of speech.")
        frames, listener = len(sound) // FRAME_SAMPLES, Listener(self.runtime, self.card.event_source)
        windows = read_speech_file(speech, frames) if speech else listener.speech(sound)
        hearing = Hearing(windows, listener.events(sound))
        return _Job(file.stem, back_and_forth(take.rows, frames), hearing, sound, transcript_of(file))

    def _write(self, folder: Path, jobs: Sequence[_Job], task: str) -> Timing:
        watch, total = Stopwatch(), sum(len(job.rows) for job in jobs)
        clips = (animate(self.model, self.data, job.rows, job.hearing, self.runtime.weights) for job in jobs)
        frames = counted(watch.timed(chain.from_iterable(clips)), total, "Rendering", self.progress)
        with self.model.backend.running():
            for job in jobs:
                write_video(
                    folder / "generated" / f"{job.name}.mp4", islice(frames, len(job.rows)), FPS, job.sound
                )
                write_sound(folder / "audio" / f"{job.name}.wav", job.sound)
                if job.transcript:
                    write_text(folder / "text" / f"{job.name}.txt", job.transcript.strip() + "\n")
        self.progress("Rendering", total, total)
        timing = watch.report(self.runtime.device, self.card.seconds)
        write_text(folder / "timing.json", json.dumps(timing, indent=1) + "\n")
        card = self.card
        note = NOTE + (
            f" Training stopped at step {card.step} of {card.steps}." if card.step < card.steps else ""
        )
        stated = {"name": self.name, "task": task, "note": note}
        write_text(
            folder / "run.toml",
            "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in stated.items()),
        )
        return timing


def _data_of(card: Card) -> Dataset:
    if not (Path(card.data) / MANIFEST).is_file():
        raise InputError(f"The model's prepared data is no longer in {card.data}. Pass its folder as --data.")
    return Dataset.open(card.data)
