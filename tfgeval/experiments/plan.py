"""From a protocol's grid to cells. A key covers all that its work depends on, and nothing else."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tfgeval.documents import validate
from tfgeval.errors import InputError
from tfgeval.experiments.protocol import Experiment, Level, Perturbation
from tfgeval.experiments.system import Settings, System, Trainable, Turnable
from tfgeval.files import digest_of

FORMAT = 1
"""Of the output folder and the perturbations. It is part of every key."""


class Cell(BaseModel):
    levels: dict[str, Level | None]
    """Its place on each axis."""
    seed: int
    settings: Settings
    perturbation: Perturbation

    @property
    def label(self) -> str:
        stated = [f"{axis}={level_text(level)}" for axis, level in self.levels.items() if level is not None]
        return " ".join([*(stated or ["clean"]), f"seed={self.seed}"])


class Keys(BaseModel, frozen=True):
    model: str
    run: str
    result: str


@dataclass(frozen=True)
class Basis:
    """The digests that an experiment's cells have in common."""

    training: str
    test: str
    scoring: str
    noise: str

    def keys(self, cell: Cell) -> Keys:
        heard = [cell.perturbation.snr_in(part) for part in ("training", "test")]
        training, test = (None if snr is None else (snr, self.noise) for snr in heard)
        settings = json.dumps(cell.settings, sort_keys=True)
        model = _key(FORMAT, self.training, settings, cell.seed, training, cell.perturbation.gamma)
        run = _key(model, self.test, test, cell.perturbation.angles)
        return Keys(model=model, run=run, result=_key(run, self.scoring))


@dataclass(frozen=True)
class Places:
    """Where a cell's work lies in the output folder."""

    output: Path
    keys: Keys

    @property
    def model(self) -> Path:
        return self.output / "cells" / "models" / self.keys.model

    @property
    def run(self) -> Path:
        return self.output / "cells" / "runs" / self.keys.run

    @property
    def result(self) -> Path:
        return self.output / "cells" / "results" / f"{self.keys.result}.json"

    @property
    def log(self) -> Path:
        return self.output / "cells" / "logs" / f"{self.keys.result}.txt"

    @property
    def trained(self) -> Path:
        return self.model.with_suffix(".trained")


def level_text(level: Level) -> str:
    if isinstance(level, bool):
        return "on" if level else "off"
    return level if isinstance(level, str) else f"{level:.10g}"


def cells_of(experiment: Experiment, system: System) -> list[Cell]:
    """Each row with each seed. A system that is not trained here has one seed."""
    rows = [dict(zip(t, levels, strict=True)) for t in experiment.grid for levels in product(*t.values())]
    if isinstance(system, Trainable):
        cells = [_cell(experiment, system, row, seed) for row in rows for seed in experiment.seeds]
    else:
        cells = _test_noise_cells(experiment, system, rows, experiment.seeds[0])
    return list({(str(cell.levels), cell.seed): cell for cell in cells}.values())


def _cell(experiment: Experiment, system: Trainable, row: dict[str, Any], seed: int) -> Cell:
    perturbation = _perturbation(experiment, row)
    changes = {axis: level for axis, level in row.items() if axis not in Perturbation.model_fields}
    settings = system.settings(experiment.schedule, experiment.settings | changes | {"seed": seed})
    _check_angles(system, perturbation)
    every = settings | perturbation.model_dump() | ({"noise_in": None} if perturbation.snr is None else {})
    levels = {axis: every[axis] for axis in experiment.axes}
    return Cell(levels=levels, seed=seed, settings=settings, perturbation=perturbation)


def _check_angles(system: System, perturbation: Perturbation) -> None:
    for axis, angle in perturbation.angles.items():
        if not isinstance(system, Turnable):
            raise InputError(f"{system.name} cannot turn the head. Remove yaw and pitch from the grid.")
        if abs(angle) > (most := system.most_degrees[axis]):
            raise InputError(f"The grid has a {axis} of {angle:g}. {system.name} takes -{most} to {most}.")


def _test_noise_cells(
    experiment: Experiment, system: System, rows: list[dict[str, Any]], seed: int
) -> list[Cell]:
    ratios = [_perturbation(experiment, row).snr_in("test") for row in rows]
    if not (noisy := [snr for snr in ratios if snr is not None]):
        raise InputError(
            f"{experiment.name} trains the system again for each cell, and {system.name} is only a command "
            "that renders. Run noise-mixing on it."
        )
    return [
        Cell(levels={"snr": snr}, seed=seed, settings={}, perturbation=Perturbation(snr=snr, noise_in="test"))
        for snr in [None, *noisy]
    ]


def _perturbation(experiment: Experiment, row: dict[str, Any]) -> Perturbation:
    stated = {axis: level for axis, level in row.items() if axis in Perturbation.model_fields}
    return validate(Perturbation, stated, f"The grid of {experiment.name}")


def _key(*parts: object) -> str:
    return digest_of(*parts)[:20]
