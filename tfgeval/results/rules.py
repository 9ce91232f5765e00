"""The gate's rules file."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from tfgeval.documents import Typed, TypedFormat
from tfgeval.errors import InputError
from tfgeval.results.loading import metric_names
from tfgeval.results.model import MetricResult, Result


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed, not true or false")
    return value


Number = Annotated[float, BeforeValidator(_no_flag)]


class Rule(Typed):
    tolerance: Number | None = Field(None, ge=0)
    relative_tolerance: Number | None = Field(None, ge=0)
    """Giving either tolerance replaces both of the metric's own."""
    min: Number | None = None
    max: Number | None = None
    gate: Annotated[Literal["worse", "change", "never"], BeforeValidator(_lower)] | None = None
    ignore: bool = False

    @model_validator(mode="after")
    def _can_be_met(self) -> "Rule":
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so no value can pass")
        return self

    @property
    def _has_tolerance(self) -> bool:
        return self.tolerance is not None or self.relative_tolerance is not None

    def allowance(self, about: MetricResult, baseline: float) -> float:
        source = self if self._has_tolerance else about
        return max(source.tolerance or 0.0, (source.relative_tolerance or 0.0) * abs(baseline))

    def watches(self, about: MetricResult) -> str:
        """A tolerance on a metric that is not gated by default asks for it to be.

        An offset that shrinks is an improvement, though release 0.1.0 stored it as gated on any change.
        """
        if self.gate:
            return self.gate
        asked = self._has_tolerance and about.gate == "never"
        return "worse" if asked or (about.by_size and about.gate == "change") else about.gate


class Rules(Typed):
    format: TypedFormat = 1
    lost_frames: Number = Field(0.1, ge=0, le=1)
    """The share of a clip that may go missing, or become unmeasurable as when its face is lost."""
    metrics: dict[str, Rule] = Field(default_factory=dict)

    def by_metric(self, results: Sequence[Result]) -> dict[str, Rule]:
        """A rule for every metric of the results. One for any other metric is taken for a misspelling."""
        given: dict[str, Rule] = {}
        for typed, rule in self.metrics.items():
            (name,) = metric_names(results, [typed.strip() or "?"])
            if given.setdefault(name, rule) is not rule:
                raise InputError(f"The metric {name} has two rules. Join them.")
        return {name: given.get(name, Rule()) for name in metric_names(results)}
