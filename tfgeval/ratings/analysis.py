"""From raters' answers to a `Study`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from tfgeval.errors import unknown
from tfgeval.notices import Notice
from tfgeval.ratings import summaries
from tfgeval.ratings.agreement import Speakers, best_possible, metric_agreement, one_rater
from tfgeval.ratings.answers import UNNAMED, Answer, Answers
from tfgeval.ratings.correlation import correlation, mean_scores, vote_leads
from tfgeval.ratings.model import Interval, Question, Study
from tfgeval.ratings.raters import LeaveOut, flagged_raters, kept_answers
from tfgeval.ratings.reading import read_answers
from tfgeval.ratings.scored import Scored
from tfgeval.ratings.votes import votes_of_choices, votes_of_scores
from tfgeval.results.model import Result


def analyse(
    table: str | Path | Sequence[str | Path],
    results: Sequence[Result] = (),
    scale: Interval = (1, 5),
    *,
    key: str | Path | None = None,
    metrics: Sequence[str] = (),
    leave_out: LeaveOut = "failed",
) -> Study:
    """`table` is a file, a folder of files, or a list of those.

    `results` are matched to the table's systems by name, and their clips to its clips.
    """
    if leave_out not in get_args(LeaveOut):
        raise unknown("choice of raters to leave out", leave_out, get_args(LeaveOut))
    paths = [Path(path) for path in ([table] if isinstance(table, str | Path) else table)]
    answers = read_answers(paths, scale, Path(key) if key else None, [result.name for result in results])
    flagged = flagged_raters(answers, leave_out)
    scored = Scored(results, answers.all(), metrics)
    shown_scale = None if answers.are_choices else scale
    return Study(
        scale=shown_scale,
        questions=[
            _question(name, kept, shown_scale, scored, answers.speakers)
            for name, kept in kept_answers(answers, flagged).items()
        ],
        agreement_over="speakers" if answers.speakers else "clips",
        flagged=flagged,
        notices=[*answers.notices, *_repeats(answers), *scored.notices],
    )


def _question(
    name: str, answers: Sequence[Answer], scale: Interval | None, scored: Scored, speakers: Speakers
) -> Question:
    """Without a scale, the answers are choices."""
    question = Question(question=name)
    if scale:
        question.opinions = summaries.opinions(answers, scale)
        question.differences = summaries.leads(answers, [row.system for row in question.opinions], scale)
        votes, rated = votes_of_scores(answers), mean_scores(answers)
    else:
        question.shares, question.preferences = summaries.shares(answers), summaries.preferences(answers)
        votes = votes_of_choices(answers)
        rated = vote_leads(votes)
    if scored.metrics:  # the raters' own agreement is a yardstick only on the metrics' pairs
        votes = {pair: tally for pair, tally in votes.items() if scored.holds(*pair)}
    if votes:
        question.one_rater, question.best_possible = (
            one_rater(votes, speakers),
            best_possible(votes, speakers),
        )
        question.agreements = [metric_agreement(metric, votes, scored, speakers) for metric in scored.metrics]
    question.correlations = [correlation(metric, rated, scored) for metric in scored.metrics]
    return question


def _repeats(answers: Answers) -> Iterator[Notice]:
    """Counts repeat where the same outcome of the same trial is given twice."""
    repeats = sum(
        len(given)
        - len({(one.rater, one.clip, one.shown, one.rater == UNNAMED and one.points) for one in given})
        for given in answers.questions.values()
    )
    if repeats:
        message = (
            f"Answers that repeat an earlier one's rater, clip and system: {repeats}. All are counted; "
            "if they answer different questions, name those in a column `question`."
        )
        yield Notice(code="repeated_rating", message=message)
