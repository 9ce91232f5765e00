import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from tfgeval.cli.main import main
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """One feature cache for the whole test run, never the user's."""
    os.environ["TFGEVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data`, `models` and `expected`."""
    if not os.environ.get("TFGEVAL_TEST_DATA"):
        pytest.skip("TFGEVAL_TEST_DATA is not set")
    folder = Path(os.environ["TFGEVAL_TEST_DATA"]).resolve()
    return folder.parent if folder.name == "data" else folder


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def runtime():
    return Runtime(Weights(), "cpu")


@pytest.fixture(scope="session")
def need(runtime):
    """`need("face_mesh")` skips a test where those weights cannot be had."""

    def need(*names):
        runtime.weights.fetch(names)
        if missing := [name for name in names if not runtime.weights.has(name)]:
            pytest.skip(f"the weights of {', '.join(missing)} cannot be had here")

    return need


@pytest.fixture
def cli(capsys):
    """`cli("score", folder)` runs the command in this process and returns (status, out, err)."""

    def cli(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return cli


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    quiet += ["--disable-component-update", "--disable-sync"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def demo():
    return Path(__file__).parents[1] / "examples" / "demo"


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
