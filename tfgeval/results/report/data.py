"""What the report's scripts draw, as plain data."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from tfgeval.results.model import Result
from tfgeval.results.report.metric_data import MetricData
from tfgeval.results.report.notices import notices_data, unmeasured_data
from tfgeval.results.report.screening import Screening
from tfgeval.results.report.subject import Subject
from tfgeval.results.report.wording import REFERENCES, SECTIONS
from tfgeval.results.systems import systems_of
from tfgeval.stats.lineup import lineups


def report_data(subject: Subject, screening: Screening, opening: str | None) -> dict[str, Any]:
    """`opening` is the metric that the page opens on."""
    systems, videos = systems_of(subject.results), count()
    reasons: dict[str, int] = {}
    metrics = [
        MetricData(subject, lineup, screening.excerpts, reasons).plain()
        for lineup in lineups(subject.metrics, systems).values()
    ]
    return {
        "systems": [{"name": result.name, "method": _method(result)} for result in subject.results],
        "sections": list(SECTIONS.values()),
        "metrics": metrics,
        "reasons": list(reasons),
        "clips": [_clip(name, screening, videos) for name in subject.clips],
        "opening": _opening(subject, opening),
        "notices": notices_data(subject.results, subject.comparison),
        "unmeasured": unmeasured_data(subject.results, subject.comparison.asked),
        "picturesLeftOut": not screening.megabytes,
        "hasVideo": bool(screening.excerpts),
        "paired": systems[0].task == "self-driven",
        "referenceName": REFERENCES.get(systems[0].task, "Reference"),
    }


def _method(result: Result) -> str:
    protocol = result.protocol
    how = f"Scored by tfgeval {result.tfgeval} with the protocol {protocol.name}, version {protocol.version}."
    return f"{how} {result.note}" if result.note else how


def _clip(name: str, screening: Screening, videos: Iterator[int]) -> dict[str, Any]:
    return {
        "name": name,
        "seconds": screening.seconds(name),
        "excerpts": [one.about | {"video": next(videos)} for one in screening.excerpts.get(name, [])],
        "missing": screening.missing.get(name, {}),
    }


def _opening(subject: Subject, metric: str | None) -> dict[str, Any]:
    """The page opens on the worst moment of all, with the sound of the system that has it."""
    if not (systems := subject.systems_worst_first(metric)):
        return {"metric": metric, "clip": 0}
    worst = subject.moments[metric or ""][systems[0]][0]
    return {"metric": metric, "clip": subject.clips[worst.clip], "time": worst.time, "heard": str(systems[0])}
