"""`tfgeval ratings`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.naming import named_path, named_result
from tfgeval.cli.output import FormOption, JsonOption, MetricsOption, OutputOption, emit
from tfgeval.cli.terminal import printable


class LeaveOut(StrEnum):
    failed = "failed"
    flagged = "flagged"
    none = "none"


def command(
    table: Annotated[
        Path, typer.Argument(help="A CSV file of scores, choices or votes, or a folder of them.")
    ],
    more: Annotated[
        list[str] | None,
        typer.Argument(help="More CSV files, and the rated systems' results as FILE or SYSTEM=FILE."),
    ] = None,
    key: Annotated[
        Path | None, typer.Option(help="The key from `tfgeval study`, or a CSV file of a form's columns.")
    ] = None,
    scale: Annotated[str, typer.Option(help="The lowest and the highest possible score.")] = "1-5",
    leave_out: Annotated[
        LeaveOut, typer.Option(help="Raters who failed a check, all flagged raters, or none.")
    ] = LeaveOut.failed,
    metrics: MetricsOption = None,
    form: FormOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Summarise people's ratings, and say how well the metrics agree with them."""
    from tfgeval.ratings import analyse
    from tfgeval.ratings.reading import TABLE_SUFFIXES, table_files
    from tfgeval.ratings.show import tables
    from tfgeval.ratings.table import parse_scale
    from tfgeval.results.tables.layout import with_interval_columns

    named = [named_path(argument) for argument in more or ()]
    further = [
        path for name, path in named if not name and (path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES)
    ]
    files = table_files([table, *further])
    inputs = [*files, key, *(path for _, path in named)]
    results = [named_result(name, path) for name, path in named if path not in further]
    chosen = (metrics or "").split(",")
    study = analyse(files, results, parse_scale(scale), key=key, metrics=chosen, leave_out=leave_out.value)
    emit(
        study,
        lambda layout: [with_interval_columns(one) if layout == "csv" else one for one in tables(study)],
        form,
        as_json,
        output,
        inputs,
    )
    for notice in study.notices:
        typer.echo(f"Note: {printable(notice.message)}", err=True)
