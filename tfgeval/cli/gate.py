"""`tfgeval gate`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import show
from tfgeval.cli.status import GateFailed
from tfgeval.errors import InputError


def command(
    result: Annotated[Path, typer.Argument(help="The candidate's result file.")],
    baseline: Annotated[Path, typer.Option(help="The result file to hold it to.")],
    rules: Annotated[Path | None, typer.Option(help="A TOML file of limits and tolerances.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here.")] = None,
    summary: Annotated[Path | None, typer.Option(help="Write a Markdown job summary here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
) -> None:
    """Fail, with status 1, if a result has regressed from its baseline."""
    from tfgeval.outputs import JUNIT, write_output
    from tfgeval.results.gate import gate
    from tfgeval.results.gate_output import as_junit, as_markdown, as_text

    if junit and summary and junit.absolute() == summary.absolute():
        raise InputError(f"--junit and --summary both name {junit}. Give each its own file.")
    ruling, inputs = gate(result, baseline, rules), [result, baseline, rules]
    if junit:
        write_output(junit, as_junit(ruling), JUNIT, inputs)
    if summary:
        _write_summary(summary, as_markdown(ruling), inputs)
    with suppress(BrokenPipeError):  # the status is the answer, whether or not anyone reads the rest
        show(ruling.model_dump_json(indent=1) + "\n" if as_json else as_text(ruling))
    if not ruling.passed:
        raise GateFailed


def _write_summary(path: Path, text: str, inputs: list[Path | None]) -> None:
    """GitHub's own file may hold what earlier commands of the step wrote."""
    from tfgeval.outputs import TABLES, write_output

    if path == Path(os.environ.get("GITHUB_STEP_SUMMARY", "")):
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    else:
        write_output(path, text, TABLES, inputs)
