"""Printing in which users' text stays text."""

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from tfgeval.results.tables.formats import Table

PIPE_WIDTH = 160


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelt out, so that it cannot drive a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def console(stderr: bool = False) -> "Console":
    """A console that reads no markup or emoji codes in what it is given."""
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = PIPE_WIDTH
    return made


def takes_styles() -> bool:
    """Whether standard output is a terminal that shows bold and underlined text."""
    return sys.stdout.isatty() and console().color_system is not None


def print_tables(tables: "Iterable[Table]") -> None:
    from tfgeval.results.tables.formats import render

    typer.echo(render(tables, "text", takes_styles()), nl=False)
