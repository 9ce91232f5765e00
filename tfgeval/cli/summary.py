"""What `score` and `check` print."""

import sys
from collections import defaultdict
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tfgeval.cli.terminal import console, printable
from tfgeval.results.model import Media, MetricResult, Result
from tfgeval.results.tables.formats import number
from tfgeval.stats.series import Estimate
from tfgeval.wording import counted

NOTICES_PER_CODE = 8
_BETTER = {"higher": "higher", "lower": "lower", "zero": "near 0", "reference": "near real", "none": ""}


def print_json(results: Sequence[Result]) -> None:
    """One run is an object; several are a list."""
    texts = [result.to_json() for result in results]
    sys.stdout.write(texts[0] if len(texts) == 1 else "[\n" + ",\n".join(texts) + "]\n")


def print_scores(results: Sequence[Result]) -> None:
    out = console()
    for result in results:
        _heading(out, result, f"protocol {result.protocol.name}")
        measured = {name: metric for name, metric in result.metrics.items() if metric.value is not None}
        if measured:
            out.print(_scores(measured, len(result.clips)))
        if result.groups and measured:
            out.print(_groups(result, measured))
        if result.clips:
            _print_reasons(out, result)
            _print_notices(out, result, NOTICES_PER_CODE)


def print_pairs(results: Sequence[Result]) -> None:
    out = console()
    for result in results:
        if not result.clips:
            continue
        _heading(
            out, result, "no problem found" if not result.notices else counted(len(result.notices), "notice")
        )
        table = _table("Clip", "Generated", "Reference", "Frames", "Sound")
        for name, clip in result.clips.items():
            sound = (
                "its own" if clip.generated and clip.sound == clip.generated.path else clip.sound or "none"
            )
            _add(table, name, _described(clip.generated), _described(clip.reference), str(clip.frames), sound)
        out.print(table)
        _print_notices(out, result, len(result.notices))


def _heading(out: Console, result: Result, more: str) -> None:
    if result.clips:
        frames = sum(clip.frames for clip in result.clips.values())
        facts = [
            counted(len(result.clips), "clip"),
            *([counted(frames, "frame")] if frames else []),
            result.task,
            more,
        ]
        out.print(Text.assemble((printable(result.name), "bold"), printable(f": {', '.join(facts)}")))
        if result.note:
            out.print(printable(result.note))


def _table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in columns:
        right = column in ("Value", "Real", "Clips", "Rows", "Frames")
        table.add_column(Text(printable(column)), justify="right" if right else "left", overflow="fold")
    return table


def _add(table: Table, *cells: str) -> None:
    table.add_row(*(Text(printable(cell)) for cell in cells))


def _number(value: float | None, digits: int) -> str:
    return "" if value is None else number(value, digits).text


def _interval(estimate: Estimate, digits: int) -> str:
    return (
        "none" if estimate.ci95 is None else f"[{', '.join(_number(end, digits) for end in estimate.ci95)}]"
    )


def _scores(metrics: dict[str, MetricResult], clips: int) -> Table:
    real = any(metric.reference is not None for metric in metrics.values())
    table = _table("Metric", "Value", "Unit", "Better", "95% interval", *["Real"] * real, "Clips", "Rows")
    for name, metric in metrics.items():
        cells = [name, _number(metric.value, metric.digits), metric.unit, _BETTER[metric.direction]]
        cells += [_interval(metric, metric.digits), *[_number(metric.reference, metric.digits)] * real]
        used = str(clips) if metric.clips == clips else f"{metric.clips} of {clips}"
        _add(table, *cells, *([used, str(metric.count)] if metric.count else []))
    return table


def _groups(result: Result, metrics: dict[str, MetricResult]) -> Table:
    table = _table("Group", "Metric", "Value", "95% interval", "Clips")
    for group, estimates in result.groups.items():
        for name, estimate in estimates.items():
            if name in metrics and estimate.value is not None:
                digits = metrics[name].digits
                _add(
                    table,
                    group,
                    name,
                    _number(estimate.value, digits),
                    _interval(estimate, digits),
                    str(estimate.clips),
                )
    return table


def _print_reasons(out: Console, result: Result) -> None:
    sections: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, metric in result.metrics.items():
        if metric.value is None:
            sections["Not measured"][metric.reason or ""].append(name)
        elif metric.conditions:
            sections["Timings"][metric.conditions].append(name)
        elif metric.ci_reason:
            sections["No interval"][metric.ci_reason].append(name)
    for title, reasons in sections.items():
        _section(out, title, [f"{', '.join(names)}: {reason}" for reason, names in reasons.items()])


def _print_notices(out: Console, result: Result, most: int) -> None:
    by_code = defaultdict(list)
    for notice in result.notices:
        by_code[notice.code].append(
            f"{notice.code}{f' ({notice.clip})' if notice.clip else ''}: {notice.message}"
        )
    lines = []
    for code, found in by_code.items():
        lines += found[:most] + [f"{code}: {len(found) - most} more; `tfgeval check` lists all."] * (
            len(found) > most
        )
    _section(out, "Notices", lines)


def _section(out: Console, title: str, lines: list[str]) -> None:
    if lines:
        out.print(Text(title, "bold"))
        for line in lines:
            out.print(Text(f"  {printable(line)}"), soft_wrap=True)
        out.print()


def _described(media: Media | None) -> str:
    if media is None or media.size is None:
        return media.path if media else "none"
    matrix = f", {media.matrix} ({media.matrix_from})" if media.matrix else ""
    return f"{media.path}\n{media.size[0]}x{media.size[1]}, {media.frames} at {media.rate:.4g} fps{matrix}"
