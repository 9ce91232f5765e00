import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from reference_model.avist import animation
from reference_model.avist.backends import BACKENDS
from reference_model.avist.batches import Sampler
from reference_model.avist.learner import Objective
from reference_model.avist.losses import PatchLoss
from reference_model.avist.surface import surface_errors
from reference_model.avist.trainer import Trainer, new_model
from reference_model.footage.dataset import DEPTH_UNIT
from reference_model.footage.masks import HEAD
from reference_model.prepare import Preparation, prepare
from reference_model.render import Renderer
from reference_model.rendering.runs import back_and_forth
from reference_model.settings import Settings, preset
from reference_model.train import train
from reference_model.training import checkpoint
from reference_model.training.perception import best_trunk, lpips_loss
from tfgeval.errors import InputError
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound

GATE = Path(__file__).parents[2] / "examples" / "avist_gate"


@pytest.fixture(autouse=True)
def running():
    with BACKENDS["numba"].running():
        yield


@pytest.fixture
def renderer(trained, avist_runtime):
    return Renderer(trained, avist_runtime)


@pytest.fixture
def brief(tiny):
    return tiny.changed(
        coarse_steps=17, fine_steps=3, checkpoint_steps=10, listening_steps=2, rays=128, fine_rays=64
    )


def first_frames(renderer, data, count=12):
    (take,) = data.takes("test")
    frames = animation.animate(renderer.model, data, take.rows, data.hearing(take), renderer.runtime.weights)
    return np.stack(list(islice(frames, count)))


def trainer_of(data, settings, depth_bias=None):
    sampler = Sampler(data, settings, depth_bias)
    return Trainer(new_model(data, sampler, settings, BACKENDS["numba"], "cpu"), sampler)


def test_the_worked_example_passes_its_gate_and_a_broken_model_fails(prepared, trained, cli, tmp_path):
    def gate(model):
        run, result = tmp_path / "run", tmp_path / "result.json"
        assert cli("avist", "render", model, "-o", run)[0] == 0
        fixed = ["--ref", GATE / "reference", "--protocol", GATE / "protocol.toml"]
        assert cli("score", run, *fixed, "-o", result)[0] == 0
        return cli("gate", result, "--baseline", GATE / "baseline.json", "--rules", GATE / "rules.toml")

    status, said, error = gate(trained)
    assert status == 0, said + error
    assert "real torso" in (tmp_path / "result.json").read_text()
    assert json.loads((tmp_path / "run" / "timing.json").read_text())["fps"] > 0
    (reference,) = (tmp_path / "run" / "reference").iterdir()
    assert np.array_equal([frame.pixels for frame in Clip(reference).frames()], prepared.pictures[-110:])

    broken = ["--set", "coarse_steps=20", "--set", "fine_steps=0", "--set", "listening_steps=0"]
    assert (
        cli("avist", "train", prepared.folder, "-o", tmp_path / "broken", "--preset", "tiny", *broken)[0] == 0
    )
    assert gate(tmp_path / "broken")[0] == 1


def test_the_real_mouth_jaw_and_neck_of_the_test_frames_change_no_pixel(renderer, prepared):
    random, rows = np.random.default_rng(0), prepared.rows("test")
    names = ("pictures", "regions", "necks", "lips", "depths")
    changed = {name: np.array(getattr(prepared, name)) for name in names}
    for name in names[1:]:
        changed[name][rows] = random.integers(4, size=changed[name][rows].shape)
    for row in rows:
        left, right = prepared.lips[row, -2:, 0].astype(int)
        changed["pictures"][row, :, left - 2 : right + 3] ^= 128
        changed["pictures"][row][prepared.regions[row] >= HEAD] = 0
    usual = first_frames(renderer, prepared)
    assert np.array_equal(first_frames(renderer, replace(prepared, **changed)), usual)
    assert np.array_equal(usual[:, -1, 0], prepared.pictures[rows[:12], -1, 0])


def test_the_speech_gain_scales_what_the_sound_does_to_the_face(renderer, prepared):
    def moved(gain):
        renderer.model.settings = renderer.model.settings.changed(speech_gain=gain)
        backwards = replace(prepared, speech=prepared.speech[::-1])
        return np.abs(
            first_frames(renderer, prepared, 4) - first_frames(renderer, backwards, 4).astype(int)
        ).sum()

    assert 0 == moved(0) < moved(0.5) < moved(1.5)


