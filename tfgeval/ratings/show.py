"""A study as tables. Several questions stand side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from tfgeval.ratings.model import (
    Agreement,
    Correlation,
    Difference,
    FlaggedRater,
    Mean,
    MetricAgreement,
    Opinion,
    Preference,
    Question,
    Share,
    Study,
)
from tfgeval.results.tables.formats import Table, Value, number

_COUNTS = ["Ratings", "Raters", "Clips"]
_YARDSTICKS = ("One rater", "Best possible")
_EXPECTED = {"higher": "positive", "lower": "negative", "zero": "negative", "reference": "negative"}


def tables(study: Study) -> Iterator[Table]:
    questions = study.questions
    if study.scale:
        title = f"Mean opinion score ({study.scale[0]:g} to {study.scale[1]:g}), with 95% intervals"
        yield _systems({each.question: each.opinions for each in questions}, "MOS", 2, title)
    elif len(questions) > 1 or len(questions[0].shares) > 2:
        title = "How often each system was picked, in percent of its trials, with 95% intervals"
        yield _systems({each.question: each.shares for each in questions}, "Picked", 1, title)
    if any(each.differences for each in questions):
        yield _leads(questions)
    if any(each.preferences for each in questions):
        yield _preferences(questions)
    if any(each.one_rater for each in questions):
        yield _agreements(questions, study.agreement_over)
    if any(each.correlations for each in questions):
        yield _correlations(questions)
    if study.flagged:
        yield _flagged(study.flagged)


def _systems(
    by_question: Mapping[str, Sequence[Opinion | Share]], name: str, digits: int, title: str
) -> Table:
    columns = [{row.system: row for row in rows} for rows in by_question.values()]
    rows: list[list[Value]] = []
    for system in _in_order(columns):
        own = [column[system] for column in columns if system in column]
        rows.append([system, *(_estimate(column.get(system), digits) for column in columns), *_counts(own)])
    notes = _reasons((row.system, row.reason) for column in columns for row in column.values())
    return Table(["System", *(question or name for question in by_question), *_COUNTS], rows, title, notes)


def _leads(questions: Sequence[Question]) -> Table:
    rows = [
        [[row.system, row.other, _estimate(row, 2, "+"), *_counts([row])] for row in each.differences]
        for each in questions
    ]
    notes = _pair_reasons(row for each in questions for row in each.differences)
    return _stacked(questions, ["System", "Over", "Lead", *_COUNTS], rows, "Lead over the next system", notes)


def _preferences(questions: Sequence[Question]) -> Table:
    def cells(row: Preference) -> list[Value]:
        estimates = [_estimate(row, 1), *(number(end, 1) for end in row.exact_ci95 or (None, None))]
        return [row.system, row.other, *estimates, row.wins, row.losses, row.ties, row.raters, row.clips]

    columns = ["System", "Over", "Preferred", "Exact from", "to", "Wins", "Losses", "Ties", "Raters", "Clips"]
    notes = [
        "The 95% interval allows for clips and named raters. The exact one takes all trials as independent.",
        *_pair_reasons(row for each in questions for row in each.preferences),
    ]
    rows = [list(map(cells, each.preferences)) for each in questions]
    return _stacked(questions, columns, rows, "Preference, in percent of decided trials", notes)


def _agreements(questions: Sequence[Question], over: str) -> Table:
    columns: list[dict[str, Agreement | None]] = [
        dict(zip(_YARDSTICKS, (each.one_rater, each.best_possible), strict=True))
        | {row.metric: row for row in each.agreements}
        for each in questions
    ]
    measured = {row.metric for each in questions for row in each.agreements if row.value is not None}
    judges = [*_YARDSTICKS, *(judge for judge in _in_order(columns) if judge in measured)]
    rows = [[judge, *(_estimate(column.get(judge), 3) for column in columns)] for judge in judges]
    notes = [
        "The share of the votes that went to the video that the judge prefers. A coin gets 0.5.",
        *_reasons((judge, row.reason) for column in columns for judge, row in column.items() if row),
        *_reasons((row.metric, _caveat(row)) for each in questions for row in each.agreements),
    ]
    header = ["Judge", *(each.question or "Agreement" for each in questions)]
    title = f"Agreement with the raters, with 95% intervals over {over}"
    return Table(header, rows, title, notes, breaks=[len(_YARDSTICKS)])


def _caveat(row: MetricAgreement) -> str | None:
    if row.value is not None and row.measured < row.pairs:
        return f"values for {row.measured} of {row.pairs} pairs; the others count as half"
    return "judged by each system's value over all clips" if row.pooled else None


def _correlations(questions: Sequence[Question]) -> Table:
    """Spearman's for each question. With one question there is room for more."""
    columns = [{row.metric: row for row in each.correlations} for each in questions]
    header = ["Metric", "Expected sign", *(each.question or "Spearman" for each in questions)]
    header += ["Pearson", "Spearman by system", "Points"] if len(columns) == 1 else []
    rows = []
    for metric, first in columns[0].items():
        found = [number(column[metric].spearman, 2, column[metric].ci95, "+") for column in columns]
        more = _more_of(first) if len(columns) == 1 else []
        if any(cell.value is not None for cell in found):
            rows.append([metric, _EXPECTED.get(first.direction), *found, *more])
    notes = _reasons((row.metric, row.reason) for column in columns for row in column.values())
    return Table(header, rows, "Spearman's correlation of each metric with the ratings", notes)


def _more_of(row: Correlation) -> list[Value]:
    return [number(row.pearson, 2, sign="+"), number(row.system_spearman, 2, sign="+"), row.points]


def _flagged(raters: Sequence[FlaggedRater]) -> Table:
    def why(one: FlaggedRater) -> str:
        failed = [f"failed {one.failed} of {one.checks} attention checks"] if one.failed else []
        return "; ".join(failed + ["gave one answer throughout"] * one.one_answer)

    rows = [[one.rater, "left out" if one.left_out else "counted", why(one)] for one in raters]
    return Table(["Rater", "Answers", "Why"], rows, "Flagged raters", ["--leave-out decides who is counted."])


def _stacked(
    questions: Sequence[Question],
    columns: list[str],
    rows: Sequence[list[list[Value]]],
    title: str,
    notes: Sequence[str],
) -> Table:
    """Each question's rows below the last one's."""
    if len(questions) == 1:
        return Table(columns, rows[0], title, notes)
    named = [[each.question, *row] for each, own in zip(questions, rows, strict=True) for row in own]
    return Table(["Question", *columns], named, title, notes, list(accumulate(map(len, rows))))


def _in_order(columns: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(name for column in columns for name in column))


def _estimate(found: Mean | Agreement | None, digits: int, sign: str = "") -> Value:
    return number(found.value, digits, found.ci95, sign) if found else None


def _counts(means: Sequence[Mean]) -> list[Value]:
    """Of the question that has most."""
    fullest = max(means, key=lambda mean: mean.ratings)
    return [fullest.ratings, fullest.raters, fullest.clips]


def _pair_reasons(pairs: Iterable[Difference]) -> list[str]:
    return _reasons((f"{row.system} over {row.other}", row.reason) for row in pairs)


def _reasons(said: Iterable[tuple[str, str | None]]) -> list[str]:
    """One note for each reason, with all that it holds for."""
    names: dict[str, dict[str, None]] = {}
    for name, reason in said:
        if reason:
            names.setdefault(reason.rstrip("."), {})[name] = None
    return [f"{', '.join(own)}: {reason}." for reason, own in names.items()]
