"""The clips in a folder, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from tfgeval import limits
from tfgeval.errors import InputError, Unreadable
from tfgeval.media import stills

VIDEOS = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv"),
    *(".wmv", ".asf", ".ogv", ".gif", ".3gp", ".mxf", ".nut", ".y4m", ".vob", ".h264", ".hevc", ".ivf"),
}
SOUNDS = {".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aif", ".aiff", ".wma"}
TEXTS = (".textgrid", ".txt", ".lab")
MESH, TABLE = ".npy", ".csv"
GENERATED_FOLDERS = ("generated", "fake", "pred", "preds", "predictions", "gen")
REFERENCE_FOLDERS = ("reference", "real", "gt", "ground_truth", "ref")
RUN_FOLDERS = {"generated", "reference", "audio", "text", "__macosx"}
FEWEST_LOOSE_FRAMES = 5


def name_key(name: str) -> str:
    """Names match whatever their letter case and their encoding of accents."""
    return unicodedata.normalize("NFC", name).casefold()


def name_of(path: Path) -> str:
    """A name that is valid Unicode even where the file's is not."""
    name = path.absolute().name if path.is_dir() else path.stem
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def child(folder: Path, *names: str) -> Path | None:
    """The first of `names` that the folder holds, in any letter case."""
    present = {path.name.casefold(): path for path in entries(folder)} if folder.is_dir() else {}
    return next((present[name] for name in names if name in present), None)


def side_folder(folder: Path, names: tuple[str, ...]) -> Path | None:
    """A run's folder for one side. Its other names count only where no video lies beside it."""
    if found := child(folder, names[0]):
        return found
    found = child(folder, *names[1:])
    return found if found and found.is_dir() and not list_videos(folder) else None


def ordinary(path: Path | None) -> Path | None:
    """Raises for a pipe or a broken link, which would hang a reader or be overlooked."""
    if path and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} does not exist or is no ordinary file or folder. Check the path.")
    return path


def files_by_name(folder: Path | None, suffixes: Collection[str]) -> dict[str, Path]:
    """Where a name has several, the one whose suffix comes first in `suffixes`."""
    order = (
        list(suffixes) if isinstance(suffixes, tuple) else sorted(suffixes, key=lambda s: (s != ".wav", s))
    )
    files = [p for p in entries(folder) if p.suffix.lower() in order] if folder and folder.is_dir() else []
    files.sort(key=lambda path: order.index(path.suffix.lower()), reverse=True)
    return {name_key(name_of(path)): path for path in files}


def is_series(folder: Path, strict: bool = False) -> bool:
    """Whether the folder's own pictures are the frames of one clip, and not each a clip.

    `strict` is for a run's `generated` folder, whose entries are clips unless they are plainly frames.
    """
    if any(path.suffix.lower() in VIDEOS for path in entries(folder)):
        return False
    try:
        frames = stills.frame_files(folder)
    except Unreadable:
        return not strict
    numbers = [number for number in map(stills.frame_number, frames) if number is not None]
    if len(numbers) < (FEWEST_LOOSE_FRAMES if strict else 2):
        return False
    if strict and not re.fullmatch(r"(frame|img|image)?\W?_?\d+", frames[0].stem, re.IGNORECASE):
        return False
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return 2 * steps.count(min(steps)) >= len(steps) and (
        min(steps) == 1 or len(steps) >= FEWEST_LOOSE_FRAMES
    )


def is_action_unit_table(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"au01" in file.read(2**16).replace(b"\0", b"").lower()


@dataclass
class Listing:
    clips: dict[str, Path] = field(default_factory=dict)
    ambiguous: dict[str, list[Path]] = field(default_factory=dict)
    """Names that two clips share."""


def list_clips(folder: Path) -> Listing:
    """Videos and frame folders; else mesh sequences; else pictures; else sounds; else OpenFace tables.

    Files of a later kind beside those of an earlier one are their companions, not clips.
    """
    paths = entries(folder)
    if len(paths) > 4 * limits.CLIPS:
        raise too_many(folder)
    files = [path for path in paths if not path.is_dir()]
    moving = list_videos(folder)
    moving += [path for path in paths if path.is_dir() and _holds_frames(path)]
    found = moving
    for suffixes in ({MESH}, stills.SUFFIXES, SOUNDS):
        found = found or [path for path in files if path.suffix.lower() in suffixes]
    return named(
        found or [path for path in files if path.suffix.lower() == TABLE and is_action_unit_table(path)]
    )


def list_videos(folder: Path) -> list[Path]:
    """Without the depth video that NeRF systems write beside each."""
    videos = [path for path in entries(folder) if path.suffix.lower() in VIDEOS and not path.is_dir()]
    depths = {f"{path.stem}_depth" for path in videos}
    return [path for path in videos if path.stem not in depths]


def _holds_frames(folder: Path) -> bool:
    if folder.name.casefold() in RUN_FOLDERS:
        return False
    return any(path.suffix.lower() in stills.SUFFIXES for path in folder.iterdir())


def named(paths: Collection[Path]) -> Listing:
    by_name = defaultdict(list)
    for path in paths:
        by_name[name_of(path)].append(path)
    return Listing(
        {name: same[0] for name, same in sorted(by_name.items()) if len(same) == 1},
        {name: same for name, same in sorted(by_name.items()) if len(same) > 1},
    )


def too_many(source: Path) -> InputError:
    return InputError(f"{source} holds over {limits.CLIPS:,} clips, the limit for one run. Split it.")
