"""A run: which generated clip goes with which reference, sound and transcript."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import model_validator

from tfgeval.arrays import Array
from tfgeval.documents import Typed
from tfgeval.files import digest_of, file_digest
from tfgeval.media.clip import Clip
from tfgeval.media.probe import DECODING_VERSION
from tfgeval.media.sound import read_sound
from tfgeval.notices import Notice
from tfgeval.options import Options, Task


@dataclass(frozen=True)
class SoundFile:
    """A sound file, from `start` seconds into it."""

    path: Path
    start: float = 0.0
    track: int | None = None
    """Of several, counted from 1; None for the one that a player takes."""

    @property
    def key(self) -> str:
        """For the cache."""
        return digest_of("sound", DECODING_VERSION, file_digest(self.path), self.start, self.track)

    def read(self, seconds: float | None = None) -> Array:
        return read_sound(self.path, self.start, seconds, self.track)


@dataclass(frozen=True)
class Item:
    name: str
    generated: Clip
    reference: Clip | None = None
    audio: SoundFile | None = None
    """The driving sound, which takes the place of the clip's own."""
    spare_audio: SoundFile | None = None
    """Sound for a clip that has none."""
    reference_audio: SoundFile | None = None
    """The sound of a reference that has none."""
    text: Path | None = None
    group: str | None = None

    @property
    def companions(self) -> list[Path]:
        """The files with its sound and words."""
        sounds = [sound.path for sound in (self.audio, self.spare_audio, self.reference_audio) if sound]
        return [*sounds, self.text] if self.text else sounds


class RunFile(Typed):
    """`run.toml`."""

    name: str | None = None
    note: str | None = None
    task: Task | None = None
    protocol: str | None = None
    options: Options = Options()

    @model_validator(mode="before")
    @classmethod
    def _overrides_are_options(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {"options" if str(key).lower() == "overrides" else key: value for key, value in data.items()}


@dataclass
class Run:
    name: str
    folder: Path
    items: list[Item]
    notices: list[Notice] = field(default_factory=list)
    settings: RunFile = field(default_factory=RunFile)
    timing: Path | None = None
