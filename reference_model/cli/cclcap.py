"""`tfgeval cclcap`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from reference_model.cli import common
from tfgeval.errors import InputError

app = Typer(help="Train and render the reference model CCLCap-AE-AVSS: voice and lips.", no_args_is_help=True)


@app.command()
def train(
    data: common.PreparedData,
    output: common.ModelOutput,
    source: Annotated[Path, Option(metavar="DIR", help="Recordings of another speaker: sound or video.")],
    preset: common.Preset = "cpu",
    capsules: Annotated[bool, Option(help="The capsule discriminator.")] = True,
    cycle_loss: Annotated[bool, Option(help="The cycle consistency loss.")] = True,
    seed: common.Seed = 0,
    changes: common.Changes = None,
    restart: common.Restart = False,
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Train a model. Run the same command again to resume it."""
    from reference_model.cclcap import settings
    from reference_model.footage.dataset import Dataset
    from tfgeval.cli.progress import Bars

    switches = {"source": str(source), "capsules": capsules, "cycle_loss": cycle_loss, "seed": seed}
    chosen, prepared = settings.preset(preset, **switches | common.pairs(changes)), Dataset.open(data)
    from reference_model.cclcap.train import train

    with Bars() as bars:
        card = train(
            prepared, output, chosen, common.runtime_of(weights, device), restart=restart, progress=bars
        )
    common.report_training(card, output)


@app.command()
def render(
    model: common.Model,
    output: common.RunOutput,
    audio: common.Audio = None,
    source: Annotated[
        Path | None, Option(metavar="DIR", help="Convert its readings of the test takes, for mcd and msd.")
    ] = None,
    data: common.MovedData = None,
    name: common.Name = "CCLCap-AE-AVSS",
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Write a run folder for `tfgeval score`, with the target's voice and face."""
    if audio and source:
        raise InputError("--audio and --source each say what to speak. Pass one of them.")
    from reference_model.cclcap.render import Renderer
    from reference_model.footage.camera import AHEAD
    from tfgeval.cli.progress import Bars

    with Bars() as bars:
        runtime = common.runtime_of(weights, device)
        renderer = Renderer(model, runtime, data=common.opened(data), name=name, progress=bars)
        if source:
            timing = renderer.readings(output, source)
        else:
            timing = common.write_run(renderer, output, audio, None, AHEAD)
    common.report_rendering(renderer.card, timing, output)
