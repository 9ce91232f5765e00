"""`score` and `check`, for one run or several: the same work as the commands of those names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfgeval.engine.assemble import assemble
from tfgeval.engine.fetch import with_weights
from tfgeval.engine.guest import as_guest
from tfgeval.engine.plan import Plan, make_plan, own_weights
from tfgeval.engine.run import Engine
from tfgeval.engine.task import with_task
from tfgeval.errors import InputError
from tfgeval.media.likeness import Voiceprints
from tfgeval.metrics.catalogue import Chosen, choose
from tfgeval.networks.weights import Weights
from tfgeval.progress import Progress, unheard
from tfgeval.results.model import Result
from tfgeval.runs.discover import discover
from tfgeval.runs.model import Run
from tfgeval.store import Store, cache_bytes, cache_folder

PathLike = str | Path


def score(run: PathLike, ref: PathLike | None = None, **arguments: Any) -> Result:
    """Score one run. It takes the arguments of `score_runs`.

    A metric that cannot be computed has `value=None` and a `reason`. A wrong argument, or a run with no
    readable clip, raises `InputError`.
    """
    (result,) = score_runs([run], ref, **arguments)
    if not result.clips:
        raise InputError(nothing_readable(result))
    return result


def score_runs(
    runs: Sequence[PathLike],
    ref: PathLike | None = None,
    *,
    protocol: PathLike | None = None,
    metrics: Chosen | None = None,
    weights: Mapping[str, PathLike] | None = None,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = True,
    batch_size: int | None = None,
    progress: Progress = unheard,
    **options: Any,
) -> Iterator[Result]:
    """Score several runs with the networks loaded once, and yield each result as it is finished.

    Args:
        runs: Run folders, folders of clips or single clips.
        ref: The real clips, where the runs do not hold them.
        protocol: A shipped protocol's name, or a file. The default is `standard`.
        metrics: Names or `Metric` objects, in place of the protocol's list.
        weights: Your own file for a network, by the network's name.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        jobs: How many clips to score at once, each in a process of its own.
        scheduler: The address of a Dask scheduler whose workers score the clips.
        cache: Whether to read and fill the feature cache.
        batch_size: How many frames are in hand at a time. It changes no number.
        progress: Called with the stage, the part that is done and the whole.
        **options: The command's other options, such as `task="one-shot"` or `shift=1`.
    """
    if jobs < 1 or (batch_size is not None and batch_size < 1):
        raise InputError("--jobs and --batch-size must be at least 1.")
    if scheduler and not cache:
        raise InputError("--scheduler needs the cache, on storage that the workers share. Drop --no-cache.")
    chosen = None if metrics is None else choose(metrics)
    with _store(cache) as store:
        plans = [make_plan(_discover(run, ref, store), protocol, chosen, options) for run in runs]
        known = Weights(weights, entries=own_weights(plans))
        with Engine(known, store, device, batch_size, jobs, scheduler) as engine:
            for plan in plans:
                yield _result(plan, engine, progress)


def check(run: PathLike, ref: PathLike | None = None, **options: Any) -> Result:
    """What was paired with what, and the notices that `score` would give. The result has no metrics."""
    (result,) = check_runs([run], ref, **options)
    return result


def check_runs(
    runs: Sequence[PathLike],
    ref: PathLike | None = None,
    *,
    jobs: int = 1,
    cache: bool = True,
    progress: Progress = unheard,
    **options: Any,
) -> Iterator[Result]:
    with _store(cache) as store, Engine(Weights(download=False), store, "cpu", jobs=max(jobs, 1)) as engine:
        for plan in [make_plan(_discover(run, ref, store), None, None, options) for run in runs]:
            yield _result(replace(plan, metrics=[]), engine, progress)


def nothing_readable(result: Result) -> str:
    causes = [n for n in result.notices if n.code in ("unreadable", "no_clips", "ambiguous_clip")]
    return f"Nothing in {result.name} could be scored. {(causes or result.notices)[0].message}"


def _discover(run: PathLike, ref: PathLike | None, store: Store) -> Run:
    return discover(Path(run), None if ref is None else Path(ref), Voiceprints(store))


def _result(plan: Plan, engine: Engine, progress: Progress) -> Result:
    with as_guest(engine.runtime):
        plan = with_weights(with_task(plan, engine), engine.weights, progress)
        return assemble(plan, engine.scored(plan, partial(progress, plan.run.name)), engine.weights)


@contextmanager
def _store(cache: bool) -> Iterator[Store]:
    """Without the cache, runs scored together still share their reference's features."""
    if not cache:
        with TemporaryDirectory(prefix="tfgeval-") as folder:
            yield Store(Path(folder))
        return
    store, limit = Store(cache_folder().absolute()), cache_bytes()
    try:
        yield store
    finally:
        if store.grown:
            store.trim(limit)
