"""`tfgeval study`."""

import shlex
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from tfgeval.cli.naming import named_path
from tfgeval.cli.terminal import printable
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from tfgeval.ratings.study.folder import Written
    from tfgeval.runs.model import Run


class Kind(StrEnum):
    pairs = "pairs"
    scores = "scores"


def command(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Each system's videos, as PATH or SYSTEM=PATH.")
    ],
    output: Annotated[Path, Option("-o", "--output", help="The new folder that raters get.")] = Path("study"),
    key: Annotated[Path | None, Option(help="The key, which you keep. By default FOLDER.key.json.")] = None,
    kind: Annotated[Kind, Option(help="Choose between two videos, or score each from 1 to 5.")] = Kind.pairs,
    question: Annotated[
        list[str] | None,
        Option(metavar="NAME=WORDS", help="Repeat it for several. By default lip sync, motion and picture."),
    ] = None,
    ref: Annotated[
        Path | None, Option(help="The real videos, to match names and to lend their sound.")
    ] = None,
    against: Annotated[str | None, Option(metavar="SYSTEM", help="Only the pairs with this system.")] = None,
    clips: Annotated[int, Option(min=1, metavar="N", help="The most clips, drawn at random.")] = 20,
    seconds: Annotated[float, Option(min=1, metavar="S", help="The longest that a video lasts.")] = 10,
    trials: Annotated[int, Option(min=1, metavar="N", help="The most trials for one rater.")] = 20,
    checks: Annotated[int, Option(min=0, max=20, metavar="N", help="Attention checks for each rater.")] = 2,
    seed: Annotated[int | None, Option(metavar="N", help="Make the same study again.")] = None,
) -> None:
    """Write a blind user study that runs in a browser, from disk or from any static host."""
    from tfgeval.cli.progress import Bars
    from tfgeval.ratings.study.folder import Settings, write_study

    key = key or Path(f"{output if output.name else output.resolve()}.key.json")
    settings = Settings(kind.value, question or (), clips, seconds, trials, checks, against, seed)
    with Bars() as bars:
        written = write_study(_by_system(runs, ref), output, key, settings, bars)
    for note in written.notes:
        typer.echo(f"Note: {printable(note)}", err=True)
    typer.echo(printable(_next_steps(written, output, key)))


def _by_system(arguments: Sequence[str], ref: Path | None) -> "dict[str, Run]":
    from tempfile import TemporaryDirectory

    from tfgeval.media.likeness import Voiceprints
    from tfgeval.ratings.answers import name_key
    from tfgeval.runs.discover import discover
    from tfgeval.store import Store

    runs: dict[str, Run] = {}
    with TemporaryDirectory(prefix="tfgeval-") as scratch:
        prints = Voiceprints(Store(Path(scratch)))
        for name, path in map(named_path, arguments):
            run = discover(path, ref, prints)
            if name_key(system := name or run.name) in map(name_key, runs):
                raise InputError(f"Two runs are named {system!r}. Pass each as SYSTEM=PATH.")
            runs[system] = run
    return runs


def _next_steps(written: "Written", folder: Path, key: Path) -> str:
    from tfgeval.wording import counted

    design, minutes = written.design, max(round(written.watching_seconds / 60), 1)
    return (
        f"Wrote {folder}: {counted(len(design.systems), 'system')} on {counted(len(design.clips), 'clip')}.\n"
        f"A rater gets {counted(written.trials, 'trial')}, with about {counted(minutes, 'minute')} of video. "
        f"It takes {counted(written.raters_per_round, 'rater')} to see every trial once.\n"
        f"1. Put the folder on any static host, or send it. Raters open {folder / 'index.html'}.\n"
        f"2. Keep {key} to yourself: it says which video is whose.\n"
        "3. Gather the raters' files in a folder answers/, and run:\n"
        f"   tfgeval ratings answers/ --key {shlex.quote(str(key))}"
    )
