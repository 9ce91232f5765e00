"""Where a feature's or a metric's failure becomes a plain value."""

from collections.abc import Callable
from typing import TypeVar

from tfgeval.errors import NoValue, Unmeasurable
from tfgeval.features.base import Feature
from tfgeval.features.facts import Missing
from tfgeval.metrics.base import Metric
from tfgeval.metrics.catalogue import built_in

T = TypeVar("T")


def attempt(owner: Feature | Metric, work: Callable[[], T]) -> T | Missing:
    """A fault in somebody's plug-in costs only its own values. One in tfgeval is not hidden."""
    try:
        return work()
    except NoValue as failure:
        return Missing(str(failure), lasting=isinstance(failure, Unmeasurable))
    except Exception as error:
        if _is_ours(owner):
            raise
        name = owner.name if isinstance(owner, Metric) else owner.id
        return Missing(f"the plug-in's {name} failed with {type(error).__name__}: {error}", lasting=False)


def _is_ours(owner: Feature | Metric) -> bool:
    if isinstance(owner, Metric):
        return owner.name in built_in()
    return type(owner).__module__.startswith("tfgeval.")
