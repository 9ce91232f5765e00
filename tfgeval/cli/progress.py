"""Progress on standard error: bars on a terminal, and an occasional line in a log."""

import time
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from tfgeval.cli.terminal import console, printable

LOG_SECONDS = 20


class Bars:
    """A `Progress` with one bar for each stage."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
            speed_estimate_period=300,
        )
        self._tasks: dict[str, tuple[TaskID, float]] = {}
        self._logged = time.monotonic()

    def __enter__(self) -> "Bars":
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def __call__(self, stage: str, done: float, total: float) -> None:
        label = printable(stage)
        now = time.monotonic()
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(label), now
        task, started = self._tasks[label]
        self._bars.update(task, total=total or None, completed=done, visible=done != total)
        if not self._console.is_terminal and 0 < done < total and now - self._logged > LOG_SECONDS:
            self._logged = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            self._console.print(f"{label}: {done / total:.0%}, {left} left")
