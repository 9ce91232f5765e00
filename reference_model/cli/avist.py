"""`tfgeval avist`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from reference_model.cli import common
from reference_model.cli.common import say
from reference_model.footage.extra import require

app = Typer(help="Prepare footage, and train and render the reference model AVIST.", no_args_is_help=True)

Backend = Annotated[str, Option(metavar="NAME", help="auto, numba, torch or tinycudann.")]


@app.command()
def prepare(
    videos: Annotated[Path, Argument(help="A video, or a folder of takes of one speaker in one sitting.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DATA", help="The folder to write.")],
    test_seconds: Annotated[
        float, Option(min=0.4, metavar="S", help="How much of the end to hold out.")
    ] = 30,
    size: Annotated[
        int | None, Option(min=64, max=1024, metavar="PX", help="By default the crop's own side, up to 450.")
    ] = None,
    face_model: Annotated[
        Path | None, Option(metavar="FILE", help="A morphable model for depth labels.")
    ] = None,
    blinks: Annotated[Path | None, Option(metavar="FILE", help="OpenFace's CSV file, for AU45.")] = None,
    speech_features: common.SpeechFeatures = None,
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Track the face and compute everything that training needs."""
    from reference_model.prepare import Preparation, prepare
    from tfgeval.cli.progress import Bars

    options = Preparation(test_seconds, size, face_model, blinks, speech_features)
    with Bars() as bars:
        data = prepare(videos, output, options, common.runtime_of(weights, device), bars)
    manifest = data.manifest
    for notice in manifest.notices:
        say(f"Skipped ({notice.code}): {notice.message}", err=True)
    train, validation, test = (len(data.rows(split)) for split in ("train", "validation", "test"))
    say(
        f"{train} training, {validation} validation and {test} test frames of {manifest.size} px in {output}."
    )
    if manifest.event_source != "yamnet":
        say("YAMNet could not be had, so the event gate takes silero-vad's speech probability.")


@app.command()
def train(
    data: common.PreparedData,
    output: common.ModelOutput,
    preset: common.Preset = "cpu",
    depth: Annotated[bool, Option(help="Depth supervision.")] = True,
    feedback: Annotated[bool, Option(help="Lip-shape feedback.")] = True,
    event_gate: Annotated[bool, Option(help="The audio-event gate.")] = True,
    seed: common.Seed = 0,
    changes: common.Changes = None,
    restart: common.Restart = False,
    backend: Backend = "auto",
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Train a model. Run the same command again to resume it."""
    require("torch")
    from reference_model import settings
    from reference_model.footage.dataset import Dataset
    from tfgeval.cli.progress import Bars

    switches = {"depth": depth, "feedback": feedback, "event_gate": event_gate, "seed": seed}
    chosen, prepared = settings.preset(preset, **switches | common.pairs(changes)), Dataset.open(data)
    from reference_model.train import train

    with Bars() as bars:
        runtime = common.runtime_of(weights, device)
        card = train(prepared, output, chosen, runtime, backend=backend, restart=restart, progress=bars)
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
    name: common.Name = "AVIST",
    backend: Backend = "auto",
    weights: common.WeightFiles = None,
    device: common.Device = "auto",
) -> None:
    """Write a run folder for `tfgeval score`."""
    from reference_model.footage.camera import View
    from tfgeval.cli.progress import Bars

    view, runtime = View(yaw, pitch), common.runtime_of(weights, device)
    from reference_model.render import Renderer

    with Bars() as bars:
        renderer = Renderer(
            model, runtime, data=common.opened(data), backend=backend, name=name, progress=bars
        )
        timing = common.write_run(renderer, output, audio, speech_features, view)
    common.report_rendering(renderer.card, timing, output)
