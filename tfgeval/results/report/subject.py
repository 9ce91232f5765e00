"""What a report is about: the results, their comparison and their worst moments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.results.compare import Comparison, compare
from tfgeval.results.loading import ResultOrFile, load_named, metric_names
from tfgeval.results.model import Result
from tfgeval.results.report.footage import Library
from tfgeval.results.report.moments import Moment, worst_clips, worst_moments
from tfgeval.results.report.wording import in_page_order


@dataclass(frozen=True)
class Subject:
    """Systems are numbered in the order of `results`."""

    results: Sequence[Result]
    libraries: Sequence[Library]
    comparison: Comparison
    moments_each: int

    @classmethod
    def load(cls, sources: Sequence[ResultOrFile], metrics: Iterable[str] | None, moments: int) -> "Subject":
        results = load_named(sources)
        homes = [Path() if isinstance(source, Result) else Path(source).parent for source in sources]
        return cls(results, list(map(Library, results, homes)), compare(results, metrics), moments)

    @cached_property
    def metrics(self) -> list[str]:
        return in_page_order(self.comparison.about)

    @cached_property
    def clips(self) -> dict[str, int]:
        """Each clip's number."""
        names = sorted({name for result in self.results for name in result.clips})
        return {name: number for number, name in enumerate(names)}

    @cached_property
    def moments(self) -> dict[str, list[list[Moment]]]:
        """By metric, then system."""
        systems = range(len(self.results))
        return {metric: [self._moments(metric, system) for system in systems] for metric in self.metrics}

    def lag(self, system: int, clip: str) -> float:
        """The page keeps the first system's time. One that was scored with another shift starts later."""
        return self.libraries[system].lead(clip) - self.libraries[0].lead(clip)

    def opening_metric(self, chosen: str | None) -> str | None:
        """By default the first that has worst moments."""
        telling = [metric for metric in self.metrics if any(self.moments[metric])]
        if not chosen:
            return next(iter(telling or self.metrics), None)
        if (name := metric_names(self.results, [chosen])[0]) not in telling:
            raise InputError(
                f"{name} does not say which moments are worst. Choose from: {', '.join(telling) or 'none'}."
            )
        return name

    def clips_worst_first(self, metric: str | None) -> list[str]:
        """Each system's worst clip, then each one's second worst, and so on. Those without a value follow."""
        about = self.comparison.about.get(metric or "")
        ranked = [worst_clips(result, metric, about) for result in self.results] if metric and about else []
        return list(dict.fromkeys([*(moment.clip for moment in _in_turn(ranked)), *self.clips]))

    def systems_worst_first(self, metric: str | None) -> list[int]:
        """Those that have a worst moment, by how bad it is."""
        if metric is None:
            return []
        about = self.comparison.about[metric]
        worst = {system: own[0].value for system, own in enumerate(self.moments[metric]) if own}
        return sorted(worst, key=lambda system: -(about.badness(worst[system]) or 0))

    def moments_worst_first(self, first: str | None) -> Iterator[Moment]:
        """All those of the metric `first`; then the worst of every other metric, then the second worst..."""
        yield from _in_turn([self.moments[first or ""][one] for one in self.systems_worst_first(first)])
        yield from _in_turn([own for metric in self.metrics for own in self.moments[metric]])

    def _moments(self, metric: str, system: int) -> list[Moment]:
        found = worst_moments(self.results[system], metric, self.comparison.about[metric], self.moments_each)
        return [
            one if one.time is None else replace(one, time=one.time + self.lag(system, one.clip))
            for one in found
        ]


def _in_turn(lists: Sequence[Sequence[Moment]]) -> Iterator[Moment]:
    """The first of each list, then the second of each, and so on."""
    for place in range(max(map(len, lists), default=0)):
        yield from (own[place] for own in lists if place < len(own))
