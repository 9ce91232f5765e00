"""An experiment's figure: a panel for each metric, with curves over the noise or a dot for each row."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfgeval.experiments.findings import Change, Findings, Variant
from tfgeval.files import replacing
from tfgeval.results.tables.layout import heading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMNS = 4
CAPTION = "Dashes: the baseline. Bars: 95% interval of the change from it, the wider of clips' and seeds'."
_NOISE_AXES = ("snr", "noise_in")


def draw(findings: Findings, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {
        "text.parse_math": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with rc_context(style), replacing(path) as scratch:
        figure = Figure(layout="constrained")
        (_curves if any(row.levels.get("snr") is not None for row in findings.rows) else _dots)(
            findings, figure
        )
        figure.suptitle(f"{findings.sweep.experiment.name} on {findings.sweep.system.name}", weight="bold")
        figure.supxlabel(CAPTION, size=9)
        figure.savefig(scratch, dpi=110, metadata={"Software": None})


def _dots(findings: Findings, figure: "Figure") -> None:
    rows, count = findings.rows, len(findings.metrics)
    shape = math.ceil(count / COLUMNS), min(count, COLUMNS)
    figure.set_size_inches(max(2.5 + 2.5 * shape[1], 9), 0.7 + shape[0] * min(0.8 + 0.25 * len(rows), 40))
    panels = figure.subplots(*shape, sharey=True, squeeze=False).ravel()
    for panel, (name, about) in zip(panels, findings.metrics.items(), strict=False):
        values, errors = _points(rows, name)
        panel.errorbar(values, range(len(rows)), xerr=errors, fmt="o", markersize=4)
        _baseline(findings, name, panel.axvline)
        panel.set_title(heading(name, about))
        panel.locator_params("x", nbins=4)
    panels[0].set_yticks(range(len(rows)), [_label(row) for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    for panel in panels[count:]:
        panel.remove()


def _curves(findings: Findings, figure: "Figure") -> None:
    noisy = [row for row in findings.rows if row.levels["snr"] is not None]
    parts = list(dict.fromkeys(row.levels.get("noise_in") for row in noisy))
    figure.set_size_inches(max(2.3 * len(findings.metrics), 9), 0.9 + 2.2 * len(parts))
    panels = figure.subplots(len(parts), len(findings.metrics), sharex=True, sharey="col", squeeze=False)
    for strip, part in zip(panels, parts, strict=True):
        rows = [r for r in findings.rows if r.levels["snr"] is None or r.levels.get("noise_in") == part]
        for panel, name in zip(strip, findings.metrics, strict=True):
            _lines(findings, panel, rows, name)
        strip[0].set_ylabel(f"noise in {part}" if part else "")
    for top, bottom, (name, about) in zip(panels[0], panels[-1], findings.metrics.items(), strict=True):
        top.set_title(heading(name, about))
        bottom.set_xlabel("SNR (dB)")
    if panels[0, 0].get_legend_handles_labels()[0]:
        panels[0, 0].legend(loc="best", fontsize=8)


def _lines(findings: Findings, panel: "Axes", rows: Sequence[Variant], metric: str) -> None:
    stated = {float(snr) for row in findings.rows if (snr := row.levels["snr"]) is not None}
    ratios = [None, *sorted(stated, reverse=True)]
    lines: dict[str, list[Variant]] = {}
    for row in sorted(rows, key=lambda row: ratios.index(row.levels["snr"])):  # type: ignore[arg-type]
        lines.setdefault(_label(row, _NOISE_AXES), []).append(row)
    for index, (label, line) in enumerate(lines.items()):
        aside = 0.16 * (index - (len(lines) - 1) / 2)
        places = [ratios.index(row.levels["snr"]) + aside for row in line]  # type: ignore[arg-type]
        values, errors = _points(line, metric)
        panel.errorbar(places, values, errors, marker="os^v"[index % 4], markersize=3.5, lw=1, label=label)
    _baseline(findings, metric, panel.axhline)
    panel.set_xticks(range(len(ratios)), ["clean" if snr is None else f"{snr:g}" for snr in ratios])


def _points(rows: Sequence[Variant], metric: str) -> tuple[list[float], list[float]]:
    found = [row.values[metric].value if metric in row.values else None for row in rows]
    errors = [_error(row.changes[metric]) if metric in row.changes else 0 for row in rows]
    return [math.nan if value is None else value for value in found], errors


def _error(change: Change) -> float:
    low, high = change.difference.interval or (0, 0)
    return max((high - low) / 2, change.margin or 0)


def _baseline(findings: Findings, metric: str, line: Any) -> None:
    if (found := findings.rows[0].values.get(metric)) and found.value is not None:
        line(found.value, color="0.4", linewidth=0.8, linestyle="--", zorder=1)


def _label(row: Variant, without: Sequence[str] = ()) -> str:
    pairs = zip(row.levels, row.texts, strict=True)
    return ", ".join(f"{axis} {text}" for axis, text in pairs if text and axis not in without)
