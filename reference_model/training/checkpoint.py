"""A model on disk: one safetensors file, whose header holds its description."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal

import safetensors.torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from torch import Tensor, nn

from reference_model.footage.speech import EventSource
from reference_model.training.schedule import Chosen
from tfgeval.documents import first_problem
from tfgeval.errors import InputError
from tfgeval.files import replacing

FILE = "model.safetensors"
MOMENTS = "optimiser."


class Point(BaseModel, extra="allow"):
    """One checkpoint's place on the training curves. It also has a field `<name>_loss` for each loss."""

    step: int
    seconds: float
    validation_psnr: float

    @property
    def figures(self) -> dict[str, Any]:
        losses = self.model_extra or {}
        return {"step": self.step, "seconds": self.seconds, **losses, "validation_psnr": self.validation_psnr}


class Card(BaseModel, Generic[Chosen]):
    """What a model was trained from, and how far it has come."""

    format: Literal[1] = 1
    generator: str = "avist"
    settings: Chosen
    data: str
    """The prepared data's folder."""
    data_digest: str
    variant: str = ""
    """A digest of all that it was trained on beside the prepared data."""
    speech_source: Literal["wav2vec2", "file"]
    event_source: EventSource
    lpips_trunk: Literal["alex", "vgg"] | None = None
    backend: str = "torch"
    steps: int
    curve: list[Point] = []

    @staticmethod
    def of(kind: type[Chosen]) -> "type[Card[Chosen]]":
        return Card[kind]  # type: ignore[valid-type]

    @property
    def step(self) -> int:
        return self.curve[-1].step if self.curve else 0

    @property
    def seconds(self) -> float:
        return self.curve[-1].seconds if self.curve else 0.0


@dataclass(frozen=True)
class Checkpoint(Generic[Chosen]):
    card: Card[Chosen]
    weights: dict[str, Tensor]
    moments: dict[str, Tensor]
    """The optimiser's state, until training ends."""

    def load_into(self, model: nn.Module) -> None:
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            raise InputError("The model's weights do not fit its settings. Train it again.") from error


def save(folder: Path, card: Card, model: nn.Module, moments: dict[str, Tensor]) -> None:
    tensors = dict(model.state_dict())
    if card.step < card.steps:
        tensors |= {MOMENTS + name: value for name, value in moments.items()}
    plain = {name: value.cpu().contiguous() for name, value in tensors.items()}
    with replacing(folder / FILE) as scratch:
        scratch.write_bytes(safetensors.torch.save(plain, {"card": card.model_dump_json()}))


def generator_of(folder: Path) -> str:
    return _header(folder / FILE).get("generator", "avist")


def read(folder: Path, kind: type[Chosen]) -> Checkpoint[Chosen]:
    """`kind` is the class of the generator's settings."""
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no model. Run `tfgeval {kind.generator} train DATA -o MODEL`.")
    if (maker := generator_of(folder)) != kind.generator:
        raise InputError(
            f"{folder} holds a model of {maker}, not of {kind.generator}. "
            f"Use `tfgeval {maker}`, or name another folder."
        )
    try:
        card = Card.of(kind).model_validate(_header(path))
    except ValidationError as error:
        raise InputError(f"{path} is from another version ({first_problem(error)}) Train again.") from error
    tensors = safetensors.torch.load(path.read_bytes())  # Windows cannot replace a mapped file
    moments = {
        name.removeprefix(MOMENTS): tensors.pop(name) for name in [*tensors] if name.startswith(MOMENTS)
    }
    return Checkpoint(card, tensors, moments)


def _header(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return dict(json.loads((file.metadata() or {})["card"]))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged or is no model. Copy it again, or train again.") from error
