from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import (
    FormOption,
    JsonOption,
    MetricsOption,
    OutputOption,
    emit,
    show,
    uncollected,
)

app = typer.Typer(help="Keep a leaderboard in plain files.", no_args_is_help=True, rich_markup_mode=None)

_BOARD = "The leaderboard's folder."


@app.command("add")
def add_command(
    results: Annotated[list[Path], typer.Argument(help="Result files.")],
    board: Annotated[Path, typer.Option(help=_BOARD)] = Path("leaderboard"),
    dataset: Annotated[str, typer.Option(help="Rows are ranked within a data set.")] = "default",
    name: Annotated[str | None, typer.Option(help="The row's name, in place of the run's.")] = None,
    note: Annotated[str, typer.Option(help="A line shown below the table.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace a row of the same name.")] = False,
) -> None:
    """Add results as rows."""
    from tfgeval.results.board import add
    from tfgeval.results.tables.formats import one_line

    for path in add(results, board, dataset, name, note, replace):
        show(f"Added {one_line(str(path))}\n")


@app.command("show")
def show_command(
    results: Annotated[list[Path] | None, typer.Argument(help="Result files to show without adding.")] = None,
    board: Annotated[Path | None, typer.Option(help=f"{_BOARD}  [default: leaderboard]")] = None,
    dataset: Annotated[str | None, typer.Option(help="Only this data set.")] = None,
    metrics: MetricsOption = None,
    reported: Annotated[bool, typer.Option("--reported", help="Add the figures that papers report.")] = False,
    paper: Annotated[list[str] | None, typer.Option(help="Add those of this paper, such as avist.")] = None,
    form: FormOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Show the ranked rows, and apart from them the figures of papers. -o FILE.html writes a page."""
    from tfgeval.outputs import PAGE, write_output
    from tfgeval.results.board import require_outside_rows
    from tfgeval.results.leaderboard import DEFAULT_BOARD, leaderboard
    from tfgeval.results.loading import load_named
    from tfgeval.results.report.board_page import board_page
    from tfgeval.results.tables.board import board_tables

    if output:
        require_outside_rows(output, board or DEFAULT_BOARD)
    with uncollected():
        runs = load_named(results or [])
        shown = leaderboard(board, runs, dataset, (metrics or "").split(","), paper or reported)
    if output and output.suffix.lower() in (".html", ".htm") and not (form or as_json):
        write_output(output, board_page(shown, runs), PAGE, results or [])
    else:
        emit(shown, lambda layout: board_tables(shown, layout, runs), form, as_json, output, results or [])
