"""What all three generators must do alike."""

import csv
from importlib import import_module

import av
import numpy as np
import pytest
import torch

import tfgeval
from reference_model.experiment import CCLCAP, TALK3D
from reference_model.footage.camera import DISTANCE, FRONTAL, Camera, View
from reference_model.training import checkpoint
from tfgeval.errors import InputError
from tfgeval.experiments.plan import Basis, cells_of
from tfgeval.experiments.protocol import load_experiment
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound

FIXTURES = {"avist": "trained", "talk3d": "talk3d", "cclcap": "cclcap"}


@pytest.fixture
def model_of(request):
    return lambda generator: request.getfixturevalue(FIXTURES[generator])


@pytest.fixture(params=["talk3d", "cclcap"])
def brief(request, source):
    """A generator's `train`, and settings for nine steps. The second stage begins with the fifth."""
    changes = {
        "talk3d": {"listening_steps": 2, "identity_steps": 4, "motion_steps": 5},
        "cclcap": {"source": str(source), "voice_steps": 4, "lip_steps": 5},
    }[request.param]
    settings = import_module(f"reference_model.{request.param}.settings")
    train = import_module(f"reference_model.{request.param}.train").train
    return train, settings.preset("tiny", checkpoint_steps=3, **changes)


def comment_of(path):
    with av.open(str(path)) as file:
        return file.metadata.get("comment", "")


@pytest.mark.parametrize("generator", FIXTURES)
def test_what_is_made_is_marked_as_synthetic(generator, model_of, takes, cli, tmp_path):
    write_sound(speech := tmp_path / "hello.wav", read_sound(takes / "boats.mp4", 1, 0.6))
    run = tmp_path / "run"
    assert cli(generator, "render", model_of(generator), "-o", run, "--audio", speech)[0] == 0
    assert comment_of(run / "generated" / "hello.mp4").startswith("Synthetic")
    converted = not np.array_equal(read_sound(run / "audio" / "hello.wav"), read_sound(speech))
    assert comment_of(run / "audio" / "hello.wav").startswith("Synthetic") == converted
    assert converted == (generator == "cclcap")
    assert ("latency" in (run / "timing.json").read_text()) == (generator != "cclcap")


@pytest.mark.parametrize("generator", ["avist", "talk3d"])
def test_the_measured_turn_follows_the_one_asked_for(generator, model_of, cli, tmp_path):
    assert cli(generator, "render", model_of(generator), "-o", tmp_path, "--yaw", -15, "--pitch", 20)[0] == 0
    result = tfgeval.score(tmp_path, metrics="yaw_turn,pitch_turn")
    assert result.task == "novel-view" and result.metrics["yaw_turn"].count == result.clips["paper"].frames
    assert result.metrics["yaw_turn"].value == pytest.approx(-15, abs=5)
    assert 3 < result.metrics["pitch_turn"].value < 20  # even full models show only about 60% of it
    assert not comment_of(tmp_path / "reference" / "paper.mp4")


def test_a_view_turns_the_nose_about_the_middle_of_the_head():
    ahead = np.column_stack([FRONTAL, (0, -DISTANCE, 0)])
    points = np.array([(0, 0, 0), (0, -1e-3, 0)])
    (middle, right), (_, up) = (Camera(0, 4000).project(v.of(ahead), points) for v in (View(30), View(0, 30)))
    assert middle == pytest.approx([0, 0, DISTANCE], abs=1e-3)
    assert [*right[:2], *up[:2]] == pytest.approx([0.5, 0, 0, -0.5], abs=1e-3)


@pytest.mark.parametrize("generator", ["avist", "talk3d"])
@pytest.mark.parametrize("angle", [("--yaw", 46), ("--pitch", -31), ("--yaw", "nan")])
def test_an_angle_out_of_range_is_refused(generator, angle, cli, tmp_path):
    status, _, error = cli(generator, "render", tmp_path, "-o", tmp_path / "run", *angle)
    assert (status, "Give -" in error) == (2, True)


