"""From a trained model to a run folder that `tfgeval score` takes as it is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from reference_model.footage.camera import AHEAD, View
from reference_model.footage.dataset import MANIFEST, Dataset, Take
from reference_model.footage.folders import building
from reference_model.footage.parallel import counted
from reference_model.footage.speech import (
    FPS,
    FRAME_SAMPLES,
    Hearing,
    Listener,
    default_runtime,
    read_speech,
    read_speech_file,
    whole_frames,
)
from reference_model.footage.transcripts import transcript_of
from reference_model.rendering.stopwatch import Stopwatch
from reference_model.training import checkpoint
from reference_model.training.checkpoint import Card, Checkpoint
from reference_model.training.memory import keep_freed_memory
from reference_model.training.schedule import Schedule
from tfgeval.arrays import Array, Image
from tfgeval.errors import InputError
from tfgeval.files import write_text
from tfgeval.media.write import write_sound, write_video
from tfgeval.networks.runtime import Runtime
from tfgeval.progress import Progress, unheard

Timing = dict[str, str | float]


@dataclass(frozen=True)
class Shot:
    """One clip to be made."""

    name: str
    rows: Array
    """The frames of the data that lend it their poses."""
    sound: Array
    """What the clip will hold."""
    cues: Hearing | Array
    """What the generator moves the lips by."""
    transcript: str | None


class RunWriter(ABC):
    """A trained model with the data whose poses it borrows."""

    kind: type[Schedule]
    """The class of its settings."""
    title: str
    note: str
    """What comes from the real video."""
    scope: str
    """What the timings cover."""
    batch = 1
    """How many frames it makes at a time."""
    makes_sound = False

    def __init__(
        self,
        model: str | Path,
        runtime: Runtime | None = None,
        *,
        data: Dataset | None = None,
        name: str | None = None,
        progress: Progress = unheard,
    ) -> None:
        saved = checkpoint.read(Path(model), self.kind)
        self.card, self.runtime, self.progress = saved.card, runtime or default_runtime(), progress
        self.name = self.title if name is None else name
        keep_freed_memory()
        self.data = data or _data_of(self.card)
        if self.data.manifest.digest != self.card.data_digest:
            raise InputError(
                f"{model} was not trained on the data now in {self.data.folder}. Train it again."
            )
        self.load(saved)

    @abstractmethod
    def load(self, saved: Checkpoint) -> None: ...

    @abstractmethod
    def frames(self, shot: Shot, view: View) -> Iterator[Image]: ...

    def running(self) -> AbstractContextManager[None]:
        return nullcontext()

    def test_split(
        self,
        run: str | Path,
        takes: Sequence[str] | None = None,
        sounds: Mapping[str, Array] | None = None,
        view: View = AHEAD,
    ) -> Timing:
        """The test takes, or those named, beside their references.

        `sounds` drives the takes that it names. The run keeps their own sound, to be scored against.
        """
        chosen = self.data.takes("test", takes)
        with building(Path(run), "run") as scratch:
            shots = self.shots_of(chosen, sounds)
            for take in chosen:
                real = self.data.pictures[take.start : take.stop]
                write_video(scratch / "reference" / f"{take.name}.mp4", real, FPS, self.data.sound(take))
            return self.write(scratch, shots, "self-driven", view)

    def speak(
        self, run: str | Path, files: Sequence[Path], speech: Path | None = None, view: View = AHEAD
    ) -> Timing:
        """A clip for each sound file, in the poses of the test takes. `speech` is its `aud.npy`."""
        self.check_speech_file(files, speech)
        if len({file.stem.casefold() for file in files}) < len(files):
            raise InputError(
                "Two --audio files have the same name, which their clips would share. Rename one."
            )
        sounds = [self.read(file) for file in files]
        takes = sorted(self.data.takes("test"), key=lambda take: -len(take.rows))
        with building(Path(run), "run") as scratch:
            shots = []
            for index, (file, sound) in enumerate(zip(files, sounds, strict=True)):
                rows = back_and_forth(takes[index % len(takes)].rows, len(sound) // FRAME_SAMPLES)
                shots.append(Shot(file.stem, rows, *self.hear(sound, speech), transcript_of(file)))
            return self.write(scratch, shots, "cross-driven", view)

    def shots_of(self, takes: Sequence[Take], sounds: Mapping[str, Array] | None) -> list[Shot]:
        data = self.data.with_sounds(sounds, self.runtime, self.progress) if sounds else self.data
        return [Shot(t.name, t.rows, data.sound(t), data.hearing(t), t.transcript) for t in takes]

    def read(self, file: Path) -> Array:
        return whole_frames(read_speech(file))

    def hear(self, sound: Array, speech: Path | None) -> tuple[Array, Hearing | Array]:
        """A shot's sound and cues."""
        listener = Listener(self.runtime, self.card.event_source)
        windows = read_speech_file(speech, len(sound) // FRAME_SAMPLES) if speech else listener.speech(sound)
        return sound, Hearing(windows, listener.events(sound))

    def check_speech_file(self, files: Sequence[Path], speech: Path | None) -> None:
        if (self.card.speech_source == "file") != (speech is not None) or (speech and len(files) != 1):
            raise InputError(
                "--speech-features goes with one --audio file, and a model that was prepared with it. "
                f"This model's features came from {self.card.speech_source.replace('file', 'a file')}."
            )

    def write(self, folder: Path, shots: Sequence[Shot], task: str, view: View = AHEAD) -> Timing:
        watch, total = Stopwatch(self.batch), sum(len(shot.rows) for shot in shots)
        clips = chain.from_iterable(self.frames(shot, view) for shot in shots)
        frames = counted(watch.timed(clips), total, "Rendering", self.progress)
        mark = f"Synthetic: made by {self.title} with tfgeval"
        with self.running():
            for shot in shots:
                video, pictures = folder / "generated" / f"{shot.name}.mp4", islice(frames, len(shot.rows))
                write_video(video, pictures, FPS, shot.sound, comment=mark)
                write_sound(folder / "audio" / f"{shot.name}.wav", shot.sound, mark * self.makes_sound)
                if shot.transcript:
                    write_text(folder / "text" / f"{shot.name}.txt", shot.transcript.strip() + "\n")
        self.progress("Rendering", total, total)
        timing = watch.report(self.runtime.device, self.scope, self.card.seconds)
        write_text(folder / "timing.json", json.dumps(timing, indent=1) + "\n")
        write_text(folder / "run.toml", self._description(task, view))
        return timing

    def _description(self, task: str, view: View) -> str:
        card, notes = self.card, [self.note]
        if view != AHEAD:
            task = "novel-view" if task == "self-driven" else task
            notes.append(
                f"The head is turned by a yaw of {view.yaw:g} and a pitch of {view.pitch:g} degrees."
            )
        if card.step < card.steps:
            notes.append(f"Training stopped at step {card.step} of {card.steps}.")
        stated = {"name": self.name, "task": task, "note": " ".join(notes)}
        return "".join(f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in stated.items())


def back_and_forth(rows: Array, frames: int) -> Array:
    """`frames` rows that never jump: forwards, then backwards, and so on."""
    return np.resize(np.concatenate([rows, rows[-2:0:-1]]), frames)


def _data_of(card: Card) -> Dataset:
    if not (Path(card.data) / MANIFEST).is_file():
        raise InputError(f"The model's prepared data is no longer in {card.data}. Pass its folder as --data.")
    return Dataset.open(card.data)
