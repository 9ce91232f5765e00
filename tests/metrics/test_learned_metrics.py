"""LPIPS, FID and KID against the field's packages, on seeded weights in the makers' formats."""

import lpips as upstream_lpips
import numpy as np
import pytest
import torch
import torchvision
from pytorch_fid import inception as upstream_inception
from pytorch_fid.fid_score import calculate_frechet_distance
from torchmetrics.image.kid import poly_mmd

import tfgeval
from tests.footage import MADE, REAL, frames_of, save_frames
from tfgeval.features.base import Timed
from tfgeval.features.picture.embeddings import clip_sets
from tfgeval.metrics import kid as kid_module
from tfgeval.metrics.catalogue import catalogue
from tfgeval.metrics.fid import fid
from tfgeval.metrics.kid import kid
from tfgeval.metrics.lpips import lpips
from tfgeval.networks import inception
from tfgeval.networks.on_torch import Batches
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::DeprecationWarning", "ignore:Matrix is"
)


def planes(frames):
    return torch.from_numpy(np.ascontiguousarray(frames)).permute(0, 3, 1, 2) / 255


@pytest.fixture(scope="module")
def clips():
    """Five frames a side, small and not square, far enough apart to differ."""
    return [np.ascontiguousarray(frames_of(path)[10:60:10, 90:220, 100:197]) for path in (REAL, MADE)]


def scored(folder, real, made, metrics, weights, **options):
    sides = save_frames(folder / "made", made), save_frames(folder / "real", real)
    return tfgeval.score(*sides, metrics=metrics, weights=weights, **options)


@pytest.mark.parametrize(
    ("metric", "trunk", "entry"), [("lpips", "alex", "alexnet"), ("lpips_vgg", "vgg", "vgg16")]
)
def test_lpips_equals_the_package_frame_by_frame(tmp_path, clips, metric, trunk, entry):
    torch.manual_seed(0)
    package = upstream_lpips.LPIPS(net=trunk, pnet_rand=True, verbose=False)
    state = {f"features.{key.split('.', 1)[1]}": tensor for key, tensor in package.net.state_dict().items()}
    torch.save(state, weights := tmp_path / "trunk.pth")
    real, made = clips

    def expected(one, other):
        with torch.no_grad():
            return pytest.approx(
                package(planes(one), planes(other), normalize=True).flatten().tolist(), rel=1e-4
            )

    ours = scored(tmp_path, real, made, metric, {entry: weights}).rows[metric]["made"].value
    assert ours == expected(real, made)
    assert ours != expected(real[..., ::-1], made[..., ::-1])
    assert ours != expected(real, np.roll(made, 1, axis=0))
    runtime = Runtime(Weights({entry: weights}), "cpu")
    assert [lpips(real[0], made[0], runtime, trunk)] == expected(real[:1], made[:1])
    if trunk == "vgg":
        strided = scored(tmp_path, real, made, metric, {entry: weights}, vgg_stride=2, batch_size=3)
        assert strided.rows[metric]["made"].value == ours[::2]
        assert "vgg_stride=2" in strided.metrics[metric].signature


def frechet(one, other):
    return calculate_frechet_distance(
        *(x for s in (one, other) for x in (s.mean(0), np.cov(s, rowvar=False)))
    )


@pytest.fixture(params=["inception", "inception_tv"])
def package_inception(request, tmp_path, monkeypatch, clips):
    """pytorch-fid's own module on seeded weights, and the checkpoint that it would have downloaded."""
    torch.manual_seed(0)
    made = torchvision.models.inception_v3(num_classes=1008, aux_logits=False, init_weights=False)
    monkeypatch.setattr(upstream_inception, "_inception_v3", lambda **arguments: made)
    monkeypatch.setattr(upstream_inception, "load_state_dict_from_url", lambda *a, **k: made.state_dict())
    package = upstream_inception.InceptionV3(use_fid_inception=request.param == "inception")
    for module in package.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.bias.data.fill_(1)  # mostly past the ReLU's bend, or a random network is chaotic
    with torch.no_grad():
        package.train()(planes(np.concatenate([clips[0][:2], 255 - clips[1][:1]])))
    torch.save(made.state_dict(), tmp_path / "inception.pth")
    return request.param, package.eval(), tmp_path / "inception.pth"


