"""`tfgeval talk3d`."""

from typing import Annotated

from typer import Option, Typer

from reference_model.cli import common

app = Typer(help="Train and render the reference model Talk3D.", no_args_is_help=True)


@app.command()
def train(
    data: common.PreparedData,
    output: common.ModelOutput,
    preset: common.Preset = "cpu",
    sync_loss: Annotated[bool, Option(help="The loss of the audio-to-mouth network.")] = True,
    seed: common.Seed = 0,
    changes: common.Changes = None,
    restart: common.Restart = False,
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Train a model. Run the same command again to resume it."""
    from reference_model.footage.dataset import Dataset
    from reference_model.talk3d import settings
    from tfgeval.cli.progress import Bars

    chosen = settings.preset(preset, **{"sync_loss": sync_loss, "seed": seed} | common.pairs(changes))
    prepared, runtime = Dataset.open(data), common.runtime_of(weights, device)
    from reference_model.talk3d.train import train

    with Bars() as bars:
        card = train(prepared, output, chosen, runtime, restart=restart, progress=bars)
    common.report_training(card, output)


@app.command()
def render(
    model: common.Model,
    output: common.RunOutput,
    audio: common.Audio = None,
    yaw: common.Yaw = 0,
    pitch: common.Pitch = 0,
    speech_features: common.SpeechFeatures = None,
    data: common.MovedData = None,
    name: common.Name = "Talk3D",
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Write a run folder for `tfgeval score`."""
    from reference_model.footage.camera import View
    from tfgeval.cli.progress import Bars

    view, runtime = View(yaw, pitch), common.runtime_of(weights, device)
    from reference_model.talk3d.render import Renderer

    with Bars() as bars:
        renderer = Renderer(model, runtime, data=common.opened(data), name=name, progress=bars)
        timing = common.write_run(renderer, output, audio, speech_features, view)
    common.report_rendering(renderer.card, timing, output)
