"""Outside metrics: the example package, installed and used through the command, and metrics as objects."""

import ast
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import tfgeval
from tests.footage import DEMO, codes, frames_of
from tfgeval.media.write import write_video

EXAMPLE = DEMO.parent / "tint_metric"
FRAMES = 12


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """`plain` and `red` are run folders; the second has 20 levels more red."""
    folder = tmp_path_factory.mktemp("runs")
    for path in DEMO.glob("*/*.mp4"):
        frames = np.minimum(frames_of(path)[:FRAMES, ::2, ::2], 230)
        red = np.uint8([20 * (path.parent.name == "generated"), 0, 0])
        for run, pixels in (("plain", frames), ("red", frames + red)):
            write_video(folder / run / path.parent.name / f"{path.stem}.mp4", pixels)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a process that finds the example, and a plug-in that fails as it loads."""
    folder = tmp_path_factory.mktemp("plugins")
    source, site = shutil.copytree(EXAMPLE, folder / "source"), folder / "site"
    install = ["install", "-q", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    (about := site / "faulty-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[tfgeval.metrics]\nfaulty = no_such_module:METRIC\n")
    return os.environ | {"PYTHONPATH": str(site)}


def test_the_example_is_short_and_imports_only_tfgeval():
    source = (EXAMPLE / "tint_metric.py").read_text()
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [node.module for node in imports] == ["tfgeval"]
    assert len(source.splitlines()) < 30


def test_an_installed_metric_works_in_every_command(runs, installed, tmp_path, cli):
    options = ["--metrics", "Tint,psnr", "--metric-option", "tint_step=2", "--jobs", "2", "-o", tmp_path]
    command = [sys.executable, "-m", "tfgeval", "score", runs / "plain", runs / "red", *options]
    done = subprocess.run(command, env=installed, capture_output=True, text=True, check=True)
    assert "faulty" in done.stdout + done.stderr

    plain, red = tmp_path / "plain.json", tmp_path / "red.json"
    found = tfgeval.load_result(red)
    real, made = (
        frames_of(runs / "red" / side / "boats.mp4")[:, ::2, ::2] for side in ("reference", "generated")
    )
    gaps = np.abs(real.mean(axis=(1, 2)) - made.mean(axis=(1, 2))).max(axis=1)
    assert found.clips["boats"].metrics["tint"] == pytest.approx(gaps.mean())
    assert found.metrics["tint"].signature == "tint|v1|read1+example_tint1|tint_step=2"
    assert "broken_plugin" in codes(found)

    # The rest works from the files, where the plug-in is not installed.
    status, out, err = cli("gate", red, "--baseline", plain, "--json")
    assert status == 1, err
    assert {check["name"]: check["status"] for check in json.loads(out)["checks"]}["tint"] == "failed"
    assert "tint" in cli("compare", red, plain)[1]
    assert cli("leaderboard", "add", plain, "--board", tmp_path / "board")[0] == 0
    assert "tint" in cli("leaderboard", "show", "--board", tmp_path / "board")[1]
    assert cli("report", plain, red, "-o", tmp_path / "report.html")[0] == 0
    assert "tint" in (tmp_path / "report.html").read_text("utf-8")


@dataclass(frozen=True)  # the decorator is not needed, but people write it
class Level(tfgeval.FrameFeature[tfgeval.Timed]):
    id = "test_level"
    channel: tfgeval.Option[int] = 0

    def extract(self, runtime, frames):
        return tfgeval.Timed(frames.time, [pixels[..., self.channel].mean() for pixels in frames.pixels])


def level(feature=None, **changes):
    declared = {
        "name": "level",
        "summary": "",
        "direction": "none",
        "inputs": (feature or Level("generated"),),
    }
    return tfgeval.Metric(
        **declared | {"measure": lambda found: tfgeval.Rows(found.time, found.value)} | changes
    )


def test_a_parameter_is_never_served_from_the_cache_of_another(runs):
    frames = np.concatenate([frames_of(path) for path in (runs / "red" / "generated").iterdir()])
    for channel in (0, 2):
        result = tfgeval.score(runs / "red", metrics=[level()], metric_options={"channel": str(channel)})
        assert result.metrics["level"].value == pytest.approx(frames[..., channel].mean())


def test_renaming_a_feature_keeps_its_cache_and_signature(runs):
    class Moved(Level):
        def extract(self, runtime, frames):
            raise AssertionError("it was computed again")

    before = tfgeval.score(runs / "plain", metrics=[level()])
    assert tfgeval.score(runs / "plain", metrics=[level(Moved("generated"))]) == before


def test_a_metric_that_fails_is_named_and_stops_no_other(runs):
    class Faulty(Level):
        id = "test_faulty"

        def extract(self, runtime, frames):
            return 1 / 0

    metrics = [
        level(Faulty("generated")),
        level(name="wrong_type", measure=lambda found: 0.5),
        level(name="bad_pool", measure=lambda found: found, pool=lambda clips: clips["none"]),
        "psnr",
    ]
    *broken, psnr = tfgeval.score(runs / "plain", metrics=metrics).metrics.values()
    assert psnr.value > 20
    assert [metric.value for metric in broken] == [None] * 3
    assert "test_faulty failed with ZeroDivisionError" in broken[0].reason
    assert "must return Rows" in broken[1].reason
    assert "bad_pool failed with KeyError" in broken[2].reason


class Scaled(Level):
    id = "test_scaled"

    def weights(self):
        return ("gain",)

    def extract(self, runtime, frames):
        gain = float(runtime.weights.path("gain").read_text())
        return tfgeval.Timed(frames.time, np.full(len(frames.time), gain))


def test_a_metric_brings_its_own_weights_to_workers(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("TFGEVAL_MODELS", str(tmp_path))
    checksum = hashlib.sha256(b"3").hexdigest()
    metric = level(Scaled("generated"), weights={"gain": tfgeval.WeightsFile("gain.txt", checksum)})
    assert "gain.txt" in tfgeval.score(runs / "plain", metrics=metric).metrics["level"].reason
    (tmp_path / "gain.txt").write_text("3")
    found = tfgeval.score(runs / "plain", metrics=metric, jobs=2).metrics["level"]
    assert (found.value, found.signature[-15:]) == (3, f"gain={checksum[:10]}")
    (mine := tmp_path / "mine.txt").write_text("5")
    assert tfgeval.score(runs / "plain", metrics=metric, weights={"gain": mine}).metrics["level"].value == 5


class Nameless(tfgeval.FrameFeature[tfgeval.Timed]):
    pass


class Twin(Level):
    pass


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ([level(name="csim")], {}, "belongs to another metric"),
        ([level(), level()], {}, "Two different metrics"),
        ([level(Nameless("generated"))], {}, "Nameless has no id"),
        ([level(), level(Twin("generated"), name="twin")], {}, "share the id"),
        ([level()], {"chanel": 1}, "Did you mean 'channel'"),
        ([level()], {"channel": "red"}, "channel is 'red'"),
    ],
)
def test_what_would_mix_values_up_is_refused(runs, metrics, options, message):
    with pytest.raises(tfgeval.InputError, match=message):
        tfgeval.score(runs / "plain", metrics=metrics, metric_options=options)


def test_a_wrong_declaration_is_refused():
    with pytest.raises(tfgeval.InputError, match="higher, lower"):
        replace(level(), direction="up")
