from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from reference_model.footage.camera import AHEAD
from reference_model.rendering.windows import MOUTH_WINDOW
from reference_model.talk3d.judges import Judges
from reference_model.talk3d.render import Renderer
from reference_model.talk3d.sampling import first_meeting
from reference_model.talk3d.settings import preset
from reference_model.talk3d.sync import MOUTH_SHAPE
from reference_model.talk3d.tokens import Tokens
from reference_model.talk3d.trainer import Trainer, new_model, own_cues
from reference_model.talk3d.triplane import features_at, plain_features_at
from reference_model.training.perception import best_trunk


@pytest.fixture
def brief():
    return preset("tiny", listening_steps=2, identity_steps=2, motion_steps=4)


def first_frames(model, data, runtime, count=8):
    renderer = Renderer(model, runtime, data=data)
    (shot,) = renderer.shots_of(data.takes("test"), None)
    return np.stack(list(islice(renderer.frames(shot, AHEAD), count)))


def test_the_kernel_equals_torchs_sampler_in_values_and_gradients():
    planes = torch.randn(2, 3, 9, 9, 5, requires_grad=True)
    points, weights = 2.4 * torch.rand(2, 300, 3) - 1.2, torch.randn(2, 300, 5)
    points[0, :2] = torch.tensor([[-1.0], [1.0]])
    found, expected = (read(planes, points) for read in (features_at, plain_features_at))
    torch.testing.assert_close(found, expected)
    slopes = (torch.autograd.grad((side * weights).sum(), planes)[0] for side in (found, expected))
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=0)


def test_rays_meet_a_sloping_bust_where_geometry_says():
    x = (torch.arange(128) + 0.5) / 64 - 1
    bust = (0.3 * x - 0.1).expand(2, 128, 128)
    origin = torch.tensor([[[0.5, -4.0, 0.2]]])
    directions = torch.nn.functional.normalize(torch.rand(1, 50, 3) - 0.5 - origin, dim=-1)
    met = origin + first_meeting(bust, origin, directions)[..., None] * directions
    torch.testing.assert_close(met[..., 1], 0.3 * met[..., 0] - 0.1, atol=1e-4, rtol=0)


def test_it_learns_the_face_and_takes_no_real_pixel_or_lip_point(talk3d, prepared, avist_runtime):
    made = first_frames(talk3d, prepared, avist_runtime)
    real = prepared.pictures[prepared.rows("test")[:8]].astype(float)
    assert np.square(made - real).mean() < real.var((0, 1, 2)).mean() / 10
    names = ("pictures", "regions", "necks", "lips", "depths", "plate")
    blank = replace(prepared, **{name: np.zeros_like(getattr(prepared, name)) for name in names})
    assert np.array_equal(first_frames(talk3d, blank, avist_runtime), made)
    other_sound = replace(prepared, speech=prepared.speech[::-1])
    assert not np.array_equal(first_frames(talk3d, other_sound, avist_runtime), made)
    assert any(talk3d.glob("previews/*-attention.png"))


@pytest.mark.parametrize("on", [True, False])
@pytest.mark.parametrize("token", ["eye", "rotation", "landmark"])
def test_a_switch_decides_whether_its_token_counts(token, on, prepared, brief):
    tokens, cues = Tokens(brief.changed(**{f"{token}_token": on})), own_cues(prepared, np.array([40]))
    other = replace(cues, others=cues.others | {token: cues.others[token] + 0.5})
    assert torch.equal(tokens(cues), tokens(other)) != on


@pytest.mark.parametrize("sync_loss", [True, False])
def test_the_second_stage_moves_neither_the_identity_nor_the_sync_network(
    sync_loss, prepared, brief, avist_runtime
):
    settings = brief.changed(sync_loss=sync_loss)
    model = new_model(prepared, settings, "cpu")
    trainer = Trainer(model, prepared, Judges(settings, None, avist_runtime), {})

    def moved(steps):
        before = {name: value.clone() for name, value in model.state_dict().items()}
        assert all(("sync" in trainer.step(step)) == (sync_loss and step >= 2) for step in steps)
        return {name.split(".")[0] for name, now in model.state_dict().items() if not now.equal(before[name])}

    always = {"decoder", "density", "appearance", "enlarge"}
    assert moved([0, 1]) == always | {"identity", "wall"}
    assert moved([2, 3]) == always | {"tokens", "deltaplane"}


def test_the_sync_network_learns_to_tell_the_right_sound_from_a_wrong_one(prepared, brief):
    model, rows = new_model(prepared, brief.changed(listening_steps=100), "cpu"), prepared.rows("train")
    speech, mouths = own_cues(prepared, rows).speech, MOUTH_WINDOW.cut_real(prepared, rows, MOUTH_SHAPE)
    right, wrong = (model.sync(model.tensor(np.roll(speech, late, 0)), mouths) for late in (0, 20))
    assert right < wrong / 2


def test_the_paper_preset_takes_steps_of_both_stages_with_every_loss(prepared, avist_runtime, need):
    need("vgg16", "dinov2")
    settings = preset("paper", listening_steps=1, frames=1)
    judges = Judges(settings, best_trunk(avist_runtime.weights), avist_runtime)
    trainer = Trainer(new_model(prepared, settings, "cpu"), prepared, judges, {})
    first, second = trainer.step(0), trainer.step(settings.identity_steps)
    assert {"depth", "symmetry"} <= set(first) and {"mouth", "sync", "lpips", "identity"} <= set(second)
    assert np.isfinite([*first.values(), *second.values()]).all()
    made, real = torch.rand(1, 3, 40, 40, requires_grad=True), torch.rand(1, 3, 40, 40)
    for loss in judges.losses(*[(made, real)] * 3, np.random.default_rng(0)).values():
        assert torch.autograd.grad(loss, made)[0].any()
