from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import MetricsOption, show


def command(
    results: Annotated[list[Path], typer.Argument(help="Result files. The first is the baseline.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The HTML file.")] = Path("report.html"),
    metrics: MetricsOption = None,
    worst_by: Annotated[str | None, typer.Option(help="The metric that the page opens on.")] = None,
    frames: Annotated[
        int, typer.Option(min=0, max=50, help="Worst moments for each system; 0 leaves all pictures out.")
    ] = 3,
    video_mb: Annotated[float, typer.Option(min=0, max=400, help="Megabytes of video in the page.")] = 8,
) -> None:
    """Write one offline HTML page with the findings, the videos, the scores and their figures."""
    from tfgeval.outputs import PAGE, check_output, write_output
    from tfgeval.results.report.page import report
    from tfgeval.results.tables.formats import one_line

    check_output(output, PAGE, results)
    write_output(output, report(results, (metrics or "").split(","), worst_by, frames, video_mb), PAGE)
    show(f"Wrote {one_line(str(output))}\n")
