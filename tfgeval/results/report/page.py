"""One HTML file that needs nothing else: no server, no network, no videos."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tfgeval.errors import InputError
from tfgeval.results.compare import Comparison, compare
from tfgeval.results.loading import ResultOrFile, has_value, load_named, metric_names
from tfgeval.results.model import Result
from tfgeval.results.report.data import page_data
from tfgeval.results.report.worst_frames import worst_frames
from tfgeval.results.tables.comparison import chance_cell, contrast_notes, leaders, score_notes
from tfgeval.results.tables.formats import number, one_line
from tfgeval.results.tables.layout import heading
from tfgeval.wording import counted


def report(
    sources: Iterable[ResultOrFile],
    metrics: Iterable[str] | None = None,
    worst_by: str | None = None,
    frames: int = 3,
) -> str:
    """The page. It shows each system's `frames` worst frames by `worst_by`, where the videos are at hand."""
    sources = list(sources)
    results = load_named(sources)
    comparison = compare(results, metrics)
    lead = _lead(results, comparison, worst_by)
    homes = [Path() if isinstance(source, Result) else Path(source).parent for source in sources]
    scripts = [
        _text("plotly", "package_data/plotly.min.js"),
        _text("tfgeval.results.report", "templates/report.js"),
    ]
    pages = Environment(
        loader=PackageLoader("tfgeval.results.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html").render(
        results=results,
        comparison=comparison,
        contrasts={(found.metric, found.system): found for found in comparison.contrasts},
        best={name: leaders(comparison, name) for name in comparison.about},
        notes=list(dict.fromkeys(score_notes(comparison) + contrast_notes(comparison))),
        notices=_notices(results, comparison.asked),
        lead=lead,
        worst=worst_frames(results, homes, lead, frames) if lead and frames else [],
        data=_embedded(page_data(results, comparison, lead)),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        number=number,
        chance_cell=chance_cell,
        heading=heading,
        counted=counted,
        one_line=one_line,
    )
    return page.encode(errors="backslashreplace").decode()


def _text(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _embedded(data: Any) -> str:
    """JSON that cannot end its script element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _lead(results: Sequence[Result], comparison: Comparison, chosen: str | None) -> str | None:
    """The metric that picks the worst frames: by default the first that has values in time."""
    timed = [
        name
        for name, about in comparison.about.items()
        if about.additive
        and about.direction in ("higher", "lower", "zero")
        and any(result.rows.get(name) for result in results)
    ]
    if not chosen:
        return next(iter(timed), None)
    if (name := metric_names(results, [chosen])[0]) not in timed:
        raise InputError(
            f"{name} does not say which frames are worst. Choose from: {', '.join(timed) or 'none'}."
        )
    return name


def _notices(results: Sequence[Result], metrics: Sequence[str]) -> list[tuple[str, str, str, str]]:
    """The systems, clip, code and message of each notice and null value. Those said alike are joined."""
    joined: dict[tuple[str, str, str], list[str]] = {}
    for result in results:
        nulls = [name for name in metrics if name in result.metrics and not has_value(result, name)]
        said = [("", f"no {name}", result.metrics[name].reason or "") for name in nulls]
        for key in dict.fromkeys(said + [(n.clip or "", n.code, n.message) for n in result.notices]):
            joined.setdefault(key, []).append(result.name)
    return [
        ("all" if 1 < len(names) == len(results) else ", ".join(names), *key) for key, names in joined.items()
    ]
