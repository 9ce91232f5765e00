"""The options and the messages that the generators' commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from tfgeval.cli.terminal import printable
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from reference_model.footage.camera import View
    from reference_model.footage.dataset import Dataset
    from reference_model.rendering.runs import RunWriter, Timing
    from reference_model.training.checkpoint import Card
    from tfgeval.networks.runtime import Runtime

WeightFiles = Annotated[list[str] | None, Option(metavar="NAME=FILE", help="Your own file for a network.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")]
SpeechFeatures = Annotated[
    Path | None, Option(metavar="FILE", help="ER-NeRF's aud.npy, in place of wav2vec2.")
]

PreparedData = Annotated[Path, Argument(help="What `avist prepare` wrote.")]
ModelOutput = Annotated[
    Path, Option("-o", "--output", metavar="MODEL", help="The folder to write or resume.")
]
Preset = Annotated[
    str, Option(metavar="NAME", help="cpu (minutes), quick (a draft), tiny (a test) or paper (for a GPU).")
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same model.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting, such as checkpoint_steps=200.")
]
Restart = Annotated[bool, Option("--restart", help="Replace the model in the folder.")]

Model = Annotated[Path, Argument(help="What `train` wrote.")]
RunOutput = Annotated[Path, Option("-o", "--output", metavar="RUN", help="The run folder to write.")]
Audio = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Speak this, not the test split. May be repeated.")
]
MovedData = Annotated[Path | None, Option(metavar="DIR", help="The prepared data, if it has moved.")]
Name = Annotated[str, Option(help="The run's name in results.")]
Yaw = Annotated[float, Option(metavar="DEGREES", help="Turn the face to the picture's right: -45 to 45.")]
Pitch = Annotated[float, Option(metavar="DEGREES", help="Turn the face upwards: -30 to 30.")]


def runtime_of(weights: list[str] | None, device: str) -> "Runtime":
    from reference_model.footage.speech import default_runtime
    from tfgeval.networks.weights import Weights, parse_overrides

    return default_runtime(Weights(parse_overrides(weights or [])), device)


def opened(data: Path | None) -> "Dataset | None":
    from reference_model.footage.dataset import Dataset

    return Dataset.open(data) if data else None


def pairs(changes: list[str] | None) -> dict[str, str]:
    from tfgeval.tables import column_key

    parted = [change.partition("=") for change in changes or []]
    if wrong := [key for key, sign, _ in parted if not sign]:
        raise InputError(f"--set takes KEY=VALUE, not {wrong[0]!r}.")
    return {column_key(key): value.strip() for key, _, value in parted}


def write_run(
    renderer: "RunWriter", output: Path, audio: Sequence[Path] | None, speech: Path | None, view: "View"
) -> "Timing":
    if audio or speech:
        return renderer.speak(output, audio or [], speech, view)
    return renderer.test_split(output, view=view)


def report_training(card: "Card", output: Path) -> None:
    last = card.curve[-1]
    say(f"{last.step} steps in {last.seconds:.0f} s; validation PSNR {last.validation_psnr:.2f} dB.")
    if card.lpips_trunk == "vgg":
        say("AlexNet could not be had, so the LPIPS loss took VGG16.")
    say(f"The model, its curves and previews are in {output}.")


def report_rendering(card: "Card", timing: "Timing", output: Path) -> None:
    if card.step < card.steps:
        say(f"The training stopped at step {card.step} of {card.steps}. Run it again to finish it.", err=True)
    say(f"Rendered at {timing['fps']:.1f} frames a second. Next: tfgeval score {output}")


def say(text: str, err: bool = False) -> None:
    echo(printable(text), err=err)
