"""Clips that a caller holds as arrays, as items of a run."""

from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any

from tfgeval.errors import InputError
from tfgeval.media.memory import ArrayClip
from tfgeval.media.tensors import ValueRange, as_frames, as_samples, is_batch
from tfgeval.runs.model import Item, SoundFile

SAMPLE_RATES = range(4000, 768_001)


@dataclass(frozen=True)
class GivenClip:
    """The arguments of `Evaluator.update`, as the caller wrote them."""

    generated: Any
    reference: Any
    audio: Any
    reference_audio: Any
    transcript: Any
    name: Any
    group: Any

    def item(self, folder: Path, fps: float, value_range: ValueRange | None, sample_rate: int | None) -> Item:
        """Sounds and words are written into `folder`, so that they are read exactly as files are."""
        folder.mkdir()
        sound = _sound_file(self.audio, "audio", sample_rate, folder)
        real_sound = _sound_file(self.reference_audio, "reference_audio", sample_rate, folder)

        def clip(frames: Any, what: str, own: Path | None) -> ArrayClip:
            return ArrayClip(Path(what), pixels=as_frames(frames, what, value_range), rate=fps, sound=own)

        if self.transcript is not None:
            (folder / "words.txt").write_text(self.transcript, encoding="utf-8")
        return Item(
            self.name or "",
            clip(self.generated, "generated", sound),
            reference=None if self.reference is None else clip(self.reference, "reference", real_sound),
            audio=SoundFile(sound) if sound else None,
            text=None if self.transcript is None else folder / "words.txt",
            group=self.group,
        )


def split_batch(given: GivenClip) -> list[GivenClip]:
    count = len(given.generated) if is_batch(given.generated) else None
    if count == 0:
        raise InputError("generated is a batch of no clips. Pass at least one.")
    arguments = {field.name: getattr(given, field.name) for field in fields(given)}
    columns = [
        [value] if count is None else _entries(value, what, count) for what, value in arguments.items()
    ]
    clips = [GivenClip(*entries) for entries in zip(*columns, strict=True)]
    for clip in clips:
        for what in ("transcript", "name", "group"):
            if not isinstance(value := getattr(clip, what), str | None):
                raise InputError(f"{what} is of type {type(value).__name__}. Give one text for each clip.")
    return clips


def _entries(value: Any, what: str, count: int) -> list[Any]:
    if value is None or (what == "group" and isinstance(value, str)):
        return [value] * count
    found = 1 if isinstance(value, str) or not hasattr(value, "__len__") else len(value)
    if found != count:
        raise InputError(f"generated is a batch of {count} clips, but {what} has {found}. Give one for each.")
    return [value] if isinstance(value, str) else list(value)


def _sound_file(sound: Any, what: str, rate: Any, folder: Path) -> Path | None:
    if sound is None:
        return None
    if not isinstance(rate, Integral | float) or rate not in SAMPLE_RATES:
        raise InputError(
            f"{what} needs its rate, but sample_rate is {rate!r}. Give it, as in sample_rate=16000."
        )
    from scipy.io import wavfile

    wavfile.write(path := folder / f"{what}.wav", int(rate), as_samples(sound, what))
    return path