def test_feedback_starts_at_the_mean_follows_the_rendered_lips_and_holds_on_a_miss(
    renderer, prepared, monkeypatch
):
    fed, seen, picture, track = [], [], renderer.model.picture, animation.FaceTracker.track

    def missing_the_third(tracker, image):
        seen.append(image)
        return None if len(seen) == 3 else track(tracker, image)

    monkeypatch.setattr(
        renderer.model, "picture", lambda *given: fed.append(given[2].lips[0]) or picture(*given)
    )
    monkeypatch.setattr(animation.FaceTracker, "track", missing_the_third)
    frames = first_frames(renderer, prepared, 5)
    assert np.array_equal(seen, frames)
    assert np.array_equal(fed[0], renderer.model.mean_lips)
    assert [np.array_equal(fed[i], fed[i + 1]) for i in range(4)] == [False, False, True, False]


@pytest.mark.parametrize("on", [True, False])
@pytest.mark.parametrize(("switch", "cue"), [("feedback", "lips"), ("event_gate", "events")])
def test_a_switch_decides_whether_its_cue_counts(switch, cue, on, prepared, brief):
    trainer = trainer_of(prepared, brief.changed(**{switch: on}))
    drive = trainer.sampler.drive(np.array([50]), np.random.default_rng(0))
    other = replace(drive, **{cue: getattr(drive, cue) + 0.5})
    assert torch.equal(trainer.model.controls(drive), trainer.model.controls(other)) != on


def test_the_depth_loss_moves_the_density_towards_the_labels(prepared, brief):
    def surface(bias):
        trainer = trainer_of(prepared, brief.changed(shell=0.15, rays=256), np.full((96, 96), bias))
        field, random = trainer.model.field, np.random.default_rng(0)
        for number in range(40):
            trainer.learner.study_pixels(trainer.sampler.coarse(random), Objective(0, depth=1000))
            trainer.learner.descend([1e-2, 1e-2, 0, 0, 0], number)
        depths = torch.linspace(-0.45, -0.05, 60)
        points = torch.stack([torch.full((60,), 0.58), depths + 0.5, torch.full((60,), 0.44)])
        controls = trainer.model.controls(trainer.sampler.drive(np.array([9]), random))
        density = field.density(points, controls, torch.zeros(60, dtype=torch.long))
        return torch.exp(-(density * 0.4 / 60).cumsum(0)).sum().item() * 0.4 / 60

    assert surface(0.08) > surface(-0.08) + 0.04


def test_the_surface_errors_grow_when_the_labels_are_moved(renderer, prepared):
    def errors(shift):
        depths = np.where(prepared.depths > 0, prepared.depths + shift / DEPTH_UNIT, 0)
        return surface_errors(renderer.model, replace(prepared, depths=depths), prepared.rows("test")[5])

    (depth, side), (far_depth, far_side), (farther_depth, _) = map(errors, (0, 0.21, 0.28))
    assert depth < 10 < far_depth
    assert farther_depth - far_depth == pytest.approx(100 * 0.07 / 0.7, abs=0.01)
    assert side > far_side + 3


def test_without_depth_the_labels_are_no_loss(prepared, brief):
    assert "depth" in trainer_of(prepared, brief).step(0)
    assert "depth" not in trainer_of(prepared, brief.changed(depth=False)).step(0)


def test_an_interrupted_training_resumes_to_the_same_bits(prepared, brief, avist_runtime, tmp_path):
    def interrupt(stage, done, total):
        if done == 13:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(prepared, tmp_path / "twice", brief, avist_runtime, progress=interrupt)
    assert checkpoint.read(tmp_path / "twice", Settings).card.step == 10
    for name in ("twice", "once"):
        train(prepared, tmp_path / name, brief, avist_runtime)
    twice, once = (checkpoint.read(tmp_path / name, Settings).weights for name in ("twice", "once"))
    assert all(torch.equal(twice[name], once[name]) for name in once)
    assert {"curves.csv", "curves.png", "previews"} <= {path.name for path in (tmp_path / "once").iterdir()}
    with pytest.raises(InputError, match="differs in seed"):
        train(prepared, tmp_path / "once", brief.changed(seed=1), avist_runtime)
    with pytest.raises(InputError, match="differs in data"):
        train(prepared, tmp_path / "once", brief, avist_runtime, depth_bias=np.ones((96, 96)))


@pytest.mark.parametrize("damaged", ["field.colour.weights.1", "field.triplane.table"])
def test_a_diverging_loss_stops_and_keeps_the_checkpoint(
    damaged, prepared, brief, avist_runtime, tmp_path, monkeypatch
):
    step = Trainer.step

    def spoiling(trainer, number):
        if number == 12:
            trainer.model.get_parameter(damaged).data.fill_(torch.nan)
        return step(trainer, number)

    monkeypatch.setattr(Trainer, "step", spoiling)
    with pytest.raises(InputError, match=r"diverged at step 13.*step 10 is kept"):
        train(prepared, tmp_path, brief, avist_runtime)
    saved = checkpoint.read(tmp_path, Settings)
    assert saved.card.step == 10 and saved.weights[damaged].isfinite().all()