@pytest.mark.parametrize("generator", ["talk3d", "cclcap"])
def test_input_of_the_wrong_kind_is_named(generator, model_of, trained, takes, source, cli, tmp_path):
    def problem(*command):
        status, _, error = cli(generator, *command, "-o", tmp_path / "out")
        assert status == 2 and not (tmp_path / "out").exists()
        return error

    write_sound(tmp_path / "quiet.wav", np.zeros(16000))
    assert "is silent" in problem("render", model_of(generator), "--audio", tmp_path / "quiet.wav")
    assert "holds a model of avist" in problem("render", trained)
    assert "holds no prepared data" in problem(
        "train", takes, *["--source", source] * (generator == "cclcap")
    )


def test_an_interrupted_training_resumes_to_the_same_bits(brief, prepared, avist_runtime, tmp_path):
    def interrupt(stage, done, total):
        if done in stops:
            stops.remove(done)
            raise KeyboardInterrupt

    (train, settings), stops = brief, [4, 8]
    for _ in range(len(stops)):
        with pytest.raises(KeyboardInterrupt):
            train(prepared, tmp_path / "thrice", settings, avist_runtime, progress=interrupt)
    assert checkpoint.read(tmp_path / "thrice", type(settings)).card.step == 6
    for name in ("thrice", "once"):
        train(prepared, tmp_path / name, settings, avist_runtime)
    thrice, once = (checkpoint.read(tmp_path / name, type(settings)).weights for name in ("thrice", "once"))
    assert all(torch.equal(thrice[name], once[name]) for name in once)
    with pytest.raises(InputError, match="differs in seed"):
        train(prepared, tmp_path / "once", settings.changed(seed=1), avist_runtime)


def test_a_diverging_training_keeps_its_checkpoint(brief, prepared, avist_runtime, tmp_path, monkeypatch):
    train, settings = brief
    kind = import_module(f"reference_model.{settings.generator}.trainer").Trainer
    step = kind.step

    def spoiling(trainer, number):
        for parameter in trainer.model.parameters() if number == 3 else ():
            parameter.data.fill_(torch.nan)
        return step(trainer, number)

    monkeypatch.setattr(kind, "step", spoiling)
    with pytest.raises(InputError, match=r"diverged at step 4.*step 3 is kept"):
        train(prepared, tmp_path, settings, avist_runtime)
    assert all(value.isfinite().all() for value in checkpoint.read(tmp_path, type(settings)).weights.values())


def test_views_share_a_model_and_a_sources_content_is_in_the_key(source, tmp_path):
    def keys(name, system, **settings):
        cells = cells_of(load_experiment(name, settings=settings), system)
        return [Basis("data", "test", "scores", "noise").keys(cell) for cell in cells]

    views = keys("novel-view", TALK3D)
    assert (len({key.model for key in views}), len({key.run for key in views})) == (2, 14)
    with pytest.raises(InputError, match="--source"):
        keys("cclcap-ablation", CCLCAP)
    voices = []
    for name in ("APPLES.WAV", "BOATS.WAV"):
        (tmp_path / "a.wav").write_bytes((source / name).read_bytes())
        voices.append(set(keys("cclcap-ablation", CCLCAP, source=str(tmp_path))))
    assert not voices[0] & voices[1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('system = "talk3d"\n[[grid]]\nyaw = [60]', "takes -45 to 45"),
        ('system = "mine.toml"\n[[grid]]\nsnr = [0]', "nknown system"),
    ],
)
def test_a_protocol_cannot_ask_too_much(lines, message, prepared, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text('name = "Mine"\ncommand = ["touch", "{audio}", "{output}"]')
    (tmp_path / "p.toml").write_text(f'metrics = ["psnr"]\n{lines}')
    status, _, error = cli("experiment", "run", "p.toml", "--data", prepared.folder, "-o", "out")
    assert (status, message in error) == (2, True)


def test_an_experiment_renders_talk3d_from_the_side(prepared, cli, tmp_path):
    (tmp_path / "side.toml").write_text(
        'system = "talk3d"\nschedule = "tiny"\nseeds = [0]\ntest_seconds = 1\nmetrics = ["yaw_turn"]\n'
        "settings = { listening_steps = 0, motion_steps = 0 }\n[[grid]]\nyaw = [15]"
    )
    status, _, error = cli(
        "experiment", "run", tmp_path / "side.toml", "--data", prepared.folder, "-o", tmp_path
    )
    assert status == 0, error
    (row,) = csv.DictReader((tmp_path / "side" / "table.csv").read_text().splitlines())
    assert float(row["value"]) == pytest.approx(15, abs=6)
