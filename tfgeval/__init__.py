"""The evaluation suite for talking-face systems.

>>> import tfgeval
>>> tfgeval.score("examples/demo", metrics=["psnr"]).metrics["psnr"].value  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfgeval.errors import InputError as InputError
from tfgeval.errors import Unavailable as Unavailable
from tfgeval.errors import Unmeasurable as Unmeasurable

if TYPE_CHECKING:
    from tfgeval.evaluator import Evaluator as Evaluator
    from tfgeval.features.base import Extractor as Extractor
    from tfgeval.features.base import Feature as Feature
    from tfgeval.features.base import FrameFeature as FrameFeature
    from tfgeval.features.base import Frames as Frames
    from tfgeval.features.base import Maybe as Maybe
    from tfgeval.features.base import Option as Option
    from tfgeval.features.base import PairFeature as PairFeature
    from tfgeval.features.base import Pairs as Pairs
    from tfgeval.features.base import Timed as Timed
    from tfgeval.features.face.mesh import Mesh as Mesh
    from tfgeval.features.inputs import Sound as Sound
    from tfgeval.metrics.base import Metric as Metric
    from tfgeval.metrics.base import Pooled as Pooled
    from tfgeval.metrics.base import Rows as Rows
    from tfgeval.networks.registry import WeightsFile as WeightsFile
    from tfgeval.networks.runtime import Runtime as Runtime
    from tfgeval.results.model import Result as Result
    from tfgeval.results.model import load_result as load_result
    from tfgeval.scoring import check as check
    from tfgeval.scoring import score as score
    from tfgeval.scoring import score_runs as score_runs

__version__ = "0.2.0"

_HOMES = {
    "evaluator": "Evaluator",
    "features.base": "Extractor Feature FrameFeature Frames Maybe Option PairFeature Pairs Timed",
    "features.face.mesh": "Mesh",
    "features.inputs": "Sound",
    "metrics.base": "Metric Pooled Rows",
    "networks.registry": "WeightsFile",
    "networks.runtime": "Runtime",
    "results.model": "Result load_result",
    "scoring": "check score score_runs",
}
"""Each is imported when it is first used, so that the command starts quickly."""
_LAZY = {name: f"tfgeval.{module}" for module, names in _HOMES.items() for name in names.split()}

__all__ = ["InputError", "Unavailable", "Unmeasurable", *_LAZY]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'tfgeval' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
