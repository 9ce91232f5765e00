"""What a study comes to. `tfgeval ratings --json` prints it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tfgeval.notices import Notice

Interval = tuple[float, float]


class Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Mean(Part):
    value: float | None
    ci95: Interval | None = None
    reason: str | None = None
    """Why the value or its interval is null."""
    ratings: int
    raters: int | None
    """Null where votes come as counts."""
    clips: int


class Opinion(Mean):
    """A system's mean opinion score."""

    system: str


class Share(Mean):
    """The percentage of its trials in which a system was picked. A tie is shared."""

    system: str


class Difference(Mean):
    """`system` minus `other`, where one rater scored both on one clip."""

    system: str
    other: str


class Preference(Difference):
    """The percentage of decided trials in which `system` won against `other`."""

    wins: int
    losses: int
    ties: int
    exact_ci95: Interval | None = None
    """Clopper and Pearson's, which takes every trial as independent."""


class Correlation(Part):
    """A metric against the ratings, over all rated videos or pairs of videos."""

    metric: str
    direction: str
    points: int = 0
    pearson: float | None = None
    spearman: float | None = None
    ci95: Interval | None = None
    """Of `spearman`, from resampling clips."""
    system_spearman: float | None = None
    """Over the systems' means, where there are three or more."""
    reason: str | None = None


class Agreement(Part):
    """The share of the votes that went to the video that a judge prefers, averaged over pairs of videos."""

    value: float | None
    ci95: Interval | None = None
    reason: str | None = None
    pairs: int = 0


class MetricAgreement(Agreement):
    metric: str
    measured: int = 0
    """The pairs for which it has both values. On the others, and on ties, it counts as half."""
    pooled: bool = False
    """It has no value for a clip, so it prefers the system that is better over all clips."""


class FlaggedRater(Part):
    rater: str
    checks: int
    failed: int
    one_answer: bool
    """The same score, or the same side, in every trial."""
    left_out: bool


class Question(Part):
    question: str
    opinions: list[Opinion] = []
    differences: list[Difference] = []
    preferences: list[Preference] = []
    shares: list[Share] = []
    one_rater: Agreement | None = None
    """How often two raters agree."""
    best_possible: Agreement | None = None
    """The agreement of a judge who always sides with the majority."""
    agreements: list[MetricAgreement] = []
    correlations: list[Correlation] = []


class Study(Part):
    format: Literal[1] = 1
    scale: Interval | None
    """Null for preferences."""
    questions: list[Question]
    agreement_over: Literal["speakers", "clips"] = "clips"
    """The units of the agreements' intervals."""
    flagged: list[FlaggedRater] = []
    notices: list[Notice] = []
