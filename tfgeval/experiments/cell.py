"""One cell in a process of its own: train, render and score, each unless it is done."""

import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel

from tfgeval.errors import InputError, NoValue
from tfgeval.experiments import processes
from tfgeval.experiments.depth import depth_bias
from tfgeval.experiments.loading import load_system
from tfgeval.experiments.noise import Noises, Part
from tfgeval.experiments.plan import Cell, Keys, Places
from tfgeval.experiments.system import Corpus, Measuring, Sounds, System, Trainable, Turnable
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.results.model import Result, load_result
from tfgeval.stats.intervals import estimate

PROBLEM = "Error: "
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_one_cell_a_worker = threading.Lock()


class Job(BaseModel):
    """It travels on standard input, so no file in the output folder can start anything."""

    system: str
    corpus: Corpus
    cell: Cell
    keys: Keys
    output: Path
    noise: Path | None
    metrics: list[str]
    outcomes: list[str]
    options: dict[str, Any]
    weights: dict[str, Path]
    device: str
    seconds: float
    owner: int | None
    """The process that a local worker works for."""

    @property
    def places(self) -> Places:
        return Places(self.output, self.keys)


def finished(places: Places) -> Result | None:
    try:
        return load_result(places.result)
    except InputError:
        return None


def attempt(job: Job) -> str | None:
    """On a worker: why the cell failed, if it did."""
    from tfgeval.engine.workers import worker_threads

    environment = dict.fromkeys(("TFGEVAL_THREADS", *_THREAD_VARIABLES), str(worker_threads()))
    if job.owner:
        processes.end_with(job.owner)
        environment["TFGEVAL_OFFLINE"] = "1"  # the cell must use the weights that its key names
    command = [sys.executable, "-P", "-u", "-X", "utf8", "-m", __name__, str(os.getpid())]
    log = job.places.log
    with _one_cell_a_worker:
        status = processes.supervise(command, job.model_dump_json(), log, job.seconds, environment)
    if status is None:
        return f"it was stopped after {job.seconds:.0f} s. If it needs longer, raise --time-limit."
    if status == 0 and finished(job.places):
        return None
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 4096, 0))
        _, stated, problem = file.read().decode(errors="replace").rpartition(f"\n{PROBLEM}")
    return problem.strip() if stated and status == 2 else f"it ended with status {status} and no result."


def perform(job: Job, runtime: Runtime) -> None:
    system, places = load_system(job.system), job.places
    places.run.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(places.run.with_suffix(".lock")):
        if not places.run.is_dir():
            if isinstance(system, Trainable):
                _train(job, system, runtime)
            scratch = places.run.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)
            sounds = _noisy(job, system, "test")
            if angles := job.cell.perturbation.angles:
                assert isinstance(system, Turnable)
                system.render_turned(job.corpus, places.model, scratch, sounds, runtime, **angles)
            else:
                system.render(job.corpus, places.model, scratch, sounds, runtime)
            scratch.replace(places.run)
        result = _score(job)
        if job.outcomes:
            assert isinstance(system, Measuring)
            _add_outcomes(result, job, system, runtime)
        result.save(places.result)


def _add_outcomes(result: Result, job: Job, system: Measuring, runtime: Runtime) -> None:
    measured = system.measure(job.corpus, job.places.model, runtime)
    for name in job.outcomes:
        about, rows = system.outcomes[name], dict(measured[name])
        result.metrics[name] = about.model_copy(update=estimate(rows, about.bounds).model_dump())
        result.rows[name] = rows


def _train(job: Job, system: Trainable, runtime: Runtime) -> None:
    places, cell = job.places, job.cell
    places.model.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(places.model.with_suffix(".lock")):
        if not (places.trained.exists() and places.model.is_dir()):
            gamma = cell.perturbation.gamma
            bias = depth_bias(job.corpus.size, gamma, cell.seed) if gamma else None
            sounds = _noisy(job, system, "training")
            system.train(job.corpus, places.model, cell.settings, sounds, bias, runtime)
            places.trained.touch()


def _noisy(job: Job, system: System, part: Part) -> Sounds | None:
    if (snr := job.cell.perturbation.snr_in(part)) is None:
        return None
    noises, clean = Noises.read(job.noise), system.sounds(job.corpus, part)
    return {name: noises.added(clean[name], snr, job.cell.seed, name, part).samples for name in clean}


def _score(job: Job) -> Result:
    """A run that lacks a clip is removed, so that the next attempt renders it again."""
    from tfgeval.scoring import score_runs

    run = job.places.run
    (result,) = score_runs(
        [run],
        job.corpus.reference,
        metrics=job.metrics,
        weights=job.weights,
        device=job.device,
        **job.options,
    )
    if len(result.clips) < len(job.corpus.test):
        shutil.rmtree(run)
        why = " ".join(notice.message for notice in result.notices[:1])
        raise InputError(f"{len(result.clips)} of {len(job.corpus.test)} clips could be scored. {why}")
    return result.model_copy(update={"name": f"{result.name} {job.cell.label}"})


def _main() -> None:
    from tfgeval.engine.workers import worker_threads

    processes.end_with(int(sys.argv[1]), descendants=True)
    job = Job.model_validate_json(sys.stdin.buffer.read())
    sys.stdout.write(f"{job.cell.label}\n")
    try:
        perform(job, Runtime(Weights(job.weights), job.device, worker_threads()))
    except (InputError, NoValue) as error:
        sys.stderr.write(f"\n{PROBLEM}{error}\n")
        sys.exit(2)


if __name__ == "__main__":
    _main()
