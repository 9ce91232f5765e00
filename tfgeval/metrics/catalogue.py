"""Every metric by name: those of this package, and those that plug-ins offer."""

import pkgutil
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path

from tfgeval.errors import InputError, unknown
from tfgeval.metrics.base import Metric
from tfgeval.notices import Notice

ENTRY_POINTS = "tfgeval.metrics"

Chosen = str | Metric | Iterable[str | Metric]
"""Names, perhaps as one text with commas, or the metrics themselves."""


@cache
def built_in() -> dict[str, Metric]:
    """What the modules here list in `METRICS`."""
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    modules = [import_module(f"{__package__}.{module.name}") for module in found]
    return {metric.name: metric for module in modules for metric in getattr(module, "METRICS", ())}


def catalogue() -> dict[str, Metric]:
    return built_in() | _plugins()[0]


def plugin_notices() -> list[Notice]:
    return [Notice(code="broken_plugin", message=message) for message in _plugins()[1]]


def choose(chosen: Chosen) -> list[Metric]:
    """`"PSNR, Sync-C"` gives the metrics `psnr` and `lse_c`."""
    if isinstance(chosen, str):
        chosen = chosen.split(",")
    metrics: dict[str, Metric] = {}
    for one in chosen if isinstance(chosen, Iterable) else [chosen]:
        if isinstance(one, str) and not one.strip():
            continue
        metric = named(one) if isinstance(one, str) else _own(one)
        if metrics.setdefault(metric.name, metric) is not metric:
            raise InputError(f"Two different metrics are called {metric.name}. Rename one.")
    return list(metrics.values())


def named(typed: str) -> Metric:
    """By its name or an alias, in any letter case and with any hyphens."""
    if metric := _by_spelling(catalogue().values()).get(_plain(typed)):
        return metric
    problem = unknown("metric", typed.strip(), catalogue())
    raise InputError(" ".join([str(problem), *_plugins()[1]]))


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _by_spelling(metrics: Iterable[Metric]) -> dict[str, Metric]:
    return {_plain(name): metric for metric in metrics for name in (metric.name, *metric.aliases)}


def _own(metric: object) -> Metric:
    if not isinstance(metric, Metric):
        raise InputError(f"`metrics` holds {metric!r:.60}. Give names of metrics, or tfgeval.Metric objects.")
    if catalogue().get(metric.name) is not metric:
        _require_free_name(metric, built_in().values())
    return metric


def _require_free_name(metric: Metric, others: Iterable[Metric]) -> None:
    if taken := _by_spelling([metric]).keys() & _by_spelling(others).keys():
        raise InputError(f"The name {min(taken)!r} belongs to another metric. Give yours a name of its own.")


@cache
def _plugins() -> tuple[dict[str, Metric], list[str]]:
    """Their metrics, and a message for each that cannot be used."""
    from importlib.metadata import entry_points

    metrics: dict[str, Metric] = {}
    broken = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            metrics |= _offered(entry.load(), [*built_in().values(), *metrics.values()])
        except (Exception, SystemExit) as error:  # somebody else's code may fail in any way
            problem = f"{type(error).__name__}: {str(error).rstrip('.')}"
            broken.append(
                f"The plug-in {entry.name} ({entry.value}) is left out. {problem}. Mend or remove it."
            )
    return metrics, broken


def _offered(loaded: object, others: list[Metric]) -> dict[str, Metric]:
    offered = {}
    for metric in loaded if isinstance(loaded, list | tuple) else [loaded]:
        if not isinstance(metric, Metric):
            raise TypeError(f"it offers a {type(metric).__name__}, not a Metric or a list of them")
        _require_free_name(metric, others)
        offered[metric.name] = metric
    return offered
