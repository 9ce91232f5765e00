"""`tfgeval avist`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer, echo

from reference_model.footage.extra import require
from tfgeval.cli.terminal import printable
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from tfgeval.networks.runtime import Runtime

app = Typer(help="Prepare, train and render the bundled talking-head model.", no_args_is_help=True)

WeightFiles = Annotated[list[str] | None, Option(metavar="NAME=FILE", help="Your own file for a network.")]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")]
Backend = Annotated[str, Option(metavar="NAME", help="auto, numba, torch or tinycudann.")]
SpeechFeatures = Annotated[
    Path | None, Option(metavar="FILE", help="ER-NeRF's aud.npy, in place of wav2vec2.")
]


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
    speech_features: SpeechFeatures = None,
    weights: WeightFiles = None,
    device: Device = "auto",
) -> None:
    """Track the face and compute everything that training needs."""
    from reference_model.prepare import Preparation, prepare
    from tfgeval.cli.progress import Bars

    options = Preparation(test_seconds, size, face_model, blinks, speech_features)
    with Bars() as bars:
        data = prepare(videos, output, options, _runtime(weights, device), bars)
    manifest = data.manifest
    for notice in manifest.notices:
        _say(f"Skipped ({notice.code}): {notice.message}", err=True)
    train, validation, test = (len(data.rows(split)) for split in ("train", "validation", "test"))
    _say(
        f"{train} training, {validation} validation and {test} test frames of {manifest.size} px in {output}."
    )
    if manifest.event_source != "yamnet":
        _say("YAMNet could not be had, so the event gate takes silero-vad's speech probability.")


@app.command()
def train(
    data: Annotated[Path, Argument(help="What `prepare` wrote.")],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to write or resume.")],
    preset: Annotated[
        str,
        Option(metavar="NAME", help="cpu (minutes), quick (a draft), tiny (a test) or paper (for a GPU)."),
    ] = "cpu",
    depth: Annotated[bool, Option(help="Depth supervision.")] = True,
    feedback: Annotated[bool, Option(help="Lip-shape feedback.")] = True,
    event_gate: Annotated[bool, Option(help="The audio-event gate.")] = True,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting, such as coarse_steps=2000.")
    ] = None,
    restart: Annotated[bool, Option("--restart", help="Replace the model in the folder.")] = False,
    backend: Backend = "auto",
    weights: WeightFiles = None,
    device: Device = "auto",
) -> None:
    """Train a model. Run the same command again to resume it."""
    require("torch")
    from reference_model import settings
    from reference_model.footage.dataset import Dataset
    from tfgeval.cli.progress import Bars

    switches = {"depth": depth, "feedback": feedback, "event_gate": event_gate, "seed": seed}
    chosen, prepared = settings.preset(preset, **switches | _pairs(changes or [])), Dataset.open(data)
    from reference_model.train import train

    with Bars() as bars:
        card = train(
            prepared,
            output,
            chosen,
            _runtime(weights, device),
            backend=backend,
            restart=restart,
            progress=bars,
        )
    last = card.curve[-1]
    _say(f"{last.step} steps in {last.seconds:.0f} s; validation PSNR {last.validation_psnr:.2f} dB.")
    if card.lpips_trunk == "vgg":
        _say("AlexNet could not be had, so the LPIPS loss took VGG16.")
    _say(f"The model, its curves and previews are in {output}.")


@app.command()
def render(
    model: Annotated[Path, Argument(help="What `train` wrote.")],
    output: Annotated[Path, Option("-o", "--output", metavar="RUN", help="The run folder to write.")],
    audio: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Speak this, not the test split. May be repeated.")
    ] = None,
    speech_features: SpeechFeatures = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="The prepared data, if it has moved.")] = None,
    name: Annotated[str, Option(help="The run's name in results.")] = "AVIST",
    backend: Backend = "auto",
    weights: WeightFiles = None,
    device: Device = "auto",
) -> None:
    """Write a run folder for `tfgeval score`."""
    from reference_model.footage.dataset import Dataset
    from reference_model.render import Renderer
    from tfgeval.cli.progress import Bars

    with Bars() as bars:
        prepared = Dataset.open(data) if data else None
        renderer = Renderer(
            model, _runtime(weights, device), data=prepared, backend=backend, name=name, progress=bars
        )
        if audio or speech_features:
            timing = renderer.speak(output, audio or [], speech_features)
        else:
            timing = renderer.test_split(output)
    if (card := renderer.card).step < card.steps:
        _say(
            f"The training stopped at step {card.step} of {card.steps}. Run it again to finish it.", err=True
        )
    _say(f"Rendered at {timing['fps']:.1f} frames a second. Next: tfgeval score {output}")


def _runtime(weights: list[str] | None, device: str) -> "Runtime":
    from reference_model.footage.speech import default_runtime
    from tfgeval.networks.weights import Weights, parse_overrides

    return default_runtime(Weights(parse_overrides(weights or [])), device)


def _pairs(changes: list[str]) -> dict[str, str]:
    from tfgeval.tables import column_key

    if wrong := [change for change in changes if "=" not in change]:
        raise InputError(f"--set takes KEY=VALUE, not {wrong[0]!r}.")
    return {column_key(key): value.strip() for key, _, value in (change.partition("=") for change in changes)}


def _say(text: str, err: bool = False) -> None:
    echo(printable(text), err=err)
