"""A data set as ER-NeRF prepares it, which RAD-NeRF, SyncTalk and TalkingGaussian share."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from tfgeval import limits
from tfgeval.arrays import Array
from tfgeval.documents import first_problem
from tfgeval.errors import InputError, Unreadable
from tfgeval.files import read_text
from tfgeval.media import stills
from tfgeval.media.clip import Clip, View
from tfgeval.media.container import opened, picture_stream
from tfgeval.runs.listing import entries, name_key, name_of
from tfgeval.runs.model import Item, SoundFile

RATE = 25
TEST_SPLIT, TRAIN_SPLIT = "transforms_val.json", "transforms_train.json"


class _Frame(BaseModel):
    img_id: int = Field(ge=0)
    aud_id: int | None = Field(None, ge=0)


class _Split(BaseModel):
    frames: list[_Frame] = Field(min_length=1)


@dataclass(frozen=True)
class DataSet:
    folder: Path
    pictures: Path | None = None
    """The folder of real frames, where the user named it."""

    def item_for(self, video: Path, on_training: bool = False) -> tuple[Item, bool]:
        """The video with its real frames and their sound, and whether that sound drove it.

        It did only if the video has exactly a split's length: other speech sets a length of its own.
        """
        count = _stated_frames(video)
        names = [TRAIN_SPLIT] if on_training else [TEST_SPLIT, TRAIN_SPLIT]
        splits = (self._split(name) for name in names if (self.folder / name).is_file())
        own = next((split for split in splits if count in (len(split), 0)), None)
        frames = own or self._split(TEST_SPLIT)
        first, sound = frames[0], self.folder / "aud.wav"
        start = (first.img_id if first.aud_id is None else first.aud_id) / RATE
        item = Item(
            name_of(self.folder.resolve()),
            Clip(video),
            self._real(video, frames),
            reference_audio=SoundFile(sound, start) if sound.is_file() else None,
        )
        return item, own is not None and not video.stem.endswith("_audio")

    def _real(self, video: Path, frames: list[_Frame]) -> Clip:
        """SyncTalk's `--portrait` pastes its face into `ori_imgs`; all else is drawn like `gt_imgs`."""
        usual = _selected(self.pictures or self.folder / "gt_imgs", frames)
        if self.pictures is None and (self.folder / "ori_imgs").is_dir():
            with suppress(InputError):
                original = _selected(self.folder / "ori_imgs", frames)
                made, drawn, pasted = (_first_frame(clip) for clip in (Clip(video), usual, original))
                if np.sum((made - pasted) ** 2) < np.sum((made - drawn) ** 2):
                    return original
        return usual

    def _split(self, name: str) -> list[_Frame]:
        path = self.folder / name
        try:
            return _Split.model_validate_json(read_text(path, limits.TABLE_BYTES)).frames
        except ValidationError as error:
            raise InputError(f"{path}: {first_problem(error)} Prepare the data set again.") from error


def _selected(folder: Path, frames: list[_Frame]) -> Clip:
    on_disk = {stills.frame_number(path): path for path in stills.frame_files(folder)}
    if lacking := [frame.img_id for frame in frames if frame.img_id not in on_disk]:
        raise InputError(f"{folder} lacks frame {lacking[0]}, which the split lists. Prepare it again.")
    return Clip(folder, tuple(on_disk[frame.img_id] for frame in frames))


def _first_frame(clip: Clip) -> Array:
    with closing(clip.frames(View(size=(128, 128)))) as frames:
        return next(frames).pixels.astype(np.float32)


def _stated_frames(video: Path) -> int:
    try:
        with opened(video) as container:
            return stream.frames if (stream := picture_stream(container)) else 0
    except Unreadable:
        return 0


def given(path: Path) -> DataSet | None:
    """`data/<id>`, or a folder of its frames."""
    if (path / TEST_SPLIT).is_file() and (path / "gt_imgs").is_dir():
        return DataSet(path)
    return DataSet(path.parent, path) if path.is_dir() and (path.parent / TEST_SPLIT).is_file() else None


def near(workspace: Path) -> DataSet | None:
    """The `data/<id>` above a workspace whose name holds that id, or the only one there is."""
    for folder in (workspace, *workspace.parents[:3]):
        if (folder / "data").is_dir() and (sets := [d for d in map(given, entries(folder / "data")) if d]):
            named = [d for d in sets if re.search(_word(d.folder.name), name_key(workspace.name))]
            if named or len(sets) == 1:
                return max(named or sets, key=lambda data: len(data.folder.name))
    return None


def _word(name: str) -> str:
    return rf"(?<![^\W_]){re.escape(name_key(name))}(?![^\W_])"
