"""`tfgeval models`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tfgeval.errors import InputError, unknown

if TYPE_CHECKING:
    from tfgeval.networks.weights import Weights

app = typer.Typer(help="List or download the pretrained weights.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """Show every network, its licence and whether it is on disk."""
    from tfgeval.cli.terminal import print_tables
    from tfgeval.results.tables.formats import Table

    weights, rows = _known_weights(download=False), []
    for name, entry in weights.entries.items():
        try:
            state = "ready" if weights.has(name) else "missing"
        except InputError:
            state = "wrong checksum"
        rows.append([name, state, entry.used_for, entry.file, entry.licence])
    note = f"Folder: {weights.folder} (set TFGEVAL_MODELS to change it)"
    print_tables([Table(["Name", "State", "Used for", "File", "Licence"], rows, notes=[note])])


@app.command()
def fetch(
    names: Annotated[list[str] | None, typer.Argument(help="The default is what the protocol needs.")] = None,
    protocol: Annotated[str, typer.Option(metavar="NAME|FILE")] = "standard",
) -> None:
    """Download weights now, for instance for a machine that has no network."""
    from tfgeval.cli.progress import Bars
    from tfgeval.engine.fetch import protocol_needs
    from tfgeval.protocol import load_protocol

    weights = _known_weights(download=True)
    for name in names or ():
        if name not in weights.entries:
            raise unknown("weights name", name, weights.entries)
    with Bars() as bars:
        needs = [] if names else protocol_needs(load_protocol(protocol), weights, bars)
        wanted = names or sorted({name for one in needs for name in one.weights})
        weights.fetch(wanted, bars)
    for name in wanted:
        typer.echo(f"{name}: {weights.why_not(name) or 'ready'}")
    missing = [name for name in wanted if not weights.has(name)]
    if missing and (names or len(missing) == len(wanted)):
        raise InputError(f"Could not get {', '.join(missing)}. Copy the files into {weights.folder}.")


def _known_weights(download: bool) -> "Weights":
    """With the files that installed plug-ins bring."""
    from tfgeval.metrics.catalogue import catalogue
    from tfgeval.networks.weights import Weights

    brought = {name: file for metric in catalogue().values() for name, file in metric.weights.items()}
    return Weights(download=download, entries=brought)
