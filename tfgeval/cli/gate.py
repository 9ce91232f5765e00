from pathlib import Path
from typing import Annotated

import typer

from tfgeval.cli.output import show, spare


def command(
    result: Annotated[Path, typer.Argument(help="The candidate's result file.")],
    baseline: Annotated[Path, typer.Option(help="The result file to hold it to.")],
    rules: Annotated[Path | None, typer.Option(help="A TOML file of limits and tolerances.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here.")] = None,
    summary: Annotated[Path | None, typer.Option(help="Write a Markdown job summary here.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
) -> None:
    """Fail, with status 1, if a result has regressed from its baseline."""
    from tfgeval.files import write_text
    from tfgeval.results.gate import gate
    from tfgeval.results.gate_output import as_junit, as_markdown, as_text

    spare([result, baseline, rules], junit, summary)
    outcome = gate(result, baseline, rules)
    show(outcome.model_dump_json(indent=1) + "\n" if as_json else as_text(outcome))
    if junit:
        write_text(junit, as_junit(outcome))
    if summary:
        write_text(summary, as_markdown(outcome))
    raise typer.Exit(0 if outcome.passed else 1)
