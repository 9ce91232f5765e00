"""What the work on a run's clips shares."""

from dataclasses import dataclass

from tfgeval.networks.runtime import Runtime
from tfgeval.options import Options


@dataclass(frozen=True)
class Context:
    runtime: Runtime
    options: Options
