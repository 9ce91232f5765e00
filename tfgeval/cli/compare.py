from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import FormOption, JsonOption, MetricsOption, OutputOption, emit, uncollected


def command(
    results: Annotated[list[Path], typer.Argument(help="Result files. The first is the baseline.")],
    metrics: MetricsOption = None,
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Compare every pair of systems.")] = False,
    form: FormOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Say which system is better, with paired differences and intervals."""
    from tfgeval.results.compare import compare
    from tfgeval.results.tables.comparison import comparison_tables

    with uncollected():
        comparison = compare(results, (metrics or "").split(","), all_pairs)
    emit(comparison, lambda layout: comparison_tables(comparison, layout), form, as_json, output, results)
