"""The `tfgeval` command."""

import atexit
import gc
import io
import sys
from importlib import import_module

import typer

from tfgeval import __version__
from tfgeval.cli.status import flush_or_drop, reserve_status, status_of

COMMANDS = (
    *("score", "check", "compare", "table", "leaderboard", "gate", "report"),
    *("study", "ratings", "experiment", "models"),
)
"""Each is a module here with a function `command` or a group `app`, and only light imports at its top."""


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"tfgeval {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_version, help="Print the version."),
) -> None:
    """Score talking-face videos, compare systems and gate model changes."""


def build_app() -> typer.Typer:
    from importlib.metadata import entry_points

    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in COMMANDS:
        module = import_module(f"tfgeval.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    for entry in entry_points(group="tfgeval.commands"):
        app.add_typer(entry.load(), name=entry.name)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when a gate fails and 2 on bad input or any other failure."""
    # Importing torch or numba makes millions of objects that stay. Searching them for cycles takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    settle = reserve_status() if arguments is None else None
    _prepare_streams()
    status = status_of(lambda: build_app()(arguments, prog_name="tfgeval"), arguments or sys.argv)
    flush_or_drop(sys.stdout)
    flush_or_drop(sys.stderr)
    if settle:
        settle(status)
    sys.exit(status)


def _prepare_streams() -> None:
    """A stream that is closed, or a name that the terminal lacks, is no reason to stop."""
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
