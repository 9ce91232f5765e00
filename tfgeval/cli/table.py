"""`tfgeval table`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tfgeval.cli.naming import named_path, named_result
from tfgeval.cli.output import FormOption, JsonOption, OutputOption, emit
from tfgeval.cli.terminal import printable

if TYPE_CHECKING:
    from tfgeval.results.tables.formats import Format, Table


def command(
    results: Annotated[
        list[str], typer.Argument(metavar="RESULT...", help="Result files, as FILE or SYSTEM=FILE.")
    ],
    metrics: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="These columns in this order, in place of the usual ones."),
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Show the 95% intervals.")] = False,
    form: FormOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Print the table that a paper needs: systems by metrics, in LaTeX, Markdown or CSV."""
    from tfgeval.results.tables.paper import paper_table, paper_tables

    named = [named_path(argument) for argument in results]
    paper = paper_table([named_result(*pair) for pair in named], (metrics or "").split(","), intervals)
    notes = list(paper.warnings)

    def tables(layout: "Format") -> "list[Table]":
        notes.extend(paper.footnotes if layout == "csv" else ())
        return paper_tables(paper, layout, intervals)

    emit(paper, tables, form, as_json, output, [path for _, path in named])
    for note in notes:
        typer.echo(f"Note: {printable(note)}", err=True)
