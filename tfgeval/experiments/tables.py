"""An experiment's tables and the folder that holds them."""

import shlex
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.experiments.findings import UNCONFIRMED, WITHIN_CLIPS, WITHIN_SEEDS, Change, Findings
from tfgeval.experiments.protocol import Level
from tfgeval.experiments.sweep import TIMINGS, Sweep
from tfgeval.experiments.system import Trainable
from tfgeval.files import write_text
from tfgeval.outputs import require_writable
from tfgeval.results.model import MetricResult
from tfgeval.results.tables.formats import Cell, Format, Table, Value, number, render
from tfgeval.results.tables.layout import heading
from tfgeval.stats.series import Estimate
from tfgeval.wording import counted

_WIDTHS = {"text": 3, "markdown": 4, "latex": 3}
_CHANGE_COLUMNS = ("change", "change_low", "change_high", "seed_margin", "verdict", "p_corrected")
_VERDICTS = (
    f"Changes are paired by seed, and their intervals by clip. '{WITHIN_SEEDS}': no larger than what seeds "
    f"alone give 95 times in 100. '{WITHIN_CLIPS}': the interval holds 0. '{UNCONFIRMED}': it passes both "
    "tests alone, but not after Holm's correction for all the changes under this heading."
)
_CROSSING = "*: the two lie on either side of the best value, so this is the change in the distance to it."
_FILES = ("table.md", "table.tex", "table.csv", "effects.csv", "timing.csv", "figure.png", "command.txt")


def check_folder(folder: Path) -> None:
    """Refuse a folder in which the report would replace somebody's other files."""
    command = folder / "command.txt"
    if not (command.is_file() and command.read_bytes().startswith(b"tfgeval experiment run ")):
        for path in filter(Path.exists, (folder / name for name in _FILES)):
            raise InputError(f"{path} is not from an experiment, so it is kept. Name another output folder.")
    require_writable(command)


def write_report(findings: Findings, folder: Path, command: Sequence[str]) -> None:
    from tfgeval.experiments.figure import draw

    write_text(folder / "command.txt", shlex.join(command) + "\n")
    write_text(folder / "table.md", render(tables_of(findings, "markdown"), "markdown"))
    write_text(folder / "table.tex", render(tables_of(findings, "latex"), "latex"))
    sheets = {"table": _long(findings), "effects": _long_effects(findings), "timing": _timing(findings)}
    for name, table in sheets.items():
        if table.rows:
            write_text(folder / f"{name}.csv", render([table], "csv"))
        else:
            (folder / f"{name}.csv").unlink(missing_ok=True)
    if findings.metrics and find_spec("matplotlib"):
        draw(findings, folder / "figure.png")
    else:
        (folder / "figure.png").unlink(missing_ok=True)


def tables_of(findings: Findings, form: Format) -> list[Table]:
    sweep, (baseline, *others) = findings.sweep, findings.rows
    axes, title = list(baseline.levels), f"{sweep.experiment.name} on {sweep.system.name}"
    tables = _values(findings, title, form)
    if any(row.changes for row in others):
        rows = [(row.texts, row.changes) for row in others]
        tables += _changes(findings, "Change from the first row", axes, rows, form)
    if findings.effects:
        rows = [(_effect_name(findings, index), e.changes) for index, e in enumerate(findings.effects)]
        tables += _changes(findings, "Effects: on minus off", ["switch", "pairs"], rows, form)
    return tables + [table for table in [_timing(findings)] if table.rows]


