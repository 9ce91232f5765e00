"""Where each system stands on one metric: its value on equal terms, and whether it leads."""

from typing import Literal

import numpy as np
from pydantic import Field

from tfgeval.stats.comparability import count_margin
from tfgeval.stats.intervals import estimate_of
from tfgeval.stats.lineup import Lineup
from tfgeval.stats.score import Score
from tfgeval.stats.series import Estimate
from tfgeval.stats.system import System


class Standing(Estimate):
    size: float | None = Field(None, description="For a signed offset: the mean size of the clips' offsets.")
    unranked: str | None = Field(None, description="Why it may have no place and no bold type.")
    badness: float | None = Field(None, description="Lower is better. Null where it is unranked.")
    podium: Literal[1, 2] | None = Field(None, description="Best or second best, by value and with no test.")


def standings(lineup: Lineup) -> dict[str, Standing]:
    """By system. Values are on the clips where all ranked systems have one: a hard clip counts for all or
    for none. A pooled metric cannot be cut down, and stays as it is.
    """
    peers = lineup.ranked if len(lineup.ranked) > 1 else lineup.systems
    held = [sample.counts > 0 for system in peers if (sample := lineup.sample(system))]
    common = np.all(held, axis=0) if held else None
    found = {system: _standing(lineup, system, common) for system in lineup.systems}
    places = _places(lineup, {system: found[system].badness or 0.0 for system in lineup.ranked})
    for system, place in places.items():
        if place <= 2 and len(set(places.values())) > 1:
            found[system].podium = 1 if place == 1 else 2
    return {system.name: standing for system, standing in found.items()}


def _standing(lineup: Lineup, system: System, common: np.ndarray | None) -> Standing:
    score = system.scores.get(lineup.metric, Score(value=None, reason="not scored"))
    shown: Estimate = score
    sample = system.sample(lineup.metric) if score.value is not None else None
    if sample and score.additive and common is not None and 0 < common[sample.clip].mean() < 1:
        sample = sample.in_clips(common)
        shown = estimate_of(sample, score.bounds)
    standing = Standing(**{field: getattr(shown, field) for field in Estimate.model_fields})
    standing.size = sample.sizes().mean if sample and score.by_size else None
    standing.unranked = lineup.unranked(system)
    if not standing.unranked:
        judged = round((standing.value or 0) if standing.size is None else standing.size, score.digits)
        standing.badness = (lineup.about.badness(judged) or 0) + lineup.doubt(system)
    return standing


def _places(lineup: Lineup, badness: dict[System, float]) -> dict[System, int]:
    """Values share a place where they print alike, or where unequal counts could explain their order."""
    places: dict[System, int] = {}
    head = None
    for system in sorted(badness, key=badness.__getitem__):
        margin = count_margin(head.scores[lineup.metric], system.scores[lineup.metric]) if head else 0
        if head is None or badness[system] - badness[head] > margin + 1e-12:
            places[system], head = places[head] + 1 if head else 1, system
        places[system] = places[head]
    return places
