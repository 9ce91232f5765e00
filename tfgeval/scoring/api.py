"""`score` and `check`, for one run or several."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfgeval.engine.run import Engine
from tfgeval.errors import InputError
from tfgeval.media.likeness import Voiceprints
from tfgeval.networks.weights import Weights
from tfgeval.results.model import Result
from tfgeval.runs.discover import discover
from tfgeval.runs.model import Run
from tfgeval.scoring.assemble import assemble
from tfgeval.scoring.plan import Plan, make_plan, with_weights
from tfgeval.store import Store, cache_bytes, cache_folder

PathLike = str | Path


class Listener:
    """Hears how the work goes. The default ignores it."""

    def downloading(self, file: str, received: int, expected: int) -> None:
        pass

    def scoring(self, run: str, total: int, done: float) -> None:
        """`done` of `total` clips, counting the share of the one in hand."""


def score(
    run: PathLike,
    ref: PathLike | None = None,
    *,
    protocol: PathLike | None = None,
    metrics: str | Iterable[str] | None = None,
    weights: Mapping[str, PathLike] | None = None,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = True,
    batch_size: int | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Result:
    """Score one run. `options` are the fields of `tfgeval.options.Options`, such as `task` and `shift`.

    A metric that cannot be computed has `value=None` and a `reason`. Raises `InputError` for a wrong argument
    and for a run with no readable clip.
    """
    (result,) = score_runs(
        [run],
        ref,
        protocol=protocol,
        metrics=metrics,
        weights=weights,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        batch_size=batch_size,
        listener=listener,
        **options,
    )
    if not result.clips:
        raise InputError(nothing_readable(result))
    return result


def score_runs(
    runs: Sequence[PathLike],
    ref: PathLike | None = None,
    *,
    protocol: PathLike | None = None,
    metrics: str | Iterable[str] | None = None,
    weights: Mapping[str, PathLike] | None = None,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = True,
    batch_size: int | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Iterator[Result]:
    """Each run's result as it is finished, with the networks loaded once. It may have no clips."""
    if jobs < 1 or (batch_size is not None and batch_size < 1):
        raise InputError("--jobs and --batch-size must be at least 1.")
    if scheduler and not cache:
        raise InputError("--scheduler needs the cache, on storage that the workers share. Drop --no-cache.")
    listener, metrics = listener or Listener(), metrics if isinstance(metrics, str | None) else list(metrics)
    with (
        _store(cache) as store,
        Engine(Weights(weights), store, device, batch_size, jobs, scheduler) as engine,
    ):
        plans = [make_plan(_discover(run, ref, store), protocol, metrics, options) for run in runs]
        for plan in plans:
            yield _result(with_weights(plan, engine.weights, listener.downloading), engine, listener)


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
    listener: Listener | None = None,
    **options: Any,
) -> Iterator[Result]:
    with (
        _store(cache) as store,
        Engine(Weights(download=False), store, "cpu", None, max(jobs, 1), None) as engine,
    ):
        for plan in [make_plan(_discover(run, ref, store), None, None, options) for run in runs]:
            nothing = plan.protocol.model_copy(update={"metrics": []})
            yield _result(Plan(plan.run, nothing), engine, listener or Listener())


def nothing_readable(result: Result) -> str:
    notices = [
        n for n in result.notices if n.code in ("unreadable", "no_clips", "ambiguous_clip")
    ] or result.notices
    return f"Nothing in {result.name} could be scored. {notices[0].message}"


def _discover(run: PathLike, ref: PathLike | None, store: Store) -> Run:
    return discover(
        Path(run).expanduser(), None if ref is None else Path(ref).expanduser(), Voiceprints(store)
    )


def _result(plan: Plan, engine: Engine, listener: Listener) -> Result:
    progress = partial(listener.scoring, plan.run.name, len(plan.run.items))
    progress(0)
    metrics = [metric for metric in plan.metrics if not metric.per_run]
    return assemble(plan, engine.outcomes(plan.run.items, metrics, plan.options, progress), engine.weights)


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