def plan_table(sweep: Sweep, jobs: int) -> Table:
    estimates = sweep.estimates()
    rows: list[list[Value]] = [
        [cell.label, "finished" if seconds == 0 else "to do", number(seconds or None, 0)]
        for cell, seconds in zip(sweep.cells, estimates, strict=True)
    ]
    minutes, left = sum(filter(None, estimates)) / 60, sum(seconds != 0 for seconds in estimates)
    notes = [f"{counted(len(rows), 'cell')}, {left} to do."]
    if None in estimates:
        clips = counted(len(sweep.corpus.test), "clip") if sweep.corpus else "the test clips"
        seconds = sweep.split.test_seconds
        notes.append(f"Each takes as long as your command needs for {clips}, up to {seconds:g} s of video.")
    elif left:
        shared = f", or {minutes / min(jobs, left):.0f} with a core for each job" if jobs > 1 else ""
        notes.append(f"Roughly {minutes:.0f} minutes on one core{shared}.")
    if sweep.corpus is None:
        notes.append("The data will be prepared first, once.")
    return Table(["Cell", "State", "Seconds"], rows, f"{sweep.experiment.name} on {sweep.system.name}", notes)


def _values(findings: Findings, title: str, form: Format) -> list[Table]:
    axes = list(findings.rows[0].levels)
    labels = [row.texts for row in findings.rows]
    columns = {
        heading(name, about): [_value(row.values.get(name), about) for row in findings.rows]
        for name, about in findings.metrics.items()
    }
    extras = {
        "SD of seeds": [findings.deviations.get(name) for name in findings.metrics],
        "real video": [about.reference for about in findings.metrics.values()],
    }
    for label, values in extras.items():
        if any(value is not None for value in values):
            labels.append([label, *[""] * (len(axes) - 1)])
            for column, value, about in zip(columns.values(), values, findings.metrics.values(), strict=True):
                column.append(number(value, about.digits))
    return _split(title, axes, labels, columns, _notes(findings), form)


def _value(found: Estimate | None, about: MetricResult) -> Cell:
    return number(found.value, about.digits, found.ci95) if found else number(None, 0)


def _changes(
    findings: Findings,
    title: str,
    axes: Sequence[str],
    rows: Sequence[tuple[Sequence[str], Mapping[str, Change]]],
    form: Format,
) -> list[Table]:
    def shown(change: Change | None, digits: int) -> Cell:
        if change is None:
            return number(None, 0)
        found = change.difference
        cell = number(found.tested, digits, found.interval, "+")
        return Cell(
            f"{cell.text}{'*' * found.crosses} {change.verdict}", bold=change.verdict in ("better", "worse")
        )

    columns = {
        heading(name, about): [shown(changes.get(name), about.digits) for _, changes in rows]
        for name, about in findings.metrics.items()
    }
    crossing = any(change.difference.crosses for _, changes in rows for change in changes.values())
    return _split(
        title, axes, [labels for labels, _ in rows], columns, [_VERDICTS, *[_CROSSING] * crossing], form
    )


def _split(
    title: str,
    axes: Sequence[str],
    labels: Sequence[Sequence[str]],
    columns: Mapping[str, Sequence[Value]],
    notes: Sequence[str],
    form: Format,
) -> list[Table]:
    """As many tables as fit the page, each led by the axes."""
    names, width = list(columns), _WIDTHS[form]
    parts = [names[start : start + width] for start in range(0, len(names) or 1, width)]
    return [
        Table(
            [*axes, *part],
            [[*label, *(columns[name][row] for name in part)] for row, label in enumerate(labels)],
            title + (f" ({count} of {len(parts)})" if len(parts) > 1 else ""),
            notes if count == len(parts) else (),
        )
        for count, part in enumerate(parts, 1)
    ]


def _effect_name(findings: Findings, index: int) -> list[str]:
    effect = findings.effects[index]
    place = f", noise in {effect.noise_in}" if effect.noise_in else ", clean"
    return [effect.axis + place * ("noise_in" in findings.rows[0].levels), str(effect.pairs)]


