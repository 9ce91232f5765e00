"""A clip's own files as inputs of features. They are keyed by content, and read only on demand.

Each has no value, with the reason, where the clip lacks it; wrap it in `Maybe` to get None instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from tfgeval.arrays import Array
from tfgeval.features.base import Feature, Side, T
from tfgeval.features.facts import Fact, Missing, has_clip, has_mesh, has_words
from tfgeval.files import digest_of, file_digest


@dataclass(frozen=True)
class Content:
    key: str
    load: Callable[[], Any]
    seconds: float | None = None


class ClipFiles(Protocol):
    def path(self, side: Side) -> Path: ...

    def transcript(self) -> Path: ...

    def sound(self, side: Side, own: bool) -> Content | Missing: ...


class ClipInput(Feature[T]):
    side: Side

    def requires(self) -> tuple[Fact, ...]:
        return (has_clip(self.side),)

    def content(self, files: ClipFiles) -> Content | Missing:
        raise NotImplementedError


class Sound(ClipInput[Array]):
    """Mono float32 samples in [-1, 1] at 16 kHz; sample 0 sounds as the side's first frame shows.

    The generated side has `audio/<clip>`, else its own sound, else the reference's. The reference has its
    own, else in a self-driven run `audio/<clip>`. Give it to features, not metrics: a warm run decodes none.
    """

    def content(self, files: ClipFiles) -> Content | Missing:
        return files.sound(self.side, own=False)


class OwnSound(ClipInput[Array]):
    """The same, but only ever the sound in the side's own file: for judging speech that a system made."""

    def content(self, files: ClipFiles) -> Content | Missing:
        return files.sound(self.side, own=True)


class Transcript(ClipInput[Path]):
    """The `.txt` or `.TextGrid` file with the words that the side speaks."""

    def requires(self) -> tuple[Fact, ...]:
        return has_clip(self.side), has_words(self.side)

    def content(self, files: ClipFiles) -> Content:
        return _file(files.transcript())


class MeshFile(ClipInput[Path]):
    """The file of a clip that is a mesh sequence (`.npy`)."""

    def requires(self) -> tuple[Fact, ...]:
        return has_clip(self.side), has_mesh(self.side)

    def content(self, files: ClipFiles) -> Content:
        return _file(files.path(self.side))


class Sidecar(ClipInput[Path]):
    """The file beside a clip that has its name and this suffix, such as `.csv`."""

    suffix: str

    def content(self, files: ClipFiles) -> Content | Missing:
        clip = files.path(self.side)
        stem = clip.name if clip.is_dir() else clip.stem
        spellings = [clip.with_name(stem + ending) for ending in (self.suffix, self.suffix.upper())]
        found = next(filter(Path.is_file, spellings), None)
        return _file(found) if found else Missing(f"it needs the file {spellings[0]}")


def _file(path: Path) -> Content:
    return Content(digest_of(file_digest(path), path.suffix.lower()), lambda: path)
