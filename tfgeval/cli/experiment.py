"""`tfgeval experiment`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer, echo

from tfgeval.cli.output import show
from tfgeval.cli.terminal import printable
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from tfgeval.experiments.sweep import Sweep, Trial

app = Typer(help="Run fixed experiments on the bundled models or on your own system.", no_args_is_help=True)

LONGEST_LIMIT = 10**7


@app.command("list")
def list_experiments() -> None:
    """Name the experiments."""
    from tfgeval.experiments.protocol import Experiment
    from tfgeval.protocol import shipped
    from tfgeval.results.tables.formats import Table, render

    rows = [[name, str(found["version"]), found["summary"]] for name, found in shipped(Experiment).items()]
    show(render([Table(["Name", "Version", "What varies"], rows)]))


@app.command()
def run(
    name: Annotated[str, Argument(help="An experiment from `experiment list`, or a protocol file.")],
    data: Annotated[
        Path, Option(metavar="DIR", help="Videos of one speaker, or what `avist prepare` made of them.")
    ],
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="Experiments that share it share their cells.")
    ],
    system: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Another installed system, or a file with your command.")
    ] = None,
    source: Annotated[
        Path | None, Option(metavar="DIR", help="For voice conversion: the source speaker's recordings.")
    ] = None,
    noise: Annotated[
        Path | None, Option(metavar="PATH", help="Recordings to mix in. By default pink noise.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the cells and estimate the time.")] = False,
    schedule: Annotated[
        str | None, Option(metavar="NAME", help="Train this preset, not the protocol's: cpu or paper.")
    ] = None,
    test_seconds: Annotated[
        float | None, Option(metavar="S", help="Hold out and score this much, not the protocol's split.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="S", help="Seconds for one cell. By default an hour or more.")
    ] = None,
    jobs: Annotated[int, Option(min=1, metavar="N", help="Cells at a time; they share the cores.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
    ] = None,
    weights: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Your own file for a network.")
    ] = None,
    device: Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Run an experiment, or go on with it, and write its tables and figure."""
    from tfgeval.experiments.protocol import load_experiment
    from tfgeval.experiments.sweep import Sweep
    from tfgeval.experiments.tables import check_folder
    from tfgeval.networks.weights import parse_overrides

    if time_limit is not None and not 0 < time_limit <= LONGEST_LIMIT:
        raise InputError(
            f"--time-limit is {time_limit:g}. Give seconds, above 0 and up to {LONGEST_LIMIT:,}."
        )
    experiment = load_experiment(
        name, schedule=schedule, test_seconds=test_seconds, held_out_seconds=test_seconds
    )
    if source:
        settings = experiment.settings | {"source": str(source.absolute())}
        experiment = experiment.model_copy(update={"settings": settings})
    overrides = parse_overrides(weights or [])
    if not dry_run and not output.is_file():
        check_folder(output / experiment.name)
    sweep = Sweep(
        experiment,
        data,
        output,
        system=system,
        noise=noise,
        weights=overrides,
        device=device,
        dry=dry_run,
        on_cluster=bool(scheduler),
    )
    if dry_run:
        _list_cells(sweep, jobs)
        return
    trials = []
    for trial in sweep.run(jobs, scheduler, time_limit):
        trials.append(trial)
        state = f"failed: {trial.problem} See {trial.places.log}" if trial.problem else "done"
        echo(printable(f"[{len(trials)}/{len(sweep.cells)}] {trial.cell.label}: {state}"), err=True)
    stated = {
        "--data": data,
        "-o": output,
        "--system": system,
        "--source": source,
        "--noise": noise,
        "--schedule": schedule,
        "--test-seconds": test_seconds,
        "--device": None if device == "auto" else device,
    }
    pairs = [*stated.items(), *(("--weights", pair) for pair in weights or [])]
    words = [str(word) for pair in pairs if pair[1] is not None for word in pair]
    _report(sweep, trials, ["tfgeval", "experiment", "run", name, *words])


def _list_cells(sweep: "Sweep", jobs: int) -> None:
    from tfgeval.experiments.tables import plan_table
    from tfgeval.results.tables.formats import render

    show(render([plan_table(sweep, jobs)]))


def _report(sweep: "Sweep", trials: "list[Trial]", command: list[str]) -> None:
    from tfgeval.experiments.findings import findings_of
    from tfgeval.experiments.tables import tables_of, write_report
    from tfgeval.results.tables.formats import render

    findings, folder = findings_of(sweep, trials), sweep.output / sweep.experiment.name
    write_report(findings, folder, command)
    failed = [trial for trial in trials if trial.problem]
    if len(failed) == len(trials):
        raise InputError(
            f"Every cell failed, the first because {failed[0].problem} See {failed[0].places.log}"
        )
    show(render(tables_of(findings, "text")))
    again = f" {len(failed)} of {len(trials)} cells failed; run again to retry them." if failed else ""
    if find_spec("matplotlib"):
        written = f"The tables and the figure are in {folder}."
    else:
        written = f"The tables are in {folder}. The figure needs: pip install '.[figures]'."
    echo(printable(written + again), err=True)
