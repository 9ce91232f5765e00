"""Action-unit intensities from the CSV file that OpenFace's `FeatureExtraction` writes for a clip."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfgeval.arrays import Arrays
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Context, Feature, Side
from tfgeval.features.inputs import SamePerformance, Sidecar
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.options import Options
from tfgeval.tables import TableLine, read_table

UPPER = (1, 2, 4, 5, 6, 7, 9, 45)
LOWER = (10, 12, 14, 15, 17, 20, 23, 25, 26)
UNITS = UPPER + LOWER
COLUMNS = tuple(f"au{unit:02}_r" for unit in UNITS)
HIGHEST_INTENSITY = 5
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class ActionUnits(Feature):
    """`frame` (from 0), `stamp` (seconds) and `intensity` (n, 17) ordered as `UNITS`, NaN if untracked."""

    side: Side

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return (Sidecar(self.side, ".csv"),)

    def compute(self, context: Context, path: Path) -> Arrays:
        return read_openface(path)


def read_openface(path: Path) -> Arrays:
    records: dict[float, list[float]] = {}
    for row in read_table(path, ("frame", "success", *COLUMNS), optional=("timestamp",)):
        if (frame := row.number("frame")) in records:
            raise row.error(f"frame {frame:g} comes twice. Keep the rows of one face and one clip.")
        stamp = row.number("timestamp") if "timestamp" in row.cells else 0.0
        records[frame] = [frame - 1, stamp, *_intensities(row)]
    if not records:
        raise InputError(f"{path} has a header but no frames. Run OpenFace's FeatureExtraction again.")
    table = np.array([records[frame] for frame in sorted(records)])
    return {"frame": table[:, 0] - min(table[0, 0], 0), "stamp": table[:, 1], "intensity": table[:, 2:]}


def _intensities(row: TableLine) -> list[float]:
    word = row.cells["success"].casefold()
    if not (_TRUTH[word] if word in _TRUTH else row.number("success")):
        return [np.nan] * len(COLUMNS)
    values = [row.number(column) for column in COLUMNS]
    for column, value in zip(COLUMNS, values, strict=True):
        if not 0 <= value <= HIGHEST_INTENSITY:
            raise row.error(f"{column} is {value:g}, but intensities run from 0 to 5. Correct the cell.")
    return values


@dataclass(frozen=True)
class ActionUnitErrors(Feature):
    """`time`, and the `squared` error (n, 17) of each generated frame that is tracked on both sides."""

    def inputs(self, options: Options) -> tuple[Feature, ...]:
        return SamePerformance(), ActionUnits(REFERENCE), ActionUnits(GENERATED)

    def settings(self, options: Options) -> tuple[str, ...]:
        return ("shift", "fps")

    def compute(self, context: Context, _same: bool, reference: Arrays, generated: Arrays) -> Arrays:
        rates = stated_rate(reference), stated_rate(generated)
        rate = rates[1] or rates[0] or context.options.fps or DEFAULT_RATE
        ratio = (rates[0] or rate) / rate
        slack = 0.002 / max(
            min(reference["stamp"][-1], generated["stamp"][-1]), 0.01
        )  # stamps are in whole ms
        wanted = (
            np.rint(generated["frame"] * (1 if abs(ratio - 1) < slack else ratio)) + context.options.shift
        )
        place = np.searchsorted(reference["frame"], wanted).clip(max=len(reference["frame"]) - 1)
        squared = (reference["intensity"][place] - generated["intensity"]) ** 2
        kept = (reference["frame"][place] == wanted) & np.isfinite(squared[:, 0])
        if not kept.any():
            raise Unmeasurable("OpenFace tracked no frame in both clips")
        return {"time": generated["frame"][kept] / rate, "squared": squared[kept]}


def stated_rate(units: Arrays) -> float | None:
    """Frames per second. OpenFace stamps every frame of an image folder with 0."""
    seconds = units["stamp"][-1] - units["stamp"][0]
    return float((units["frame"][-1] - units["frame"][0]) / seconds) if seconds > 0 else None
