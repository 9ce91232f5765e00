from pathlib import Path

import pytest
import torch

from reference_model.footage.speech import default_runtime
from reference_model.prepare import WEIGHTS, Preparation, prepare
from reference_model.settings import preset
from reference_model.train import train

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def takes():
    return EXAMPLES / "demo" / "reference"


@pytest.fixture(scope="session")
def avist_runtime(need):
    need(*WEIGHTS, "wav2vec2")
    return default_runtime(device="cpu")


@pytest.fixture(scope="session")
def prepared(takes, avist_runtime, tmp_path_factory):
    return prepare(takes, tmp_path_factory.mktemp("data"), Preparation(4.4, 96), avist_runtime)


@pytest.fixture(scope="session")
def tiny():
    return preset("tiny")


@pytest.fixture(scope="session")
def trained(prepared, tiny, avist_runtime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(prepared, folder, tiny, avist_runtime)
    return folder


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
