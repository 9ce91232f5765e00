"""Which stretches of video the page holds: the worst moments first, then others while there is room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tfgeval.errors import InputError
from tfgeval.results.report.excerpt import Excerpt, Stretch, Tile, cut, tiles_of
from tfgeval.results.report.footage import duration
from tfgeval.results.report.mouth import MouthFinder
from tfgeval.results.report.subject import Subject

EXCERPT_SECONDS = 3.0
WHOLE_CLIP_SECONDS = 5.0
MARGIN_SECONDS = 0.5
"""A moment nearer than this to the end of an excerpt needs one of its own."""
SECONDS_PER_MB = 25
"""Of all tiles together. It bounds the time to encode footage that packs very well."""
PAGE_BYTES_PER_BYTE = 4 / 3
"""Base 64."""


@dataclass
class Screening:
    subject: Subject
    megabytes: float
    excerpts: dict[str, list[Excerpt]] = field(default_factory=dict)
    """By clip."""
    missing: dict[str, dict[int | str, str]] = field(default_factory=dict)
    """By clip and owner, why a video is not shown."""
    _tiles: dict[str, list[Tile]] = field(default_factory=dict)
    _bytes: float = 0.0
    _seconds: float = 0.0

    def fill(self, opening: str | None) -> None:
        """Add excerpts until one does not fit. Those for the metric that the page opens on come first."""
        for clip, time in self._wanted(opening) if self.megabytes else ():
            if self._holds(clip, time) or not (tiles := self._tiles_of(clip)):
                continue
            stretch = self._around(clip, time)
            self._seconds += len(tiles) * (stretch.end - stretch.start)
            if self.excerpts and self._seconds > SECONDS_PER_MB * self.megabytes:
                return
            if excerpt := self._cut(stretch, tiles):
                self._bytes += len(excerpt.mp4) * PAGE_BYTES_PER_BYTE
                if self._bytes > self.megabytes * 1e6:
                    return
                self.excerpts.setdefault(clip, []).append(excerpt)

    def seconds(self, clip: str) -> float:
        """The length of a clip's longest generated video."""
        return max(duration(result.clips[clip]) for result in self.subject.results if clip in result.clips)

    @cached_property
    def _finder(self) -> MouthFinder:
        return MouthFinder()

    def _wanted(self, opening: str | None) -> Iterator[tuple[str, float]]:
        """Clips and times: the worst moments, and then every clip from its start to its end."""
        for moment in self.subject.moments_worst_first(opening):
            yield moment.clip, moment.time or 0.0
        clips, time = self.subject.clips_worst_first(opening), 0.0
        while clips:
            yield from ((clip, time) for clip in clips)
            time += EXCERPT_SECONDS - 2 * MARGIN_SECONDS
            clips = [clip for clip in clips if self._tiles_of(clip) and time < self.seconds(clip)]

    def _tiles_of(self, clip: str) -> list[Tile]:
        """None unless a system's video is among them."""
        if clip not in self._tiles:
            tiles, self.missing[clip] = tiles_of(clip, self.subject)
            self._tiles[clip] = tiles if any(isinstance(tile.owner, int) for tile in tiles) else []
        return self._tiles[clip]

    def _cut(self, stretch: Stretch, tiles: Sequence[Tile]) -> Excerpt | None:
        try:
            return cut(stretch, tiles, self._finder, self.subject.results[0].task == "self-driven")
        except InputError as problem:
            self.missing[stretch.clip] |= {tile.owner: str(problem) for tile in tiles}
            self._tiles[stretch.clip] = []
            return None

    def _holds(self, clip: str, time: float) -> bool:
        time = min(max(time, MARGIN_SECONDS), self.seconds(clip) - 1.5 * MARGIN_SECONDS)
        return any(
            self.seconds(clip) <= WHOLE_CLIP_SECONDS
            or excerpt.about["start"] + MARGIN_SECONDS <= time <= excerpt.about["end"] - MARGIN_SECONDS
            for excerpt in self.excerpts.get(clip, [])
        )

    def _around(self, clip: str, time: float) -> Stretch:
        if (seconds := self.seconds(clip)) <= WHOLE_CLIP_SECONDS:
            return Stretch(clip, 0.0, seconds)
        start = min(max(time - EXCERPT_SECONDS / 2, 0.0), seconds - EXCERPT_SECONDS)
        return Stretch(clip, start, start + EXCERPT_SECONDS)
