"""The Montreal Forced Aligner, run as an outside program on many clips at once."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unavailable
from tfgeval.features.speech.textgrid import Tiers, read_tiers
from tfgeval.media.write import write_sound
from tfgeval.networks.runtime import Runtime

INSTALL = (
    'install it with `conda create -n mfa -c conda-forge "montreal-forced-aligner<4"` '
    "and add its bin folder to PATH"
)
NEWEST = 3
"""Its makers plan to give the command `align` another meaning in version 4."""


def align_all(
    clips: Sequence[tuple[Array, str]], dictionary: Path | None, model: Path | None, runtime: Runtime
) -> list[Tiers | None]:
    """The tiers for each sound and its text; None where the aligner found no path."""
    program, models = _command(dictionary, model)
    failures: list[str] = runtime.shared((program, *models), list)
    try:
        if not failures:  # it is slow to start, so it does not get to fail again for each clip
            runtime.shared((program, "version"), partial(_check_version, program))
            return _align(clips, program, models, runtime.threads)
    except Unavailable as failure:
        failures.append(str(failure))
    raise Unavailable(failures[0])


def _check_version(program: str) -> None:
    found = re.search(r"^(\d+)\.\d+\S*", _run([program, "version"]), re.MULTILINE)
    if found and int(found[1]) > NEWEST:
        raise Unavailable(f"mfa is version {found[0]}, and tfgeval works with version {NEWEST}; {INSTALL}")


def _align(
    clips: Sequence[tuple[Array, str]], program: str, models: list[str], jobs: int
) -> list[Tiers | None]:
    with tempfile.TemporaryDirectory(prefix="tfgeval-mfa-") as name:
        corpus, aligned, work = (Path(name) / part for part in ("corpus", "aligned", "work"))
        for number, (samples, text) in enumerate(clips):
            # Each clip is a speaker of its own, so that its result depends on no other.
            write_sound(corpus / f"c{number}" / f"c{number}.wav", samples)
            (corpus / f"c{number}" / f"c{number}.lab").write_text(" ".join(text.split()), encoding="utf-8")
        arguments = [program, "align", corpus, *models, aligned, "--temporary_directory", work]
        arguments += ["--num_jobs", jobs, "--no_use_postgres", "--quiet", "--output_format", "long_textgrid"]
        _run(list(map(str, arguments)))
        grids = [aligned / f"c{number}" / f"c{number}.TextGrid" for number in range(len(clips))]
        return [read_tiers(grid) if grid.is_file() else None for grid in grids]


def _command(dictionary: Path | None, model: Path | None) -> tuple[str, list[str]]:
    """The program, and its dictionary and acoustic model."""
    if (program := shutil.which("mfa")) is None:
        raise Unavailable(f"the program mfa is not on PATH; {INSTALL}")
    if dictionary is None or model is None:
        raise Unavailable("--aligner mfa needs --mfa-model and --mfa-dictionary; see `mfa model download`")
    return program, [_model(dictionary), _model(model)]


def _model(given: Path) -> str:
    if given.exists():
        return str(given.resolve())
    if len(given.parts) > 1 or given.suffix or given.name.startswith("-"):
        raise InputError(
            f"{given} does not exist. Pass a file, or the name of a model that mfa has downloaded."
        )
    return given.name


def _run(arguments: list[str]) -> str:
    helpers = str(Path(arguments[0]).resolve().parent)  # mfa calls Kaldi's programs, which lie beside it
    environment = os.environ | {"PATH": helpers + os.pathsep + os.environ.get("PATH", ""), "COLUMNS": "500"}
    try:
        done = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=environment
        )
    except OSError as error:
        raise Unavailable(f"{arguments[0]} could not be started: {error.strerror}") from error
    if done.returncode and "NoAlignmentsError" not in done.stderr:
        lines = [line.strip(" │╭╮╰╯─") for line in done.stderr.splitlines()]
        said = " ".join(list(filter(None, lines))[-3:])[-400:]
        raise Unavailable(f"mfa {arguments[1]} failed with status {done.returncode}: {said}")
    return done.stdout
