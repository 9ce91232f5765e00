"""A study as tables."""

from collections.abc import Iterator, Sequence

from tfgeval.ratings.model import Correlation, Difference, Mean, Opinion, Preference, Study
from tfgeval.results.tables.formats import Table, Value, number

_COUNTS = ["Ratings", "Raters", "Clips"]
_EXPECTED = {"higher": "positive", "lower": "negative", "zero": "negative"}


def tables(study: Study) -> Iterator[Table]:
    for question in study.questions:
        prefix = f"{question.question}: " if question.question else ""
        if study.scale:
            title = f"{prefix}Mean opinion score ({study.scale[0]:g} to {study.scale[1]:g})"
            yield _opinions(question.opinions, title)
        if question.differences:
            yield _differences(question.differences, f"{prefix}Lead over the next system")
        if question.preferences:
            yield _preferences(question.preferences, f"{prefix}Preference, in percent of decided trials")
        if question.correlations:
            yield _correlations(question.correlations, f"{prefix}Correlation of each metric with the ratings")


def _opinions(opinions: Sequence[Opinion], title: str) -> Table:
    rows = [[row.system, *_estimate(row, 2), *_counts(row)] for row in opinions]
    notes = [f"{row.system}: {row.reason}." for row in opinions if row.reason]
    return Table(["System", "MOS", "95% from", "to", *_COUNTS], rows, title, notes)


def _differences(differences: Sequence[Difference], title: str) -> Table:
    rows = [[row.system, row.other, *_estimate(row, 2, "+"), *_counts(row)] for row in differences]
    return Table(["System", "Over", "Lead", "95% from", "to", *_COUNTS], rows, title, _reasons(differences))


def _preferences(preferences: Sequence[Preference], title: str) -> Table:
    columns = ["System", "Over", "Preferred", "95% from", "to", "Exact from", "to", "Wins", "Losses", "Ties"]
    rows = [
        [
            *(row.system, row.other, *_estimate(row, 1)),
            *(number(end, 1) for end in row.exact_ci95 or (None, None)),
            *(row.wins, row.losses, row.ties, row.raters, row.clips),
        ]
        for row in preferences
    ]
    note = "The 95% interval allows for raters and clips; the exact one takes every trial as independent."
    return Table([*columns, "Raters", "Clips"], rows, title, [note, *_reasons(preferences)])


def _correlations(correlations: Sequence[Correlation], title: str) -> Table:
    columns = [
        "Metric",
        "Expected sign",
        "Spearman",
        "95% from",
        "to",
        "Pearson",
        "Spearman by system",
        "Points",
    ]
    rows = [
        [
            *(row.metric, _EXPECTED.get(row.direction)),
            *(number(r, 2, sign="+") for r in (row.spearman, *(row.ci95 or (None, None)), row.pearson)),
            *(number(row.system_spearman, 2, sign="+"), row.points),
        ]
        for row in correlations
    ]
    return Table(columns, rows, title, [f"{row.metric}: {row.reason}." for row in correlations if row.reason])


def _estimate(mean: Mean, digits: int, sign: str = "") -> list[Value]:
    return [number(value, digits, sign=sign) for value in (mean.value, *(mean.ci95 or (None, None)))]


def _counts(mean: Mean) -> list[Value]:
    return [mean.ratings, mean.raters, mean.clips]


def _reasons(pairs: Sequence[Difference]) -> list[str]:
    return [f"{row.system} over {row.other}: {row.reason}." for row in pairs if row.reason]
