"""What the report's script draws, as plain data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfgeval.results.compare import Comparison
from tfgeval.results.model import MetricResult, Result
from tfgeval.results.tables.layout import heading
from tfgeval.stats.sample import Sample
from tfgeval.stats.series import Series

TIMELINE_POINTS = 1500
DETAILED_CLIPS = 200


def page_data(results: Sequence[Result], comparison: Comparison, lead: str | None) -> dict[str, Any]:
    """Lists run over systems, in the order of `results`. `lead` is the metric that the page opens on."""
    clips = sorted({name for result in results for name in result.clips})
    detailed = _detailed(results, clips, lead, comparison)
    clocks: dict[tuple[float, ...], int] = {}

    def timeline(rows: Series | None, digits: int) -> tuple[int, list[float]] | None:
        if rows is None:
            return None
        time, value = _thinned(rows)
        return clocks.setdefault(tuple(time), len(clocks)), np.round(value, digits + 1).tolist()

    def metric(name: str, about: MetricResult) -> dict[str, Any]:
        rows = [result.rows.get(name, {}) if about.additive else {} for result in results]
        return {
            "name": name,
            "heading": heading(name, about),
            **about.model_dump(include={"digits", "direction", "reference"}),
            "scores": [
                score.model_dump(include={"value", "ci95"}) for score in comparison.scores[name].values()
            ],
            "clips": [[_clip_value(result, clip, name) for result in results] for clip in clips],
            "timelines": [[timeline(own.get(clip), about.digits) for own in rows] for clip in detailed],
        }

    metrics = [metric(name, about) for name, about in comparison.about.items()]
    return {
        "systems": comparison.systems,
        "clips": clips,
        "detailed": detailed,
        "lead": lead,
        "metrics": metrics,
        "clocks": list(clocks),
        "runFigures": [_figures(result, None, comparison) for result in results],
        "clipFigures": [[_figures(result, clip, comparison) for result in results] for clip in detailed],
    }


def _clip_value(result: Result, clip: str, metric: str) -> float | str:
    """The value, or the reason why there is none."""
    if (found := result.clips.get(clip)) is None:
        return "the clip is missing"
    value = found.metrics.get(metric)
    return found.reasons.get(metric, "no value for a single clip") if value is None else value


def _detailed(
    results: Sequence[Result], clips: list[str], lead: str | None, comparison: Comparison
) -> list[str]:
    """The clips that get timelines and figures: of very many, the worst."""
    if lead is None or len(clips) <= DETAILED_CLIPS:
        return clips[:DETAILED_CLIPS]

    def worst(clip: str) -> float:
        values = [_clip_value(result, clip, lead) for result in results]
        ranks = [comparison.about[lead].badness(value) or 0 for value in values if not isinstance(value, str)]
        return max(ranks, default=-np.inf)

    return sorted(sorted(clips, key=worst)[-DETAILED_CLIPS:])


def _thinned(rows: Series) -> tuple[list[float], Any]:
    """A long series as the means of equal stretches."""
    if len(rows.value) <= TIMELINE_POINTS:
        return rows.time, rows.value
    sample = Sample.of({"": rows})
    bins = np.arange(len(rows.value)) * TIMELINE_POINTS // len(rows.value)
    return np.round(np.bincount(bins, sample.time) / np.bincount(bins), 3).tolist(), sample.pooled(bins)[0]


def _figures(result: Result, clip: str | None, comparison: Comparison) -> list[dict[str, Any]]:
    if clip is None:
        found = {name: about.figures for name, about in result.metrics.items()}
    else:
        found = result.clips[clip].figures if clip in result.clips else {}
    return [
        {"metric": name, **figure.model_dump(mode="json")}
        for name, figures in found.items()
        if name in comparison.asked
        for figure in figures
    ]
