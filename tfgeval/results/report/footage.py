"""The videos and sound behind a result, where they still are the ones that were scored."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tfgeval.arrays import Array, Image
from tfgeval.documents import validate
from tfgeval.errors import Unreadable
from tfgeval.media.clip import Clip, View
from tfgeval.media.probe import DEFAULT_RATE, probe_file
from tfgeval.media.sound import RATE, read_sound
from tfgeval.options import Options, parse_panel
from tfgeval.results.model import ClipResult, Media, Result

SAME_LENGTH_SECONDS = 1.0


@dataclass(frozen=True)
class Footage:
    """One video of a clip, as it was read for scoring."""

    clip: Clip
    view: View
    options: Options
    sound_file: Path | None
    sound_start: float = 0.0
    """The sound file's time at the video's first frame."""

    @property
    def is_photo(self) -> bool:
        return self.clip.probe.frames == 1

    def pictures(self, start: float, rate: float) -> Generator[Image | None, None, None]:
        """Without end, what shows in the middle of each tick from `start`. None where the video has not."""
        with closing(self.clip.frames_from(0 if self.is_photo else start, self.view)) as frames:
            frame = next(frames, None)
            for tick in count():
                time = start + (tick + 0.49) / rate
                while frame and frame.until <= time and not self.is_photo:
                    frame = next(frames, None)
                yield frame.pixels if frame and (frame.time <= time or self.is_photo) else None

    def sound(self, start: float, seconds: float) -> Array | None:
        if self.sound_file is None:
            return None
        return read_sound(self.sound_file, self.sound_start + start, seconds, self.options.sound_track)


@dataclass(frozen=True)
class Library:
    """Finds a result's files. A relative path is tried from here, then from `home` and the folder above."""

    result: Result
    home: Path

    def generated(self, name: str) -> Footage:
        """Raises `Unreadable`, with the reason."""
        if (entry := self.result.clips.get(name)) is None:
            raise Unreadable("The clip is missing from this run.")
        if (media := entry.generated) is None:
            raise Unreadable("The result does not name its video.")
        clip, folder = self._found(media)
        view = _view(media, self._options.panel)
        return Footage(clip, view, self._options, *self._sound(name, entry, clip, folder))

    def reference(self, name: str) -> Footage:
        """Raises `Unreadable`, with the reason."""
        media = self.result.clips[name].reference
        assert media is not None
        clip, _ = self._found(media)
        return Footage(clip, _view(media, None), self._options, _own_sound(clip))

    def lead(self, name: str) -> float:
        """The reference's time at the generated video's first frame."""
        entry = self.result.clips.get(name)
        if not (entry and entry.generated and entry.reference):
            return 0.0
        slower = min(media.rate or DEFAULT_RATE for media in (entry.generated, entry.reference))
        return int(self.result.protocol.options.get("shift", 0)) / slower

    @property
    def _options(self) -> Options:
        return validate(Options, self.result.protocol.options, f"the options of {self.result.name}")

    def _found(self, media: Media) -> tuple[Clip, Path]:
        """The video, and the folder that its path starts from."""
        if media.size is None:
            raise Unreadable(f"{media.path} holds no picture.")
        places = {folder / media.path: folder for folder in (Path(), self.home, self.home / "..")}
        clips = [Clip(path) for path in places if path.is_file() or path.is_dir()]
        if not clips:
            raise Unreadable(f"{media.path} is not here. Run `report` where `score` ran.")
        if (clip := next((clip for clip in clips if clip.digest == media.digest), None)) is None:
            raise Unreadable(f"{media.path} is not what was scored. Score it again.")
        return clip, places[clip.path]

    def _sound(self, name: str, entry: ClipResult, clip: Clip, folder: Path) -> tuple[Path | None, float]:
        """The sound that was scored, and where in it the video starts.

        A result does not say which part of a longer recording it took, and the wrong part would look like
        bad lip sync. The video's own sound plays then, or none.
        """
        if entry.sound and (path := folder / entry.sound).is_file() and path != clip.path:
            if entry.reference and entry.sound == entry.reference.path:
                return path, self.lead(name)
            if probe_file(path).has_sound and _lasts(path, duration(entry)):
                return path, 0.0
        return _own_sound(clip), 0.0


def duration(entry: ClipResult) -> float:
    """Of the generated video, in seconds."""
    if (media := entry.generated) is None:
        return entry.frames / DEFAULT_RATE
    return media.seconds or (media.frames or entry.frames) / (media.rate or DEFAULT_RATE)


def _lasts(sound: Path, seconds: float) -> bool:
    return abs(len(read_sound(sound)) / RATE - seconds) < SAME_LENGTH_SECONDS


def _own_sound(clip: Clip) -> Path | None:
    return clip.path if clip.probe.has_sound else None


def _view(media: Media, panel: str | None) -> View:
    if media.matrix not in (None, "bt601", "bt709", "bt2020", "fcc", "smpte240m"):
        raise Unreadable(f"The colour matrix {media.matrix} is unknown.")
    return View(media.matrix, parse_panel(panel), None, media.rate or DEFAULT_RATE)