def _notes(findings: Findings) -> list[str]:
    sweep, experiment = findings.sweep, findings.sweep.experiment
    assert sweep.corpus
    clips = counted(len(sweep.corpus.test), "clip")
    notes = [f"Protocol version {experiment.version}. {sweep.corpus.summary} Intervals: 95%, over {clips}."]
    if isinstance(sweep.system, Trainable):
        schedules = dict.fromkeys(sweep.system.describe(cell.settings, sweep.weights) for cell in sweep.cells)
        notes.append(f"Schedule {experiment.schedule}: {'; or '.join(schedules)}.")
        notes.append(f"Each row is the mean of the seeds {', '.join(map(str, experiment.seeds))}.")
    if "snr" in findings.rows[0].levels:
        noise = (
            counted(len(sweep.noises.recordings), "recording") if sweep.noises.recordings else "pink noise"
        )
        notes.append(f"snr is in dB over active speech, from {noise}. Scores use the clean sound.")
    if "lpips_vgg" in findings.metrics and (stride := experiment.options.vgg_stride) > 1:
        notes.append(f"lpips_vgg takes one frame in {stride}.")
    notes += [
        f"{name} is not measured: it needs the weights {', '.join(missing)} (see tfgeval models list)."
        for name, missing in sweep.unavailable.items()
    ]
    notes += [
        f"{name}: {findings.metrics[name].summary}."
        if name in findings.metrics
        else f"{name} is not measured: {sweep.system.name} gave none."
        for name in experiment.outcomes
    ]
    return notes + _troubles(findings)


def _troubles(findings: Findings) -> list[str]:
    """What befell every cell is said once."""
    cells: dict[str, list[str]] = {}
    for trial in findings.trials:
        result, log = trial.result, trial.places.log.relative_to(trial.places.output).as_posix()
        troubles = [f"Failed: {trial.problem} Its log is {log}."]
        if result:
            reasons = {name: result.metrics[name].reason for name in findings.sweep.metrics}
            troubles = [f"No {name}: {reason.rstrip('.')}." for name, reason in reasons.items() if reason]
            troubles += dict.fromkeys(f"The scoring noted {notice.code}." for notice in result.notices)
        for trouble in troubles:
            cells.setdefault(trouble, []).append(trial.cell.label)
    everywhere = len(findings.trials)
    return [
        f"{text} ({'all cells' if len(at) == everywhere else '; '.join(at)})" for text, at in cells.items()
    ]


def _timing(findings: Findings) -> Table:
    """Only what the suite measured itself, with no other cell running."""
    result = findings.trials[0].result
    timings = {name: result.metrics[name] for name in TIMINGS if name in result.metrics} if result else {}
    measured = {
        name: about for name, about in timings.items() if (about.conditions or "").startswith("measured")
    }
    if not measured:
        return Table([], [])
    rows: list[list[Value]] = [
        [heading(name, about), number(about.value, about.digits)] for name, about in timings.items()
    ]
    return Table(["Figure", "Value"], rows, "Timing", [next(iter(measured.values())).conditions or ""])


def _long(findings: Findings) -> Table:
    rows: list[list[Value]] = []
    for row in findings.rows:
        levels = list(map(_level_field, row.levels.values(), row.texts))
        for name, about in findings.metrics.items():
            found = row.values.get(name) or Estimate(value=None)
            figures = _rounded(found.value, *(found.ci95 or (None, None)))
            rows.append([*levels, name, *figures, *_change_fields(row.changes.get(name)), about.signature])
    return Table(
        [*findings.rows[0].levels, "metric", "value", "low", "high", *_CHANGE_COLUMNS, "signature"], rows
    )


def _level_field(level: Level | None, text: str) -> Value:
    if isinstance(level, bool | str | None):
        return text
    return int(level) if level == int(level) else level


def _long_effects(findings: Findings) -> Table:
    rows: list[list[Value]] = [
        [effect.axis, effect.noise_in, effect.pairs, name, *_change_fields(change)]
        for effect in findings.effects
        for name, change in effect.changes.items()
    ]
    return Table(["switch", "noise_in", "pairs", "metric", *_CHANGE_COLUMNS], rows)


def _change_fields(change: Change | None) -> list[Value]:
    if change is None:
        return [None] * len(_CHANGE_COLUMNS)
    found = change.difference
    figures = _rounded(found.tested, *(found.interval or (None, None)), change.margin)
    return [*figures, change.verdict, *_rounded(change.chance)]


def _rounded(*values: float | None) -> list[Value]:
    return [None if value is None else float(f"{value:.6g}") for value in values]
