import json

import numpy as np
import pytest

import tfgeval
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.meshes import vertex_errors
from tfgeval.features.meshes.vertex_errors import dynamics, lip_errors, paired, read_template

LIPS, UPPER = np.array([1, 4, 7]), np.arange(10, 20)


@pytest.fixture
def template():
    return np.random.default_rng(0).normal(0, 0.05, (20, 3))


@pytest.fixture
def real(template):
    return template + np.random.default_rng(1).normal(0, 2e-4, (60, 20, 3)).cumsum(axis=0)


@pytest.fixture
def run(tmp_path, template, real):
    """`run(generated)` writes a run and returns the arguments that score it."""

    def run(generated):
        for side, sequence in (("reference", real), ("generated", generated)):
            (tmp_path / side).mkdir(exist_ok=True)
            np.save(tmp_path / side / "a.npy", sequence)
        (tmp_path / "lips.txt").write_text("1, 4, 7")
        np.save(tmp_path / "upper.npy", UPPER)
        np.save(tmp_path / "neutral.npy", template)
        return [
            *("score", tmp_path, "--protocol", "mesh", "--json", "--lip-vertices", tmp_path / "lips.txt"),
            *("--upper-vertices", tmp_path / "upper.npy", "--template", tmp_path / "neutral.npy"),
        ]

    return run


def files(folder, real, made):
    np.save(folder / "real.npy", real)
    np.save(folder / "made.npy", made)
    return folder / "real.npy", folder / "made.npy"


def test_lve_is_torchmetrics(real, monkeypatch):
    import torch
    from torchmetrics.functional.multimodal import lip_vertex_error

    monkeypatch.setattr(vertex_errors, "BLOCK_POINTS", 20)
    made = real[::-1].copy()
    expected = lip_vertex_error(torch.from_numpy(made), torch.from_numpy(real), LIPS.tolist())
    assert lip_errors(real, made, LIPS).mean() == pytest.approx(float(expected))


def test_dynamics_is_the_deviation_of_the_squared_displacement(real, template, monkeypatch):
    monkeypatch.setattr(vertex_errors, "BLOCK_POINTS", 70)
    expected = np.mean([np.std(((real[:, v] - template[v]) ** 2).sum(axis=1)) for v in UPPER])
    assert dynamics(real, template, UPPER) == pytest.approx(expected, rel=1e-9)
    swing = np.array([[[0, 0, 0]], [[0, 2, 0]]])  # squared displacements of 0 and 4
    assert dynamics(swing, np.zeros((1, 3)), np.array([0])) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda real: real[:, :19], "19 vertices but .* has 20"),
        (lambda real: real * 1000, r"1e\+03 times the size"),
        (lambda real: real[::2], "another frame rate"),
    ],
)
def test_meshes_that_do_not_belong_together_are_refused(tmp_path, real, change, message):
    with pytest.raises(InputError, match=message):
        paired(*files(tmp_path, real, change(real)), 0)


def test_a_short_or_shifted_sequence_keeps_its_common_frames(tmp_path, real):
    for made, shift in ((real[:30], 0), (real[3:], 3), (np.r_[real[:2], real], -2)):
        first, second, _ = paired(*files(tmp_path, real, made), shift)
        assert np.array_equal(first, second) and len(first) == min(len(made), 60)


def test_a_broken_frame_is_not_skipped(real):
    made = real.copy()
    made[7, 4, 1] = np.nan
    with pytest.raises(Unmeasurable, match="frame 7"):
        lip_errors(real, made, LIPS)


def test_templates_in_each_form(tmp_path, template):
    lines = [f"v {x} {y} {z} 0.5 0.5 0.5\r\nvt 0 0\r\nvn 0 0 1" for x, y, z in template]
    (tmp_path / "t.OBJ").write_text("\r\n".join(["# head", *lines, "f 1 2 3"]))
    assert np.array_equal(read_template(tmp_path / "t.OBJ"), template)
    for form in (template, template[None], template.ravel()):
        np.save(tmp_path / "t.npy", form)
        assert np.array_equal(read_template(tmp_path / "t.npy"), template)


@pytest.mark.parametrize(
    "content", [np.array([{"a": 1}]), np.zeros((4, 5, 3)), np.zeros(7), np.array(["1"] * 3)]
)
def test_what_is_no_template_is_refused(tmp_path, content):
    np.save(tmp_path / "t.npy", content, allow_pickle=True)
    with pytest.raises(InputError, match="not one mesh"):
        read_template(tmp_path / "t.npy")


def test_the_mesh_protocol(cli, run, real, template):
    status, out, _ = cli(*run((template + (real - template) / 2).reshape(60, -1)))
    found = json.loads(out)["metrics"]
    assert status == 0
    assert found["lve"]["value"] == pytest.approx(((real - template)[:, LIPS] ** 2).sum(2).max(1).mean() / 4)
    assert found["fdd"]["value"] == pytest.approx(0.75 * dynamics(real, template, UPPER))


def test_the_command_names_another_topology(cli, run, real):
    status, out, err = cli(*run(real[:, :19]))
    assert status == 2 and "19 vertices" in out + err


def test_a_cut_sequence_is_noticed_once(cli, run, real):
    notices = json.loads(cli(*run(real[:40]))[1])["notices"]
    assert [notice["code"] for notice in notices].count("length_mismatch") == 1


def test_fdd_takes_the_template_beside_a_clip_and_never_guesses_one(tmp_path, run, real, template):
    run(np.broadcast_to(template, real.shape))
    options = {
        "protocol": "mesh",
        "lip_vertices": tmp_path / "lips.txt",
        "upper_vertices": tmp_path / "upper.npy",
    }
    assert "--template" in tfgeval.score(tmp_path, **options).metrics["fdd"].reason
    (tmp_path / "reference/a.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in template))
    assert tfgeval.score(tmp_path, **options).metrics["fdd"].value == pytest.approx(
        dynamics(real, template, UPPER)
    )
