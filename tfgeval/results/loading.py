"""Several results, and the metrics that a user chose from them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tfgeval.errors import InputError, unknown
from tfgeval.results.model import MetricResult, Result, load_result
from tfgeval.stats.score import Score
from tfgeval.stats.system import System
from tfgeval.tables import column_key

ResultOrFile = Result | str | Path


def as_result(source: ResultOrFile) -> Result:
    return source if isinstance(source, Result) else load_result(source)


def load_named(sources: Iterable[ResultOrFile]) -> list[Result]:
    """The results under distinct names: those that share one are called by their files, or numbered."""
    loaded = [(source, as_result(source)) for source in sources]
    uses = Counter(result.name for _, result in loaded)
    named: dict[str, Result] = {}
    for source, result in loaded:
        name = stem = result.name if uses[result.name] == 1 or isinstance(source, Result) else str(source)
        number = 1
        while name in named:
            name = f"{stem} ({(number := number + 1)})"
        named[name] = result.model_copy(update={"name": name})
    return list(named.values())


def metric_names(results: Iterable[Result | System], chosen: Iterable[str] | None = None) -> list[str]:
    """The chosen metrics, which must exist; by default all that any result lists."""
    known = list(dict.fromkeys(name for result in results for name in _scores(result)))
    spelt = {column_key(name): name for name in known}
    wanted = [name for name in chosen or () if name.strip()]
    found = [spelt.get(column_key(name)) or _by_alias(name, known) for name in wanted]
    return list(dict.fromkeys(found)) or known


def _by_alias(typed: str, known: list[str]) -> str:
    from tfgeval.metrics.catalogue import named

    with suppress(InputError):
        if (name := named(typed).name) in known:
            return name
    raise unknown("metric", typed, known)


def _scores(holder: Result | System) -> Mapping[str, Score]:
    return holder.metrics if isinstance(holder, Result) else holder.scores


def has_value(result: Result, metric: str) -> bool:
    return metric in result.metrics and result.metrics[metric].value is not None


def described(metric: str, results: Iterable[Result]) -> MetricResult:
    """The first entry of a metric that has a value."""
    return next(result.metrics[metric] for result in results if has_value(result, metric))
