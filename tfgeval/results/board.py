"""A leaderboard on disk: `<board>/<data set>/<system>.json`, one small file for each row."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from tfgeval.documents import validate
from tfgeval.errors import InputError
from tfgeval.files import digest_of, write_text
from tfgeval.results.comparable import Source, as_result, has_value, listing, metric_names, require_comparable
from tfgeval.results.differences import systems_of
from tfgeval.results.model import (
    ClipResult,
    Media,
    MetricResult,
    ResolvedProtocol,
    Result,
    Series,
    Stored,
    json_text,
)
from tfgeval.stats.intervals import BIN_SECONDS, MOST_BINS
from tfgeval.stats.sample import Sample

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
    references: dict[str, str | None] = Field(description="By clip, the digest of its reference.")
    metrics: dict[str, MetricResult]
    rows: dict[str, dict[str, Series]] = Field(
        description="One for each clip; for a lone clip, one for each bin."
    )

    @cached_property
    def result(self) -> Result:
        clips = {
            name: ClipResult(frames=0, reference=Media(path="", digest=digest) if digest else None)
            for name, digest in self.references.items()
        }
        protocol = ResolvedProtocol(name=self.protocol, version=0, metrics=list(self.metrics), options={})
        return Result(
            tfgeval=self.tfgeval, name=self.name, task=self.task, protocol=protocol,
            metrics=self.metrics, clips=clips, rows=self.rows,
        )  # fmt: skip

    def to_json(self) -> str:
        """One line for each clip and each metric, so that a diff shows what changed."""

        def spelt(value: Any) -> str:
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
    clips = sorted(result.clips.items())
    return Entry(
        format=1,
        name=(name or result.name).strip(),
        dataset=dataset.strip(),
        note=note or result.note or "",
        real=all(c.generated and c.reference and c.generated.digest == c.reference.digest for _, c in clips),
        tfgeval=result.tfgeval,
        task=result.task,
        protocol=f"{result.protocol.name} v{result.protocol.version}",
        references={clip: found.reference.digest if found.reference else None for clip, found in clips},
        metrics={metric: _plain(result.metrics[metric]) for metric in scored},
        rows={metric: _condensed(sample) for metric in scored if (sample := system.sample(metric))},
    )


def _short(value: float) -> float:
    return float(f"{value:.7g}")


def _plain(about: MetricResult) -> MetricResult:
    numbers = {key: _short(value) for key in ("value", "reference") if (value := getattr(about, key))}
    interval = about.ci95 and tuple(map(_short, about.ci95))
    return about.model_copy(update={**numbers, "ci95": interval, "figures": []})


def _condensed(sample: Sample) -> dict[str, Series]:
    """The means that intervals and paired tests are made from."""
    names = list(sample.clip_means())
    if len(names) != 1:
        pooled = zip(names, *sample.pooled(sample.clip), strict=True)
        return {name: Series(time=[0], value=[_short(v)], weight=[_short(w)]) for name, v, w in pooled}
    width = BIN_SECONDS * 2 ** max(0, np.ceil(np.log2(max(sample.time.max(), 1) / BIN_SECONDS / MOST_BINS)))
    starts, bins = np.unique(sample.time // width * width, return_inverse=True)
    value, weight = ([_short(number) for number in column] for column in sample.pooled(bins))
    return {names[0]: Series(time=starts.tolist(), value=value, weight=weight)}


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
    return validate(Entry, data, f"{path} is damaged or is no leaderboard row")


def read_board(board: Path, dataset: str | None = None) -> list[Entry]:
    paths = sorted(board.glob(f"{_file_name(dataset) if dataset else '*'}/*.json"))
    return [_read_entry(path) for path in paths if not path.name.startswith(".")]


def add(
    sources: Iterable[Source],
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


def _require_room(entries: Sequence[Entry], held: Sequence[Entry], replace: bool) -> None:
    new = {entry.name: entry for entry in entries}
    for old in held:
        if old.name in new and not replace and old.to_json() != new[old.name].to_json():
            raise InputError(
                f"The data set {old.dataset} already has another row called {old.name}. "
                "Pass --replace, or another --name."
            )
    require_rankable([*(old for old in held if old.name not in new), *entries])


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
    results = [entry.result for entry in entries]
    require_comparable(results, metric_names(results), ", or add the row under another --dataset")
