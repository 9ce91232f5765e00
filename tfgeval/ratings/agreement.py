"""How often a metric sides with people.

A judge's agreement is the share of the votes that went to the video it prefers, averaged over all pairs of
videos. A tie or a missing value counts as half, so a coin gets 0.5.
"""

from collections.abc import Mapping

import numpy as np

from tfgeval.ratings.answers import TIE
from tfgeval.ratings.intervals import mean_interval
from tfgeval.ratings.model import Agreement, MetricAgreement
from tfgeval.ratings.scored import Scored
from tfgeval.ratings.votes import Votes

Speakers = Mapping[str, str]
"""By clip. A clip that is not listed is a speaker of its own."""


def one_rater(votes: Votes, speakers: Speakers) -> Agreement:
    chances = {
        pair: chance for pair, tally in votes.items() if (chance := tally.two_raters_agree) is not None
    }
    if not chances:
        return Agreement(value=None, reason="no two raters judged the same pair of videos")
    return _averaged(chances, speakers)


def best_possible(votes: Votes, speakers: Speakers) -> Agreement:
    return _averaged({pair: max(tally.share, 1 - tally.share) for pair, tally in votes.items()}, speakers)


def metric_agreement(metric: str, votes: Votes, scored: Scored, speakers: Speakers) -> MetricAgreement:
    if reason := scored.why_unlike(metric) or scored.why_unordered(metric):
        return MetricAgreement(metric=metric, value=None, reason=reason)
    leads = {pair: lead for pair in votes if (lead := scored.lead(metric, *pair)) is not None}
    if not leads:
        return MetricAgreement(metric=metric, value=None, reason="no pair of videos has both its values")
    agreed = {pair: TIE + np.sign(leads.get(pair, 0)) * (tally.share - TIE) for pair, tally in votes.items()}
    mean = _averaged(agreed, speakers).model_dump()
    return MetricAgreement(metric=metric, measured=len(leads), pooled=scored.is_pooled(metric), **mean)


def _averaged(by_pair: Mapping[tuple[str, str, str], float], speakers: Speakers) -> Agreement:
    values = np.array(list(by_pair.values()))
    units = np.array([speakers.get(clip, f"clip {clip}") for clip, _, _ in by_pair])
    interval = mean_interval(values, np.zeros(len(values)), units, (0, 1))
    reason = None if interval else "an interval needs two speakers or clips"
    return Agreement(value=values.mean(), ci95=interval, reason=reason, pairs=len(values))
