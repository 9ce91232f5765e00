"""The suite's progress bars, one for each stage."""

from tfgeval.cli.progress import Bars


class Stages(Bars):
    def __enter__(self) -> "Stages":
        super().__enter__()
        return self

    def __call__(self, stage: str, done: float, total: float) -> None:
        self._show(stage, total, done)
