"""The options and the writing that commands with tables share."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from tfgeval.cli.terminal import takes_styles
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from tfgeval.results.tables.formats import Format, Table


class Form(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    json = "json"
    latex = "latex"


_BY_SUFFIX = {".md": Form.markdown, ".csv": Form.csv, ".json": Form.json, ".tex": Form.latex}

FormOption = Annotated[
    Form | None, typer.Option("--format", case_sensitive=False, help="By default what -o ends in, else text.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="The same as --format json.")]
OutputOption = Annotated[Path | None, typer.Option("-o", "--output", help="Write to this file.")]
MetricsOption = Annotated[str | None, typer.Option(help="Only these metrics, separated by commas.")]


@contextmanager
def uncollected() -> Iterator[None]:
    """Results hold millions of numbers and no cycles: collecting would only add a tenth to the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def emit(
    data: "BaseModel",
    tables: "Callable[[Format], list[Table]]",
    form: Form | None,
    as_json: bool,
    output: Path | None,
    inputs: Iterable[Path | None],
) -> None:
    """Print or write `data` as JSON, or its tables in any other format. No input is overwritten."""
    import json

    from tfgeval.outputs import TABLES, csv_kind, json_kind, write_output
    from tfgeval.results.tables.formats import render

    if as_json and form not in (None, Form.json):
        raise InputError(f"--json and --format {form} ask for different things. Pass one.")
    form = (
        Form.json if as_json else form or _BY_SUFFIX.get(output.suffix.lower() if output else "", Form.text)
    )
    if form == Form.json:
        fields = data.model_dump(mode="json")
        text = json.dumps(fields, indent=1, allow_nan=False) + "\n"
        kind = json_kind("the JSON of this command", list(fields)[:3])
    else:
        layout = cast("Format", form.value)
        text = render(tables(layout), layout, styled=not output and takes_styles())
        kind = csv_kind(text) if form == Form.csv else TABLES
    if output:
        write_output(output, text, kind, inputs)
    else:
        show(text)


def show(text: str) -> None:
    """Also where standard output cannot encode every character, as when Windows redirects it."""
    import sys

    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)
