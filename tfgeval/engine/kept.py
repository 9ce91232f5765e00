"""Scored clips that wait for a result: an evaluator's whole state."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfgeval.engine.clip import ScoredClip
from tfgeval.engine.set_aside import RecordsAside
from tfgeval.errors import InputError
from tfgeval.features.facts import Missing
from tfgeval.metrics.base import Rows

_Place = tuple[int, bool, str]
"""A clip's number, whether the value is its reference's, and the metric."""


class KeptClips:
    """Rows stay in memory. Records that wait to be pooled can be large, and are set aside."""

    def __init__(self) -> None:
        self._clips: list[tuple[ScoredClip, str | None]] = []
        self._named: dict[str, ScoredClip] = {}
        self._records: RecordsAside[_Place] = RecordsAside()

    def __len__(self) -> int:
        return len(self._clips)

    def __iter__(self) -> Iterator[ScoredClip]:
        """Under their names or numbers."""
        for number, (scored, name) in enumerate(self._whole()):
            name = name or f"#{number + 1:06}"
            notices = [notice.model_copy(update={"clip": name}) for notice in scored.notices]
            yield replace(scored, name=name, notices=notices)

    def require_new(self, names: Sequence[str | None]) -> None:
        for place, name in enumerate(names):
            if name and (name in self._named or name in names[:place]):
                raise InputError(f"There is already a clip called {name!r}. Rename it, or call reset first.")

    def add(self, scored: ScoredClip, name: str | None) -> None:
        if scored.about:
            scored.about.sound = None  # it was a temporary file
        for on_reference, values in enumerate((scored.measured, scored.on_reference)):
            for metric, value in values.items():
                if not isinstance(value, Rows | Missing):
                    self._records.add((len(self), bool(on_reference), metric), value)
                    values[metric] = None
        self._clips.append((scored, name))
        if name:
            self._named[name] = scored

    def extend(self, other: "KeptClips") -> None:
        for both in self._named.keys() & other._named.keys():
            if _reference(self._named[both]) != _reference(other._named[both]):
                raise InputError(f"Two evaluators hold different clips called {both!r}. Name them apart.")
        for scored, name in other._whole():
            if name not in self._named:
                self.add(scored, name)

    def __getstate__(self) -> dict[str, Any]:
        return {"clips": list(self._whole())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        KeptClips.__init__(self)
        for scored, name in state["clips"]:
            self.add(scored, name)

    def _whole(self) -> Iterator[tuple[ScoredClip, str | None]]:
        for number, (scored, name) in enumerate(self._clips):
            measured, on_reference = (
                {
                    metric: value or self._records[number, bool(real), metric]
                    for metric, value in values.items()
                }
                for real, values in enumerate((scored.measured, scored.on_reference))
            )
            yield replace(scored, measured=measured, on_reference=on_reference), name


def _reference(scored: ScoredClip) -> str | None:
    """What tells that two clips are one: a generator may draw the same clip differently twice."""
    media = scored.about and (scored.about.reference or scored.about.generated)
    return media.digest if media else None
