"""Still pictures and folders of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Image
from tfgeval.errors import Unreadable
from tfgeval.media.container import check_file, damaged

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".webp"}
_COMPANIONS = re.compile(r"depth|mask|alpha|normal|parsing|seg|thumb|preview", re.IGNORECASE)


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > limits.PICTURE_SIDE:
        raise Unreadable(
            f"{path} is {width}x{height}, over the limit of {limits.PICTURE_SIDE} px a side. Scale it down."
        )


@contextmanager
def _picture(path: Path) -> "Iterator[Picture]":
    import PIL.Image

    check_file(path)
    try:
        with PIL.Image.open(path, formats=["PNG", "JPEG", "BMP", "WEBP"]) as picture:
            check_size(path, *picture.size)
            if picture.format != "MPO" and getattr(picture, "is_animated", False):  # MPO is a phone's JPEG
                raise Unreadable(f"{path} is an animation. Save it as a video or as a folder of frames.")
            yield picture
    except Unreadable:
        raise
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise damaged(path, "it is no whole PNG, JPEG, WebP or BMP picture") from error


def read_still(path: Path) -> Image:
    """Upright RGB. Alpha is dropped and 16 bits become 8."""
    from PIL import ImageOps

    with _picture(path) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
            return np.repeat((np.asarray(picture) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.array(picture.convert("RGB"))


def _pattern(path: Path) -> tuple[str, int | None]:
    """`frame_007_depth.png` is (`frame_#_depth`, 7)."""
    if match := re.fullmatch(r"(.*?)(\d{1,18})(\D*)", path.stem.casefold(), re.DOTALL):
        return f"{match[1]}#{match[3]}", int(match[2])
    return path.stem, None


def frame_number(path: Path) -> int | None:
    return _pattern(path)[1]


def frame_files(folder: Path) -> list[Path]:
    """The folder's one numbered series of pictures, in numeric order; strays are left out."""
    pictures = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    series: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    for path in pictures:
        pattern, number = _pattern(path)
        if number is not None:
            series[pattern].append((number, path))
    if not series:
        return sorted(pictures)
    wanted = [pattern for pattern in series if not _COMPANIONS.search(pattern)] or list(series)
    first, *others = sorted(wanted, key=lambda pattern: (-len(series[pattern]), pattern))
    if others and 2 * len(series[others[0]]) > len(series[first]):
        raise Unreadable(
            f"{folder} holds two series of frames, like {series[first][0][1].name} and "
            f"{series[others[0]][0][1].name}. Give each series a folder of its own."
        )
    frames = sorted(series[first])
    for (number, one), (following, other) in pairwise(frames):
        if number == following:
            raise Unreadable(f"{folder} holds frame {number} twice: {one.name} and {other.name}. Remove one.")
    return [path for _, path in frames]


def frame_slots(files: Iterable[Path]) -> list[int]:
    """Each frame's place in time, from 0. A missing number leaves its place empty."""
    named = [frame_number(path) for path in files]
    numbers = [number for number in named if number is not None]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if len(numbers) < len(named) or min(steps, default=0) <= 0:
        return list(range(len(named)))
    usual = min(Counter(steps).items(), key=lambda step: (-step[1], step[0]))[0]
    return np.cumsum([0, *(max(1, round(step / usual)) for step in steps)]).tolist()
