"""Somebody else's system: a command that makes a clip from a sound. It is given a list, never a shell."""

import json
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from tfgeval.arrays import Array
from tfgeval.documents import Typed, TypedFormat, read_model
from tfgeval.errors import InputError, unknown
from tfgeval.experiments import clips
from tfgeval.experiments.noise import Part
from tfgeval.experiments.system import Corpus, Sounds, Split
from tfgeval.experiments.timing import Call, timed_call, timing_of
from tfgeval.files import digest_of, expanded, file_digest, write_text
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

PLACEHOLDERS = ("audio", "source", "image", "output")
SHORT_SHARE, SHORT_SECONDS, SHORT_CALLS = 0.25, 1, 3
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class SystemFile(Typed):
    format: TypedFormat = 1
    name: str | None = None
    version: str | int = ""
    """Change it to have all cells redone, after a change to a file that the command does not name."""
    command: list[str] = Field(min_length=1)
    output: Literal["mp4", "avi", "mkv", "mov", "webm", "frames"] = "mp4"
    """`frames` is a folder of numbered pictures."""
    folder: str = "."
    """Where the command runs, from the file's own folder."""

    @field_validator("output", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip(". ").lower() if isinstance(value, str) else value

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        if not isinstance(value, list):
            raise ValueError('write a list of words, as in ["python", "talk.py", "{audio}", "{output}"]')
        return [str(word) if type(word) in (int, float) else word for word in value]

    @model_validator(mode="after")
    def _placeholders(self) -> Self:
        used = {name.lower() for word in self.command for name in _PLACEHOLDER.findall(word)}
        for name in sorted(used - set(PLACEHOLDERS)):
            raise unknown("placeholder", name, PLACEHOLDERS)
        for name in sorted({"audio", "output"} - used):
            raise ValueError(f"the command lacks {{{name}}}. Put it where the system takes that path")
        return self


class Outside:
    def __init__(self, file: Path) -> None:
        self._stated = stated = read_model(SystemFile, file)
        self.name = stated.name or file.stem
        self._folder = (file.parent / expanded(stated.folder)).absolute()
        if not self._folder.is_dir():
            raise InputError(f"{file}: the folder {self._folder} does not exist. Correct `folder`.")
        program = expanded(stated.command[0])
        local = "/" in stated.command[0] or len(program.parts) > 1
        if not (found := shutil.which(str(self._folder / program if local else program))):
            raise InputError(f"{file}: there is no program {stated.command[0]!r}. Give its path.")
        self._command = [found, *stated.command[1:]]

    def identity(self, weights: Weights, device: str) -> str:
        """Covers the program and the files that the command names, such as its script and checkpoint."""
        named = [self._folder / part for word in self._command for part in (word, word.partition("=")[2])]
        files = filter(os.path.isfile, named)  # unlike Path's, it takes a word too long for a path
        return digest_of(self._stated.model_dump_json(), *map(file_digest, files))

    def open(self, data: Path, split: Split, scratch: Path, runtime: Runtime | None) -> Corpus | None:
        return clips.cut_clips(data, split, scratch, dry=runtime is None)

    def sounds(self, corpus: Corpus, part: Part) -> Sounds:
        return {name: read_sound(clips.place(corpus, "audio", name)) for name in corpus.test}

    def render(self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime) -> None:
        """The run on the clean sound is also timed."""
        shutil.copytree(corpus.folder / "audio", run / "audio")
        heard = sounds or self.sounds(corpus, "test")
        short = [] if sounds else self._short_calls(corpus, heard, run)
        calls = [self._call(corpus, name, sound, run / "generated") for name, sound in heard.items()]
        if short:
            write_text(run / "timing.json", json.dumps(timing_of(short, calls), indent=1) + "\n")
        write_text(run / "run.toml", f"name = {json.dumps(self.name, ensure_ascii=False)}\n")

    def _short_calls(self, corpus: Corpus, sounds: Sounds, run: Path) -> list[Call]:
        """They show what starting up takes. One more before them is the warm-up."""
        name = max(sounds, key=lambda name: len(sounds[name]))
        sound = sounds[name][: round(min(SHORT_SHARE * len(sounds[name]), SHORT_SECONDS * RATE))]
        with TemporaryDirectory(dir=run) as folder:
            return [self._call(corpus, name, sound, Path(folder, str(n))) for n in range(SHORT_CALLS + 1)][1:]

    def _call(self, corpus: Corpus, name: str, sound: Array, folder: Path) -> Call:
        """The command gets copies, so that it can harm no other cell."""
        as_frames = self._stated.output == "frames"
        output = folder / (name if as_frames else f"{name}.{self._stated.output}")
        (output if as_frames else folder).mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as inputs:
            paths = {"audio": Path(inputs, f"{name}.wav"), "output": output}
            write_sound(paths["audio"], sound)
            for kind in ("source", "image"):
                paths[kind] = Path(shutil.copy(clips.place(corpus, kind, name), inputs))
            command = [_PLACEHOLDER.sub(lambda m: str(paths[m[1].lower()]), word) for word in self._command]
            sys.stdout.write(f"Running {command}\n")
            call = timed_call(command, self._folder, Path(inputs, ".started"))
        if not (any(output.iterdir()) if output.is_dir() else output.exists() and output.stat().st_size):
            raise InputError(f"the command wrote nothing to {{output}} for the clip {name}.")
        clip = Clip(output)
        written = sorted(path.stat().st_mtime for path in clip.stills or ())
        frames = len(written) or sum(1 for _ in clip.frames())
        seen = bool(written) and written[0] >= call.started
        return replace(call, frames=frames, arrivals=np.array(written if seen else []) - call.started)
