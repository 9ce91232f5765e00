"""A leaderboard on disk: `<board>/<data set>/<system>.json`, one small file for each row."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from tfgeval.arrays import Array
from tfgeval.documents import validate
from tfgeval.errors import InputError
from tfgeval.files import digest_of, write_text
from tfgeval.notices import Notice
from tfgeval.results.loading import ResultOrFile, as_result, has_value, metric_names
from tfgeval.results.model import MetricResult, Result, json_text
from tfgeval.results.remarks import telling_notices
from tfgeval.results.systems import systems_of
from tfgeval.stats.comparability import require_comparable
from tfgeval.stats.coverage import LEAST, coverage
from tfgeval.stats.intervals import BIN_SECONDS, MOST_BINS
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.series import Series, Stored
from tfgeval.stats.system import Extent, System
from tfgeval.wording import listing, percent

REPORTED = "reported"
"""The folder of a board that holds figures from papers."""


class Entry(Stored):
    """What ranking needs of a result. It holds no path."""

    format: Literal[1]
    name: str
    dataset: str
    note: str = ""
    real: bool = Field(False, description="The reference scored against itself: shown, but not ranked.")
    tfgeval: str
    task: str
    protocol: str
    coverage: float | None = Field(None, description="The share of its references that the run covers.")
    references: dict[str, str | None] = Field(description="By clip, the digest of its reference.")
    extents: dict[str, Extent] = Field({}, description="By clip.")
    notices: list[Notice] = Field([])
    metrics: dict[str, MetricResult]
    extremes: dict[str, tuple[float, float]] = Field({}, description="By metric, of the run's own rows.")
    rows: dict[str, dict[str, Series]] = Field(description="The means of a few parts of each clip.")

    def system(self) -> System:
        return System(
            name=self.name, task=self.task, release=self.tfgeval, real=self.real, references=self.references,
            extents=self.extents or self._extents_from_rows(), notices=self.notices, scores=self.metrics,
            rows=self.rows, numbering=sorted(self.references), extremes=self.extremes,
        )  # fmt: skip

    def _extents_from_rows(self) -> dict[str, Extent]:
        """Release 0.1.0 stored no lengths, but the weight of a mean is the number of frames behind it."""
        framewise = [self.rows["psnr"]] if "psnr" in self.rows else list(self.rows.values())
        weights = {
            clip: [sum(rows[clip].weight or ()) for rows in framewise if clip in rows]
            for clip in self.references
        }
        return {clip: Extent(frames=round(max(own, default=0))) for clip, own in weights.items()}

    def to_json(self) -> str:
        """One line for each clip and each metric, so that a diff shows what changed."""

        def spelt(value: Any) -> str:
            if isinstance(value, list):
                return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"
            if not isinstance(value, dict) or not value:
                return json.dumps(value)
            return (
                "{\n" + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in value.items()) + "\n }"
            )

        data = self.model_dump(mode="json", exclude_defaults=True)
        return "{\n" + ",\n".join(f' "{key}": {spelt(value)}' for key, value in data.items()) + "\n}\n"


def entry_of(result: Result, dataset: str, name: str | None = None, note: str = "") -> Entry:
    scored = [metric for metric in result.metrics if has_value(result, metric)]
    if not scored:
        raise InputError(f"The result {result.name} holds no score. Score the run again.")
    (system,) = systems_of([result])
    samples = {metric: sample for metric in scored if (sample := system.sample(metric))}
    additive = {metric: sample for metric, sample in samples.items() if result.metrics[metric].additive}
    return Entry(
        format=1,
        name=(name or result.name).strip(),
        dataset=dataset.strip(),
        note=note or result.note or "",
        real=system.real,
        tfgeval=result.tfgeval,
        task=system.task,
        protocol=f"{result.protocol.name} v{result.protocol.version}",
        coverage=round(coverage(system), 4),
        references=dict(sorted(system.references.items())),
        extents={clip: _rounded(extent) for clip, extent in sorted(system.extents.items())},
        notices=list(map(_without_paths, telling_notices(system))),
        metrics={metric: _plain(system.scores[metric]) for metric in scored},
        extremes={key: (_short(own.value.min()), _short(own.value.max())) for key, own in additive.items()},
        rows={metric: _condensed(sample, system) for metric, sample in samples.items()},
    )


def _short(value: float) -> float:
    return float(f"{value:.7g}")


def _rounded(extent: Extent) -> Extent:
    return extent.model_copy(update={key: round(value, 3) for key, value in extent if value})


def _without_paths(notice: Notice) -> Notice:
    names_a_file = re.search(r"[/\\]|\w\.[A-Za-z]\w+", notice.message)
    return notice.model_copy(update={"message": ""}) if names_a_file else notice


def _plain(score: Score) -> MetricResult:
    numbers = {key: _short(value) for key in ("value", "reference") if (value := getattr(score, key))}
    interval = score.ci95 and tuple(map(_short, score.ci95))
    return MetricResult(**score.model_dump(exclude={"figures"}) | numbers | {"ci95": interval})


def _condensed(sample: Sample, system: System) -> dict[str, Series]:
    """The means that intervals and paired tests are made from."""
    found, lone = {}, np.count_nonzero(sample.counts) == 1
    for name, rows in sample.by_clip():
        times, parts = _bins(rows) if lone else _body_and_tail(rows, system.extents[name])
        value, weight = ([_short(number) for number in column] for column in rows.pooled(parts))
        found[name] = Series(time=times.tolist(), value=value, weight=weight)
    return found


def _bins(rows: Sample) -> tuple[Array, Array]:
    """For a lone clip: the start of each part, and each row's part."""
    width = BIN_SECONDS * 2 ** max(0, np.ceil(np.log2(max(rows.time.max(), 1) / BIN_SECONDS / MOST_BINS)))
    return np.unique(rows.time // width * width, return_inverse=True)


def _body_and_tail(rows: Sample, extent: Extent) -> tuple[Array, Array]:
    """A system may leave off a clip's last tenth. Kept apart, that tenth pairs only where both end alike."""
    parts = (rows.time >= LEAST * (extent.due or np.inf)).astype(int)
    return np.array([rows.time[parts == part].max() for part in np.unique(parts)]), parts


def _file_name(name: str) -> str:
    """Safe on every file system, and distinct for names that differ only in case or punctuation."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9_]+", "-", plain).strip("-")[:60]
    reserved = re.fullmatch(rf"con|prn|aux|nul|(com|lpt)\d|{REPORTED}", stem)
    return stem if stem == name and not reserved else f"{stem or 'row'}--{digest_of(name)[:6]}"


def _read_entry(path: Path) -> Entry:
    try:
        data = json.loads(json_text(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or delete it and add its result again."
        ) from error
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > 1:
        raise InputError(f"{path} has format {data['format']}, newer than this release's 1. Upgrade tfgeval.")
    entry = validate(Entry, data, f"{path} is damaged or is no leaderboard row")
    for name, metric in entry.metrics.items():
        metric.complete(name)
    return entry


def read_board(board: Path, dataset: str | None = None) -> list[Entry]:
    paths = sorted(board.glob(f"{_file_name(dataset) if dataset else '*'}/*.json"))
    return [_read_entry(path) for path in paths if not path.name.startswith(".")]


def require_outside_rows(output: Path, board: Path) -> None:
    """Any JSON file in a data set's folder is read as a row."""
    if output.suffix == ".json" and output.resolve().parent.parent == board.resolve():
        raise InputError(f"{output} lies among the rows of the leaderboard. Choose another output file.")


def add(
    sources: Iterable[ResultOrFile],
    board: str | Path,
    dataset: str = "default",
    name: str | None = None,
    note: str = "",
    replace: bool = False,
) -> list[Path]:
    """Add results as rows, or none of them if one cannot be ranked with the rest. Returns the rows' files."""
    from filelock import FileLock

    entries = [entry_of(as_result(source), dataset, name, note) for source in sources]
    names = [entry.name for entry in entries]
    if not all(names) or not dataset.strip():
        raise InputError("A row and its data set each need a name. Pass --name and --dataset.")
    if twice := {one for one in names if names.count(one) > 1}:
        raise InputError(
            f"Several results are called {listing(twice)}. Add them one by one, each with --name."
        )
    for entry in entries:
        _require_coverage(entry)
    folder = Path(board) / _file_name(dataset.strip())
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / ".gitignore").exists():
            write_text(folder / ".gitignore", ".lock\n")
        _require_room(entries, read_board(Path(board), dataset.strip()), replace)
        paths = [folder / f"{_file_name(entry.name)}.json" for entry in entries]
        for path, entry in zip(paths, entries, strict=True):
            write_text(path, entry.to_json())
    return paths


