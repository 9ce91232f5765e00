from pathlib import Path

import pytest
import torch
from scipy.signal import resample_poly

from reference_model.cclcap.settings import preset as cclcap_preset
from reference_model.cclcap.train import train as train_cclcap
from reference_model.footage.speech import default_runtime
from reference_model.prepare import WEIGHTS, Preparation, prepare
from reference_model.settings import preset
from reference_model.talk3d.settings import preset as talk3d_preset
from reference_model.talk3d.train import train as train_talk3d
from reference_model.train import train
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound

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


@pytest.fixture(scope="session")
def source(takes, tmp_path_factory):
    """Another voice: the demo's, a fifth faster and higher."""
    folder = tmp_path_factory.mktemp("source")
    for take in takes.iterdir():
        write_sound(folder / f"{take.stem.upper()}.WAV", resample_poly(read_sound(take), 5, 6))
    return folder


@pytest.fixture(scope="session")
def talk3d(prepared, avist_runtime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk3d")
    train_talk3d(prepared, folder, talk3d_preset("tiny"), avist_runtime)
    return folder


@pytest.fixture(scope="session")
def cclcap(prepared, source, avist_runtime, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cclcap")
    train_cclcap(prepared, folder, cclcap_preset("tiny", source=str(source)), avist_runtime)
    return folder
