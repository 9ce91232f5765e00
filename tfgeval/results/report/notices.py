"""What was noticed in the input, and what was not measured. Systems that are told the same share an entry."""

from collections.abc import Sequence
from typing import Any

from tfgeval.notices import Notice
from tfgeval.results.compare import Comparison
from tfgeval.results.loading import has_value
from tfgeval.results.model import Result
from tfgeval.results.tables.formats import one_line
from tfgeval.stats.comparability import GRAVE
from tfgeval.stats.coverage import LEAST
from tfgeval.wording import listing, percent

_LOW_COVERAGE, _OTHER_CLIPS = "low_coverage", "other_clips"
_MILD = ("resized", "cropped", "audio_borrowed", "several_faces", "several_tracks")
"""These tell how the input was read, and come after those that tell of a fault."""


def notices_data(results: Sequence[Result], comparison: Comparison) -> list[dict[str, Any]]:
    """The worst first. A `telling` notice bears on trust in a score; a `grave` one can cost a place."""
    told: dict[tuple[Notice, bool], list[int]] = {}
    clips = {clip for result in results for clip in result.clips}
    for system, result in enumerate(results):
        gaps = _gaps(result, clips, comparison.coverage[result.name])
        telling = {*gaps, *comparison.notices[result.name]}
        for notice in dict.fromkeys([*gaps, *result.notices]):
            told.setdefault((notice, notice in telling), []).append(system)
    found = [
        {
            "code": notice.code,
            "clip": notice.clip,
            "message": one_line(notice.message),
            "systems": systems,
            "telling": telling,
            "grave": telling and notice.code in (*GRAVE, _LOW_COVERAGE),
        }
        for (notice, telling), systems in told.items()
    ]
    return sorted(found, key=lambda one: (not one["grave"], not one["telling"], one["code"] in _MILD))


def _gaps(result: Result, clips: set[str], coverage: float) -> list[Notice]:
    gaps = []
    if coverage < LEAST:
        message = f"The run covers only {percent(coverage)} of the references' length."
        gaps.append(Notice(code=_LOW_COVERAGE, message=message))
    if lacking := sorted(clips - result.clips.keys() - {notice.clip for notice in result.notices}):
        message = f"The run lacks {listing(lacking)}, which another system has."
        gaps.append(Notice(code=_OTHER_CLIPS, message=message))
    return gaps


def unmeasured_data(results: Sequence[Result], metrics: Sequence[str]) -> list[dict[str, Any]]:
    told: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for system, result in enumerate(results):
        by_reason: dict[str, list[str]] = {}
        for name in metrics:
            if name in result.metrics and not has_value(result, name):
                by_reason.setdefault(result.metrics[name].reason or "no reason is given", []).append(name)
        for reason, names in by_reason.items():
            told.setdefault((reason, tuple(names)), []).append(system)
    return [{"reason": why, "metrics": names, "systems": systems} for (why, names), systems in told.items()]
