"""Action-unit intensities from the CSV file that OpenFace's `FeatureExtraction` writes for a clip."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Option, Side, Timed
from tfgeval.features.facts import SAME_SPEECH, Fact
from tfgeval.features.inputs import Sidecar
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.networks.runtime import Runtime
from tfgeval.tables import TableLine, read_table

UPPER = (1, 2, 4, 5, 6, 7, 9, 45)
LOWER = (10, 12, 14, 15, 17, 20, 23, 25, 26)
UNITS = UPPER + LOWER
COLUMNS = tuple(f"au{unit:02}_r" for unit in UNITS)
HIGHEST_INTENSITY = 5
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Intensities:
    frame: Array
    """Counted from 0."""
    stamp: Array
    """Seconds."""
    intensity: Array
    """Frames x `UNITS`, NaN where tracking failed."""


class ActionUnits(Feature[Intensities]):
    id = "actionunits"
    side: Side

    def inputs(self) -> tuple[Feature, ...]:
        return (Sidecar(self.side, ".csv"),)

    def compute(self, runtime: Runtime, path: Path) -> Intensities:
        return read_openface(path)


def read_openface(path: Path) -> Intensities:
    records: dict[float, list[float]] = {}
    for row in read_table(path, ("frame", "success", *COLUMNS), optional=("timestamp",)):
        if (frame := row.number("frame")) in records:
            raise row.error(f"frame {frame:g} comes twice. Keep the rows of one face and one clip.")
        stamp = row.number("timestamp") if "timestamp" in row.cells else 0.0
        records[frame] = [frame - 1, stamp, *_intensities(row)]
    if not records:
        raise InputError(f"{path} has a header but no frames. Run OpenFace's FeatureExtraction again.")
    table = np.array([records[frame] for frame in sorted(records)])
    return Intensities(table[:, 0] - min(table[0, 0], 0), table[:, 1], table[:, 2:])


def _intensities(row: TableLine) -> list[float]:
    word = row.cells["success"].casefold()
    if not (_TRUTH[word] if word in _TRUTH else row.number("success")):
        return [np.nan] * len(COLUMNS)
    values = [row.number(column) for column in COLUMNS]
    for column, value in zip(COLUMNS, values, strict=True):
        if not 0 <= value <= HIGHEST_INTENSITY:
            raise row.error(f"{column} is {value:g}, but intensities run from 0 to 5. Correct the cell.")
    return values


class ActionUnitErrors(Feature[Timed]):
    """The squared error of each unit, in each generated frame that is tracked on both sides."""

    id = "actionuniterrors"
    shift: Option[int] = 0
    fps: Option[float | None] = None

    def requires(self) -> tuple[Fact, ...]:
        return (SAME_SPEECH,)

    def inputs(self) -> tuple[Feature, ...]:
        return ActionUnits(REFERENCE), ActionUnits(GENERATED)

    def compute(self, runtime: Runtime, reference: Intensities, generated: Intensities) -> Timed:
        rates = stated_rate(reference), stated_rate(generated)
        rate = rates[1] or rates[0] or self.fps or DEFAULT_RATE
        ratio = (rates[0] or rate) / rate
        seconds = max(min(reference.stamp[-1], generated.stamp[-1]), 0.01)
        slack = 0.002 / seconds  # stamps are in whole ms
        wanted = np.rint(generated.frame * (1 if abs(ratio - 1) < slack else ratio)) + self.shift
        place = np.searchsorted(reference.frame, wanted).clip(max=len(reference.frame) - 1)
        squared = (reference.intensity[place] - generated.intensity) ** 2
        kept = (reference.frame[place] == wanted) & np.isfinite(squared[:, 0])
        if not kept.any():
            raise Unmeasurable("OpenFace tracked no frame in both clips")
        return Timed(generated.frame[kept] / rate, squared[kept])


def stated_rate(units: Intensities) -> float | None:
    """Frames per second. OpenFace stamps every frame of an image folder with 0."""
    seconds = units.stamp[-1] - units.stamp[0]
    return float((units.frame[-1] - units.frame[0]) / seconds) if seconds > 0 else None
