"""A comparison as tables."""

from dataclasses import replace

from tfgeval.results.compare import Comparison, Contrast
from tfgeval.results.tables.formats import MISSING, Cell, Format, Table, Value, number
from tfgeval.results.tables.layout import grid, heading
from tfgeval.wording import counted, listing


def comparison_tables(comparison: Comparison, form: Format) -> list[Table]:
    if form == "csv":
        return [_records(comparison)]
    columns = {heading(name, about): _column(comparison, name) for name, about in comparison.about.items()}
    title = f"Scores on {counted(len(comparison.clips), 'clip')}, with 95% intervals"
    scores = grid(title, comparison.systems, columns, score_notes(comparison), 3 if form == "latex" else 4)
    return [*scores, _contrasts(comparison)] if comparison.contrasts else scores


def score_notes(comparison: Comparison) -> list[str]:
    return [*comparison.notes, *clip_notes(comparison), *interval_notes(comparison)]


def clip_notes(comparison: Comparison) -> list[str]:
    remarks: dict[str, list[str]] = {}
    for name, scores in comparison.scores.items():
        counts = {score.clips for score in scores.values() if score.value is not None}
        if len(counts) > 1:
            remarks.setdefault("each system's score is on other clips", []).append(name)
        elif 0 < (clips := max(counts)) < len(comparison.clips):
            remark = f"on the {counted(clips, 'clip')} where every ranked system has a value"
            remarks.setdefault(remark, []).append(name)
    return [f"{', '.join(names)}: {remark}." for remark, names in remarks.items()]


def interval_notes(comparison: Comparison) -> list[str]:
    remarks: dict[str, list[str]] = {}
    for name, scores in comparison.scores.items():
        for reason in dict.fromkeys(score.ci_reason for score in scores.values() if score.ci_reason):
            remarks.setdefault(reason.rstrip("."), []).append(name)
    return [f"{', '.join(names)}: {remark}." for remark, names in remarks.items()]


def leaders(comparison: Comparison, metric: str) -> set[str]:
    """The ranked systems with the best value, as printed. None lead where all do."""
    return {system for system, standing in comparison.scores[metric].items() if standing.podium == 1}


def _column(comparison: Comparison, metric: str) -> list[Value]:
    digits, best = comparison.about[metric].digits, leaders(comparison, metric)
    return [
        replace(number(score.value, digits, score.ci95), bold=system in best)
        for system, score in comparison.scores[metric].items()
    ]


def chance_cell(chance: float | None) -> Cell:
    return Cell("<0.001", chance) if chance is not None and chance < 0.001 else number(chance, 3)


def _contrasts(comparison: Comparison) -> Table:
    baselines = {found.baseline for found in comparison.contrasts}
    one = len(baselines) == 1

    def row(found: Contrast) -> list[Value]:
        about = comparison.about[found.metric]
        return [
            heading(found.metric, about),
            found.system,
            *([] if one else [found.baseline]),
            number(found.difference, about.digits, found.ci95, "+"),
            chance_cell(found.p),
            Cell(found.verdict, bold=found.verdict in ("better", "worse")),
        ]

    return Table(
        ["Metric", "System", *([] if one else ["Baseline"]), "Difference [95%]", "p", "Verdict"],
        list(map(row, comparison.contrasts)),
        f"Paired differences from {comparison.systems[0] if one else 'each other'}",
        contrast_notes(comparison),
    )


def contrast_notes(comparison: Comparison) -> list[str]:
    reasons: dict[str, dict[str, None]] = {}
    for found in comparison.contrasts:
        if found.reason:
            reasons.setdefault(found.reason, {})[found.metric] = None
    tests = sum(found.p is not None for found in comparison.contrasts)
    method = (
        f"Differences are on the frames that both systems have. Intervals, p and verdicts are corrected for "
        f"{counted(tests, 'comparison')} (Holm)."
    )
    if distances := {found.metric: None for found in comparison.contrasts if found.of_distance}:
        reasons[
            "for offsets, and for values on either side of the target, the difference is in distance from it"
        ] = distances
    return [*([method] if tests else []), *(f"{listing(names, 8)}: {why}." for why, names in reasons.items())]


def _records(comparison: Comparison) -> Table:
    """One record for each contrast, and one for each score of the first system."""
    first = comparison.systems[0]
    own = [
        Contrast(metric=name, system=first, baseline="", verdict="not comparable")
        for name in comparison.scores
    ]
    rows: list[list[Value]] = []
    for found in sorted(
        [*own, *comparison.contrasts], key=lambda found: list(comparison.scores).index(found.metric)
    ):
        score, about = comparison.scores[found.metric][found.system], comparison.about[found.metric]
        rows.append([
            found.metric, about.unit, found.system, score.value, *(score.ci95 or (None, None)), score.clips,
            found.baseline, found.difference, *(found.ci95 or (None, None)), found.p,
            found.verdict if found.baseline else MISSING, found.reason or score.reason or score.ci_reason,
        ])  # fmt: skip
    columns = "metric unit system value low high clips baseline difference "
    columns += "difference_low difference_high p verdict reason"
    return Table(columns.split(), rows)
