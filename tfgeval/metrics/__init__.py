"""One file per metric. Its arithmetic is a plain function on arrays, reference first.

>>> from tfgeval.metrics.psnr import psnr
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfgeval.metrics.base import Metric


@cache
def catalogue() -> "dict[str, Metric]":
    """Every metric, by name."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {metric.name: metric for module in modules for metric in getattr(module, "METRICS", ())}
