"""A model on disk: one safetensors file, whose header holds its description."""

from pathlib import Path
from typing import Literal

import safetensors.torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from torch import Tensor

from reference_model.avist.backends import choose_backend
from reference_model.avist.model import Avist
from reference_model.footage.speech import EventSource
from reference_model.settings import Settings
from tfgeval.documents import first_problem
from tfgeval.errors import InputError
from tfgeval.files import replacing

FILE = "model.safetensors"
MOMENTS = "optimiser."


class Point(BaseModel):
    """One checkpoint's place on the training curves."""

    step: int
    seconds: float
    colour_loss: float
    depth_loss: float | None
    validation_psnr: float


class Card(BaseModel):
    """What a model was trained from, and how far it has come."""

    format: Literal[1] = 1
    settings: Settings
    data: str
    """The prepared data's folder."""
    data_digest: str
    variant: str = ""
    """A digest of the sound and depth labels, where they were replaced."""
    speech_source: Literal["wav2vec2", "file"]
    event_source: EventSource
    lpips_trunk: Literal["alex", "vgg"] | None
    backend: str
    steps: int
    curve: list[Point] = []

    @property
    def step(self) -> int:
        return self.curve[-1].step if self.curve else 0

    @property
    def seconds(self) -> float:
        return self.curve[-1].seconds if self.curve else 0.0


def save(folder: Path, card: Card, model: Avist, moments: dict[str, Tensor]) -> None:
    """Until training ends, the file also holds the optimiser's moments."""
    tensors = dict(model.state_dict())
    if card.step < card.steps:
        tensors |= {MOMENTS + name: value for name, value in moments.items()}
    plain = {name: value.cpu().contiguous() for name, value in tensors.items()}
    with replacing(folder / FILE) as scratch:
        scratch.write_bytes(safetensors.torch.save(plain, {"card": card.model_dump_json()}))


def read(folder: Path) -> tuple[Card, dict[str, Tensor]]:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} holds no model. Run `tfgeval avist train DATA -o MODEL`.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            card = Card.model_validate_json((file.metadata() or {})["card"])
        return card, safetensors.torch.load(path.read_bytes())  # Windows cannot replace a mapped file
    except ValidationError as error:
        raise InputError(f"{path} is from another version ({first_problem(error)}) Train again.") from error
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{path} is damaged or is no AVIST model. Copy it again, or train again.") from error


def restore(card: Card, tensors: dict[str, Tensor], backend: str, device: str) -> Avist:
    """numba and torch share their tables; tinycudann's are its own."""
    if backend == "auto" and (card.backend == "tinycudann" or device != "cpu"):
        backend = "tinycudann" if card.backend == "tinycudann" else "torch"
    try:
        model = Avist(
            card.settings, choose_backend(backend, device), tensors["occupancy.cells"], len(tensors["codes"])
        )
        model.load_state_dict(
            {name: value for name, value in tensors.items() if not name.startswith(MOMENTS)}
        )
    except (KeyError, RuntimeError) as error:
        raise InputError(
            f"This model does not fit --backend {backend}. Pass --backend {card.backend}."
        ) from error
    return model.to(device)


def restore_moments(moments: dict[str, Tensor], tensors: dict[str, Tensor]) -> None:
    """A parameter that never had a gradient may have none in the file."""
    for name, value in moments.items():
        value.copy_(tensors.get(MOMENTS + name, value))
