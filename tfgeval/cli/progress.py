"""Progress on standard error: bars on a terminal, and an occasional line in a log."""

import time
from dataclasses import dataclass
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from tfgeval.cli.terminal import console, printable

LOG_SECONDS = 20
TRUSTED_SHARE, TRUSTED_SECONDS = 0.15, 20
"""The pace is trusted once this much of the work, or of time, has passed since the first step."""


@dataclass
class Pace:
    """The first step also loads networks and compiles, so the clock starts only when it is done."""

    first: tuple[float, float] | None = None
    """Its time, and how much was done by then."""

    def seconds_left(self, now: float, done: float, total: float) -> float | None:
        if done > 0 and self.first is None:
            self.first = now, done
        if self.first is None or done <= self.first[1] or not total:
            return None
        spent, gained = now - self.first[0], done - self.first[1]
        if gained < TRUSTED_SHARE * total and spent < TRUSTED_SECONDS:
            return None
        return spent * (total - done) / gained


class Bars:
    """A `Progress` with one bar for each stage."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._stages: dict[str, tuple[TaskID, Pace]] = {}
        self._logged = time.monotonic()

    def __enter__(self) -> "Bars":
        if self._console.is_terminal:
            self._bars.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()

    def __call__(self, stage: str, done: float, total: float) -> None:
        label, now = printable(stage), time.monotonic()
        if label not in self._stages or not done:
            known = self._stages.get(label)
            self._stages[label] = known[0] if known else self._bars.add_task(label, left=""), Pace()
        task, pace = self._stages[label]
        seconds = pace.seconds_left(now, done, total)
        left = "" if seconds is None else f"{timedelta(seconds=round(seconds))} left"
        self._bars.update(task, total=total or None, completed=done, visible=done != total, left=left)
        if not self._console.is_terminal and left and done < total and now - self._logged > LOG_SECONDS:
            self._logged = now
            self._console.print(f"{label}: {done / total:.0%}, {left}")
