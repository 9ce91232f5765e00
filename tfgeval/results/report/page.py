"""The report as one HTML file."""

import base64
from collections.abc import Iterable

from tfgeval.results.loading import ResultOrFile
from tfgeval.results.report.data import report_data
from tfgeval.results.report.document import document
from tfgeval.results.report.screening import Screening
from tfgeval.results.report.subject import Subject
from tfgeval.results.report.wording import TASKS
from tfgeval.results.systems import systems_of
from tfgeval.wording import counted

_SCRIPTS = (
    *("choices", "standings", "axes"),
    *("findings", "score_cards", "scores", "differences", "clips", "notices", "method"),
    *("figure_plot", "figure_table", "figures"),
    *("player", "seeking", "tiles", "transport", "timeline", "moments", "watch"),
    "report",
)
_MOMENTS_WITHOUT_PICTURES = 3


def report(
    sources: Iterable[ResultOrFile],
    metrics: Iterable[str] | None = None,
    worst_by: str | None = None,
    frames: int = 3,
    video_mb: float = 8.0,
) -> str:
    """The page. It opens on the metric `worst_by`, and lists `frames` worst moments of each system.

    It holds up to `video_mb` megabytes of video, where the videos are at hand. With `frames=0` it holds none.
    """
    subject = Subject.load(list(sources), metrics, frames or _MOMENTS_WITHOUT_PICTURES)
    opening = subject.opening_metric(worst_by)
    screening = Screening(subject, video_mb if frames else 0)
    screening.fill(opening)
    excerpts = [excerpt for clip in subject.clips for excerpt in screening.excerpts.get(clip, [])]
    return document(
        "report.html",
        _SCRIPTS,
        report_data(subject, screening, opening),
        systems=subject.comparison.systems,
        scope=f"{counted(len(subject.results), 'system')} on {counted(len(subject.clips), 'clip')}.",
        task=TASKS.get(systems_of(subject.results)[0].task, ""),
        videos=[base64.b64encode(excerpt.mp4).decode() for excerpt in excerpts],
    )
