"""All that the page shows of one metric. Lists run over systems, and clips go by their numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfgeval.results.model import MetricResult, Result
from tfgeval.results.report.drawings import drawn
from tfgeval.results.report.moments import has_timelines
from tfgeval.results.report.standings import contrast_table, order, scores_data, sort_key
from tfgeval.results.report.subject import Subject
from tfgeval.results.report.timelines import points_each, timeline
from tfgeval.results.report.wording import explained
from tfgeval.stats.lineup import Lineup
from tfgeval.stats.series import Estimate
from tfgeval.stats.standings import Standing

WORST_CLIPS = 50
"""So many get timelines and figures, beside those with video or a worst moment."""


@dataclass(frozen=True)
class MetricData:
    subject: Subject
    lineup: Lineup
    filmed: Collection[str]
    """The clips that the page holds video of."""
    reasons: dict[str, int]
    """Why clips have no value. All metrics add to it, so that each reason is stored once."""

    def plain(self) -> dict[str, Any]:
        standings = list(self.subject.comparison.scores[self._name].values())
        return explained(self._name, self._about) | {
            "scores": scores_data(self._about, standings),
            "order": order(standings),
            "contrasts": contrast_table(self.lineup),
            "lateClips": sorted(self.lineup.late),
            "groups": self._groups(),
            "clips": self._clips(),
            "realClips": self._real_clips(),
            "onCommonClips": self._on_common_clips(standings),
            "moments": self._moments(),
            "timelines": self._timelines(),
            "figures": [self._figures(result) for result in self.subject.results],
            "clipFigures": self._clip_figures(),
        }

    @property
    def _name(self) -> str:
        return self.lineup.metric

    @property
    def _about(self) -> MetricResult:
        return self.subject.comparison.about[self._name]

    @cached_property
    def _detailed(self) -> list[str]:
        worst = self.subject.clips_worst_first(self._name)[:WORST_CLIPS]
        with_moments = [moment.clip for own in self.subject.moments[self._name] for moment in own]
        return sorted({*self.filmed, *with_moments, *worst})

    def _groups(self) -> list[dict[str, Any]]:
        def score(result: Result, group: str) -> dict[str, Any]:
            absent = Estimate(value=None, reason="the run has no value for this group")
            found = result.groups.get(group, {}).get(self._name, absent)
            return found.model_dump() | {"key": sort_key(self._about, found.value)}

        results = self.subject.results
        groups = dict.fromkeys(group for result in results for group in result.groups)
        return [{"name": group, "scores": [score(result, group) for result in results]} for group in groups]

    def _clips(self) -> list[list[Any]] | None:
        """None for a metric that only a whole run has."""
        cells = [[self._cell(one, clip) for clip in self.subject.clips] for one in self.subject.results]
        return cells if any(isinstance(cell, list) for own in cells for cell in own) else None

    def _cell(self, result: Result, clip: str) -> list[float] | int:
        """The value and its key to sort by, or the number of the reason why there is none."""
        if (found := result.clips.get(clip)) is None:
            reason = "the clip is missing from this run"
        elif (value := found.metrics.get(self._name)) is None:
            reason = found.reasons.get(self._name, "there is no value for a single clip")
        else:
            return [float(f"{number:.7g}") for number in (value, sort_key(self._about, value))]
        return self.reasons.setdefault(reason, len(self.reasons))

    def _real_clips(self) -> list[float | None] | None:
        values = {
            name: clip.reference_metrics[self._name]
            for result in self.subject.results
            for name, clip in result.clips.items()
            if self._name in clip.reference_metrics
        }
        return [values.get(clip) for clip in self.subject.clips] if values else None

    def _on_common_clips(self, standings: Sequence[Standing]) -> bool:
        """Whether a system's value leaves out clips that others lack, which its figures do not."""
        pairs = zip(self.subject.results, standings, strict=True)
        return any(one.clips and one.clips != result.metrics[self._name].clips for result, one in pairs)

    def _moments(self) -> list[list[dict[str, Any]]]:
        return [
            [{"clip": self.subject.clips[one.clip], "time": one.time, "value": one.value} for one in own]
            for own in self.subject.moments[self._name]
        ]

    def _timelines(self) -> dict[int, list[Any]]:
        subject = self.subject
        rows = [one.rows[self._name] if has_timelines(one, self._name) else {} for one in subject.results]
        clips = [clip for clip in self._detailed if any(clip in own for own in rows)]
        points = points_each(len(clips) * len(rows))

        def line(system: int, clip: str) -> dict[str, Any] | None:
            if (series := rows[system].get(clip)) is None:
                return None
            return timeline(series, subject.lag(system, clip), self._about.digits, points)

        return {subject.clips[clip]: [line(system, clip) for system in range(len(rows))] for clip in clips}

    def _figures(self, result: Result) -> list[dict[str, Any]]:
        return drawn(result.metrics[self._name].figures) if self._name in result.metrics else []

    def _clip_figures(self) -> dict[int, list[Any]]:
        def own(result: Result, clip: str) -> list[dict[str, Any]]:
            return drawn(result.clips[clip].figures.get(self._name, [])) if clip in result.clips else []

        found = {clip: [own(result, clip) for result in self.subject.results] for clip in self._detailed}
        return {self.subject.clips[clip]: figures for clip, figures in found.items() if any(figures)}