def test_fid_and_kid_equal_the_packages_stage_by_stage(tmp_path, clips, package_inception):
    entry, package, weights = package_inception
    real, made = clips[0][:3], clips[1][:3]

    def features(frames):
        with torch.no_grad():
            return package(planes(frames))[0].flatten(1).double().numpy()

    of_real, of_made = features(real), features(clips[1][:4])
    runtime = Runtime(Weights({entry: weights}), "cpu")
    ours = runtime.run(inception.NETWORKS[entry], real)[0]
    np.testing.assert_allclose(ours, of_real, atol=1e-3)
    assert np.abs(ours[:1] - features(real[:1, ..., ::-1])).max() > 0.1
    on_torch = Batches(inception.NETWORKS[entry], weights, "cpu")([real[:1]])[0]
    np.testing.assert_allclose(on_torch, of_real[:1], atol=1e-3)

    ending = entry.removeprefix("inception")
    result = scored(tmp_path, real, made, f"fid{ending},kid{ending}", {entry: weights})
    basis = np.linalg.svd(np.concatenate([of_real, of_made]), full_matrices=False)[
        2
    ].T  # a rotation: same FID
    assert result.metrics[f"fid{ending}"].value == pytest.approx(
        frechet(of_real @ basis, of_made[:3] @ basis), 1e-3
    )
    assert result.metrics[f"fid{ending}"].value != pytest.approx(
        frechet(of_real @ basis, of_made[1:] @ basis), 1e-2
    )
    mmd = poly_mmd(torch.from_numpy(of_real), torch.from_numpy(of_made[:3])).item()
    assert result.metrics[f"kid{ending}"].value == pytest.approx(mmd, rel=1e-3, abs=1e-5)
    assert result.metrics[f"fid{ending}"].count == 3


def two_sets(real, made, dimensions=12, seed=0):
    random = np.random.default_rng(seed)
    mixing = random.normal(size=(dimensions, dimensions))
    return random.normal(size=(real, dimensions)), random.normal(0.3, size=(made, dimensions)) @ mixing


@pytest.mark.parametrize("sizes", [(200, 300), (8, 300), (5, 7), (2, 2), (3000, 13)])
def test_fid_equals_the_formula_at_any_number_of_frames(sizes):
    real, made = two_sets(*sizes)
    assert fid(real, made) == pytest.approx(frechet(real, made), rel=1e-5)
    assert fid(real, real) == pytest.approx(0, abs=1e-9)


def test_kid_equals_torchmetrics_and_stays_unbiased_in_blocks(monkeypatch):
    real, made = two_sets(600, 600)
    whole = poly_mmd(torch.from_numpy(real), torch.from_numpy(made)).item()
    assert kid(real, made) == pytest.approx(whole)
    monkeypatch.setattr(kid_module, "BLOCK", 200)
    assert kid(real, made) == pytest.approx(whole, rel=0.1)


@pytest.mark.parametrize("distance", [fid, kid])
def test_one_frame_has_no_distribution(distance):
    with pytest.raises(tfgeval.Unmeasurable, match="2 frames"):
        distance(*two_sets(1, 5))


@pytest.mark.parametrize(("name", "distance"), [("fid", fid), ("kid", kid)])
def test_rows_average_to_the_value_and_match_the_jackknife(name, distance):
    real, made = two_sets(300, 300, dimensions=4)
    time = np.arange(150) / 25
    clips = {
        clip: clip_sets(Timed(time, real[part]), Timed(time, made[part]), None)
        for clip, part in {"a": slice(150), "b": slice(150, None)}.items()
    }
    rows = np.concatenate([rows.value for rows in catalogue()[name].pool(clips).rows.values()])
    value = distance(real, made)
    assert rows.mean() == pytest.approx(value)
    pseudo = [
        300 * value - 299 * distance(np.delete(real, i, 0), np.delete(made, i, 0)) for i in range(0, 300, 6)
    ]
    assert np.abs(rows[::6] - pseudo).mean() < 0.05 * np.std(pseudo)
