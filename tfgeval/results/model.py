"""The result file, format 1. It holds all that comparing, gating and reporting need."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from tfgeval.documents import first_problem
from tfgeval.errors import InputError
from tfgeval.figures import Figure
from tfgeval.files import write_text
from tfgeval.notices import Notice
from tfgeval.stats.score import Score
from tfgeval.stats.series import Estimate, Series, Stored

FORMAT = 1
_ONCE_LOWER = ("lip_jitter", "silence_motion", "silence_opening")


class MetricResult(Score):
    summary: str = Field("", description="What the metric measures, in one sentence.")
    label: str = Field("", description="The name that papers print.")
    figures: list[Figure] = Field([])

    def complete(self, name: str) -> None:
        """Fill in what release 0.1.0 did not store, and the direction where it rewarded keeping still."""
        if self.summary:
            return
        from tfgeval.metrics.catalogue import catalogue

        if metric := catalogue().get(name):
            self.summary, self.label, self.aspect = metric.summary, metric.label, metric.aspect
            self.direction = "reference" if name in _ONCE_LOWER else self.direction


class Media(Stored):
    """One side of a clip, and how it was read."""

    path: str
    digest: str = Field(description="SHA-256 of the content.")
    frames: int | None = None
    rate: float | None = None
    seconds: float | None = Field(None, description="The length of a sound or a mesh sequence.")
    size: tuple[int, int] | None = Field(None, description="Width and height, upright, before any resize.")
    matrix: str | None = Field(None, description="The colour matrix that it was read with.")
    matrix_from: Literal["tag", "option", "best fit", "default"] | None = None


class ClipResult(Stored):
    frames: int = Field(description="Frames scored: the pairs, else the generated clip's frames.")
    metrics: dict[str, float | None] = Field({})
    reasons: dict[str, str] = Field({}, description="Why a metric is null for this clip.")
    reference_metrics: dict[str, float] = Field({}, description="The real clip's own values.")
    group: str | None = None
    generated: Media | None = None
    reference: Media | None = None
    sound: str | None = Field(None, description="The file that the sound came from.")
    sound_seconds: float | None = Field(None, description="Its length, if it is a file of its own.")
    figures: dict[str, list[Figure]] = Field({}, description="By metric.")


class ResolvedProtocol(Stored):
    name: str
    version: int
    metrics: list[str]
    options: dict[str, Any]


class Result(Stored):
    """The scores of one run. A clip that was missing or unreadable is in `notices`, not in `clips`."""

    format: Literal[1] = 1
    tfgeval: str = Field(description="The release that wrote it.")
    name: str
    note: str | None = Field(None, description="What the run says of itself, from `run.toml`.")
    task: str = "self-driven"
    device: str | None = Field(None, description="Where the networks ran: `CPU`, or a GPU's name.")
    protocol: ResolvedProtocol
    metrics: dict[str, MetricResult]
    groups: dict[str, dict[str, Estimate]] = Field({}, description="By group, then metric.")
    clips: dict[str, ClipResult]
    notices: list[Notice] = Field([])
    rows: dict[str, dict[str, Series]] = Field({}, description="By metric, then clip.", repr=False)

    def to_json(self) -> str:
        """Strict JSON: indented for reading, but with each metric's rows on one line."""
        data = self.model_dump(mode="json")
        rows = [
            f"  {json.dumps(metric)}: {json.dumps(clips, separators=(',', ':'), allow_nan=False)}"
            for metric, clips in data.pop("rows").items()
        ]
        head = json.dumps(data, indent=1, allow_nan=False).removesuffix("\n}")
        return head + ',\n "rows": {\n' + ",\n".join(rows) + "\n }\n}\n"

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.to_json())


def load_result(path: str | Path) -> Result:
    """A result file written by this release or an earlier one."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Pass a file from `score -o`.") from error
    try:
        result = Result.model_validate_json(json_text(data))
    except ValidationError as error:
        for problem in error.errors():
            if (
                problem["loc"] == ("format",)
                and isinstance(problem["input"], int)
                and problem["input"] > FORMAT
            ):
                raise InputError(
                    f"{path} has format {problem['input']}, newer than this release. Upgrade tfgeval."
                ) from error
        raise InputError(
            f"{path} is damaged or is no result file ({first_problem(error)}) Write it again with `score -o`."
        ) from error
    for name, metric in result.metrics.items():
        metric.complete(name)
    return result


def json_text(data: bytes) -> str:
    """Also for a result that a Windows shell redirected into UTF-16."""
    return data.decode(json.detect_encoding(data), errors="replace")