def _require_coverage(entry: Entry) -> None:
    if (share := coverage(entry.system())) < LEAST:
        raise InputError(
            f"{entry.name} covers only {percent(share)} of its references, and a row needs {percent(LEAST)}. "
            "`tfgeval check` names the clips that are short or missing. Generate them in full, or score "
            "against only the footage that is meant as the test."
        )


def _require_room(entries: Sequence[Entry], held: Sequence[Entry], replace: bool) -> None:
    new = {entry.name: entry for entry in entries}
    for old in held:
        if old.name in new and not replace and _gist(old) != _gist(new[old.name]):
            raise InputError(
                f"The data set {old.dataset} already has another row called {old.name}. "
                "Pass --replace, or another --name."
            )
    require_rankable([*(old for old in held if old.name not in new), *entries])


def _gist(entry: Entry) -> tuple[object, ...]:
    """What adding the same result again leaves as it is, also under a later release."""
    scores = {name: (score.value, score.signature) for name, score in entry.metrics.items()}
    return entry.note, entry.references, scores


def require_rankable(entries: Sequence[Entry]) -> None:
    """Raise `InputError` unless the rows were scored alike on the same clips."""
    for other in entries[1:]:
        first = entries[0]
        for one, two in ((first, other), (other, first)):
            if lacking := sorted(one.references.keys() - two.references.keys()):
                raise InputError(
                    f"{two.name} lacks {listing(lacking)}, which {one.name} has. Rows are ranked only on the "
                    "same clips: score those too, or add the row under another --dataset."
                )
    systems = [entry.system() for entry in entries]
    require_comparable(systems, metric_names(systems), ", or add the row under another --dataset")
