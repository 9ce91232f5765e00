from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import MetricsOption, show


def command(
    results: Annotated[list[Path], typer.Argument(help="Result files. The first is the baseline.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The HTML file.")] = Path("report.html"),
    metrics: MetricsOption = None,
    worst_by: Annotated[str | None, typer.Option(help="The metric that picks the worst frames.")] = None,
    frames: Annotated[int, typer.Option(min=0, max=50, help="Worst frames for each system; 0 for none.")] = 3,
) -> None:
    """Write one offline HTML page with scores, timelines, figures and the worst frames."""
    from tfgeval.outputs import PAGE, check_output, write_output
    from tfgeval.results.report.page import report
    from tfgeval.results.tables.formats import one_line

    check_output(output, PAGE, results)
    write_output(output, report(results, (metrics or "").split(","), worst_by, frames), PAGE)
    show(f"Wrote {one_line(str(output))}\n")
