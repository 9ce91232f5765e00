"""A scored run, reduced to what comparing it needs. A result and a leaderboard's row both give one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.stats.sample import Sample
from tfgeval.stats.score import Score
from tfgeval.stats.series import Series, Stored


class Extent(Stored):
    """How much of one clip a system delivered."""

    frames: int = Field(description="Frames scored; 0 for sound and meshes.")
    seconds: float | None = None
    due: float | None = Field(None, description="The seconds that its reference or its sound calls for.")


@dataclass(eq=False, kw_only=True)
class System:
    name: str
    task: str
    release: str
    real: bool
    """The reference scored against itself."""
    references: Mapping[str, str | None]
    """By clip, the digest of its reference."""
    extents: Mapping[str, Extent]
    notices: Sequence[Notice]
    scores: Mapping[str, Score]
    rows: Mapping[str, Mapping[str, Series]]
    numbering: Sequence[str]
    """The clips of all the systems that it is set against, in the order that their samples share."""
    own_values: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict)
    """By clip, then metric."""
    extremes: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """By metric, the least and the greatest row, where `rows` holds only means."""
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

    def has_value(self, metric: str) -> bool:
        return metric in self.scores and self.scores[metric].value is not None

    def sample(self, metric: str) -> Sample | None:
        """None for a value without rows, such as a timing."""
        if metric not in self._samples and self.rows.get(metric):
            self._samples[metric] = self._checked_sample(metric)
        return self._samples.get(metric)

    def splits_by_clip(self, metric: str) -> bool:
        """Whether the value is the mean of the clips' own, so that clips may be left out of it."""
        sample = self.sample(metric)
        if sample is None or self.scores[metric].additive:
            return sample is not None
        if not self.own_values:
            return False
        means = sample.clip_means()
        own = np.array([self.own_values[name].get(metric) for name in means], float)
        return bool(np.allclose(own, list(means.values()), rtol=0, atol=1e-5 * np.abs(sample.value).max()))

    def _checked_sample(self, metric: str) -> Sample:
        rows, value = self.rows[metric], self.scores[metric].value
        sample = Sample.of({name: rows[name] for name in rows if name in self.extents}, self.numbering)
        whole = sample if rows.keys() <= self.extents.keys() else Sample.of(rows)
        slack = 1e-4 * float(np.abs(whole.value).max()) + 1e-6
        if value is not None and not math.isclose(whole.mean, value, abs_tol=slack):
            raise InputError(
                f"The result {self.name} is damaged: {metric} is {value:.6g}, but its rows give "
                f"{whole.mean:.6g}. Write it again with `score -o`."
            )
        return sample