def test_both_back_ends_render_one_model_alike(renderer, trained, prepared):
    plain = Renderer(trained, renderer.runtime, backend="torch")
    difference = first_frames(plain, prepared, 1) - first_frames(renderer, prepared, 1).astype(int)
    assert np.abs(difference).mean() < 0.01


def test_other_audio_gives_a_cross_driven_run_of_its_length(renderer, takes, tmp_path):
    write_sound(tmp_path / "a b é.wav", read_sound(takes / "boats.mp4", 1, 0.5))
    renderer.speak(tmp_path / "run", [tmp_path / "a b é.wav"])
    assert len(list(Clip(tmp_path / "run" / "generated" / "a b é.mp4").frames())) == 13
    assert 'task = "cross-driven"' in (tmp_path / "run" / "run.toml").read_text()
    assert not (tmp_path / "run" / "reference").exists()
    assert back_and_forth(np.arange(3), 7).tolist() == [0, 1, 2, 1, 0, 1, 2]


def test_the_paper_preset_takes_steps_of_both_stages_at_450_px(takes, avist_runtime, need, tmp_path):
    need("vgg16")
    data = prepare(takes / "apples.mp4", tmp_path, Preparation(1, 450), avist_runtime)
    trainer = trainer_of(data, preset("paper"))
    assert (trainer.coarse_steps, trainer.fine_steps) == (15 * 75, 5 * 75)
    trainer.patch_loss = PatchLoss(lpips_loss(best_trunk(avist_runtime.weights), avist_runtime))
    with trainer.model.backend.running():
        steps = [trainer.step(number) for number in (0, trainer.coarse_steps, trainer.coarse_steps + 1)]
    assert [sorted(step) for step in steps] == [
        ["colour", "depth", "total"],
        *[["colour", "lpips", "total"]] * 2,
    ]
    assert all(0 < step["total"] < 1 for step in steps)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--preset", "cpuu"], "Did you mean 'cpu'"),
        (["--set", "rais=3"], "Did you mean 'rays'"),
        (["--set", "rays=many"], "rays"),
        (["--set", "rays"], "KEY=VALUE"),
        (["--backend", "tinycudann", "--device", "cpu"], "needs a GPU"),
    ],
)
def test_bad_options_are_named(arguments, message, prepared, cli, tmp_path):
    status, _, error = cli("avist", "train", prepared.folder, "-o", tmp_path, *arguments)
    assert (status, message in error) == (2, True)


def test_a_damaged_model_is_named(trained, cli, tmp_path):
    (tmp_path / checkpoint.FILE).write_bytes((trained / checkpoint.FILE).read_bytes()[:50_000])
    status, _, error = cli("avist", "render", tmp_path, "-o", tmp_path / "run")
    assert (status, "is damaged" in error) == (2, True)


def test_a_training_never_replaces_other_peoples_curves(prepared, cli, tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    status, _, error = cli("avist", "train", prepared.folder, "-o", tmp_path, "--preset", "tiny")
    assert (status, "belongs to no model" in error, (tmp_path / "curves.csv").read_text()) == (
        2,
        True,
        "mine",
    )


def test_a_run_never_replaces_the_prepared_data(trained, prepared, cli):
    status, _, error = cli("avist", "render", trained, "-o", prepared.folder)
    assert (status, "holds other files" in error) == (2, True)


def test_a_model_of_release_0_1_0_opens_whole_and_renders(prepared, avist_runtime, tmp_path):
    """The header and the tensors' names and shapes are those of a real file. The numbers are not kept."""
    stored = json.loads(Path(__file__).with_name("released_model.json").read_text())
    card = stored["card"] | {"data": str(prepared.folder), "data_digest": prepared.manifest.digest}
    tensors = {name: np.ones(shape, kind) for name, (kind, *shape) in stored["tensors"].items()}
    safetensors.numpy.save_file(tensors, tmp_path / checkpoint.FILE, {"card": json.dumps(card)})
    renderer = Renderer(tmp_path, avist_runtime)
    read = renderer.card.model_dump()
    assert read.pop("settings").items() >= card.pop("settings").items() and read.items() >= card.items()
    assert first_frames(renderer, prepared, 1).shape == (1, 96, 96, 3)
