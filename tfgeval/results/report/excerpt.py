"""One stretch of one clip, with the reference and every system side by side."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tfgeval.arrays import Image
from tfgeval.errors import InputError
from tfgeval.results.report.encode import encoded, sound_boxes
from tfgeval.results.report.footage import Footage
from tfgeval.results.report.mosaic import Layout, mosaics
from tfgeval.results.report.mouth import Box, MouthFinder
from tfgeval.results.report.subject import Subject

REFERENCE = "reference"
HIGHEST_RATE = 31


@dataclass(frozen=True)
class Stretch:
    """In seconds of the first system's video."""

    clip: str
    start: float
    end: float


@dataclass(frozen=True)
class Tile:
    owner: int | str
    """A system's number, or `REFERENCE`."""
    footage: Footage
    lag: float
    """How much later than the first system's its video starts."""


@dataclass(frozen=True)
class Excerpt:
    mp4: bytes
    about: dict[str, Any]
    """What the page needs to play it."""


def tiles_of(clip: str, subject: Subject) -> tuple[list[Tile], dict[int | str, str]]:
    """The videos that can be shown, and by owner why the others cannot."""
    tiles: list[Tile] = []
    missing: dict[int | str, str] = {}
    libraries = subject.libraries
    holders = [one for one in libraries if clip in one.result.clips and one.result.clips[clip].reference]
    for owner in [REFERENCE] * bool(holders) + list(range(len(libraries))):
        try:
            if isinstance(owner, int):
                tiles.append(Tile(owner, libraries[owner].generated(clip), subject.lag(owner, clip)))
            else:
                tiles.append(Tile(owner, holders[0].reference(clip), -libraries[0].lead(clip)))
        except InputError as problem:
            missing[owner] = str(problem)
    return tiles, missing


def cut(stretch: Stretch, tiles: Sequence[Tile], finder: MouthFinder, paired: bool) -> Excerpt:
    """`paired` says that the videos show the same frames, so that one zoom suits all of one shape."""
    rate = _rate(tiles)
    start = round(stretch.start * rate) / rate
    frames = max(1, round((stretch.end - start) * rate))
    sounds = {tile.owner: tile.footage.sound(start - tile.lag, frames / rate) for tile in tiles}
    heard = {owner: sound for owner, sound in sounds.items() if sound is not None and len(sound)}
    with ExitStack() as stack:
        videos = [stack.enter_context(closing(one.footage.pictures(start - one.lag, rate))) for one in tiles]
        firsts = [next(video) for video in videos]
        mouths = _mouths(tiles, firsts, finder, paired)
        layout = Layout.fitting(_shape(tiles, firsts), len(tiles), zoom=any(mouths))
        whole = [chain([first], video) for first, video in zip(firsts, videos, strict=True)]
        mp4 = encoded(mosaics(layout, whole, mouths, frames), rate, list(heard.values()))
    about = {
        "start": start,
        "end": start + frames / rate,
        "rate": rate,
        "size": [layout.width, layout.height],
        "zoomHeight": layout.zoom_height,
        "corners": {tile.owner: layout.corner(place) for place, tile in enumerate(tiles)},
        "soundBoxes": dict(zip(heard, sound_boxes(mp4), strict=True)),
    }
    return Excerpt(mp4, about)


def _rate(tiles: Sequence[Tile]) -> float:
    """That of the last system's video; of a fast one, every second or third frame."""
    rate = tiles[-1].footage.view.rate
    return rate / -(-rate // HIGHEST_RATE)


def _shape(tiles: Sequence[Tile], firsts: Sequence[Image | None]) -> tuple[int, int]:
    """The width and height of the last video that shows anything."""
    shown = [first for first in firsts if first is not None]
    probe = tiles[-1].footage.clip.probe
    return (shown[-1].shape[1], shown[-1].shape[0]) if shown else (probe.width, probe.height)


def _mouths(
    tiles: Sequence[Tile], firsts: Sequence[Image | None], finder: MouthFinder, paired: bool
) -> list[Box | None]:
    found: dict[float, Box | None] = {}
    mouths = []
    for tile, first in zip(tiles, firsts, strict=True):
        shape = 0.0 if first is None else round(first.shape[1] / first.shape[0], 2)
        if first is not None and not (paired and found.get(shape)):
            found[shape] = finder.box(first, tile.footage.options.face)
        mouths.append(found.get(shape))
    return mouths
