"""`tfgeval ratings`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfgeval.cli.output import FormOption, JsonOption, OutputOption, emit
from tfgeval.cli.terminal import printable

if TYPE_CHECKING:
    from tfgeval.results.model import Result


def command(
    table: Annotated[
        Path,
        typer.Argument(help="CSV of rater, clip, system, score; or rater, clip, system_a, system_b, choice."),
    ],
    results: Annotated[
        list[str] | None,
        typer.Argument(help="Result files of the rated systems, as FILE or SYSTEM=FILE, to correlate with."),
    ] = None,
    scale: Annotated[str, typer.Option(help="The lowest and the highest possible score.")] = "1-5",
    form: FormOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Summarise people's ratings, and correlate the metrics with them."""
    from tfgeval.ratings import analyse
    from tfgeval.ratings.show import tables
    from tfgeval.ratings.table import parse_scale

    named = [_named(argument) for argument in results or ()]
    study = analyse(table, [_load(*pair) for pair in named], parse_scale(scale))
    emit(study, lambda _: list(tables(study)), form, as_json, output, [table, *(path for _, path in named)])
    for notice in study.notices:
        typer.echo(f"Note: {printable(notice.message)}", err=True)


def _named(argument: str) -> tuple[str, Path]:
    name, _, file = argument.partition("=")
    return ("", Path(argument)) if not file or Path(argument).exists() else (name, Path(file).expanduser())


def _load(name: str, path: Path) -> "Result":
    from tfgeval.results.model import load_result

    result = load_result(path)
    return result.model_copy(update={"name": name or result.name, "rows": {}})
