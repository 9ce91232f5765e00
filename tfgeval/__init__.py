"""The evaluation suite for talking-face systems.

>>> import tfgeval
>>> tfgeval.score("examples/demo", metrics=["psnr"]).metrics["psnr"].value  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfgeval.errors import InputError, Unavailable, Unmeasurable

if TYPE_CHECKING:
    from tfgeval.results.model import Result, load_result
    from tfgeval.scoring import check, score, score_runs

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Result",
    "Unavailable",
    "Unmeasurable",
    "check",
    "load_result",
    "score",
    "score_runs",
]

_LAZY = {
    "Result": "tfgeval.results.model",
    "load_result": "tfgeval.results.model",
    "check": "tfgeval.scoring",
    "score": "tfgeval.scoring",
    "score_runs": "tfgeval.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'tfgeval' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
