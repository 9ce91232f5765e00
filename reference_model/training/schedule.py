"""The settings that all generators have."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar

from pydantic import Field

from tfgeval.documents import Typed, validate
from tfgeval.errors import unknown


class Schedule(Typed):
    generator: ClassVar[str]
    """Its command."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    checkpoint_steps: int = Field(default=5000, ge=1)
    """Steps between two checkpoints, each with a validation score and a preview."""

    def changed(self, /, **changes: Any) -> Self:
        return validate(type(self), self.model_dump() | changes, "Settings")


Chosen = TypeVar("Chosen", bound=Schedule)


def from_preset(presets: Mapping[str, Chosen], name: str, /, **changes: Any) -> Chosen:
    if (found := presets.get(name.strip().lower())) is None:
        raise unknown("preset", name, presets)
    return found.changed(**changes)
