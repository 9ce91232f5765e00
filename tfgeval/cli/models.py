"""`tfgeval models`."""

from typing import Annotated

import typer

from tfgeval.errors import InputError, unknown

app = typer.Typer(help="List or download the pretrained weights.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """Show every network, its licence and whether it is on disk."""
    from tfgeval.cli.terminal import print_tables
    from tfgeval.networks.weights import Weights
    from tfgeval.results.tables.formats import Table

    weights, rows = Weights(download=False), []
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
    from tfgeval.networks.registry import REGISTRY
    from tfgeval.networks.weights import Weights
    from tfgeval.protocol import load_protocol

    for name in names or ():
        if name not in REGISTRY:
            raise unknown("weights name", name, REGISTRY)
    weights = Weights()
    with Bars() as bars:
        needs = [] if names else protocol_needs(load_protocol(protocol), weights, bars)
        wanted = names or sorted({name for one in needs for name in one.weights})
        weights.fetch(wanted, bars)
    for name in wanted:
        typer.echo(f"{name}: {weights.why_not(name) or 'ready'}")
    missing = [name for name in wanted if not weights.has(name)]
    if missing and (names or len(missing) == len(wanted)):
        raise InputError(f"Could not get {', '.join(missing)}. Copy the files into {weights.folder}.")
