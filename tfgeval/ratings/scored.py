"""The automatic scores of the videos that people rated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PureWindowsPath

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.ratings.answers import Answer, name_key
from tfgeval.results.loading import metric_names
from tfgeval.results.model import ClipResult, Result
from tfgeval.results.prominence import in_order
from tfgeval.results.systems import systems_of
from tfgeval.stats.comparability import NO_BETTER_SIDE, paired, require_comparable
from tfgeval.stats.differences import NotComparable
from tfgeval.stats.score import Score
from tfgeval.wording import listing


class Scored:
    """Systems and clips go by their names in the ratings."""

    def __init__(self, results: Sequence[Result], answers: Iterable[Answer], metrics: Sequence[str]) -> None:
        videos = {(system, answer.clip) for answer in answers for system in answer.shown}
        matched = _by_system(results, {system for system, _ in videos})
        # People compare videos whatever task made them.
        tasks_aside = [replace(system, task="") for system in systems_of(list(matched.values()))]
        self._systems = dict(zip(matched, tasks_aside, strict=True))
        self._videos = _by_video(matched, videos)
        self._pooled_lead = cache(self._lead_over_all_clips)
        self.metrics = _chosen(results, metrics)
        self.notices = _unscored(sorted(videos - set(self._videos)), bool(self._videos)) if results else []

    def holds(self, clip: str, *systems: str) -> bool:
        return all((system, clip) in self._videos for system in systems)

    def direction(self, metric: str) -> str:
        about = self._about(metric)
        return "none" if about.badness(0) is None else about.direction

    def why_unlike(self, metric: str) -> str | None:
        """Why the systems' values may not be set against each other."""
        try:
            require_comparable(list(self._systems.values()), [metric])
        except InputError as refusal:
            return str(refusal)
        return None

    def why_unordered(self, metric: str) -> str | None:
        return NO_BETTER_SIDE if self.direction(metric) == "none" else None

    def is_pooled(self, metric: str) -> bool:
        """Whether it has a value only for a run as a whole, as FID has."""
        return all(video.metrics.get(metric) is None for video in self._videos.values())

    def value(self, metric: str, system: str, clip: str) -> float | None:
        """A metric that is best at zero, or at the real video's value, counts by its distance from that."""
        video = self._videos.get((system, clip))
        if video is None or (value := video.metrics.get(metric)) is None:
            return None
        about = self._systems[system].scores[metric]
        if about.target is None:
            return None if self._about(metric).target is not None else value
        real = video.reference_metrics.get(metric) if about.direction == "reference" else None
        return abs(value - (about.target if real is None else real))

    def lead(self, metric: str, clip: str, one: str, other: str) -> float | None:
        """Positive where the metric prefers the first system's video."""
        own, rivals = self.value(metric, one, clip), self.value(metric, other, clip)
        if own is not None and rivals is not None:
            return own - rivals if self.direction(metric) == "higher" else rivals - own
        return self._pooled_lead(metric, one, other)

    def _lead_over_all_clips(self, metric: str, one: str, other: str) -> float | None:
        if not self.is_pooled(metric) or self._about(metric).conditions:
            return None
        try:
            return paired(metric, self._systems[one], self._systems[other]).loss
        except NotComparable:
            return None

    def _about(self, metric: str) -> Score:
        scores = [system.scores[metric] for system in self._systems.values() if metric in system.scores]
        return max(scores, key=lambda score: (score.target is not None, score.value is not None))


def _chosen(results: Sequence[Result], metrics: Sequence[str]) -> list[str]:
    """By default all, with the three scores first."""
    if results and any(map(str.strip, metrics)):
        return metric_names(results, metrics)
    return in_order({name: about for result in results for name, about in result.metrics.items()})


def _by_system(results: Sequence[Result], systems: set[str]) -> dict[str, Result]:
    rated, found = {name_key(name): name for name in systems}, {}
    for result in results:
        if (system := rated.get(name_key(result.name))) is None:
            raise InputError(
                f"The result named {result.name!r} is none of the systems {', '.join(sorted(systems))}. "
                "Pass it as SYSTEM=FILE, or leave it out."
            )
        if system in found:
            raise InputError(f"Two results are named {system!r}. Pass each as SYSTEM=FILE.")
        found[system] = result
    return found


def _by_video(
    results: Mapping[str, Result], videos: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], ClipResult]:
    clips = {
        system: {name_key(name): clip for name, clip in result.clips.items()} | result.clips
        for system, result in results.items()
    }
    return {(system, clip): found for system, clip in videos if (found := _find(clips.get(system, {}), clip))}


def _find(clips: Mapping[str, ClipResult], typed: str) -> ClipResult | None:
    """A table may give a clip as the file that raters were shown."""
    return clips.get(typed) or clips.get(name_key(typed)) or clips.get(name_key(PureWindowsPath(typed).stem))


def _unscored(videos: Sequence[tuple[str, str]], others_scored: bool) -> list[Notice]:
    examples = listing(["/".join(video) for video in videos])
    if not others_scored:
        raise InputError(f"No result holds a rated clip, such as {examples}. Use the same clip names.")
    message = f"Rated videos that are in no result were not set against the metrics: {examples}."
    return [Notice(code="not_scored", message=message)] if videos else []
