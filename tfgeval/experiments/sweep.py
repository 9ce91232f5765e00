"""An experiment on one system and one data set: its cells, their state, and running those that are left."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfgeval import __version__
from tfgeval.engine.fetch import protocol_needs
from tfgeval.engine.graph import signature
from tfgeval.engine.workers import WorkerLost, in_order, workers
from tfgeval.errors import InputError, unknown
from tfgeval.experiments.cell import Job, attempt, finished
from tfgeval.experiments.loading import load_system
from tfgeval.experiments.noise import Noises, Part
from tfgeval.experiments.plan import Basis, Cell, Places, cells_of
from tfgeval.experiments.protocol import Experiment
from tfgeval.experiments.system import Measuring, Split, Trainable, installed
from tfgeval.files import digest_of
from tfgeval.metrics.catalogue import catalogue
from tfgeval.networks.backends import check_device_name
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.results.model import Result

SCORING_SECONDS = 1.2
"""On one core, for each second of test video."""
LEAST_LIMIT, LIMIT_FACTOR = 3600, 20
TIMINGS = ("fps", "latency", "latency_p95", "latency_first", "peak_memory")
PARTS: tuple[Part, ...] = ("training", "test")


@dataclass(frozen=True)
class Trial:
    """A cell that was tried, with its result or its problem."""

    cell: Cell
    places: Places
    result: Result | None
    problem: str | None = None


class Sweep:
    """With `dry`, nothing is prepared, downloaded or written."""

    def __init__(
        self,
        experiment: Experiment,
        data: str | Path,
        output: str | Path,
        *,
        system: str | None = None,
        noise: str | Path | None = None,
        weights: Mapping[str, Path] | None = None,
        device: str = "auto",
        dry: bool = False,
        on_cluster: bool = False,
    ) -> None:
        self.experiment, self.output, self.device = experiment, Path(output).absolute(), device
        if not Path(data).exists():
            raise InputError(
                f"{data} does not exist. Pass --data a video, a folder of them or prepared data."
            )
        if self.output.is_file():
            raise InputError(f"{output} is a file. Name a folder for the output.")
        if experiment.system not in installed():  # a protocol never starts a command
            raise unknown("system", experiment.system, installed())
        system = system or experiment.system
        self.system, self.noises = load_system(system), Noises.read(noise)
        self.cells = cells_of(experiment, self.system)
        self.weights = Weights(weights, download=not dry)
        self._system = str(Path(system).absolute()) if Path(system).is_file() else system
        self._noise = Path(noise).absolute() if noise else None
        self._overrides = {name: Path(file).absolute() for name, file in (weights or {}).items()}
        self.split = Split(
            held_out_seconds=max(experiment.held_out_seconds, experiment.test_seconds),
            test_seconds=experiment.test_seconds,
        )
        check_device_name(device)
        runtime = Runtime(self.weights, "cpu" if on_cluster else device)  # a login node may have no GPU
        scratch = self.output / "cells" / "data"
        self.corpus = self.system.open(Path(data).absolute(), self.split, scratch, None if dry else runtime)
        self.metrics, self.unavailable = _measurable(experiment, self.weights)
        self._scored = [*self.metrics, *([] if isinstance(self.system, Trainable) else TIMINGS)]
        offered = self.system.outcomes if isinstance(self.system, Measuring) else {}
        self.outcomes = [name for name in experiment.outcomes if name in offered]
        self._basis = self._common_digests()
        self._check_sounds()

    def places(self, cell: Cell) -> Places:
        return Places(self.output, self._basis.keys(cell))

    def estimates(self) -> list[float | None]:
        """Seconds of one core that each cell still needs: 0 for a finished one, None where nothing tells."""
        trained: set[Path] = set()
        estimates: list[float | None] = []
        for cell in self.cells:
            places, scoring = self.places(cell), SCORING_SECONDS * self.split.test_seconds
            if finished(places) or places.run.is_dir():
                estimates.append(0 if finished(places) else scoring)
            elif isinstance(self.system, Trainable):
                training, rendering = self.system.seconds(cell.settings, self.corpus, self.split)
                untrained = not (places.trained.exists() or places.model in trained)
                estimates.append(training * untrained + rendering + scoring)
                trained.add(places.model)
            else:
                estimates.append(None)
        return estimates

    def run(
        self, jobs: int = 1, scheduler: str | None = None, time_limit: float | None = None
    ) -> Iterator[Trial]:
        """Every cell: the finished ones, then the others as they end. One that failed is tried again."""
        waiting = []
        for cell in self.cells:
            if result := finished(self.places(cell)):
                yield Trial(cell, self.places(cell), result)
            else:
                waiting.append(self._job(cell, time_limit, None if scheduler else os.getpid()))
        if not isinstance(self.system, Trainable) and waiting and waiting[0].cell is self.cells[0]:
            yield from _trials([waiting.pop(0)], 1, scheduler)  # it is timed, so it runs alone
        yield from _trials(_trainings_first(waiting), jobs, scheduler)

    def _job(self, cell: Cell, time_limit: float | None, owner: int | None) -> Job:
        assert self.corpus
        usual = 0.0
        if isinstance(self.system, Trainable):
            usual = sum(self.system.seconds(cell.settings, self.corpus, self.split))
        return Job(
            system=self._system,
            corpus=self.corpus,
            cell=cell,
            keys=self._basis.keys(cell),
            output=self.output,
            noise=self._noise,
            metrics=self._scored,
            outcomes=self.outcomes,
            options=self.experiment.options.model_dump(mode="json", exclude_unset=True),
            weights=self._overrides,
            device=self.device,
            seconds=time_limit or max(LEAST_LIMIT, LIMIT_FACTOR * usual),
            owner=owner,
        )

    def _common_digests(self) -> Basis:
        corpus, options = self.corpus, self.experiment.options
        identity = self.system.identity(self.weights, self.device)
        signatures = [signature(catalogue()[name], options, self.weights) for name in sorted(self._scored)]
        return Basis(
            training=digest_of(self.experiment.version, identity, corpus and corpus.digest),
            test=digest_of(*(corpus.test.items() if corpus else ())),
            scoring=digest_of(__version__, options.model_dump_json(), *signatures, *self.outcomes),
            noise=self.noises.digest,
        )

    def _check_sounds(self) -> None:
        """Silence is refused now, not by one cell after another."""
        for part in PARTS:
            noisy = [cell for cell in self.cells if cell.perturbation.snr_in(part) is not None]
            if self.corpus and self.corpus.folder.is_dir() and noisy:
                for name, speech in self.system.sounds(self.corpus, part).items():
                    self.noises.added(speech, 0, noisy[0].seed, name, part)


def _measurable(experiment: Experiment, weights: Weights) -> tuple[list[str], dict[str, list[str]]]:
    """The metrics, with stand-ins for those whose weights cannot be had; and for those, what is missing."""
    needs = protocol_needs(experiment, weights)
    unavailable = {one.metric.name: one.lacking for one in needs if one.lacking}
    return [one.metric.name for one in needs if not one.lacking], unavailable


def _trainings_first(jobs: Sequence[Job]) -> list[Job]:
    """So that no worker waits for a model that another is training."""
    first = {job.keys.model: job for job in reversed(jobs)}
    return sorted(jobs, key=lambda job: first[job.keys.model] is not job)


def _trials(jobs: Sequence[Job], count: int, scheduler: str | None) -> Iterator[Trial]:
    if not jobs:
        return
    with workers(min(count, len(jobs)), scheduler) as (submit, _):
        problems = in_order(submit, lambda: len(jobs), attempt, ((job,) for job in jobs))
        for job, problem in zip(jobs, problems, strict=True):
            reason = f"{problem}." if isinstance(problem, WorkerLost) else problem
            yield Trial(job.cell, job.places, None if reason else finished(job.places), reason)
