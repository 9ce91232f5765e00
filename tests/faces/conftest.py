from pathlib import Path

import numpy as np
import pytest

from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound


@pytest.fixture(scope="session")
def demo():
    return Path(__file__).parents[2] / "examples" / "demo"


@pytest.fixture(scope="session")
def talk(demo):
    """The frames of one demo clip."""
    return [frame.pixels for frame in Clip(demo / "reference" / "boats.mp4").frames()]


@pytest.fixture(scope="session")
def speech(demo):
    return read_sound(demo / "audio" / "boats.wav")


@pytest.fixture(scope="session")
def face_box():
    """Where the demo's face is."""
    return np.array([84.0, 84.0, 200.0, 216.0])
