"""From a table of ratings to mean opinion scores, their differences, and preferences."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tfgeval.arrays import Array
from tfgeval.notices import Notice
from tfgeval.ratings.agreement import Scored
from tfgeval.ratings.intervals import exact_interval, mean_interval, share_interval
from tfgeval.ratings.model import Difference, Interval, Opinion, Preference, Question, Study
from tfgeval.ratings.table import TIE, Rating, Ratings, read_ratings
from tfgeval.results.model import Result


def analyse(table: str | Path, results: Sequence[Result] = (), scale: Interval = (1, 5)) -> Study:
    """`results` are matched to the table's systems by name, and their clips to its clips."""
    ratings = read_ratings(Path(table), scale)
    scored = Scored(results, [rating for rows in ratings.questions.values() for rating in rows])
    questions = []
    for name, rows in ratings.questions.items():
        question = Question(question=name, correlations=scored.correlations(rows))
        if ratings.paired:
            question.preferences = preferences(rows)
        else:
            question.opinions, question.differences = opinions(rows, scale)
        questions.append(question)
    notices = [*_notices(ratings), *scored.notices]
    return Study(scale=None if ratings.paired else scale, questions=questions, notices=notices)


def opinions(rows: Iterable[Rating], scale: Interval) -> tuple[list[Opinion], list[Difference]]:
    """Each system, best first, and its lead over the next."""
    systems = defaultdict(list)
    for row in rows:
        systems[row.system].append(row)
    ranked = sorted(systems, key=lambda name: (-fmean(row.value for row in systems[name]), name))
    span = scale[1] - scale[0]
    return [Opinion(system=name, **_mean(systems[name], scale)) for name in ranked], [
        Difference(system=one, other=other, **_mean(_leads(systems[one], systems[other]), (-span, span)))
        for one, other in pairwise(ranked)
    ]


def preferences(rows: Iterable[Rating]) -> list[Preference]:
    """Each pair of systems, whichever side each was shown on, with the winner first."""
    pairs = defaultdict(list)
    for row in rows:
        assert row.other is not None
        turned = row.system > row.other
        pairs[min(row.system, row.other), max(row.system, row.other)].append(_turned(row) if turned else row)
    return [_preference(pairs[pair]) for pair in sorted(pairs)]


def _preference(trials: list[Rating]) -> Preference:
    if fmean(trial.value for trial in trials) < TIE:
        trials = list(map(_turned, trials))
    decided = [trial for trial in trials if trial.value != TIE]
    wins = sum(trial.value == 1 for trial in decided)
    interval = share_interval(*_columns(decided)) if decided else None
    return Preference(
        system=trials[0].system,
        other=str(trials[0].other),
        value=100 * wins / len(decided) if decided else None,
        ci95=interval,
        exact_ci95=exact_interval(wins, len(decided)) if decided else None,
        wins=wins,
        losses=len(decided) - wins,
        ties=len(trials) - len(decided),
        **_basis(trials, interval, None if decided else "every trial was a tie"),
    )


def _turned(trial: Rating) -> Rating:
    return trial._replace(system=str(trial.other), other=trial.system, value=1 - trial.value)


def _leads(one: list[Rating], other: list[Rating]) -> list[Rating]:
    cells: dict[tuple[str, str], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((one, other)):
        for row in rows:
            cells[row.rater, row.clip][side].append(row.value)
    return [Rating(*cell, "", None, fmean(a) - fmean(b)) for cell, (a, b) in cells.items() if a and b]


def _mean(rows: list[Rating], bounds: Interval) -> dict[str, Any]:
    if not rows:
        return {"value": None, **_basis(rows, None, "no rater scored both on one clip")}
    interval = mean_interval(*_columns(rows), bounds)
    return {"value": fmean(row.value for row in rows), "ci95": interval, **_basis(rows, interval)}


def _columns(rows: list[Rating]) -> tuple[Array, Array, Array]:
    raters, clips, _, _, values = zip(*rows, strict=True)
    return np.array(values), np.array(raters, object), np.array(clips, object)


def _basis(rows: list[Rating], interval: Interval | None, reason: str | None = None) -> dict[str, Any]:
    return {
        "ratings": len(rows),
        "raters": len({row.rater for row in rows}),
        "clips": len({row.clip for row in rows}),
        "reason": reason or (None if interval else "one rater on one clip is too little for an interval"),
    }


def _notices(ratings: Ratings) -> Iterable[Notice]:
    if lines := ratings.unanswered:
        message = f"Rows without an answer were left out: {len(lines)}, the first on line {lines[0]}."
        yield Notice(code="unanswered", message=message)
    if repeats := sum(len(rows) - len({row[:-1] for row in rows}) for rows in ratings.questions.values()):
        message = (
            f"Rows that repeat an earlier row's rater, clip and system: {repeats}. All are counted; "
            "if they answer different questions, name those in a column `question`."
        )
        yield Notice(code="repeated_rating", message=message)
