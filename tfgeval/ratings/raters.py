"""Raters whose answers are in doubt."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from tfgeval.errors import InputError
from tfgeval.ratings.answers import UNNAMED, Answer, Answers
from tfgeval.ratings.model import FlaggedRater

LeaveOut = Literal["failed", "flagged", "none"]
"""Those who failed a check; also those who gave one answer throughout; or nobody."""

FEWEST_TRIALS = 8
"""Where sides are balanced, an honest rater picks the same side this many times once in 128 studies."""


def flagged_raters(answers: Answers, leave_out: LeaveOut) -> list[FlaggedRater]:
    by_rater = defaultdict(list)
    for answer in answers.all():
        by_rater[answer.rater].append(answer)
    flagged = []
    for rater in sorted({*by_rater, *answers.checks} - {UNNAMED}):
        checks = list(answers.checks.get(rater, {}).values())
        failed, monotone = checks.count(False), _one_answer_throughout(by_rater[rater])
        if failed or monotone:
            left_out = leave_out == "flagged" or (leave_out == "failed" and failed > 0)
            flagged.append(
                FlaggedRater(
                    rater=rater, checks=len(checks), failed=failed, one_answer=monotone, left_out=left_out
                )
            )
    return flagged


def _one_answer_throughout(given: Sequence[Answer]) -> bool:
    trials = {(answer.clip, answer.shown) for answer in given}
    return len(trials) >= FEWEST_TRIALS and len({answer.points for answer in given}) == 1


def kept_answers(answers: Answers, flagged: Sequence[FlaggedRater]) -> dict[str, list[Answer]]:
    """By question."""
    left_out = {one.rater for one in flagged if one.left_out}
    kept = {
        question: others
        for question, given in answers.questions.items()
        if (others := [answer for answer in given if answer.rater not in left_out])
    }
    if not kept:
        raise InputError("Every rater is flagged and left out. Pass --leave-out none to count them anyway.")
    return kept
